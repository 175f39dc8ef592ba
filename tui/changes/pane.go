// Package changes is the pane in which the code's changes are read and commented on.
//
// Content comes in through SetContent. A command loads the files and highlights the
// part on the screen; until that is back, the keys work on what was there before.
// Only the rows on the screen are ever drawn, so a key costs the same in any diff.
package changes

import (
	"reflect"
	"slices"

	"ultraplan/plan/comment"
	"ultraplan/plan/diff"
	"ultraplan/plan/state"
	"ultraplan/plan/work"
	"ultraplan/tui/comments"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/markdown"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// Backend is all that the pane reads and changes. After a change, the pane's owner
// calls SetContent. No method is called on the screen's goroutine.
type Backend interface {
	// Changes gives the run's changes, and beside the whole of them the unsure ones and the user's.
	Changes(scope work.Scope) (own work.Changes, others []work.File, err error)
	// LocateComments places comments in some files.
	LocateComments(all []comment.Comment, in []work.File) []comment.Placed
	// CommentBatch gives the unsent comments as markdown, and SendComments sends them.
	CommentBatch() (string, error)
	SendComments() error

	comments.Store
	// MarkSeen notes the content of a file that the user has seen. "" takes the mark away.
	MarkSeen(path, content string) error
}

// Options say through what a pane acts.
type Options struct {
	Root    string // of the tree, for the editor
	Backend Backend
	Draft   frame.Draft // of a comment
	// Actions, which may be nil, are the owner's keys, given the file on the screen and the hunk under the cursor. Either may be nil.
	Actions func(file *work.File, hunk *diff.Hunk) []keys.Action
}

// Step is a part of the work that can be shown alone.
type Step struct {
	Number int
	Name   string // such as "Step 2"
	Title  string // with its number or name
}

// Content is what the pane knows besides the files. It only reads its slices and maps.
type Content struct {
	// Edition changes whenever the run may have changed a file, and Stale when someone else has.
	Edition int
	Stale   string
	Steps   []Step
	// FollowUp is the number of the last follow-up that changed a file, or 0. At each
	// new one the pane turns to what has changed since it was sent.
	FollowUp int
	Comments []comment.Comment
	Seen     map[string]string // by path, the content that was marked

	Caveats  []state.Caveat
	Evidence []state.Hunk

	Headline  string // how the work stands
	Status    frame.Status
	NoSending string // why comments cannot be sent now, if so
}

// Pane shows the changes, one file at a time.
type Pane struct {
	host    *frame.Host
	options Options
	comments.Reader
	renderer *markdown.Renderer

	content Content
	given   bool
	wanted  work.Scope
	loaded  loaded
	list    widget.Cursor // its Index is the file on the screen
	page    *page         // nil if there is no file
	pager   widget.Pager

	loading, due, filesDue bool // a load is under way; another follows it; that one reads the files anew
	styling                bool
	whole, otherColumns    bool // the whole file; not the columns that the width suggests

	caveat shownCaveat
}

// loaded is the result of one load.
type loaded struct {
	work.Changes       // its Files go on with those that are not the run's
	own            int // how many are
	scope          work.Scope
	located        []comment.Placed
	byPath         map[string]int
	added, removed int
	unplanned      int
	problem        error
	done           bool
}

// New returns a pane that is empty until SetContent.
func New(host *frame.Host, options Options) *Pane {
	p := &Pane{host: host, options: options}
	p.Area = frame.Area{Theme: theme.New(true), Width: 76, Height: 18}
	p.renderer = markdown.NewRenderer(p.Area.Theme)
	p.pager = widget.Pager{Count: func() int { return p.page.count() }, Rows: p.itemRows, Height: p.bodyHeight}
	p.Comments = comments.Editor{
		Host: host, Store: options.Backend, Draft: options.Draft, List: &p.content.Comments, Settle: p.settle,
		Changed: func() { p.openFile(p.list.Index) }, // the lines that have comments are always shown
	}
	p.Search = widget.Search{
		In: func() *widget.Pager { return &p.pager }, Say: host.Say,
		Holds: func(item int, query string) bool { return p.page.holds(item, query) },
	}
	return p
}

// SetContent hands the pane how things stand. It costs little if nothing changed.
// The file, the cursor and a half-typed comment stay. With reread the files are read anew in any case.
func (p *Pane) SetContent(content Content, reread bool) {
	old, given := p.content, p.given
	if given && p.host.Pending() {
		content.Comments, content.Seen = old.Comments, old.Seen // with what is still being saved
	}
	p.content, p.given = content, true
	switch {
	case given && content.FollowUp > old.FollowUp:
		p.Show(work.Scope{Since: true})
	case reread, !given, content.Edition != old.Edition, content.Stale != old.Stale:
		p.Reload()
	case !reflect.DeepEqual(content.Comments, old.Comments):
		p.load()
	}
}

// Reload reads the files anew, as after an edit by hand.
func (p *Pane) Reload() {
	p.filesDue = true
	p.load()
}

// Show turns to a scope.
func (p *Pane) Show(scope work.Scope) {
	p.wanted = scope
	p.Reload()
}

// load runs one load at a time.
func (p *Pane) load() {
	if p.loading {
		p.due = true
		return
	}
	next, filesDue := p.loaded, p.filesDue
	p.loading = true
	p.due = false
	p.filesDue = false
	backend := p.options.Backend
	scope := p.wanted
	all := p.content.Comments
	if open := p.Comments.Open; open != nil {
		all = state.WithComment(all, open.Comment)
	}
	p.host.Do(func() {
		if filesDue {
			next = loadFiles(backend, scope)
		}
		next.located = backend.LocateComments(all, next.Files)
	}, func() { p.turnTo(next) })
}

func loadFiles(backend Backend, scope work.Scope) loaded {
	l := loaded{scope: scope, done: true, byPath: map[string]int{}}
	var others []work.File
	l.Changes, others, l.problem = backend.Changes(scope)
	for _, f := range l.Files {
		l.added += f.Added
		l.removed += f.Removed
		if !f.Planned {
			l.unplanned++
		}
	}
	l.own, l.Files = len(l.Files), slices.Concat(l.Files, others)
	for i, f := range slices.Backward(l.Files) {
		l.byPath[f.Path] = i
	}
	return l
}

func (p *Pane) turnTo(next loaded) {
	path := ""
	if p.page != nil && next.scope == p.loaded.scope {
		path = p.page.Path
	}
	p.loaded, p.loading = next, false
	if open := p.Comments.Open; open != nil {
		path = open.Path
		if at := slices.IndexFunc(next.located, func(c comment.Placed) bool { return c.ID == open.ID }); at >= 0 {
			open.First, open.Last = next.located[at].First, next.located[at].Last
		}
	}
	same := slices.IndexFunc(next.Files, func(f work.File) bool { return f.Path == path && p.page != nil && f.Owner == p.page.Owner })
	switch at := p.indexOf(path); {
	case same >= 0:
		p.openFile(same)
	case at >= 0:
		p.openFile(at)
	case path == "":
		p.page = nil
		p.openFile(0)
	default:
		p.openFile(p.list.Index)
	}
	p.goToCaveat()
	p.settle()
	if p.due {
		p.load()
	}
}

func (p *Pane) indexOf(path string) int {
	if at, found := p.loaded.byPath[path]; found {
		return at
	}
	return -1
}

// openFile shows a file at its first change, or where the cursor was if it is the same file.
func (p *Pane) openFile(index int) {
	old := p.page
	p.list.Index = index
	p.list.Move(0, len(p.loaded.Files))
	if len(p.loaded.Files) == 0 {
		p.page = nil
		return
	}
	file := p.loaded.Files[p.list.Index]
	p.page = newPage(file, old)
	p.page.comments = p.commentsOn(file)
	p.page.arrange(p.whole, p.twoColumns())
	if old != nil && old.Path == file.Path && old.Owner == file.Owner {
		p.pager.Carry(p.page.follower(old))
		return
	}
	p.pager.Selecting = false
	p.pager.Rewind()
	p.pager.Seek(0, 1, p.page.startsChange)
}

// Init reopens a comment that an earlier run left half typed.
func (p *Pane) Init() {
	if p.Comments.Reopen() {
		p.load()
	}
}

// Layout implements frame.Pane.
func (p *Pane) Layout(area frame.Area) {
	if !area.Theme.Same(p.Area.Theme) {
		p.renderer = markdown.NewRenderer(area.Theme)
		if p.page != nil {
			p.page.sides = newSides(p.page.File)
		}
	}
	p.Area = area
	p.openFile(p.list.Index)
	p.settle()
}

// settle ends every change: it keeps the cursor on the screen, and has what is on
// the screen and just beyond it highlighted.
func (p *Pane) settle() {
	p.pager.Settle()
	if p.styling || p.page == nil {
		return
	}
	chunk, found := p.page.unstyled(p.pager.Top(), 2*p.Area.Height)
	if !found {
		return
	}
	p.styling = true
	renderer := p.renderer
	var lines []markdown.Line
	p.host.Do(func() { lines = chunk.highlight(renderer) }, func() {
		p.styling = false
		chunk.side.styled[chunk.number] = lines
		p.settle()
	})
}
