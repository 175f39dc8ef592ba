package comments

import (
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
	onOwn := func(b keys.Binding, run func(comment.Placed)) keys.Action {
		return writing(b.Do(func() { e.onSelection(page, run) })).Unless(none, noComments).Hidden()
	}
	return []keys.Action{
		writing(keys.Comment.Do(page.Start)),
		keys.SendComments.Do(page.Send).Unless(page.NoSending != "", page.NoSending).
			Unless(e.sending, "the comments are being sent").Unless(noneUnsent, nothingUnsent),
		onOwn(keys.EditComment, e.Compose),
		onOwn(keys.Delete.As("delete comment"), e.confirmDelete),
		keys.ListComments.Do(func() { frame.Choose(e.Host, "Comments", page.All(), 0, page.label, e.settling(page.GoTo)) }).Unless(none, noComments).Hidden(),
		keys.CopyBatch.Do(func() { e.copyUnsent(page) }).Unless(noneUnsent, nothingUnsent).Hidden(),
	}
}

func (e *Editor) copyUnsent(page Page) {
	count := text.Count(len(comment.Unsent(*e.List)), "comment")
	frame.Slow(e.Host, page.Batch, func(batch string, err error) {
		if !e.Host.Fail(err) {
			e.Host.Copy(batch, count)
		}
	})
}

// Send queues send, and then shows its error or says done, which may be empty.
func (e *Editor) Send(send func() error, done string) {
	e.sending = true
	e.Host.CommandThen(send, func(err error) {
		e.sending = false
		if err == nil && done != "" {
			e.Host.Say(done)
		}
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

func (e *Editor) confirmDelete(c comment.Placed) {
	e.Host.Confirm("Delete this comment?", text.Safe(c.Body), "delete", func() { e.delete(c.ID) })
}

func (e *Editor) onSelection(page Page, run func(comment.Placed)) {
	if here := page.Here(); len(here) > 0 {
		frame.Pick(e.Host, "Which comment?", here, page.label, e.settling(run))
	} else {
		e.Host.Say("this item has no comment; " + keys.ListComments.Key() + " lists them all")
	}
}

func (e *Editor) settling(run func(comment.Placed)) func(comment.Placed) {
	return func(c comment.Placed) {
		run(c)
		e.Settle()
	}
}
