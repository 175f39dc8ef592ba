package repo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// This file merges a plan's branch, with the user's own git.

// Merging reports whether a merge has been begun in this tree and not committed.
func (r *Repo) Merging() bool {
	own, _ := r.gitFolders()
	return disk.Exists(filepath.Join(own, "MERGE_HEAD"))
}

// BeginMerge brings a branch's commits into this tree's files, without committing. It lists
// the files, from the top, that conflict. Where the branch has nothing new, no merge begins.
func (g UserGit) BeginMerge(ctx context.Context, branch string) (conflicts []string, err error) {
	_, err = g.Run(ctx, "", "merge", "--no-commit", "--no-ff", "--no-autostash", "-m", "Merge branch '"+branch+"'", "refs/heads/"+branch)
	if err == nil || !g.repo.Merging() {
		return nil, err
	}
	return g.unmerged(ctx)
}

func (g UserGit) unmerged(ctx context.Context) ([]string, error) {
	out, err := g.Run(ctx, "", "diff", "-z", "--name-only", "--diff-filter=U")
	return Records(out), err
}

var conflictMarker = text.NewPattern(`(?m)^(<{7}|>{7})( |\r?$)`)

// Resolve stages the files of a merge that conflicted, and some others from the root. It stages nothing
// while files still hold conflict markers, and lists those. It fails if any further change is not staged.
func (g UserGit) Resolve(ctx context.Context, others []string) (conflicts []string, err error) {
	files, err := g.unmerged(ctx)
	conflicts = slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		data, _ := os.ReadFile(filepath.Join(g.repo.top, file)) // one that is deleted is resolved so
		return !conflictMarker().Match(data)
	})
	if err != nil || len(conflicts) > 0 {
		return conflicts, err
	}
	for _, file := range others {
		files = append(files, g.repo.prefix+file)
	}
	if _, err := g.Run(ctx, Input(files), "update-index", "--add", "--remove", "-z", "--stdin"); err != nil {
		return nil, err
	}
	unstaged, err := g.Run(ctx, "", "diff", "-z", "--name-only", "--ignore-submodules=all", "--", ":/", g.repo.notOwnFolder())
	if unstaged != "" {
		err = fmt.Errorf("a merge is under way in the worktree, beside changes that are not staged (%s); 'git add' those that belong to it, and take the others back", text.Few(Records(unstaged)))
	}
	return nil, err
}

// EndMerge commits a merge that has begun, or else takes it back. Without one it does nothing.
func (g UserGit) EndMerge(ctx context.Context, commit bool) (err error) {
	switch {
	case !g.repo.Merging():
	case commit:
		_, err = g.Run(ctx, "", "commit", "--no-edit", "--cleanup=strip")
	default:
		_, err = g.Run(ctx, "", "merge", "--abort")
	}
	return err
}
