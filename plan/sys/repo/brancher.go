package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Brancher makes a new worktree from a repository's present commit, and gives it what git does not bring.
// It runs none of the repository's hooks or filters.
type Brancher struct{ repo *Repo }

// Brancher makes worktrees from this one.
func (r *Repo) Brancher() Brancher { return Brancher{r} }

// ErrBranchTaken is in the error of a worktree whose branch or folder exists already.
var ErrBranchTaken = errors.New("exists already")

// Branchable says why no worktree can be made from here, or is nil.
func (b Brancher) Branchable(ctx context.Context) error {
	if !b.repo.IsGit() {
		return errors.New("a worktree needs git, and this folder is in no repository; run 'git init' and commit, or plan here")
	}
	head, err := b.repo.History().commit(ctx, "HEAD")
	if err == nil && head == "" {
		return errors.New("a worktree starts from a commit, and this repository has none; commit first, or plan here")
	}
	return err
}

// AddWorktree checks out this tree's commit in a new folder, on a new branch, and gives the repository there.
func (b Brancher) AddWorktree(ctx context.Context, top, branch string) (*Repo, error) {
	if err := b.Branchable(ctx); err != nil {
		return nil, err
	}
	switch tip, err := b.repo.History().Tip(ctx, branch); {
	case err != nil:
		return nil, err
	case tip != "":
		return nil, fmt.Errorf("the branch %s %w", branch, ErrBranchTaken)
	}
	return b.add(ctx, top, "-b", branch, "--", top, "HEAD")
}

// ReopenWorktree checks out a branch that exists in a new folder, and gives the repository there.
func (b Brancher) ReopenWorktree(ctx context.Context, top, branch string) (*Repo, error) {
	if disk.Exists(top) {
		return nil, fmt.Errorf("the folder %s is in the way of its worktree; move it aside, try again, and copy its files back", top)
	}
	return b.add(ctx, top, "--", top, branch)
}

func (b Brancher) add(ctx context.Context, top string, args ...string) (*Repo, error) {
	if disk.Exists(top) {
		return nil, fmt.Errorf("the folder %s %w", top, ErrBranchTaken)
	}
	if _, err := b.repo.run(ctx, maxFile, "worktree", append([]string{"add", "--quiet"}, args...)...); err != nil {
		return nil, err
	}
	root := filepath.Join(top, b.repo.prefix)
	if err := os.MkdirAll(root, 0o777); err != nil { // git does not track an empty folder
		return nil, disk.Explain(root, err)
	}
	added, err := At(root, b.repo.Added...)
	if err == nil && disk.Exists(filepath.Join(root, b.repo.Here)) {
		added.Here = b.repo.Here
	}
	return added, err
}

// HasFilters reports whether the tree's top names a filter such as Git LFS, which AddWorktree does not run.
func (b Brancher) HasFilters() bool {
	attributes, _ := os.ReadFile(filepath.Join(b.repo.top, ".gitattributes")) // most have none
	return strings.Contains(string(attributes), "filter=")
}

// includeFile names, in the form of .gitignore, the ignored files that a new worktree needs.
const includeFile = ".worktreeinclude"

// maxInclude is small because the patterns become arguments of git.
const maxInclude = 1 << 20

// Included lists the files, by absolute path, that git ignores and that .worktreeinclude names.
func (b Brancher) Included(ctx context.Context) ([]string, error) {
	list, err := text.ReadFile(filepath.Join(b.repo.top, includeFile), maxInclude)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	args := []string{"-z", "--others", "--ignored"}
	for line := range strings.Lines(list.Text) {
		if pattern := strings.TrimSpace(line); pattern != "" && !strings.HasPrefix(pattern, "#") {
			args = append(args, "--exclude="+pattern)
		}
	}
	if len(args) == 3 {
		return nil, nil
	}
	out, err := b.repo.run(ctx, 64*maxFile, "ls-files", args...)
	named := slices.DeleteFunc(Records(out), func(file string) bool { return slices.Contains(strings.Split(file, "/"), OwnFolder) })
	ignored := (&Repo{Root: b.repo.top, top: b.repo.top}).Ignored(ctx, named)
	var files []string
	for _, file := range named {
		if ignored[file] && !strings.HasSuffix(file, "/") {
			files = append(files, filepath.Join(b.repo.top, file))
		}
	}
	return files, err
}

// CopyTo copies files of this tree, given by absolute path, to their places in another, with
// their modes. It leaves what is there already, follows no link out of that tree, and counts the copies.
// A link that does not stay within its tree becomes a copy of its file, so that nothing is written through it.
func (b Brancher) CopyTo(other *Repo, files []string) (copied int, err error) {
	target, err := os.OpenRoot(other.top)
	if err != nil {
		return 0, err
	}
	defer target.Close()
	for _, file := range files {
		name, inside := disk.Within(b.repo.top, file)
		if _, err := target.Lstat(name); !inside || err == nil || !disk.Exists(file) {
			continue
		}
		link, _ := os.Readlink(file) // most are none
		source := disk.Resolve(file)
		if _, within := disk.Within(b.repo.top, source); within && !filepath.IsAbs(link) {
			source = file
		} else if disk.IsFolder(source) {
			source, link = file, source
		}
		if err := disk.Copy(source, target, name, func(string) string { return link }); err != nil {
			return copied, disk.Explain(file, err)
		}
		copied++
	}
	return copied, nil
}
