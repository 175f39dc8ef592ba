package repo

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/disk"
)

// This file lists and removes the working trees of a repository. It runs none of its hooks or filters.

// Worktree is one working tree of a repository.
type Worktree struct {
	Top    string
	Root   string // the folder in it that matches the Repo's
	Branch string // "" if HEAD is detached
	Linked bool   // it is not the main one
	// Missing means that its folder is gone, though git still lists it.
	Missing bool
}

// gitFolders are this tree's own folder of git's data, and the one that all trees share. It runs no git,
// since every journal that the board reads needs them.
func (r *Repo) gitFolders() (own, common string) {
	own = filepath.Join(r.top, ".git")
	if pointer, isLink := strings.CutPrefix(firstLine(own), "gitdir:"); isLink {
		own = disk.Locate(strings.TrimSpace(pointer), r.top, "")
	}
	return own, disk.Locate(firstLine(filepath.Join(own, "commondir")), own, "")
}

// firstLine is "" for a file that cannot be read.
func firstLine(path string) string {
	data, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSpace(line)
}

// Worktrees lists them, this one first. Outside git, or where git refuses, there is just this one.
func (r *Repo) Worktrees() []Worktree {
	trees := []Worktree{{Top: cmp.Or(r.top, r.Root), Root: r.Root}}
	if !r.IsGit() {
		return trees
	}
	own, common := r.gitFolders()
	trees[0].Linked = own != common
	out, _ := r.Inert().Run(context.Background(), "", "worktree", "list", "--porcelain")
	for i, record := range strings.Split(strings.TrimSpace(out), "\n\n") {
		fields := map[string]string{}
		for line := range strings.SplitSeq(record, "\n") {
			key, value, _ := strings.Cut(line, " ")
			fields[key] = value
		}
		top, branch := filepath.Clean(fields["worktree"]), strings.TrimPrefix(fields["branch"], "refs/heads/")
		switch isMain := i == 0; {
		case top == r.top, isMain && !trees[0].Linked:
			trees[0].Branch = branch
		case !isMain || holdsGit(top): // the main one of a bare repository or a submodule is git's own folder
			trees = append(trees, Worktree{Top: top, Root: filepath.Join(top, r.prefix), Branch: branch, Linked: !isMain, Missing: !holdsGit(top)})
		}
	}
	return trees
}

// Rebasing reports whether this tree is in the middle of a rebase or a bisection that will set a branch. git has no command that tells.
func (r *Repo) Rebasing(branch string) bool {
	own, _ := r.gitFolders()
	for _, file := range []string{"rebase-merge/head-name", "rebase-merge/update-refs", "rebase-apply/head-name", "BISECT_START"} {
		data, _ := os.ReadFile(filepath.Join(own, file)) // mostly none is there
		if lines := strings.Fields(string(data)); slices.Contains(lines, "refs/heads/"+branch) || slices.Contains(lines, branch) {
			return true
		}
	}
	return false
}

// RemoveWorktree deletes another working tree with all that is in it, or forgets one that is missing.
func (r *Repo) RemoveWorktree(ctx context.Context, top string) error {
	_, err := r.run(ctx, maxFile, "worktree", "remove", "--force", "--", top)
	return err
}

// Tip is the commit of a branch, or "" if there is no such branch.
func (h History) Tip(ctx context.Context, branch string) (string, error) {
	return h.commit(ctx, "refs/heads/"+branch)
}

// Uncommitted has a line such as " M main.go" for each change in the whole tree, but for the program's own folder.
func (r *Repo) Uncommitted(ctx context.Context) ([]string, error) {
	return r.status(ctx, ":/", r.notOwnFolder())
}
