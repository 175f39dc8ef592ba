package frame

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// modal is a box over the screen that takes every key.
type modal interface {
	title() string
	rows(t theme.Theme, width, height int) []string
	actions() []keys.Action
	update(msg tea.Msg)
}

// Dialog shows a text, which scrolls if it is long. Each action closes it, as esc does.
type Dialog struct {
	Title string
	Body  string // safe to show, and may be styled; a wrapped row hangs under a mark such as "- "
	// Draw, if it is not nil, gives the body anew for each width.
	Draw    func(width int) string
	Actions []keys.Action
	// Choices are listed by their labels under the body, and the selected one is run.
	Choices []keys.Action
}

var rowMark = text.NewPattern(`^ *([-•!✓✗] )?`)

type dialogModal struct {
	Dialog
	host          *Host
	scroll        widget.Scroll
	cursor        widget.Cursor // among the choices
	width, height int
}

func (d *dialogModal) title() string      { return d.Title }
func (d *dialogModal) update(msg tea.Msg) { d.scroll.Move(widget.Wheel(msg)) }

func (d *dialogModal) rows(t theme.Theme, width, height int) []string {
	if d.Draw != nil && width != d.width {
		d.Body = d.Draw(width)
	}
	d.width, d.height = width, height
	var rows, choices []string
	for i, choice := range d.Choices {
		label := text.Line(choice.Label)
		if choice.Off != "" {
			label = t.Muted.Render(label)
		} else if i == d.cursor.Index {
			label = t.Accent.Render(label)
		}
		choices = append(choices, widget.Hang(widget.Pointer(t, i == d.cursor.Index), label, width)...)
	}
	for line := range strings.SplitSeq(strings.TrimRight(d.Body, "\n"), "\n") {
		indent := ansi.StringWidth(rowMark().FindString(ansi.Strip(line)))
		rows = append(rows, widget.Hang(ansi.Truncate(line, indent, ""), ansi.TruncateLeft(line, indent, ""), width)...)
	}
	if len(choices) > 0 {
		choices = slices.Insert(choices, 0, "")
	}
	return append(d.scroll.View(t, rows, height-len(choices)), choices...)
}

func (d *dialogModal) actions() []keys.Action {
	actions, move := slices.Clone(d.Actions), d.scroll.Move
	if len(d.Choices) > 0 {
		actions = append(actions, d.Choices[d.cursor.Index].As("choose"))
		move = func(by int) { d.cursor.Move(by, len(d.Choices)) }
	}
	closing := keys.Around(actions, func(run func()) {
		d.host.Dismiss()
		run()
	})
	return slices.Concat(closing, []keys.Action{keys.Back.Do(d.host.Dismiss)}, widget.Moves(d.height, move))
}

// Prompt asks for text.
type Prompt struct {
	Title       string
	Hint        string // above the field; safe to show
	Placeholder string
	Value       string
	// ForAgent means that the text goes to an agent, with the files that it names.
	ForAgent bool
	// Draft, which may be nil, keeps the text until Send has taken it, or OnSubmit drops it.
	// One that has a text comes before Value.
	Draft Draft

	// One of these gets the trimmed text, and an error keeps the prompt open. OnSubmit is called at once.
	// Send is a command, whose success calls OnSent if that is not nil.
	OnSubmit func(value string) error
	Send     func(value string) error
	OnSent   func()
}

type promptModal struct {
	Prompt
	host  *Host
	field *Field
}

func newPromptModal(h *Host, p Prompt) *promptModal {
	m := &promptModal{Prompt: p, host: h}
	if p.Draft != nil {
		p.Value = cmp.Or(h.DraftText(p.Draft), p.Value)
	}
	m.field = h.NewField(p.Placeholder, p.Value, func() {
		if p.Draft != nil {
			h.SaveDraft(p.Draft, m.field.Value())
		}
	})
	m.field.ForAgent = p.ForAgent
	return m
}

func (p *promptModal) title() string { return p.Title }

func (p *promptModal) update(msg tea.Msg) { p.field.Update(msg) }

func (p *promptModal) rows(t theme.Theme, width, height int) []string {
	var rows []string
	if p.Hint != "" {
		hint := widget.Wrap(p.Hint, width)
		rows = append(rows, hint[:min(len(hint), height/2)]...)
		rows = append(rows, "")
	}
	return append(rows, p.field.Rows(t, width, height-len(rows))...)
}

func (p *promptModal) actions() []keys.Action {
	return p.field.Actions(keys.Submit.Do(p.submit), keys.Back.Do(p.host.Dismiss))
}

func (p *promptModal) submit() {
	value, err := p.host.Unfold(p.field.Value())
	if p.host.Fail(err) {
		return
	}
	value = strings.TrimSpace(value)
	p.host.Dismiss()
	if p.Send != nil {
		p.send(value)
		return
	}
	if p.host.Fail(p.OnSubmit(value)) {
		p.host.modal = p
	}
}

func (p *promptModal) send(value string) {
	send := func() error { return p.Send(value) }
	if p.ForAgent {
		send = p.host.Attaching(p.field.Value(), send)
	}
	p.host.Submit(p.Draft, send, func(err error) {
		switch {
		case err != nil && !p.host.Engaged():
			p.host.modal = p
		case err == nil && p.OnSent != nil:
			p.OnSent()
		}
	})
}

// Choose opens a menu with the cursor at index. label gives a choice as plain text.
func Choose[T any](h *Host, title string, choices []T, index int, label func(T) string, pick func(T)) {
	m := &menuModal{heading: title, host: h, cursor: widget.Cursor{Index: max(index, 0)}, pick: func(i int) { pick(choices[i]) }}
	for _, choice := range choices {
		m.items = append(m.items, text.Clip(label(choice), widget.MaxNoteBytes))
	}
	h.modal = m
}

// Pick acts on the only choice, or on the one that the user takes from a menu.
func Pick[T any](h *Host, title string, choices []T, label func(T) string, pick func(T)) {
	if len(choices) == 1 {
		pick(choices[0])
	} else {
		Choose(h, title, choices, 0, label, pick)
	}
}

type menuModal struct {
	host    *Host
	heading string
	items   []string
	pick    func(index int)
	cursor  widget.Cursor
	height  int
}

func (m *menuModal) title() string      { return m.heading }
func (m *menuModal) update(msg tea.Msg) { m.move(widget.Wheel(msg)) }
func (m *menuModal) move(by int)        { m.cursor.Move(by, len(m.items)) }

func (m *menuModal) rows(t theme.Theme, width, height int) []string {
	m.height = height
	var rows []string
	for i, end := m.cursor.Window(len(m.items), height); i < end; i++ {
		row := widget.Fit(onOneRow.Replace(text.Safe(m.items[i])), width-2)
		if i == m.cursor.Index {
			row = t.Selected.Render(row)
		}
		rows = append(rows, widget.Pointer(t, i == m.cursor.Index)+row)
	}
	return rows
}

func (m *menuModal) actions() []keys.Action {
	pick := keys.Open.Do(func() {
		m.host.Dismiss()
		m.pick(m.cursor.Index)
	}).As("choose").Unless(len(m.items) == 0, "there is nothing to choose")
	return append([]keys.Action{pick, keys.Back.Do(m.host.Dismiss)}, widget.Moves(m.height, m.move)...)
}

// onOneRow keeps runs of spaces, with which a menu's items make columns.
var onOneRow = strings.NewReplacer("\n", " ", "\t", " ")
