package check

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"ultraplan/plan"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// tree is the repository's list of files, indexed by their last names. One check
// builds it once, so that a reference costs no pass over the whole list.
type tree struct {
	repo *repo.Repo
	// files and folders map a folded name to the paths that end in it.
	files, folders map[string][]string
	sorted         []string
	byLength       map[int][]spelt // the keys of files, made when a name is first missed
	nearest        map[string][]string
	read           map[string]*file
	entries        map[string][]os.DirEntry
	manifests      map[string]bool
	definers       map[string]string
	searched       int
}

func newTree(r *repo.Repo, sorted []string) *tree {
	t := &tree{
		repo: r, sorted: sorted, files: make(map[string][]string, len(sorted)), folders: map[string][]string{},
		nearest: map[string][]string{}, read: map[string]*file{}, entries: map[string][]os.DirEntry{}, definers: map[string]string{},
	}
	previous := ""
	for i, p := range sorted {
		dir, name := path.Split(p)
		name = fold(name)
		if t.files[name] == nil {
			t.files[name] = sorted[i : i+1 : i+1]
		} else {
			t.files[name] = append(t.files[name], p)
		}
		// In a sorted list the files of a folder stand together, so it is new unless the last file was in it.
		for ; dir != "" && !strings.HasPrefix(previous, dir); dir, _ = path.Split(dir[:len(dir)-1]) {
			key := fold(path.Base(dir))
			t.folders[key] = append(t.folders[key], dir[:len(dir)-1])
		}
		previous = p
	}
	return t
}

// composed gives accents one spelling. macOS and editors disagree on theirs.
func composed(s string) string {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return norm.NFC.String(s)
		}
	}
	return s
}

func fold(s string) string { return strings.ToLower(composed(s)) }

// endingIn returns the indexed paths that end in the cited one, after both have been through same.
func endingIn(index map[string][]string, cited string, same func(string) string) (paths []string) {
	cited = same(cited)
	for _, p := range index[fold(path.Base(cited))] {
		if q := same(p); len(q) >= len(cited) && plan.SameFile(q, cited) {
			paths = append(paths, p)
		}
	}
	return paths
}

// under returns the files in a folder, at any depth.
func (t *tree) under(dir string) []string {
	if dir == "." {
		return t.sorted
	}
	from, _ := slices.BinarySearch(t.sorted, dir+"/")
	to, _ := slices.BinarySearch(t.sorted, dir+"0") // the character after the slash
	return t.sorted[from:to]
}

// hasFolder reports whether some folder's path ends in dir.
func (t *tree) hasFolder(dir string) bool {
	return len(endingIn(t.folders, dir, fold)) > 0
}

// onDisk finds a path from the root whether or not git lists it, and gives its
// real spelling. The letter case is compared here, since file systems differ on it.
func (t *tree) onDisk(p string) (spelling string, ok bool) {
	spelling = "."
	for name := range strings.SplitSeq(p, "/") {
		entries, listed := t.entries[spelling]
		if !listed {
			if dir, err := t.repo.Resolve(spelling); err == nil && disk.IsFolder(dir) {
				entries, _ = os.ReadDir(dir) // an unreadable folder holds nothing that can be checked
			}
			t.entries[spelling] = entries
		}
		i, exact := slices.BinarySearchFunc(entries, name,
			func(e os.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
		if folded := fold(name); !exact {
			i = slices.IndexFunc(entries, func(e os.DirEntry) bool { return fold(e.Name()) == folded })
		}
		if i < 0 {
			return "", false
		}
		spelling = path.Join(spelling, entries[i].Name())
	}
	return spelling, true
}

// inAdded finds a relative path in the added folders.
func (t *tree) inAdded(p string) (string, bool) {
	for _, dir := range t.repo.Added {
		for _, candidate := range []string{filepath.Join(dir, p), filepath.Join(filepath.Dir(dir), p)} {
			if _, err := t.repo.Stat(candidate); err == nil {
				return filepath.ToSlash(candidate), true
			}
		}
	}
	return "", false
}

// maxMatches is enough of a pattern's matches to choose among or to show.
const maxMatches = 64

// glob returns files and folders whose paths end in a match of the pattern.
func (t *tree) glob(pattern string) (paths []string) {
	literal := ""
	for part := range strings.FieldsFuncSeq(pattern, func(r rune) bool { return r == '*' || r == '\\' }) {
		part = strings.Trim(part, "/")
		if len(part) > len(literal) {
			literal = part
		}
	}
	for _, p := range t.sorted {
		if strings.Contains(p, literal) && matches(pattern, p) {
			paths = append(paths, p)
			if len(paths) == maxMatches {
				break
			}
		}
	}
	return paths
}

func matches(pattern, p string) bool {
	return doublestar.MatchUnvalidated("**/"+pattern, p) || doublestar.MatchUnvalidated("**/"+pattern+"/**", p)
}
