package reader

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/comment"
	"ultraplan/plan/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
)

func (p *Pane) commentActions() []keys.Action {
	none, noneUnsent := len(p.content.Comments) == 0, len(comment.Unsent(p.content.Comments)) == 0
	const noComments, nothingUnsent = "there are no comments; c makes one", "there are no unsent comments; c makes one"
	onOwn := func(b keys.Binding, run func(comment.Placed) tea.Cmd) keys.Action {
		return p.onText(p.changing(b.Do(func() tea.Cmd { return p.pickComment(run) }))).Unless(none, noComments).Hidden()
	}
	return []keys.Action{
		p.onText(p.changing(keys.Comment.Call(p.startComment))),
		p.toLead(keys.SendComments.Do(p.sendComments)).Unless(noneUnsent, nothingUnsent).Unless(p.sending, "the comments are being sent"),
		onOwn(keys.EditComment, func(c comment.Placed) tea.Cmd { p.compose(c); return nil }),
		onOwn(keys.DeleteComment, p.confirmDelete),
		keys.ListComments.Call(p.listComments).Unless(none, noComments).Hidden(),
		keys.CopyComments.Do(p.copyComments).Unless(noneUnsent, nothingUnsent).Hidden(),
	}
}

// placedComments are the comments as they are now, in the order of their lines.
// One may have been saved or deleted since the page was made.
func (p *Pane) placedComments() (all []comment.Placed) {
	for _, c := range p.content.Comments {
		placed := comment.Placed{First: c.Start, Last: c.End}
		if i := slices.IndexFunc(p.page.comments, func(on comment.Placed) bool { return on.ID == c.ID }); i >= 0 {
			placed = p.page.comments[i]
		} else if p.composed.ID == c.ID {
			placed = p.composed
		}
		placed.Comment = c
		all = append(all, placed)
	}
	slices.SortStableFunc(all, func(a, b comment.Placed) int { return a.First - b.First })
	return all
}

// commentsHere are those on the selection. One whose lines are gone may stand
// between two items, and then hangs under the first.
func (p *Pane) commentsHere() []comment.Placed {
	first, last := p.plan.lines()
	return slices.DeleteFunc(p.placedComments(), func(c comment.Placed) bool {
		return p.plan.doc.At(c.Last) != p.plan.cursor && (c.Last < first || c.First > last)
	})
}

func (p *Pane) startComment() {
	first, last := p.plan.lines()
	for _, c := range p.commentsHere() {
		if !c.Sent && p.plan.anchor == noAnchor && c.First >= first && c.Last <= last {
			p.compose(c)
			return
		}
	}
	p.plan.anchor = noAnchor
	p.compose(comment.Placed{Comment: comment.New(p.page.text, p.page.revision(), first, last), First: first, Last: last})
}

func (p *Pane) pickComment(run func(comment.Placed) tea.Cmd) tea.Cmd {
	here := p.commentsHere()
	if len(here) == 0 {
		p.host.Say("this item has no comment; C lists them all")
		return nil
	}
	return pick(p, "Which comment?", here, p.commentLabel, run)
}

func (p *Pane) commentLabel(c comment.Placed) string {
	label := c.Lines()
	c.Last = c.First // the label has named the lines already
	if state := p.stateOf(c); state != "" {
		label += " (" + state + ")"
	}
	return label + ": " + c.Body
}

func (p *Pane) listComments() {
	p.host.Choose(menu(p, "Comments", p.placedComments(), p.commentLabel, func(c comment.Placed) tea.Cmd {
		p.plan.jump(p.plan.doc.At(c.Last))
		return nil
	}))
}

func (p *Pane) confirmDelete(c comment.Placed) tea.Cmd {
	p.host.Confirm("Delete this comment?", text.Safe(c.Body), "delete", func() tea.Cmd { return p.deleteComment(c.ID) })
	return nil
}

func (p *Pane) deleteComment(id string) tea.Cmd {
	if p.host.Fail(p.options.Backend.DeleteComment(id)) {
		return nil
	}
	p.host.Say("the comment is deleted")
	p.content.Comments = comment.Without(p.content.Comments, id)
	return p.refresh()
}

// batch writes the unsent comments as markdown. It is slow work.
func (c Content) batch(name string, read func(int) (string, error)) string {
	return comment.Batch(name, comment.Locate(comment.Unsent(c.Comments), c.Text, read))
}

func (p *Pane) copyComments() tea.Cmd {
	content, options := p.content, p.options
	work := func() (string, error) { return content.batch(options.Path, options.Backend.ReadRevision), nil }
	return shell.Go(work, func(batch string, _ error) tea.Cmd {
		return p.copy(batch, text.Count(len(comment.Unsent(content.Comments)), "comment"))
	})
}

// sendComments counts as a look, so that the answer to them is what is marked next.
func (p *Pane) sendComments() tea.Cmd {
	content, options, name := p.content, p.options, p.name()
	var ids []string
	for _, c := range comment.Unsent(content.Comments) {
		ids = append(ids, c.ID)
	}
	p.sending = true
	seen := p.markSeen()
	work := func() (string, error) {
		return text.Count(len(ids), "comment"), options.Lead.SendComments(ids, content.batch(name, options.Backend.ReadRevision))
	}
	return tea.Batch(seen, shell.Go(work, func(count string, err error) tea.Cmd {
		if p.sending = false; !p.host.Fail(err) {
			p.host.Say("sent " + count + " to the lead")
		}
		return nil
	}))
}
