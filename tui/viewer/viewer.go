// Package viewer is `ultraplan view`: the plan pane on a file that another tool
// writes. Revisions are kept in memory, and nothing is left in the file's folder.
package viewer

import (
	"context"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/tui/reader"
	"ultraplan/tui/shell"
)

// headStart lets the text reach the screen before its check takes the processor,
// and spares the check of a revision that is replaced at once.
const headStart = 80 * time.Millisecond

// Options say what to show, and what to check it against.
type Options struct {
	Path  string // of the plan
	Repo  *repo.Repo
	Check check.Options
	State disk.Folder // the user's own, for comments that are not printed yet and texts that are overwritten
}

// Viewer is a shell.Pane.
type Viewer struct {
	*reader.Pane
	ctx     context.Context
	host    *shell.Host
	options Options
	backend backend
	watcher disk.Watcher

	report       check.Report
	reportOf     int // the revision that report is of
	checkOf      int // the revision of the newest check that was started
	stopChecking context.CancelFunc
	cited        []string // the files that are watched for drift
	stopWatching context.CancelFunc
	checking     sync.Mutex // a huge plan's check is slow to stop, and they must not pile up
}

type backend struct {
	*file
	*notebook
}

// Open reads the plan, and follows it until ctx ends.
func Open(ctx context.Context, host *shell.Host, options Options) (*Viewer, error) {
	f, err := openFile(options.Path, options.State.Sub("view/replaced"))
	if err != nil {
		return nil, err
	}
	notes, err := openNotebook(options.State, f.path())
	if !host.Fail(err) && len(notes.Comments) > 0 {
		host.Say("your comments from a run that was cut short are back")
	}
	v := &Viewer{ctx: ctx, host: host, options: options, backend: backend{f, notes}, stopChecking: func() {}, stopWatching: func() {}}
	v.Pane = reader.New(host, reader.Options{Path: options.Path, Repo: options.Repo, Backend: v.backend})
	v.watcher = disk.Watch(ctx, f.path())
	return v, nil
}

// Init reads the file once more, for a save that came before the watch began.
func (v *Viewer) Init() tea.Cmd {
	return tea.Batch(v.Pane.Init(), v.show(), v.reload(), shell.Follow(v.ctx, v.watcher.Changes, v.reload))
}

// Status implements shell.Pane.
func (v *Viewer) Status() shell.Status {
	switch status := v.Pane.Status(); {
	case status.Text != "":
		return status
	case !v.HasShownACheck():
		return shell.Status{Text: "Checking the references", Busy: true}
	case v.watcher.Degraded != nil:
		return shell.Status{Text: "Looking at the file once a second, since it cannot be watched: " + v.watcher.Degraded.Error()}
	}
	return shell.Status{Text: "Following the file. Your comments are printed when you quit."}
}

// reload shows the file as it is now.
func (v *Viewer) reload() tea.Cmd {
	return shell.Do(v.backend.reload, v.show)
}

// show gives the pane the newest text at once. Its check follows.
func (v *Viewer) show() tea.Cmd {
	content := v.backend.content()
	content.Comments, content.Seen = v.backend.Comments, v.backend.seen
	content.AnyLength = !v.options.Check.Shape
	content.Checking = v.reportOf != content.Revision
	if !content.Checking {
		content.Report = v.report
	}
	if v.checkOf != content.Revision {
		return tea.Batch(v.SetContent(content), v.check())
	}
	return v.SetContent(content)
}

// check checks the newest revision.
func (v *Viewer) check() tea.Cmd {
	v.stopChecking()
	ctx, stop := context.WithCancel(v.ctx)
	content, options := v.backend.content(), v.options
	v.checkOf, v.stopChecking = content.Revision, stop
	work := func() (check.Report, error) {
		select {
		case <-ctx.Done():
			return check.Report{}, ctx.Err()
		case <-time.After(headStart):
		}
		v.checking.Lock()
		defer v.checking.Unlock()
		if ctx.Err() != nil {
			return check.Report{}, ctx.Err()
		}
		return check.Run(ctx, options.Repo, content.Text, options.Check)
	}
	return shell.Go(work, func(report check.Report, err error) tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		if !v.host.Fail(err) {
			v.options.Check.Baseline = report.Baseline
		}
		v.report, v.reportOf = report, content.Revision
		return tea.Batch(v.show(), v.followCited(report))
	})
}

// followCited watches the files that a report cites, if they are others than before. It
// then checks once more, for a save that came between the check and the watch.
func (v *Viewer) followCited(report check.Report) tea.Cmd {
	files := report.WatchedFiles(v.options.Repo)
	if slices.Equal(files, v.cited) {
		return nil
	}
	v.stopWatching()
	ctx, stop := context.WithCancel(v.ctx)
	v.cited, v.stopWatching = files, stop
	watch := func() (disk.Watcher, error) { return disk.Watch(ctx, files...), nil }
	return shell.Go(watch, func(watcher disk.Watcher, _ error) tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		return tea.Batch(v.check(), shell.Follow(ctx, watcher.Changes, v.check))
	})
}

// Finish hands the comments, half-typed ones too, to deliver as markdown, and
// unless keep is set forgets them then. Their line numbers are those of the file as it is now.
func (v *Viewer) Finish(keep bool, deliver func(batch string) error) error {
	comments := v.backend.all()
	if len(comments) == 0 {
		return nil
	}
	v.backend.reload()
	placed := comment.Locate(comments, v.backend.content().Text, v.backend.ReadRevision)
	if err := deliver(comment.Batch(v.options.Path, placed)); err != nil || keep {
		return err
	}
	return v.backend.forget()
}
