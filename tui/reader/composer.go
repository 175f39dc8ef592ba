package reader

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"ultraplan/plan/comment"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// composer is the comment that is being typed. It belongs to the revision on which
// it was begun, whatever is saved meanwhile.
type composer struct {
	comment.Placed
	field *widget.Field
}

// follow finds the comment's lines on a new page.
func (c *composer) follow(next *page) {
	if c.ID == next.draft.ID && next.text != "" {
		c.First, c.Last = next.draft.First, next.draft.Last
		return
	}
	c.First = next.follow(c.First) // the page was begun before the comment was
	c.Last = max(next.follow(c.Last), c.First)
}

func (p *Pane) compose(c comment.Placed) {
	p.composer = &composer{Placed: c, field: widget.NewField("What should change here?", c.Body)}
}

func (p *Pane) composerActions() []keys.Action {
	return []keys.Action{
		keys.SaveComment.Do(p.closeComposer),
		keys.Newline.Call(func() { p.typeComment(tea.PasteMsg{Content: "\n"}) }),
	}
}

func (p *Pane) typeComment(msg tea.Msg) {
	if c := p.composer; c.field.Update(msg) {
		c.Body, c.Sent = c.field.Value(), false
		p.host.Fail(p.options.Backend.SaveDraft(c.Comment))
	}
}

// closeComposer keeps what was typed. If it cannot be saved, the field stays open.
func (p *Pane) closeComposer() (cmd tea.Cmd) {
	c := p.composer.Comment
	at := slices.IndexFunc(p.content.Comments, func(other comment.Comment) bool { return other.ID == c.ID })
	switch c.Body = strings.TrimRight(c.Body, " \t\n"); {
	case c.Body == "" && at >= 0:
		cmd = p.deleteComment(c.ID)
	case c.Body != "" && (at < 0 || p.content.Comments[at] != c):
		if p.host.Fail(p.options.Backend.SaveComment(c)) {
			return nil
		}
		p.content.Comments = comment.With(p.content.Comments, c)
		cmd = p.refresh()
	}
	p.composer, p.composed = nil, p.composer.Placed
	p.host.Fail(p.options.Backend.SaveDraft(comment.Comment{}))
	return cmd
}

func (p *Pane) composerRows() []string {
	t, c := p.area.Theme, p.composer
	c.field.Layout(t, p.area.Width, max(p.area.Height/3, 1))
	title := t.Accent.Render("» Comment on " + strings.ToLower(c.Lines()) + " ")
	rule := t.Border.Render(strings.Repeat("─", max(p.area.Width-lipgloss.Width(title), 0)))
	return append([]string{title + rule}, c.field.Rows()...)
}
