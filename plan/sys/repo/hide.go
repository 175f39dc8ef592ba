package repo

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/secret"
)

// Hiding is the same repository, whose Git prints no file that fits one of these
// absolute globs or lies in a folder that does, in any letter case.
func (r *Repo) Hiding(globs []string) *Repo {
	hiding := *r
	hiding.hidden = nil
	for _, glob := range globs {
		for _, rest := range globsBelow(segments(glob), segments(filepath.ToSlash(r.globRoot()))) {
			hiding.hidden = append(hiding.hidden, rest, rest+"/**")
		}
	}
	return &hiding
}

// Private reports whether a file's text is not for agents: it or its target is
// named like a secret, or is hidden.
func (r *Repo) Private(path string) bool {
	target, _ := r.Resolve(path)
	return secret.IsFile(path) || secret.IsFile(target) || r.hides(r.absolute(path)) || r.hides(target)
}

// globRoot is the folder from which the hidden globs start.
func (r *Repo) globRoot() string { return cmp.Or(r.top, r.Root) }

func segments(path string) []string {
	return strings.FieldsFunc(path, func(c rune) bool { return c == '/' })
}

// globsBelow gives what remains of a glob once it has matched a folder, in each way that it can.
func globsBelow(glob, folder []string) []string {
	switch {
	case len(glob) == 0:
		return []string{"*"}
	case len(folder) == 0:
		return []string{strings.Join(glob, "/")}
	case glob[0] == "**":
		ways := slices.Concat(globsBelow(glob[1:], folder), globsBelow(glob, folder[1:]))
		slices.Sort(ways)
		return slices.Compact(ways)
	case fits(glob[0], folder[0]):
		return globsBelow(glob[1:], folder[1:])
	}
	return nil
}

// Git knows no braces in a glob, and neither do permission rules.
var plainBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

func fits(glob, path string) bool {
	return doublestar.MatchUnvalidated(plainBraces.Replace(strings.ToLower(glob)), strings.ToLower(path))
}

// Covered reports whether an absolute path fits one of the globs that Hiding takes, or lies in a folder that does.
func Covered(path string, globs []string) bool {
	path = filepath.ToSlash(path)
	return slices.ContainsFunc(globs, func(glob string) bool { return fits(glob, path) || fits(glob+"/**", path) })
}

// hides takes an absolute path.
func (r *Repo) hides(path string) bool {
	rel, inside := disk.Within(r.globRoot(), path)
	return inside && rel != "." && slices.ContainsFunc(r.hidden, func(glob string) bool { return fits(glob, rel) })
}
