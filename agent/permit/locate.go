package permit

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"ultraplan/plan/sys/disk"
)

const maxPath = 4096

// file is a path as a call names it, and where it leads.
type file struct{ named, real string }

// locate takes a path whose .. are still in it, since one that follows a link
// leads to the parent of the link's target.
func locate(absolute string) file { return file{named: path.Clean(absolute), real: Resolve(absolute)} }

// Resolve follows symbolic links as the system would, and also where the path
// or a link's target does not exist yet.
func Resolve(absolute string) string { return Follow(absolute, func(_, _ string) {}) }

// Follow resolves a path, and tells of each link on the way.
func Follow(absolute string, met func(link, target string)) string {
	const mostLinks = 255
	at, rest := "/", absolute
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := path.Join(at, name)
		target, err := os.Readlink(next)
		if err != nil || links == mostLinks {
			at = next
			continue
		}
		met(next, target)
		links++
		rest = target + "/" + rest
		if path.IsAbs(target) {
			at = "/"
		}
	}
	return at
}

func from(dir, name string) string {
	name = filepath.ToSlash(name)
	if path.IsAbs(name) {
		return name
	}
	return dir + "/" + name
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func (p *Policy) inside(f file) bool {
	_, inRoot := disk.Within(p.real.Root, f.real)
	return inRoot
}

// short is a path from the root, if it lies there.
func (p *Policy) short(name string) string {
	for _, folder := range []string{p.at.Root, p.real.Root} {
		if rel, ok := disk.Within(folder, name); ok {
			return rel
		}
	}
	return name
}
