package repo

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"ultraplan/plan/sys/disk"
)

// outsideCone is what a sparse checkout tracks and leaves off the disk. It is
// listed once, when a path is first found missing.
type outsideCone struct {
	once    sync.Once
	objects map[string]string // git's ids of the files, by their paths from the top; "" for a folder
}

// sparseEntry finds an absolute path among the files and folders outside the cone.
func (r *Repo) sparseEntry(absolute string) (object string, found bool) {
	relative, inside := disk.Within(r.top, absolute)
	if r.sparse == nil || !r.IsGit() || !inside {
		return "", false
	}
	r.sparse.once.Do(func() { r.sparse.objects = r.listOutsideCone() })
	object, found = r.sparse.objects[relative]
	return object, found
}

func (r *Repo) listOutsideCone() map[string]string {
	ctx, cancel := context.WithTimeout(context.Background(), maxToolTime)
	defer cancel()
	// Most checkouts are whole, and those with a .git folder show it without a run of git.
	gitDir := filepath.Join(r.top, ".git")
	if disk.Exists(filepath.Join(gitDir, "HEAD")) && !disk.Exists(filepath.Join(gitDir, "info", "sparse-checkout")) {
		return nil
	}
	out, _ := r.run(ctx, 1<<30, "ls-files", "-z", "-t", "--stage") // without the list, the disk has the last word
	objects := map[string]string{}
	for _, entry := range Records(out) {
		details, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(details); len(fields) == 4 && fields[0] == "S" && strings.HasPrefix(fields[1], "100") {
			objects[name] = fields[2]
			for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
				objects[dir] = ""
			}
		}
	}
	return objects
}

// readObject fails for a file that a partial clone has not fetched.
func (r *Repo) readObject(object string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), maxToolTime)
	defer cancel()
	content, err := r.run(ctx, maxFile, "cat-file", "blob", object)
	return []byte(content), err
}

// sparseInfo describes a file or a folder outside the cone. Its size and time are unknown.
type sparseInfo struct{ name, object string }

func (s sparseInfo) Name() string     { return s.name }
func (sparseInfo) Size() int64        { return 0 }
func (sparseInfo) ModTime() time.Time { return time.Time{} }
func (s sparseInfo) IsDir() bool      { return s.object == "" }
func (sparseInfo) Sys() any           { return nil }

func (s sparseInfo) Mode() fs.FileMode {
	if s.IsDir() {
		return fs.ModeDir | 0o755
	}
	return 0o644
}
