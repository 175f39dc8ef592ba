package sandbox

import (
	"context"
	"io/fs"
	"os"
)

// Hidden are the files that a command does not see, by their absolute paths. Only those that were there at its
// start stay hidden from it: one that is created later is in sight, and so is one that an editor saves anew.
type Hidden map[string]fs.FileInfo

// Hidden gives those of a command that starts now.
func (b *Box) Hidden(ctx context.Context) Hidden {
	files := Hidden{}
	for path, f := range b.watch.scan(ctx).opening(b.openFiles()) {
		if info, err := os.Lstat(path); err == nil && f.hide && info.Mode().IsRegular() {
			files[path] = info
		}
	}
	return files
}

// Exposed gives one that is new or has changed since an earlier look, or "".
func (now Hidden) Exposed(earlier Hidden) string {
	for path, info := range now {
		if was := earlier[path]; !os.SameFile(was, info) || !was.ModTime().Equal(info.ModTime()) {
			return path
		}
	}
	return ""
}
