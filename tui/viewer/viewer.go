// Package viewer is `ultraplan view`: the plan pane on a file that another tool
// writes. Revisions are kept in memory, and nothing is left in the file's folder.
package viewer

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/follow"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/tui/reader"
	"ultraplan/tui/shell"
)

// Options say what to show, and what to check it against.
type Options struct {
	Path  string // of the plan
	Repo  *repo.Repo
	Check check.Options
	State disk.Folder // the user's own, for comments that are not printed yet and texts that are overwritten
}

// Viewer is a shell.Pane.
type Viewer struct {
	shell.Pane
	plan    *reader.Pane // the same
	ctx     context.Context
	host    *shell.Host
	backend backend
}

type backend struct {
	*file
	*notebook
}

// Open reads the plan, and follows it until ctx ends.
func Open(ctx context.Context, host *shell.Host, options Options) (*Viewer, error) {
	f, err := openFile(ctx, options)
	if err != nil {
		return nil, err
	}
	notes, err := openNotebook(options.State, f.path)
	if !host.Fail(err) && len(notes.now.Comments) > 0 {
		host.Say("your comments from a run that was cut short are back")
	}
	v := &Viewer{ctx: ctx, host: host, backend: backend{f, notes}}
	v.plan = reader.New(host, reader.Options{Path: options.Path, Repo: options.Repo, Backend: v.backend, Draft: typing{notes}})
	v.Pane = v.plan
	return v, nil
}

// Init starts to follow the file and the code that it cites.
func (v *Viewer) Init() tea.Cmd {
	f := v.backend.file
	saves := func() tea.Msg {
		f.onDisk.OnSave(f.watcher, f.reload)
		return nil
	}
	checks := func() tea.Msg {
		follow.Checks(v.ctx, f.options.Repo, f.revised, func() (check.Report, error) { return f.check(v.ctx) })
		return nil
	}
	return tea.Batch(v.Pane.Init(), v.show(), saves, checks, shell.Follow(v.ctx, f.changed, v.show), shell.Follow(v.ctx, f.checked, v.show))
}

// Status implements shell.Pane.
func (v *Viewer) Status() shell.Status {
	switch status := v.Pane.Status(); {
	case status.Text != "":
		return status
	case !v.plan.HasShownACheck():
		return shell.Status{Text: "Checking the references", Busy: true}
	case v.backend.watcher.Degraded != nil:
		return shell.Status{Text: "Looking at the file once a second, since it cannot be watched: " + v.backend.watcher.Degraded.Error()}
	}
	return shell.Status{Text: "Following the file. Your comments are printed when you quit."}
}

// show gives the pane the newest text, with its check if that is ready.
func (v *Viewer) show() tea.Cmd {
	v.host.Fail(v.backend.takeCheckFailure())
	content := v.backend.content()
	notes, seen := v.backend.read()
	content.Comments, content.Seen = notes.Comments, seen
	content.AnyLength = !v.backend.options.Check.Shape
	return v.plan.SetContent(content)
}

// Finish hands the comments, half-typed ones too, to deliver as markdown, and
// unless keep is set forgets them then. Their line numbers are those of the file as it is now.
func (v *Viewer) Finish(keep bool, deliver func(batch string) error) error {
	notes, _ := v.backend.read()
	comments := notes.all()
	if len(comments) == 0 {
		return nil
	}
	v.backend.reload()
	placed := comment.Locate(comments, v.backend.content().Text, v.backend.ReadRevision)
	if err := deliver(comment.Batch(v.backend.options.Path, placed)); err != nil || keep {
		return err
	}
	return v.backend.forget()
}
