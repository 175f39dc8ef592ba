package disk

import (
	"path/filepath"
	"strings"
)

// Within reports whether path is dir or lies under it, and gives it from dir, with
// slashes; dir itself is ".". It compares names, and follows no link.
func Within(dir, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(dir, path)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// FromHome expands a leading ~ that stands for the home folder, if that is known.
func FromHome(path, home string) string {
	if home == "" || (path != "~" && !strings.HasPrefix(path, "~/")) {
		return path
	}
	return filepath.Join(home, path[1:])
}

// Locate gives the clean path of a name that starts from home, from the top, or else from dir.
func Locate(name, dir, home string) string {
	name = FromHome(name, home)
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}
