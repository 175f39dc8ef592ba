package work

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file finds what a worktree holds of which no copy can be kept.

// checkKeepable refuses a file that cannot be copied, and work that only an inner repository holds.
func (r *Removal) checkKeepable(ctx context.Context) error {
	for _, c := range r.files {
		path := filepath.Join(r.Top, c.Path)
		if c.Old.Unheld {
			return fmt.Errorf("%s is too large to keep, or cannot be read; move or delete it first", text.Line(path))
		}
		if c.IsFolder() {
			if err := checkInner(ctx, path, true); err != nil {
				return err
			}
		}
	}
	for _, dir := range r.remade {
		if err := eachFolder(filepath.Join(r.Top, dir), func(dir string) error { return checkInner(ctx, dir, false) }); err != nil {
			return err
		}
	}
	return eachFolder(repo.OwnDataOf(r.there).ModulesFolder(), func(dir string) error {
		if !disk.Exists(filepath.Join(dir, "objects")) {
			return nil
		}
		return checkPushed(ctx, repo.Private(dir), dir)
	})
}

// eachFolder visits a folder and all below it that can be listed, until an error.
func eachFolder(root string, visit func(dir string) error) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		return visit(path)
	})
}

// checkInner refuses a folder that is a repository with commits or staged changes of its own, or with
// other changes unless its files are kept.
func checkInner(ctx context.Context, dir string, filesKept bool) error {
	if !disk.Exists(filepath.Join(dir, ".git")) {
		return nil
	}
	inner, err := repo.At(dir)
	if err != nil {
		return err
	}
	if err := checkPushed(ctx, inner.Inert(), dir); err != nil {
		return err
	}
	staged, _ := inner.Inert().Run(ctx, "", "diff-index", "--cached", "--name-only", "-z", "HEAD") // one that git refuses has only files
	if staged != "" {
		return fmt.Errorf("the repository in %s has staged changes, to %s; unstage them or move it first", text.Line(dir), text.Few(repo.Records(staged)))
	}
	if filesKept {
		return nil
	}
	status, _ := inner.Uncommitted(ctx)
	for _, line := range status {
		if line[1] == 'M' {
			return fmt.Errorf("the repository in %s has uncommitted changes, to %s; take them back or move it first", text.Line(dir), text.Line(line[3:]))
		}
	}
	return nil
}

// checkPushed refuses a repository with commits that no remote has. Its working tree need not be there.
func checkPushed(ctx context.Context, git repo.Inert, dir string) error {
	only, _ := git.Run(ctx, "", "--work-tree=.", "rev-list", "-1", "--all", "--not", "--remotes", "--tags") // one that git refuses has only files
	if only != "" {
		return fmt.Errorf("the repository in %s has commits that no remote has, such as %.7s; push them or move it first", text.Line(dir), only)
	}
	return nil
}
