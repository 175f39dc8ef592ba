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

// sync makes a revision of a plan.md that differs from the journal's. It never waits for a save.
func (f *planFile) sync() error {
	if err := f.restore(); err != nil {
		return err
	}
	content, err := f.onDisk.Read(f.text())
	f.setProblem(f.problemOf(err))
	switch {
	case err != nil:
		return nil
	case content.Text == f.text():
		return f.revise(content, state.ByUser)
	}
	return f.revise(content, f.store.AuthorOf(f.nextRevision(), content.Text))
}

func (f *planFile) problemOf(readErr error) error {
	missing := errors.Is(readErr, fs.ErrNotExist)
	switch {
	case errors.Is(readErr, follow.ErrSaving):
		return errSaving
	case missing && f.text() != "":
		return ErrPlanMissing
	case missing:
		return nil
	}
	return readErr
}

func (f *planFile) setProblem(problem error) {
	if !errors.Is(problem, f.problem) {
		close(f.problemEnded)
		f.problemEnded = make(chan struct{})
	}
	f.problem = problem
}

// awaitSave waits for a save that is under way, and says why the file cannot be read, if so.
func (f *planFile) awaitSave() error {
	if f.core.watching() {
		return f.onDisk.AwaitSave("") // it records nothing, so a save that it catches half way does no harm
	}
	return f.onDisk.AwaitSave(f.text())
}

// waitOut reads plan.md, and waits for as long as it has one of the problems and ctx lasts. It takes the lock.
func (f *planFile) waitOut(ctx context.Context, problems ...error) {
	for ctx.Err() == nil && !f.core.Closing() {
		var ended <-chan struct{}
		_ = f.command(func() error { // the caller's own command meets the same error
			if slices.Contains(problems, f.problem) {
				ended = f.problemEnded
			}
			return nil
		})
		if ended == nil {
			return
		}
		select {
		case <-ended:
		case <-ctx.Done():
		case <-f.core.Context().Done():
		}
	}
}

// putBack writes the last recorded text to a plan.md that is missing.
func (f *planFile) putBack() error {
	if f.text() == "" || f.store.Folder.Exists(store.PlanFile) {
		return nil
	}
	if _, err := f.onDisk.Edit(f.content, nil, func(text.File) error { return nil }); err != nil {
		return err
	}
	f.core.notice("plan.md was deleted, so it has been put back; 'ultraplan --fresh' archives a plan")
	return f.sync()
}

// restore puts back the journal, the findings and the plan if the state folder was deleted.
func (f *planFile) restore() error {
	restorations, err := f.core.journal.Restore()
	if restorations == f.restorations || err != nil {
		return err
	}
	f.restorations = restorations
	f.core.notice("%s/ was deleted or replaced while in use, so the journal, the plan and the findings have been put back; "+
		"its other files may be gone", store.FolderName)
	for _, finding := range f.core.now().Findings {
		f.addToNotes(finding)
	}
	_, err = f.core.journal.Versions().Keep(f.text())
	return errors.Join(err, f.store.IgnoreLocalFiles(), f.putBack())
}

func (f *planFile) watch() disk.Watcher {
	// This goes only with the whole state folder, which is then put back.
	beside := f.core.journal.StateFolder().Path(".gitignore")
	if f.core.watching() {
		beside = f.core.journal.Path()
	}
	watcher := disk.Watch(f.core.Context(), f.store.PlanPath(), beside)
	if watcher.Degraded != nil {
		f.core.notice("files cannot be watched (%v), so edits show after a second; raise fs.inotify.max_user_watches and max_user_instances", watcher.Degraded)
	}
	return watcher
}
