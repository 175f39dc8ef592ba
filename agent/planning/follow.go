package planning

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"ultraplan/plan/follow"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// This file follows what others do to plan.md and its folder.

// ErrPlanMissing pauses the work while there is no plan.md. It is never put back
// unasked, since git may have removed it for a stash, a checkout or a rebase.
var ErrPlanMissing = errors.New("plan.md is missing, so the work is paused; " +
	"bring it back with git, or let 'ultraplan --resume' put back its last text")

// errSaving is the problem of a plan.md that is missing or empty, for as long as a save can take.
var errSaving = errors.New("plan.md is being saved; try again in a moment")

// syncFiles makes a revision of a plan.md that differs from the journal's. It never waits for a save.
func (e *Engine) syncFiles() error {
	if err := e.restore(); err != nil {
		return err
	}
	file, err := e.onDisk.Read(e.file.Text)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case errors.Is(err, follow.ErrSaving):
		e.setProblem(errSaving)
	case missing && e.file.Text != "":
		e.setProblem(ErrPlanMissing)
	case missing:
		e.setProblem(nil)
	case err != nil:
		e.setProblem(err)
	case file.Text == e.file.Text:
		e.setProblem(nil)
		return e.revise(file, state.ByUser)
	default:
		e.setProblem(nil)
		return e.revise(file, e.options.Store.AuthorOf(len(e.state.Revisions)+1, file.Text))
	}
	return nil
}

func (e *Engine) setProblem(problem error) {
	if !errors.Is(problem, e.problem) {
		close(e.problemEnded)
		e.problemEnded = make(chan struct{})
	}
	e.problem = problem
}

// waitOut reads plan.md, and waits for as long as it has one of the problems and
// ctx lasts. It takes the mutex itself.
func (e *Engine) waitOut(ctx context.Context, problems ...error) {
	for ctx.Err() == nil && e.ctx.Err() == nil {
		var ended <-chan struct{}
		_ = e.command(func() error { // the caller's own command meets the same error
			if slices.Contains(problems, e.problem) {
				ended = e.problemEnded
			}
			return nil
		})
		if ended == nil {
			return
		}
		select {
		case <-ended:
		case <-ctx.Done():
		case <-e.ctx.Done():
		}
	}
}

// PutPlanBack writes the last recorded text to a plan.md that is missing.
func (e *Engine) PutPlanBack() error { return e.command(e.putPlanBack) }

func (e *Engine) putPlanBack() error {
	if e.file.Text == "" || e.options.Store.Folder.Exists(store.PlanFile) {
		return nil
	}
	if _, err := e.onDisk.Edit(e.file, nil, func(text.File) error { return nil }); err != nil {
		return err
	}
	e.notice("plan.md was deleted, so it has been put back; 'ultraplan --fresh' archives a plan")
	return e.syncFiles()
}

// restore puts back the journal, the findings and the plan if the state folder was deleted.
func (e *Engine) restore() error {
	restorations, err := e.journal.Restore()
	if restorations == e.restorations || err != nil {
		return err
	}
	e.restorations = restorations
	e.notice("%s/ was deleted or replaced while in use, so the journal, the plan and the findings have been put back; "+
		"its other files may be gone", store.FolderName)
	for _, finding := range e.state.Findings {
		e.note(finding)
	}
	_, err = e.journal.Versions().Keep(e.file.Text)
	return errors.Join(err, e.options.Store.IgnoreLocalFiles(), e.putPlanBack())
}

func (e *Engine) watch() disk.Watcher {
	watcher := disk.Watch(e.ctx, e.watchedFiles()...)
	if watcher.Degraded != nil {
		e.notice("files cannot be watched (%v), so edits show after a second; raise fs.inotify.max_user_watches and max_user_instances", watcher.Degraded)
	}
	return watcher
}

func (e *Engine) watchedFiles() []string {
	if e.watching() {
		return []string{e.options.Store.PlanPath(), e.journal.Path()}
	}
	// The second goes only with the whole state folder, which is then put back.
	return []string{e.options.Store.PlanPath(), e.journal.StateFolder().Path(".gitignore")}
}

func (e *Engine) reread() error {
	if !e.watching() {
		return e.syncFiles()
	}
	if err := e.journal.Reread(); err != nil {
		return err
	}
	e.state = e.journal.State()
	e.recallFiles()
	disk.Signal(e.recheck)
	return e.catchUp()
}
