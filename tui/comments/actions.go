package comments

import (
	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/comment"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

// Page is a pane at one moment, as the comment keys need it.
type Page struct {
	All  func() []comment.Placed
	Here func() []comment.Placed // those on the selection

	Start func() // composes a comment on the selection
	GoTo  func(c comment.Placed)
	Send  func() // the unsent comments
	// Batch writes the unsent comments as markdown. It is called in the background.
	Batch func() (string, error)

	// Each of these says why, if so: no comment can be written, and none can be sent.
	NoWriting, NoSending string
	// Receiver reports whether there is an agent for unsent comments to go to.
	Receiver bool
}

// Actions are the comment keys.
func (e *Editor) Actions(page Page) []keys.Action {
	none, noneUnsent := len(*e.List) == 0, len(comment.Unsent(*e.List)) == 0
	hint := "; " + keys.Comment.Key() + " makes one"
	noComments, nothingUnsent := "there are no comments"+hint, "there are no unsent comments"+hint
	writing := func(a keys.Action) keys.Action { return a.Unless(page.NoWriting != "", page.NoWriting) }
	onOwn := func(b keys.Binding, run func(comment.Placed) tea.Cmd) keys.Action {
		return writing(b.Do(func() tea.Cmd { return e.pick(page, run) })).Unless(none, noComments).Hidden()
	}
	return []keys.Action{
		writing(keys.Comment.Call(page.Start)),
		keys.SendComments.Call(page.Send).Unless(page.NoSending != "", page.NoSending).
			Unless(e.sending, "the comments are being sent").Unless(noneUnsent, nothingUnsent),
		onOwn(keys.EditComment, func(c comment.Placed) tea.Cmd {
			e.Compose(c)
			return nil
		}),
		onOwn(keys.DeleteComment, e.confirmDelete),
		keys.ListComments.Call(func() { e.list(page) }).Unless(none, noComments).Hidden(),
		keys.CopyComments.Do(func() tea.Cmd { return e.copyUnsent(page) }).Unless(noneUnsent, nothingUnsent).Hidden(),
	}
}

func (e *Editor) copyUnsent(page Page) tea.Cmd {
	count := text.Count(len(comment.Unsent(*e.List)), "comment")
	return frame.Slow(e.Host, page.Batch, func(batch string, err error) tea.Cmd {
		if e.Host.Fail(err) {
			return nil
		}
		return e.Host.Copy(batch, count)
	})
}

// Send queues send, and then shows its error or says done, which may be empty.
func (e *Editor) Send(send func() error, done string) {
	e.sending = true
	e.Host.CommandThen(send, func(err error) tea.Cmd {
		e.sending = false
		if err == nil && done != "" {
			e.Host.Say(done)
		}
		return nil
	})
}

// Status tells of a comment that is being typed, or of sending. At other times it is empty.
func (e *Editor) Status() frame.Status {
	switch {
	case e.Open != nil:
		return frame.Status{Text: "Your comment is saved as you type."}
	case e.sending:
		return frame.Status{Text: "Sending the comments", Busy: true}
	}
	return frame.Status{}
}

func (e *Editor) pick(page Page, run func(comment.Placed) tea.Cmd) tea.Cmd {
	switch here := page.Here(); len(here) {
	case 0:
		e.Host.Say("this item has no comment; " + keys.ListComments.Key() + " lists them all")
	case 1:
		return run(here[0])
	default:
		e.choose("Which comment?", here, page.Receiver, run)
	}
	return nil
}

func (e *Editor) list(page Page) {
	e.choose("Comments", page.All(), page.Receiver, func(c comment.Placed) tea.Cmd {
		page.GoTo(c)
		return nil
	})
}

func (e *Editor) choose(title string, among []comment.Placed, receiver bool, run func(comment.Placed) tea.Cmd) {
	labels := make([]string, len(among))
	for i, c := range among {
		labels[i] = label(c, receiver)
	}
	e.Host.Choose(frame.Menu{Title: title, Items: labels, OnPick: func(i int) tea.Cmd {
		return tea.Batch(run(among[i]), e.Settle())
	}})
}

func (e *Editor) confirmDelete(c comment.Placed) tea.Cmd {
	e.Host.Confirm("Delete this comment?", text.Safe(c.Body), "delete", func() tea.Cmd { return e.delete(c.ID) })
	return nil
}
