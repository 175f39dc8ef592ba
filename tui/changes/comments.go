package changes

import (
	"slices"
	"strings"

	"ultraplan/plan/comment"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/comments"
	"ultraplan/tui/keys"
)

func (p *Pane) commentActions() []keys.Action {
	page := comments.Page{
		All: p.placedComments, Here: p.commentsHere, Start: p.startComment, GoTo: p.goToComment,
		Send: p.sendComments, Batch: p.options.Backend.CommentBatch, Receiver: true,
		NoSending: p.content.NoSending,
	}
	if p.page == nil {
		page.NoWriting = noFile
	}
	return p.Comments.Actions(page)
}

func (p *Pane) placedComments() []comment.Placed { return p.Comments.Placed(p.loaded.located) }

// commentsOn are a file's comments. One on a file that is not among the changes,
// such as a reviewer's on what is missing, is shown with the first.
func (p *Pane) commentsOn(file work.File) (own []comment.Placed) {
	for _, c := range p.placedComments() {
		_, listed := p.loaded.byPath[c.Path]
		if c.Path == file.Path || (c.Path == file.OldPath && !listed) {
			own = append(own, c)
		} else if !listed && !c.Sent && file.Path == p.loaded.Files[0].Path {
			c.First, c.Last, c.Near = 0, 0, 0
			own = append(own, c)
		}
	}
	return own
}

// commentsHere are those on the selection, or all of a file that shows no lines.
func (p *Pane) commentsHere() []comment.Placed {
	if p.page.count() == 0 {
		return p.page.comments
	}
	from, to := p.pager.Selection()
	return slices.DeleteFunc(slices.Clone(p.page.comments), func(c comment.Placed) bool {
		return p.page.under(c) < from || p.page.at(sideOf(c.Comment), max(c.First, c.Near)-1) > to
	})
}

func (p *Pane) startComment() {
	pg := p.page
	for _, c := range p.commentsHere() {
		ownAndUnsent := c.Author == "" && !c.Sent
		if ownAndUnsent && c.First == c.Last && !p.pager.Selecting {
			p.Comments.Compose(c)
			return
		}
	}
	c := comment.OnFile(pg.Path)
	if pg.count() > 0 {
		side, first, last := pg.selected(p.pager.Selection())
		c = comment.New(strings.Join(pg.sides[side].lines, ""), 0, first, last)
		c.Deleted, c.Content = side == before, [2]checkpoint.Version{pg.Old, pg.New}[side].ID.String()
	}
	c.Path = pg.Path
	p.pager.Selecting = false
	p.Comments.Compose(comment.Placed{Comment: c, First: c.Start, Last: c.End})
}

func (p *Pane) goToComment(c comment.Placed) {
	at := p.indexOf(c.Path)
	if at < 0 && c.Sent {
		p.host.Say(text.Line(c.Path) + " is not among these changes")
		return
	}
	p.openFile(max(at, 0))
	if at < 0 {
		p.pager.Rewind()
	} else if p.page.count() > 0 {
		p.pager.Jump(p.page.under(c))
	}
}

// sendComments says nothing of a success, since the status row tells of the work that they start.
func (p *Pane) sendComments() { p.Comments.Send(p.options.Backend.SendComments, "") }
