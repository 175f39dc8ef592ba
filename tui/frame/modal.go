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
	Draw func(width int) string
	// Answers agree to something, and so wait for a pause in typing. They stand before the other Actions.
	Answers, Actions []keys.Action
	// Choices are listed under the body, a row for each label, and the selected one is run.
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
func (d *dialogModal) update(msg tea.Msg) { d.move(widget.Wheel(msg)) }

func (d *dialogModal) rows(t theme.Theme, width, height int) []string {
	if d.Draw != nil && width != d.width {
		d.Body = d.Draw(width)
	}
	d.width, d.height = width, height
	choices := d.choiceRows(t, width, height)
	if d.Body == "" && len(choices) > 0 {
		return choices
	}
	var rows []string
	for line := range strings.SplitSeq(strings.TrimRight(d.Body, "\n"), "\n") {
		indent := ansi.StringWidth(rowMark().FindString(ansi.Strip(line)))
		rows = append(rows, widget.Hang(ansi.Truncate(line, indent, ""), ansi.TruncateLeft(line, indent, ""), width)...)
	}
	if len(choices) > 0 {
		choices = slices.Insert(choices, 0, "")
	}
	return append(d.scroll.View(t, rows, height-len(choices)), choices...)
}

func (d *dialogModal) choiceRows(t theme.Theme, width, height int) (rows []string) {
	for i, end := d.cursor.Window(len(d.Choices), height); i < end; i++ {
		row := widget.Fit(onOneRow.Replace(text.Safe(d.Choices[i].Label)), width-2)
		if d.Choices[i].Off != "" {
			row = t.Muted.Render(row)
		} else if i == d.cursor.Index {
			row = t.Selected.Render(row)
		}
		rows = append(rows, widget.Pointer(t, i == d.cursor.Index)+row)
	}
	return rows
}

// move goes among the choices, or with none through the body.
func (d *dialogModal) move(by int) {
	if len(d.Choices) > 0 {
		d.cursor.Move(by, len(d.Choices))
	} else {
		d.scroll.Move(by)
	}
}

func (d *dialogModal) actions() []keys.Action {
	actions := slices.Clone(d.Actions)
	if len(d.Choices) > 0 {
		actions = append(actions, d.Choices[d.cursor.Index].As("choose"))
	}
	closing := func(run func()) {
		d.host.Dismiss()
		run()
	}
	answers := d.host.Deliberately(keys.Around(d.Answers, closing))
	return slices.Concat(answers, keys.Around(actions, closing), []keys.Action{keys.Back.Do(d.host.Dismiss)}, widget.Moves(d.height, d.move))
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
	menu := &dialogModal{Dialog: Dialog{Title: title}, host: h, cursor: widget.Cursor{Index: index}}
	for _, choice := range choices {
		menu.Choices = append(menu.Choices, keys.Open.Do(func() { pick(choice) }).As(text.Clip(label(choice), widget.MaxNoteBytes)))
	}
	menu.move(0)
	h.modal = menu
}

// Pick acts on the only choice, or on the one that the user takes from a menu.
func Pick[T any](h *Host, title string, choices []T, label func(T) string, pick func(T)) {
	if len(choices) == 1 {
		pick(choices[0])
	} else {
		Choose(h, title, choices, 0, label, pick)
	}
}

// onOneRow keeps runs of spaces, with which a menu's items make columns.
var onOneRow = strings.NewReplacer("\n", " ", "\t", " ")
