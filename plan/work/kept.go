package work

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file brings back what has been kept. It needs no journal.

// keptRefs is where the commits of a deleted branch are kept from git gc.
const keptRefs = "refs/ultraplan/kept/"

// keptLog is the ref whose reflog takes over from those of deleted branches.
const keptLog = "refs/ultraplan/reflog"

// Kept lists what has been overwritten or removed in any worktree of a repository, the latest first.
// Each has the folder in which it would come back.
func Kept(ctx context.Context, in *repo.Repo, userState disk.Folder) ([]checkpoint.Kept, error) {
	all, err := checkpoint.AllKept(checkpoint.Shelf(userState), in)
	here := repo.PlaceKey(in.Root)
	for i, kept := range all {
		if kept.Place == here {
			all[i].Dir = in.Root
		}
		if !kept.Whole {
			continue
		}
		r := Restoring{Kept: all[i], in: in}
		if err := r.compare(ctx, userState); err != nil {
			return nil, err
		}
		all[i].Files = nil
		for _, c := range r.Changes {
			all[i].Files = append(all[i].Files, c.Reversed())
		}
	}
	return slices.DeleteFunc(all, checkpoint.Kept.IsEmpty), err
}

// Restoring is what bringing back something kept would do.
type Restoring struct {
	checkpoint.Kept
	// Changes lead from the files as they are to the kept ones.
	Changes []checkpoint.Change

	in    *repo.Repo
	store *checkpoint.Store
}

// PlanRestore finds what is kept under an ID, or with some paths only the files at or below those. It changes nothing.
func PlanRestore(ctx context.Context, in *repo.Repo, userState disk.Folder, id string, paths []string) (*Restoring, error) {
	all, err := Kept(ctx, in, userState)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(all, func(kept checkpoint.Kept) bool { return kept.ID == id })
	if at < 0 {
		return nil, BadPath{id, "names nothing that is kept; 'ultraplan undo --list' shows what is"}
	}
	r := &Restoring{Kept: all[at], in: in}
	if err := r.narrow(paths); err != nil {
		return nil, err
	}
	return r, r.compare(ctx, userState)
}

// compare finds the Changes.
func (r *Restoring) compare(ctx context.Context, userState disk.Folder) error {
	shelf := checkpoint.Shelf(userState).Sub(r.Store)
	r.store = checkpoint.Open(r.in, shelf)
	var now checkpoint.Tree
	if there, err := repo.At(r.Dir); err == nil { // otherwise the folder is gone, and is made again
		r.store = checkpoint.Open(there, shelf)
		if now, err = r.store.LookAt(ctx, checkpoint.Paths(r.Files)); err != nil {
			return err
		}
	}
	for _, kept := range r.Files {
		present := now.Get(kept.Path)
		if present != kept.Old && (!kept.IsFolder() || !present.Exists()) {
			r.Changes = append(r.Changes, checkpoint.Change{Path: kept.Path, Old: present, New: kept.Old})
		}
	}
	return nil
}

func (r *Restoring) narrow(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	for i, path := range paths {
		path = filepath.ToSlash(filepath.Clean(path))
		paths[i] = path
		if !slices.ContainsFunc(r.Files, func(c checkpoint.Change) bool { return covers(path, c.Path) }) {
			return BadPath{path, "is not among the files of " + r.ID + ": " + text.Few(checkpoint.Paths(r.Files))}
		}
	}
	r.Head = checkpoint.Head{}
	r.Files = slices.DeleteFunc(r.Files, func(c checkpoint.Change) bool {
		return !slices.ContainsFunc(paths, func(path string) bool { return covers(path, c.Path) })
	})
	return nil
}

// Restore brings the files and the branch back. It gives the ID under which it keeps what it overwrites, or "".
func (r *Restoring) Restore(ctx context.Context) (keptAs string, err error) {
	replaced := checkpoint.NewKept("the restoring of "+r.ID, r.Dir, r.Changes)
	if err := r.store.Keep(ctx, replaced); err != nil {
		return "", err
	}
	if !replaced.IsEmpty() {
		keptAs = replaced.ID
	}
	if len(r.Changes) > 0 {
		left, err := r.store.Write(ctx, r.Dir, r.Changes)
		if err != nil {
			return keptAs, err
		}
		if len(left) > 0 {
			return keptAs, fmt.Errorf("%s changed meanwhile or has something in its way; move that, and restore again", text.Few(left))
		}
	}
	if r.Commit == "" {
		return keptAs, nil
	}
	tip, err := r.in.History().Tip(ctx, r.Branch)
	if err == nil && tip != r.Commit {
		_, err = r.in.AsUser().Run(ctx, "", "branch", "--", r.Branch, r.Commit)
	}
	return keptAs, err
}
