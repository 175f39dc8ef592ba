// Package planpane is the plan pane, in which a plan is reviewed like a pull
// request: with the check's marks in the margin, comments on lines, diffs between
// revisions, and the cited code a key away.
//
// Content comes in through SetContent. A command makes a page of it and styles the
// part on the screen; until that is back, the keys work on the page before.
package planpane

import (
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/comments"
	"ultraplan/tui/frame"
	"ultraplan/tui/markdown"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// Pane shows one plan.
type Pane struct {
	host    *frame.Host
	options Options
	comments.Reader
	renderer *markdown.Renderer

	content Content // the newest, which page may not show yet
	wanted  lens
	page    *page
	plan    pager
	shift   int // the columns by which wide drawings are scrolled

	preparing, stale bool // a page is being made; and another is due after it
	styling          bool
	hasShownACheck   bool // a page with a finished check has been shown

	code *citedCode // covers the plan while it is open
}

// New returns a pane that is empty until SetContent.
func New(host *frame.Host, options Options) *Pane {
	p := &Pane{host: host, options: options, page: &page{}}
	p.Area = frame.Area{Theme: theme.New(true), Width: 80, Height: 40}
	p.renderer = markdown.NewRenderer(p.Area.Theme)
	p.plan.drawWith(p.planRows, p.bodyHeight)
	p.Comments = comments.Editor{
		Host: host, Store: options.Backend, Draft: options.Draft, List: &p.content.Comments, Changed: p.refresh, Settle: p.settle,
	}
	p.Search = widget.Search{
		In: func() *widget.Pager { return &p.front().Pager }, Say: host.Say,
		Holds: func(item int, query string) bool { return p.front().doc[item].Contains(query) },
	}
	return p
}

// SetContent hands the pane the plan as it is now. It costs little if nothing
// changed. The cursor, the scroll position and a half-typed comment stay.
func (p *Pane) SetContent(content Content) {
	if p.host.Pending() && p.content.Revision != 0 {
		content.Comments, content.Seen = p.content.Comments, p.content.Seen // with what is still being saved
	}
	if !reflect.DeepEqual(content, p.content) {
		p.content = content
		p.refresh()
	}
}

// Init reopens a comment that an earlier run left half typed.
func (p *Pane) Init() {
	if p.content.ReadOnly == "" && p.Comments.Reopen() {
		p.refresh()
	}
}

// Layout implements frame.Pane.
func (p *Pane) Layout(area frame.Area) {
	if !area.Theme.Same(p.Area.Theme) {
		p.renderer = markdown.NewRenderer(area.Theme)
	}
	p.Area = area
	p.settle()
}

// ShowsOldText reports whether the user is reading an earlier revision, which is
// not the text that they would be approving.
func (p *Pane) ShowsOldText() bool { return p.wanted.past != 0 && p.wanted.past != p.content.Revision }

// HasShownACheck reports whether the marks of any check have reached the screen.
func (p *Pane) HasShownACheck() bool { return p.hasShownACheck }

// front is the pager that is on the screen.
func (p *Pane) front() *pager {
	if p.code != nil {
		return &p.code.pager
	}
	return &p.plan
}

// refresh makes a page of the newest content, one at a time.
func (p *Pane) refresh() {
	p.stale = p.preparing
	if p.stale {
		return
	}
	p.preparing = true
	old, next := p.page, &page{content: p.content, lens: p.wanted}
	if p.Comments.Open != nil {
		next.draft.Comment = p.Comments.Open.Comment
	}
	read := p.options.Backend.ReadRevision
	renderer := p.renderer
	top := p.plan.line(p.plan.Top())
	height := p.Area.Height
	frame.Go(p.host, func() (*page, error) {
		if err := next.prepare(old, read); err != nil {
			return nil, err
		}
		renderer.Style(next.doc.Around(next.doc.At(next.follow(top)), height))
		return next, nil
	}, p.turnTo)
}

func (p *Pane) turnTo(next *page, err error) {
	p.preparing = false
	if p.host.Fail(err) { // only another revision can fail to be read
		p.wanted = lens{}
		p.refresh()
		return
	}
	old := p.page
	p.page = next
	p.hasShownACheck = p.hasShownACheck || !next.content.Checking
	p.plan.replace(next.doc, next.follow)
	if next.base != 0 && next.lens != old.lens {
		p.plan.Rewind()
		p.plan.Cursor = max(slices.IndexFunc(next.doc, func(it markdown.Item) bool { return it.Change != "" }), 0)
	}
	if p.Comments.Open != nil {
		followComment(p.Comments.Open, next)
		if old.text == "" { // it was reopened from an earlier run
			p.plan.Jump(next.doc.At(p.Comments.Open.Last))
		}
	}
	p.settle()
	if p.stale {
		p.refresh()
	}
}

// look asks for the plan through another lens.
func (p *Pane) look(through lens) {
	p.wanted, p.plan.Selecting = through, false
	p.refresh()
}

// settle ends every change: it keeps the cursor on the screen, and has what is
// near the screen styled before it is scrolled to.
func (p *Pane) settle() {
	front, renderer := p.front(), p.renderer
	front.Settle()
	near := front.doc.Around(front.Top(), 2*p.Area.Height)
	if p.styling || renderer.Styled(near) {
		return
	}
	if shown := front.doc.Around(front.Top()+p.Area.Height/2, p.Area.Height/2); !renderer.Styled(shown) {
		near = shown
	}
	p.styling = true
	p.host.Do(func() { renderer.Style(near) }, func() {
		p.styling = false
		p.settle()
	})
}

// Options say which plan a pane shows, and through what it acts.
type Options struct {
	Path    string     // of the plan's file, for the title and the editor
	Repo    *repo.Repo // holds the cited code
	Backend Backend
	Draft   frame.Draft // of a comment
	Lead    Lead        // nil where there is never an agent to send to
}

func (o Options) name() string { return filepath.Base(o.Path) }

// Content is all that the pane knows of the plan. The pane only reads its slices.
type Content struct {
	// AnyLength leaves the limit on lines out of the title, for another tool's plan.
	AnyLength bool
	// Executed means that the plan's own steps may have moved what it cites, which is nothing to mend.
	Executed  bool
	Text      string
	Revision  int        // of Text, counted from 1; 0 while there is no plan
	Revisions []Revision // oldest first
	// Report is the check of exactly this Text. While that is not ready, set
	// Checking: the last report's marks then stay on the lines that did not change.
	Report   check.Report
	Checking bool
	Comments []comment.Comment
	// Seen is the revision that the user last looked at, and Approved the last one
	// that they approved, even if that has been withdrawn since. Either may be 0.
	Seen, Approved int

	Problem  string // shown above the plan, such as why its file cannot be read
	ReadOnly string // why nothing may be changed now, if so
	NoLead   string // why nothing can be sent to the lead now, if so
}

// Revision is one saved version of the plan.
type Revision struct {
	Number int
	Author string // as the history shows it, such as "you" or "agent"
	Time   time.Time
}

// Backend is the only way in which the pane changes anything. After a change, its
// owner calls SetContent. It must be safe for concurrent use, and is never called on the screen's goroutine.
type Backend interface {
	ReadRevision(number int) (string, error)
	// Edit applies edits to the plan's file, unless that no longer holds the text of revision base.
	Edit(base int, edits []text.Edit) error

	comments.Store
	MarkSeen(revision int) error
}

// Lead is the agent that writes the plan. It is called from commands.
type Lead interface {
	// SendComments sends the batch, which is markdown, and marks these comments sent.
	SendComments(ids []string, batch string) error
	// RequestChange asks for a revision.
	RequestChange(request string) error
	// SendDrift asks for the plan to be brought up to date with code that has changed.
	SendDrift(changed []check.Reference) error
}
