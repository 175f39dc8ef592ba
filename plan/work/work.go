// Package work is the change that an execution makes: whose each part of it is, and its diff, undo,
// commit and merge. These are operations on trees. They need the journal and git, and no approval,
// bundle or agent. Whatever they overwrite or remove is kept first.
package work

import (
	"context"
	"path"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// Log journals events, and gives the execution as it then stands.
type Log func(events ...state.Event) (state.Execution, error)

// Work is an execution at one moment, with its tree. It follows its own records, and no others.
type Work struct {
	state.Execution
	Repo  *repo.Repo
	Store *checkpoint.Store
	// Log may be nil for work that is only read.
	Log Log
}

// Open gives an execution that has begun its store. It reads nothing yet.
func Open(execution state.Execution, in *repo.Repo, userState disk.Folder) *Work {
	origin := execution.Origin
	return &Work{Execution: execution, Repo: in, Store: checkpoint.Open(in, checkpoint.Shelf(userState).Sub(origin.Store), origin.Own...)}
}

// IsIn reports whether an execution, which may be nil, was begun in the tree that is now at dir.
func IsIn(origin *state.Origin, dir string) bool {
	return origin != nil && origin.ID != "" && (origin.Dir == dir || origin.Place == repo.PlaceKey(dir))
}

func (w *Work) record(events ...state.Event) error {
	execution, err := w.Log(events...)
	w.Execution = execution
	return err
}

// Look gives the tree as it is now.
func (w *Work) Look(ctx context.Context) (checkpoint.Tree, error) {
	w.follow()
	return w.Store.Look(ctx)
}

// Glance gives the tree with the work's files as they are now, and the others as they were last seen.
func (w *Work) Glance(ctx context.Context) (checkpoint.Tree, error) {
	return w.Store.Glance(ctx, w.follow())
}

// follow has the store see the files of the plan and of the work, wherever they lie, and lists them.
func (w *Work) follow() (files []string) {
	for _, change := range w.Origin.Planned {
		files = append(files, change.Path)
	}
	for _, piece := range slices.Concat(w.Pieces, w.Uncommitted) {
		files = append(files, checkpoint.Paths(slices.Concat(piece.Own, piece.Unsure, piece.Absent))...)
	}
	w.Store.Follow(files...)
	return files
}

// IsPlanned reports whether the plan asks for a file to change, or for a folder that holds it. A lock file goes with its manifests.
func (w *Work) IsPlanned(file string) bool {
	return slices.ContainsFunc(w.Origin.Planned, func(change plan.Change) bool { return covers(change.Path, file) || locks(file, change.Path) })
}

// locks reports whether a file is the lock file that goes with a manifest.
func locks(file, manifest string) bool { return lockFiles[path.Base(file)] == path.Base(manifest) }

// covers reports whether a path is another, or a folder that holds it.
func covers(outer, path string) bool {
	return outer == path || strings.HasPrefix(path, strings.TrimSuffix(outer, "/")+"/")
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

// Names lists steps in a sentence, as in "step 1, fix 1".
func (w *Work) Names(steps []int) string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = strings.ToLower(w.Name(step))
	}
	return strings.Join(names, ", ")
}

// Net gives, by path, what the run's own changes in some pieces come to.
func Net(pieces []state.Piece) map[string]checkpoint.Change {
	sum := map[string]checkpoint.Change{}
	for _, piece := range pieces {
		for _, c := range checkpoint.OfFiles(piece.Own) {
			if earlier, known := sum[c.Path]; known {
				c.Old = earlier.Old
			}
			sum[c.Path] = c
		}
	}
	return sum
}

// Recover finishes what a kill cut short: calls, an undo or a commit. It says what it did, a sentence each.
func (w *Work) Recover(ctx context.Context) (notes []string, err error) {
	if w.Calls != nil {
		if err := w.attribution().endKilled(ctx); err != nil {
			return nil, err
		}
	}
	if w.Restoring != nil {
		note, err := w.Undoer().endKilled(ctx)
		if err != nil {
			return nil, err
		}
		notes = append(notes, note)
	}
	if w.Committing != nil {
		note, err := w.Committer().endKilled(ctx)
		if err != nil {
			note = "A commit was cut short, and cannot be finished yet: " + err.Error()
		}
		notes = append(notes, note)
	}
	return notes, nil
}
