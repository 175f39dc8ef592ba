// Package form is the form in which the user answers a batch of questions.
package form

import (
	"encoding/json"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/ask"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// Options connect a form to its owner.
type Options struct {
	Host  *frame.Host
	Draft frame.Draft // of these very questions
	// Send is a command. Once it is given, the form takes no key unless it fails.
	Send func(answers []ask.Answer) error
}

// Form shows one question at a time, and after the last of several a summary. Its
// owner is a pane, which passes on Actions, Typing and Update and draws its Rows.
type Form struct {
	questions []ask.Question
	options   Options
	draft     draft
	field     *frame.Field
	scroll    widget.Scroll
	sent      bool
}

// draft is all that must survive a restart.
type draft struct {
	Answers []ask.Answer `json:"answers"`
	Page    int          `json:"page"` // len(questions) is the summary
	Row     int          `json:"row"`  // the options, then free text, then "you decide"
	Typing  bool         `json:"typing"`
}

// New makes the form for one or more questions.
func New(questions []ask.Question, options Options) *Form {
	f := &Form{questions: questions, options: options}
	var saved draft
	if json.Unmarshal([]byte(options.Host.DraftText(options.Draft)), &saved) != nil || len(saved.Answers) != len(questions) {
		f.draft.Answers = make([]ask.Answer, len(questions))
		f.turn(0)
		return f
	}
	f.draft.Answers = saved.Answers
	f.turn(saved.Page)
	if !f.summary() {
		f.draft.Typing = saved.Typing
		f.move(saved.Row - f.draft.Row)
	}
	return f
}

// Typing reports whether the text field has the focus.
func (f *Form) Typing() bool { return f.draft.Typing && !f.sent }

// Update takes typed keys and pastes.
func (f *Form) Update(msg tea.Msg) {
	if f.sent {
		return
	}
	if _, pasted := msg.(tea.PasteMsg); pasted && !f.summary() {
		f.startTyping()
	}
	if f.draft.Typing {
		f.field.Update(msg)
	}
}

func (f *Form) typed() {
	answer := f.answer()
	answer.Text, answer.Delegated = f.field.Value(), false
	if !f.question().MultiSelect {
		answer.Chosen = nil
	}
	f.save()
}

// Actions are the keys that work now.
func (f *Form) Actions() []keys.Action {
	if f.sent {
		return nil
	}
	return keys.Around(f.actions(), func(run func()) {
		run()
		f.save()
	})
}

func (f *Form) actions() []keys.Action {
	previous := keys.Left.On("left", "h", "shift+tab").Do(func() { f.turn(f.draft.Page - 1) }).As("previous").Unless(f.draft.Page == 0, "this is the first question")
	switch {
	case f.summary():
		return []keys.Action{keys.Open.Do(f.submit).As("send answers"), previous}
	case f.draft.Typing:
		previous.Keys = []string{"shift+tab"}
		return f.field.Actions(
			keys.Submit.Do(f.advance).As("answer").Unless(!f.answer().Given(), "type an answer, or press "+keys.Back.Key()+" and then "+keys.Drop.Key()+" to leave it to the agent"),
			keys.Back.Do(func() { f.draft.Typing = false }).As("stop typing"),
			previous,
		)
	}
	multi := f.question().MultiSelect
	choose := keys.Open.Do(f.choose).As("choose")
	if multi && f.draft.Row < f.textRow() && f.answer().Given() {
		choose = choose.As("done")
	}
	return append([]keys.Action{
		keys.Toggle.Do(f.toggle).Unless(!multi, "this question takes one answer; enter chooses it").
			Unless(f.draft.Row >= f.textRow(), "press "+keys.Open.Key()+" for this row"),
		choose,
		keys.Edit.Do(f.startTyping).As("type"),
		keys.Drop.Do(f.delegate).As("you decide"),
		previous,
		keys.Right.Do(func() { f.turn(f.draft.Page + 1) }).As("next").Unless(len(f.questions) == 1, "there is only one question").Hidden(),
	}, widget.Moves(2, f.move)...)
}

func (f *Form) summary() bool          { return f.draft.Page == len(f.questions) }
func (f *Form) question() ask.Question { return f.questions[f.draft.Page] }
func (f *Form) answer() *ask.Answer    { return &f.draft.Answers[f.draft.Page] }
func (f *Form) textRow() int           { return len(f.question().Options) }
func (f *Form) move(by int)            { f.draft.Row = max(min(f.draft.Row+by, f.textRow()+1), 0) }
func (f *Form) startTyping()           { f.draft.Row, f.draft.Typing = f.textRow(), true }

// turn shows a page, with the cursor on its answer so far.
func (f *Form) turn(page int) {
	f.draft.Page = max(min(page, len(f.questions)), 0)
	f.draft.Row = 0
	f.draft.Typing = false
	if f.summary() {
		return
	}
	answer := f.answer()
	f.field = f.options.Host.NewField("your own answer", answer.Text, f.typed)
	f.field.ForAgent = true
	switch {
	case answer.Delegated:
		f.draft.Row = f.textRow() + 1
	case len(answer.Chosen) > 0:
		f.move(slices.IndexFunc(f.question().Options, func(o ask.Option) bool { return o.Label == answer.Chosen[0] }))
	case f.textRow() == 0:
		f.startTyping()
	case answer.Text != "":
		f.draft.Row = f.textRow()
	}
}

func (f *Form) toggle() {
	answer, label := f.answer(), f.question().Options[f.draft.Row].Label
	answer.Delegated = false
	if i := slices.Index(answer.Chosen, label); i >= 0 {
		answer.Chosen = slices.Delete(answer.Chosen, i, i+1)
	} else {
		answer.Chosen = append(answer.Chosen, label)
	}
}

func (f *Form) choose() {
	switch {
	case f.draft.Row == f.textRow():
		f.startTyping()
		return
	case f.draft.Row > f.textRow():
		f.delegate()
		return
	case !f.question().MultiSelect:
		// Text that was typed stays, as a remark on the option.
		f.answer().Chosen = nil
		f.toggle()
	case !f.answer().Given() || f.answer().Delegated:
		f.toggle()
	}
	f.advance()
}

func (f *Form) delegate() {
	f.answer().Delegated, f.answer().Chosen = true, nil
	f.advance()
}

func (f *Form) advance() {
	if len(f.questions) == 1 {
		f.submit()
	} else {
		f.turn(f.draft.Page + 1)
	}
}

// submit sends the answers. A question that was passed over is left to the agent.
func (f *Form) submit() {
	host := f.options.Host
	answers := slices.Clone(f.draft.Answers)
	var typed []string
	for i, answer := range answers {
		if answer.Delegated || !answer.Given() {
			answers[i] = ask.Answer{Delegated: true}
		}
		typed = append(typed, answers[i].Text)
		whole, err := host.Unfold(answers[i].Text)
		if host.Fail(err) {
			return
		}
		answers[i].Text = whole
	}
	f.save()
	f.sent = true
	send := func() error { return f.options.Send(answers) }
	host.Submit(f.options.Draft, host.Attaching(strings.Join(typed, "\n"), send), func(err error) { f.sent = err == nil })
}

func (f *Form) save() {
	if encoded, err := json.Marshal(f.draft); err == nil && !f.sent {
		f.options.Host.SaveDraft(f.options.Draft, string(encoded))
	}
}
