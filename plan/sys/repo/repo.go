// Package repo reads the user's repository without changing it and without
// running anything that it configures. Git is used where there is one.
package repo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/disk"
)

// OwnFolder is where the program keeps its files. It is never part of a listing.
const OwnFolder = ".ultraplan"

// Repo is a folder of code. It is safe for concurrent use.
type Repo struct {
	// Root is absolute, with symlinks resolved. Relative paths start here.
	Root string
	// Added are further readable folders, in the same form.
	Added []string
	// Here is the folder in which the repository was opened, from the root. It is "" after At.
	Here string

	top    string // the folder that holds .git, at or above Root; "" outside git
	prefix string // Root from top, with a final slash; "" if they are the same

	hidden []string // globs from globRoot; see Hiding
	sparse *outsideCone
}

// Open finds the repository around dir. Its root is the nearest folder with
// .ultraplan/ up to the git root, else the git root, else dir. It runs no git.
func Open(dir string, added ...string) (*Repo, error) {
	dir, err := folder(dir)
	if err != nil {
		return nil, err
	}
	start := dir
	if top := gitTop(dir); top != "" {
		for dir != top && !disk.Exists(filepath.Join(dir, OwnFolder)) {
			dir = filepath.Dir(dir)
		}
	}
	r, err := At(dir, added...)
	if err == nil {
		r.Here, _ = disk.Within(r.Root, start)
	}
	return r, err
}

// At is the repository with exactly this root. It runs no git.
func At(root string, added ...string) (*Repo, error) {
	root, err := folder(root)
	if err != nil {
		return nil, err
	}
	r := &Repo{Root: root, top: gitTop(root), sparse: new(outsideCone)}
	if rel, ok := disk.Within(r.top, root); ok && rel != "." {
		r.prefix = rel + "/"
	}
	for _, dir := range added {
		if dir, err = folder(dir); err != nil {
			return nil, err
		}
		if !slices.Contains(r.Added, dir) {
			r.Added = append(r.Added, dir)
		}
	}
	return r, nil
}

// IsGit reports whether the root lies in a git working tree.
func (r *Repo) IsGit() bool { return r.top != "" }

// Name is the name of the root folder.
func (r *Repo) Name() string { return filepath.Base(r.Root) }

// folder makes a path that the user gave absolute and real.
func folder(dir string) (string, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(resolved)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("folder %s: %w; check the path", dir, err)
	case !info.IsDir():
		return "", fmt.Errorf("%s is a file; name the folder that holds it", dir)
	}
	if runtime.GOOS == "darwin" {
		return trueCase(resolved), nil
	}
	return resolved, nil
}

// trueCase spells an absolute path as its folders list it, where the file system
// takes any letter case. Paths from git and from agents are compared with it.
func trueCase(path string) string {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if parent == path {
		return path
	}
	parent = trueCase(parent)
	entries, _ := os.ReadDir(parent) // in a folder that cannot be listed, the name stays as typed
	listed := name
	for _, entry := range entries {
		if entry.Name() == name {
			return filepath.Join(parent, name)
		}
		if strings.EqualFold(entry.Name(), name) {
			listed = entry.Name()
		}
	}
	return filepath.Join(parent, listed)
}

// gitTop looks for .git itself. Git's own search would also accept a bare
// repository that came in a subfolder of a clone, and obey its settings.
func gitTop(dir string) string {
	for !holdsGit(dir) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
	return dir
}

// holdsGit accepts the .git file of a worktree or submodule, and a .git folder with a HEAD.
func holdsGit(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil && (info.Mode().IsRegular() || disk.Exists(filepath.Join(dir, ".git", "HEAD")))
}

// Project reads the build files at the root.
func (r *Repo) Project() code.Project { return code.Project{Root: r.Root, Read: r.ReadFile} }
