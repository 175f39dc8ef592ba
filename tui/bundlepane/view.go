package bundlepane

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ultraplan/bundle"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

const (
	// sideBySide is the width from which the details stand beside the list, not below it.
	sideBySide = 104
	// detailRows is the most that a long list leaves to the details below it.
	detailRows = 12
)

// View implements frame.Pane. It draws only the rows that show.
func (p *Pane) View() string {
	t, width := p.Area.Theme, p.Area.Width
	if p.saved == nil {
		return strings.Join(widget.Wrap(t.Muted.Render(p.Empty), width), "\n")
	}
	rows := p.banner()
	height := max(p.Area.Height-len(rows), 3)
	if width >= sideBySide {
		listWidth := width * 9 / 20
		left, right := p.listRows(listWidth, height), p.preview(width-listWidth-3, height)
		for i := range height {
			rows = append(rows, widget.Fit(left[i], listWidth)+t.Border.Render(" │ ")+right[i])
		}
		return strings.Join(rows, "\n")
	}
	listHeight := max(min(len(p.list.all), max(height*3/5, height-detailRows-1)), 1)
	rows = append(rows, p.listRows(width, listHeight)...)
	rows = append(rows, p.divider(listHeight))
	return strings.Join(append(rows, p.preview(width, height-listHeight-1)...), "\n")
}

// banner is what stands above the list: a fault or an oddity of the folder, and the filter.
func (p *Pane) banner() (rows []string) {
	t, width := p.Area.Theme, p.Area.Width
	if p.saved.Problem != nil {
		rows = widget.Hang(t.Bad.Render("✗ "), t.Bad.Render(text.Line(p.saved.Problem.Error())), width)
	} else if notice := p.saved.Notice; notice != "" {
		rows = widget.Hang(t.Warn.Render("Note: "), t.Warn.Render(notice), width)
	}
	rows = rows[:min(len(rows), p.Area.Height/2)]
	if p.filter == nil && p.list.query == "" {
		return rows
	}
	found := 0
	for _, r := range p.list.shown {
		if !r.heading {
			found++
		}
	}
	count, query := t.Muted.Render(fmt.Sprintf("%d shown", found)), text.Line(p.list.query)
	if p.filter != nil {
		p.filter.Layout(t, width-ansi.StringWidth(count)-3, 1)
		query = p.filter.Rows()[0]
	}
	return append(rows, widget.Spread(t.Accent.Render("/ ")+query, count, width))
}

// divider parts the list from the details, and says where in a long list the cursor is.
func (p *Pane) divider(listHeight int) string {
	t, place := p.Area.Theme, ""
	if entry, ok := p.list.selected(); ok && len(p.list.shown) > listHeight {
		visible, first := p.list.window(listHeight)
		if below := len(p.list.shown) - first - len(visible); below > 0 {
			place = fmt.Sprintf(" ↓ %d more ", below)
		}
		if isList(entry.Section) {
			place = fmt.Sprintf(" %s %d/%d ", titleOf(entry.Section), entry.Index+1, len(p.bundle.Entries(entry.Section))) + place
		}
	}
	return t.Border.Render(strings.Repeat("─", max(p.Area.Width-ansi.StringWidth(place)-1, 0))) + t.Muted.Render(place) + t.Border.Render("─")
}

// listRows returns exactly height rows.
func (p *Pane) listRows(width, height int) []string {
	t, rows := p.Area.Theme, make([]string, height)
	visible, first := p.list.window(height)
	if len(visible) == 0 {
		rows[0] = t.Muted.Render("Nothing matches; " + keys.Back.Key() + " shows everything.")
	}
	for i, r := range visible {
		if r.heading {
			rows[i] = t.Strong.Render(r.Name) + "  " + t.Muted.Render(r.Note)
		} else {
			rows[i] = p.entryRow(r.Entry, first+i == p.list.cursor.Index, width)
		}
	}
	return rows
}

func (p *Pane) entryRow(entry bundle.Entry, selected bool, width int) string {
	t := p.Area.Theme
	box := ""
	boxStyle := t.Good
	style := t.Code.UnsetForeground()
	switch {
	case !switchable(entry.Section):
	case p.isBeingSwitched(entry):
		box, boxStyle = widget.SavingMark+" ", t.Muted
	case entry.Enabled:
		box = "[x] "
	default:
		box = "[ ] "
		boxStyle = t.Muted
		style = t.Muted
	}
	name, tag := p.shortName(entry), text.Line(entry.Kind)
	if entry.Section == bundle.Rules {
		name, tag = fmt.Sprintf("%-5s %s", tag, name), ""
	}
	mark := "  "
	if len(p.saved.RisksAt[entry.Ref]) > 0 {
		mark = t.Muted.Render("! ")
		if entry.Enabled {
			mark = t.Warn.Bold(true).Render("! ")
		}
	}
	room := width - 4
	if selected && p.Area.Focused {
		return widget.Pointer(t, true) + mark + t.Selected.Render(widget.Spread(box+name, tag, room))
	}
	if tag != "" {
		tag = t.Muted.Render(tag)
	}
	return widget.Pointer(t, selected) + mark + widget.Spread(boxStyle.Render(box)+style.Render(name), tag, room)
}

// isBeingSwitched reports whether an entry's switch has yet to reach the disk.
func (p *Pane) isBeingSwitched(entry bundle.Entry) bool {
	if p.edits == 0 {
		return false
	}
	saved, found := p.saved.Content.Entry(entry.Ref)
	return found && saved.Name == entry.Name && saved.Enabled != entry.Enabled
}

// shortName leaves the repository's own path out of a rule, where it would push the file's name out of the row.
func (p *Pane) shortName(entry bundle.Entry) string {
	return text.Line(strings.Replace(entry.Name, "(/"+p.saved.Root+"/", "(…/", 1))
}

// preview is as much of the details as fits, in exactly height rows.
func (p *Pane) preview(width, height int) []string {
	rows := make([]string, max(height, 0))
	entry, ok := p.list.selected()
	if !ok || height < 1 {
		return rows
	}
	var all []string
	for _, part := range p.describer().details(entry) {
		// Text beyond what could fill the pane is not even wrapped.
		part.text = fmt.Sprintf("%.*s", 2*width*height, part.text)
		all = append(all, part.rows(p.Area.Theme, width)...)
	}
	copy(rows, all)
	if len(all) > height {
		rows[height-1] = p.Area.Theme.Muted.Render("… " + keys.Open.Key() + " shows the rest")
	}
	return rows
}
