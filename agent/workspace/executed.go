package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"ultraplan/agent/execute"
	"ultraplan/bundle"
	"ultraplan/plan/journal"
	"ultraplan/plan/migrate"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/work"
)

// This file opens what has been executed, to read, undo, commit or merge it. That needs no approval, bundle or agent.

// ErrNotExecuted means that a folder has no execution of this user's.
var ErrNotExecuted = errors.New("nothing has been executed here; run 'ultraplan execute', or name a bundle's folder with --bundle")

func placeOf(folder, userState disk.Folder) journal.Place {
	return journal.Place{Folder: folder, Trust: disk.NewTrust(userState)}
}

func isWorkbench(folder disk.Folder) bool { return filepath.Base(folder.Path("")) == store.FolderName }

// bundleOf is the folder of the bundle that goes with a journal's.
func bundleOf(folder disk.Folder) disk.Folder {
	if isWorkbench(folder) {
		return store.Store{Place: journal.Place{Folder: folder}}.Bundle()
	}
	return folder
}

// upgrade migrates the execution in a folder, if an earlier release stored it.
func upgrade(ctx context.Context, folder, userState disk.Folder) error {
	return migrate.Run(ctx, migrate.Source{
		Place: placeOf(folder, userState), UserState: userState,
		Bundled: func() (task, plan string) {
			review, err := bundle.Open(bundleOf(folder), disk.NewTrust(userState))
			if err != nil {
				return "", ""
			}
			return review.Bundle().Task, review.Bundle().PlanMarkdown
		},
		OwnPaths: func(dir string) []string {
			return execute.Job{Journal: &journal.Journal{Place: placeOf(folder, userState)}, Bundle: bundleOf(folder), State: userState, Dir: dir}.OwnPaths()
		},
	})
}

// Executed is the execution of a plan or of a bundle, as it was found.
type Executed struct {
	Work  *work.Work
	place journal.Place
	// lost are its records, if the journal has lost them, as to git clean.
	lost []state.Record
}

// FindExecuted reads the execution whose journal is, or was, in a folder. It needs no lease.
func FindExecuted(ctx context.Context, folder, userState disk.Folder) (Executed, error) {
	found := Executed{place: placeOf(folder, userState)}
	if in, err := repo.At(folder.Path("")); err == nil && repo.OwnDataOf(in).Adrift() != nil {
		return found, repo.OwnDataOf(in).Adrift()
	}
	if err := upgrade(ctx, folder, userState); err != nil {
		return found, err
	}
	replayed, err := found.place.Replay()
	if err != nil {
		return found, err
	}
	execution := replayed.State.Execution
	if execution.Origin == nil {
		copied, err := found.place.Copied()
		execution, found.lost = copied.State.Execution, copied.Records
		if err != nil || execution.Origin == nil {
			return found, ErrNotExecuted
		}
		// Another plan that has come since is not the one that was executed.
		plan, missing := store.Store{Place: found.place}.Plan()
		if missing == nil && plan.Text != execution.Origin.Text {
			return found, ErrNotExecuted
		}
	}
	if execution.Origin.ID == "" {
		return found, errors.New("an earlier release has this plan open, or its folder is gone; quit that one, and try again")
	}
	for _, dir := range []string{filepath.Dir(folder.Path("")), execution.Origin.Dir, folder.Path(""), "."} {
		if in, err := repo.At(dir); err == nil && work.IsIn(execution.Origin, in.Root) {
			found.Work = work.Open(execution, in, userState)
			return found, nil
		}
	}
	if isWorkbench(folder) { // the plan has moved to a worktree, and has done nothing there
		return found, ErrNotExecuted
	}
	return found, fmt.Errorf("this was executed in %s, which is gone; run the command in the folder to which it has moved", execution.Origin.Dir)
}

// WasCutShort reports whether calls, an undo or a commit are on record as under way, and no process is left to end them.
func (e Executed) WasCutShort() bool {
	underWay := e.Work.Calls != nil || e.Work.Restoring != nil || e.Work.Committing != nil
	return underWay && e.place.Holder() == nil
}

// Open takes the lease of the execution, puts its records back if they were lost, and opens its work.
// The options must be those of its tree.
func (e Executed) Open(ctx context.Context, options Options) (*Workspace, error) {
	if err := e.putBack(); err != nil {
		return nil, err
	}
	open := e.place.Open
	if isWorkbench(e.place.Folder) {
		open = store.Store{Place: e.place}.Open
	}
	w, err := newWorkspace(ctx, options, open)
	if err != nil {
		return nil, err
	}
	if err := w.OpenWork(); err != nil {
		w.Close()
		return nil, err
	}
	w.closeWithLease()
	return w, nil
}

func (e Executed) putBack() error {
	if e.lost == nil {
		return nil
	}
	lease, err := e.place.Lease()
	if err != nil {
		return err
	}
	defer lease.Release()
	replayed, err := e.place.Replay()
	if err != nil {
		return err
	}
	if isWorkbench(e.place.Folder) && !e.place.Folder.Exists(store.PlanFile) {
		if err := e.place.Folder.Write(store.PlanFile, []byte(e.Work.Origin.Text)); err != nil {
			return err
		}
	}
	return e.place.Replace(append(replayed.Records, e.lost...))
}
