package disk

import (
	"os"
	"path/filepath"
	"strings"

	"ultraplan/plan/sys/text"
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

var homeVariable = text.NewPattern(`^\$(?:HOME|\{HOME\}|\(HOME\))(/|$)`)

// Tilde spells a leading $HOME of a shell or a makefile as ~.
func Tilde(word string) string { return homeVariable().ReplaceAllString(word, "~$1") }

// Exists reports whether something is at a path, if only a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsFolder reports whether a path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Resolve follows symbolic links as the system would, and also where the path
// or a link's target does not exist yet.
func Resolve(absolute string) string { return Follow(absolute, func(_, _ string) {}) }

// Follow resolves a path, and tells of each link on the way. It follows more links than any system does.
func Follow(absolute string, met func(link, target string)) string {
	const mostLinks = 255
	at, rest := fromTop(absolute)
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(at, name)
		target, err := os.Readlink(next)
		if err != nil || links == mostLinks {
			at = next
			continue
		}
		met(next, target)
		links++
		if filepath.IsAbs(target) {
			at, target = fromTop(target)
		}
		rest = filepath.ToSlash(target) + "/" + rest
	}
	return at
}

// fromTop parts an absolute path into the top of its disk and the rest, with slashes.
func fromTop(absolute string) (top, rest string) {
	volume := filepath.VolumeName(absolute)
	return volume + string(filepath.Separator), filepath.ToSlash(absolute[len(volume):])
}
