package form

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan/ask"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// Rows draws the form in at most height rows, with the cursor's row showing.
func (f *Form) Rows(t theme.Theme, width, height int) []string {
	var rows []string
	if len(f.questions) > 1 {
		rows = append(widget.Wrap(f.steps(t), width), "")
	}
	if f.summary() {
		rows = append(rows, t.Strong.Render("Send these answers?"), "")
		rows = append(rows, Answered(t, f.questions, f.draft.Answers, width)...)
		f.scroll.Reveal(0, 0, height)
		return f.scroll.View(t, rows, height)
	}
	question := f.question()
	for line := range strings.SplitSeq(text.Safe(question.Question), "\n") {
		rows = append(rows, widget.Wrap(widget.Prose(t, t.Strong, line), width)...)
	}
	if question.MultiSelect {
		rows = append(rows, t.Muted.Render("Tick any number with "+keys.Toggle.Key()+"."))
	}
	rows = append(rows, "")
	f.scroll.Reveal(0, 0, height)
	for row := range f.textRow() + 2 {
		first := len(rows)
		rows = append(rows, f.choice(t, row, width, height)...)
		if row == f.draft.Row {
			f.scroll.Reveal(first, len(rows)-1, height)
		}
	}
	return f.scroll.View(t, rows, height)
}

// steps is the row that shows where in the batch the user is.
func (f *Form) steps(t theme.Theme) string {
	var steps []string
	for i, question := range f.questions {
		label := "\u00a0" + cmp.Or(text.Line(question.Header), fmt.Sprint(i+1))
		switch {
		case i == f.draft.Page:
			steps = append(steps, t.Accent.Render("●"+label))
		case f.draft.Answers[i].Given():
			steps = append(steps, t.Good.Render("✓")+label)
		default:
			steps = append(steps, t.Muted.Render("○"+label))
		}
	}
	return strings.Join(steps, "  ")
}

func (f *Form) choice(t theme.Theme, row, width, height int) []string {
	answer, selected := f.answer(), row == f.draft.Row
	prefix := func(on bool) string {
		marks := []string{"( ) ", "(•) "}
		if f.question().MultiSelect {
			marks = []string{"[ ] ", "[x] "}
		}
		if on {
			return widget.Pointer(t, selected) + t.Good.Render(marks[1])
		}
		return widget.Pointer(t, selected) + t.Muted.Render(marks[0])
	}
	label := func(s string) string {
		if selected {
			return widget.Prose(t, t.Accent, s)
		}
		return widget.Prose(t, t.Code.UnsetForeground(), s)
	}
	const indent = "      "
	switch {
	case row < f.textRow():
		option := f.question().Options[row]
		rows := widget.Hang(prefix(slices.Contains(answer.Chosen, option.Label)), label(text.Line(option.Label)), width)
		if option.Description != "" {
			rows = append(rows, widget.Hang(indent, widget.Prose(t, t.Muted, text.Line(option.Description)), width)...)
		}
		return rows
	case row > f.textRow():
		return []string{prefix(answer.Delegated) + label("You decide")}
	case f.draft.Typing:
		rows := f.field.Rows(t, width-len(indent), max(height/2, 3))
		for i := range rows {
			rows[i] = indent + rows[i]
		}
		rows[0] = prefix(true) + rows[0][len(indent):]
		return rows
	}
	return widget.Hang(prefix(answer.Text != "" && !answer.Delegated), label(cmp.Or(text.Line(answer.Text), "Type your own answer…")), width)
}

// Answered draws questions with their answers.
func Answered(t theme.Theme, questions []ask.Question, answers []ask.Answer, width int) []string {
	var rows []string
	for i, answer := range answers[:min(len(answers), len(questions))] {
		if !answer.Given() {
			answer.Delegated = true
		}
		rows = append(rows, widget.Hang(t.Muted.Render("? "), widget.Prose(t, t.Muted, text.Line(questions[i].Question)), width)...)
		rows = append(rows, widget.Hang(t.Good.Render("→ "), text.Safe(text.Clip(answer.String(), widget.MaxNoteBytes)), width)...)
	}
	return rows
}
