package permit

import (
	"path"
	"path/filepath"

	"ultraplan/plan/sys/disk"
)

const maxPath = 4096

// file is a path as a call names it, and where it leads.
type file struct{ named, real string }

// locate takes a path whose .. are still in it, since one that follows a link
// leads to the parent of the link's target.
func locate(absolute string) file {
	return file{named: path.Clean(absolute), real: disk.Resolve(absolute)}
}

func from(dir, name string) string {
	name = filepath.ToSlash(name)
	if path.IsAbs(name) {
		return name
	}
	return dir + "/" + name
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
