package repo

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// This file names a repository and its checkouts in a way that outlasts git clean and a move.

// markFile holds a random name, in git's folder. No clone brings one.
const markFile = "ultraplan-id"

// Mark gives the repository and this checkout names, if they have none. Where git's folder
// cannot be written, or outside git, their paths stand for them.
func (r *Repo) Mark() {
	if !r.IsGit() {
		return
	}
	own, common := r.gitFolders()
	for _, folder := range []disk.Folder{disk.At(own), disk.At(common)} {
		if !folder.Exists(markFile) {
			_ = folder.Write(markFile, []byte(rand.Text()+"\n"))
		}
	}
}

// Key is the same for all the worktrees of a repository, and is safe as a file's name.
func (r *Repo) Key() string {
	_, common := r.gitFolders()
	if mark := firstLine(filepath.Join(common, markFile)); mark != "" && r.IsGit() {
		return text.Hash(mark)[:16]
	}
	return text.Hash(r.Root)[:16]
}

// PlaceKey names a path within its checkout, and is safe as a file's name. The path need not exist.
func PlaceKey(path string) string {
	if resolved, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(resolved, filepath.Base(path))
	}
	r := Repo{top: gitTop(path)}
	own, _ := r.gitFolders()
	mark, err := os.ReadFile(filepath.Join(own, markFile))
	if within, inside := disk.Within(r.top, path); inside && err == nil && r.IsGit() {
		return text.Hash(string(mark) + within)[:16]
	}
	return text.Hash(path)[:16]
}
