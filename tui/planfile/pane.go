// Package planfile is `ultraplan view`: the plan pane on a file that another tool
// writes. Revisions are kept in memory, and nothing is left in the file's folder.
package planfile

import (
	"context"

	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/follow"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/tui/frame"
	"ultraplan/tui/planpane"
)

// Options say what to show, and what to check it against.
type Options struct {
	Path  string // of the plan
	Repo  *repo.Repo
	Check check.Options
	State disk.Folder // the user's own, for comments that are not printed yet and texts that are overwritten
}

// Pane is a frame.Pane.
type Pane struct {
	*planpane.Pane
	ctx     context.Context
	host    *frame.Host
	backend backend
}

type backend struct {
	*file
	*notebook
}

// Open reads the plan, and follows it until ctx ends.
func Open(ctx context.Context, host *frame.Host, options Options) (*Pane, error) {
	f, err := openFile(ctx, options)
	if err != nil {
		return nil, err
	}
	notes, err := openNotebook(options.State, f.path)
	if !host.Fail(err) && len(notes.now.Comments) > 0 {
		host.Say("your comments from a run that was cut short are back")
	}
	p := &Pane{ctx: ctx, host: host, backend: backend{f, notes}}
	p.Pane = planpane.New(host, planpane.Options{Path: options.Path, Repo: options.Repo, Backend: p.backend, Draft: typing{notes}})
	return p, nil
}

// Init starts to follow the file and the code that it cites.
func (p *Pane) Init() {
	f := p.backend.file
	p.Pane.Init()
	p.show()
	p.host.Do(func() { f.onDisk.OnSave(f.watcher, f.reload) }, func() {})
	p.host.Do(func() {
		follow.Checks(p.ctx, f.options.Repo, f.revised, func() (check.Report, error) { return f.check(p.ctx) })
	}, func() {})
	p.host.Follow(p.ctx, f.changed, p.show)
	p.host.Follow(p.ctx, f.checked, p.show)
}

// Status implements frame.Pane.
func (p *Pane) Status() frame.Status {
	switch status := p.Pane.Status(); {
	case status.Text != "":
		return status
	case !p.HasShownACheck():
		return frame.Status{Text: "Checking the references", Busy: true}
	case p.backend.watcher.Degraded != nil:
		return frame.Status{Text: "Looking at the file once a second, since it cannot be watched: " + p.backend.watcher.Degraded.Error()}
	}
	return frame.Status{Text: "Following the file. Your comments are printed when you quit."}
}

// show gives the pane the newest text, with its check if that is ready.
func (p *Pane) show() {
	p.host.Fail(p.backend.takeCheckFailure())
	content := p.backend.content()
	notes, seen := p.backend.read()
	content.Comments, content.Seen = notes.Comments, seen
	content.AnyLength = !p.backend.options.Check.Shape
	p.SetContent(content)
}

// Finish hands the comments, half-typed ones too, to deliver as markdown, and
// unless keep is set forgets them then. Their line numbers are those of the file as it is now.
func (p *Pane) Finish(keep bool, deliver func(batch string) error) error {
	notes, _ := p.backend.read()
	comments := notes.all()
	if len(comments) == 0 {
		return nil
	}
	p.backend.reload()
	placed := comment.Locate(comments, p.backend.content().Text, p.backend.ReadRevision)
	if err := deliver(comment.Batch(p.backend.options.Path, placed)); err != nil || keep {
		return err
	}
	return p.backend.forget()
}
