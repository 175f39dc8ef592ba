package markdown

import (
	"slices"
	"strings"
	"sync"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"ultraplan/tui/theme"
)

// remembered is how many units a Renderer keeps before it lets the older half go.
const remembered = 4096

// Renderer draws items in one theme. What it has styled serves every width, and
// every later revision with the same text. It is safe for concurrent use.
type Renderer struct {
	palette

	mu            sync.Mutex
	recent, older map[unit][]styled
}

// palette is a theme as style sequences.
type palette struct {
	theme                         theme.Theme
	roles                         map[role]string
	border, keyword, number, name string
}

// NewRenderer returns a renderer that has styled nothing yet.
func NewRenderer(t theme.Theme) *Renderer {
	return &Renderer{recent: map[unit][]styled{}, palette: palette{
		theme:  t,
		roles:  map[role]string{muted: open(t.Muted), added: open(t.Added), removed: open(t.Removed)},
		border: open(t.Border), keyword: open(t.Accent.UnsetBold()), number: open(t.Literal), name: open(t.Code),
	}}
}

// open is the sequence that starts a style.
func open(style lipgloss.Style) string {
	sequence, _, _ := strings.Cut(style.Render("x"), "x")
	return sequence
}

// Styled reports whether Style has nothing to do for these items.
func (r *Renderer) Styled(items Doc) bool {
	return !slices.ContainsFunc(items, func(it Item) bool {
		_, done := r.recall(it.unit)
		return !done
	})
}

// Style does the slow part of drawing items. Call it from a command.
func (r *Renderer) Style(items Doc) {
	glamour := newGlamour(r.theme) // one of these cannot be shared
	for _, it := range items {
		if _, done := r.recall(it.unit); done {
			continue
		}
		var parts []styled
		if it.unit.kind == code {
			parts = r.highlight(it.unit)
		} else {
			for part := range strings.SplitSeq(it.unit.text, "\n") {
				parts = append(parts, inline(glamour, part, it.unit.level))
			}
		}
		r.remember(it.unit, parts)
	}
}

func (r *Renderer) recall(u unit) (parts []styled, done bool) {
	if u.kind == ready || u.kind == rule {
		return nil, true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	parts, done = r.recent[u]
	if !done {
		parts, done = r.older[u]
	}
	return parts, done
}

func (r *Renderer) remember(u unit, parts []styled) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.recent) >= remembered/2 {
		r.recent, r.older = map[unit][]styled{}, r.recent
	}
	u.text = strings.Clone(u.text) // or it would keep its whole revision alive
	r.recent[u] = parts
}

// Rows lays an item out in at least one row, none wider than width.
func (r *Renderer) Rows(it Item, width int, marks Marks) []string {
	width = max(width, 2)
	lead, hang := ansi.Truncate(it.lead, width/2, ""), ansi.Truncate(it.hang, width/2, "")
	room := width - ansi.StringWidth(lead)
	var rows []string
	switch parts := r.parts(it); {
	case it.DrawingWidth > room:
		whole := parts[it.part].rows(it.DrawingWidth, it.DrawingWidth, marks)[0]
		rows = []string{window(whole, min(marks.Shift, it.DrawingWidth-room), room)}
	case it.unit.kind == rule:
		rows = []string{r.ruleRow(it.columns, room)}
	case it.unit.kind == cells:
		rows = r.tableRows(parts, it.columns, room, marks)
	case it.Change != "":
		rows = r.changedRows(it, Line{parts[it.part]}, min(room, width-ansi.StringWidth(hang)), marks)
	default:
		rows = parts[it.part].rows(room, width-ansi.StringWidth(hang), marks)
	}
	for i := range rows {
		if strings.TrimSpace(lead) != "" {
			lead = paint(r.roles[muted], lead)
		}
		rows[i], lead = lead+rows[i], hang
	}
	return rows
}

// changedRows bring out the words in which an item of a Diff differs from its other wording.
func (r *Renderer) changedRows(it Item, line Line, width int, marks Marks) []string {
	look := it.Change.look(r.theme)
	look.Query = marks.Query
	if it.other != nil && it.other.unit.kind != cells {
		look.Words = ChangedWords(r.parts(*it.other)[it.other.part].text, line.text)
	}
	return line.rowsIn(width, look)
}

// parts is the item's unit as styled, or else the same text plain.
func (r *Renderer) parts(it Item) []styled {
	parts, _ := r.recall(it.unit)
	switch {
	case parts != nil:
	case it.unit.kind == cells:
		for cell := range strings.SplitSeq(it.unit.text, "\n") {
			parts = append(parts, styled{text: cell})
		}
	case it.runs != nil:
		parts = make([]styled, 1)
		for _, run := range it.runs {
			parts[0].add(run.text, r.roles[run.role])
		}
	default:
		parts = make([]styled, it.part+1)
		parts[it.part].text = it.text
	}
	return parts
}
