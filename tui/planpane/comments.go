package planpane

import (
	"slices"

	"ultraplan/plan/comment"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/comments"
	"ultraplan/tui/keys"
	"ultraplan/tui/markdown"
)

func (p *Pane) commentActions() []keys.Action {
	content, options := p.content, p.options
	return p.Comments.Actions(comments.Page{
		All: p.placedComments, Here: p.commentsHere, Start: p.startComment, Send: p.sendComments,
		Batch: func() (string, error) {
			return comment.Batch(options.Path, content.unsent(options.Backend.ReadRevision)), nil
		},
		GoTo:      func(c comment.Placed) { p.plan.Jump(p.plan.doc.At(c.Under())) },
		NoWriting: p.onText(p.changing(keys.Action{})).Off, NoSending: p.toLead(keys.Action{}).Off, Receiver: p.canSend(),
	})
}

func (p *Pane) placedComments() []comment.Placed { return p.Comments.Placed(p.page.comments) }

// followComment finds the lines of the comment that is being typed on a new page.
func followComment(c *comment.Placed, next *page) {
	if c.ID == next.draft.ID && next.text != "" {
		c.First, c.Last, c.Fate = next.draft.First, next.draft.Last, next.draft.Fate
		return
	}
	if c.Fate == comment.Removed {
		return
	}
	c.First = next.follow(c.First) // the page was begun before the comment was
	c.Last = max(next.follow(c.Last), c.First)
}

// commentsHere are those on the selection. One whose lines are gone hangs where they stood.
func (p *Pane) commentsHere() []comment.Placed {
	first, last := p.plan.lines()
	return slices.DeleteFunc(p.placedComments(), func(c comment.Placed) bool {
		return p.plan.doc.At(c.Under()) != p.plan.Cursor && (c.Last < first || c.First > last)
	})
}

func (p *Pane) startComment() {
	first, last := p.plan.lines()
	for _, c := range p.commentsHere() {
		within := c.First >= first && c.Last <= last
		if within && !c.Sent && !p.plan.Selecting {
			p.Comments.Compose(c)
			return
		}
	}
	p.plan.Selecting = false
	made := comment.New(p.page.text, p.page.revision(), first, last)
	if item := p.plan.doc[p.plan.Cursor]; item.Change == markdown.Removed { // it has no line of its own to quote
		made.Body = "On the removed “" + text.Clip(item.Text(), 200) + "”: "
	}
	p.Comments.Compose(comment.Placed{Comment: made, First: first, Last: last})
}

// unsent places the unsent comments. It is slow work.
func (c Content) unsent(read func(int) (string, error)) []comment.Placed {
	return comment.Locate(comment.Unsent(c.Comments), c.Text, read)
}

// sendComments counts as a look, so that the answer to them is what is marked next.
func (p *Pane) sendComments() {
	content := p.content
	options := p.options
	var ids []string
	for _, c := range comment.Unsent(content.Comments) {
		ids = append(ids, c.ID)
	}
	send := func() error {
		return options.Lead.SendComments(ids, comment.BatchWithIDs(options.name(), content.unsent(options.Backend.ReadRevision)))
	}
	p.markSeen()
	p.Comments.Send(send, "sent "+text.Count(len(ids), "comment")+" to the lead")
}
