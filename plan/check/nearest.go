package check

import (
	"cmp"
	"math/bits"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// spelt is a name with the set of its letters, which rules out most names faster than their distance does.
type spelt struct {
	name    string
	letters uint64
}

func spell(name string) spelt {
	s := spelt{name: name}
	for _, r := range name {
		s.letters |= 1 << (r % 61)
	}
	return s
}

// slips is how many slips of the pen may part a name from the one that was meant.
func slips(name string) int {
	if stem := strings.TrimSuffix(name, path.Ext(name)); len(stem) < 6 {
		return 1
	}
	return 2
}

// isSlip reports whether a looks like b misspelt.
func isSlip(a, b string) bool {
	limit := slips(path.Base(a))
	return max(len(a)-len(b), len(b)-len(a)) <= limit && text.Distance(a, b) <= limit
}

// near returns the real files that a missing path most likely means, best first:
// a slip in its folder, its name in another folder, then a slip anywhere.
func (t *tree) near(cited string) []string {
	if found, ok := t.nearest[cited]; ok {
		return found
	}
	dir, name := path.Split(fold(cited))
	var found []string
	for _, folder := range endingIn(t.folders, path.Clean(dir), fold) {
		for _, p := range t.under(folder) {
			if other := p[len(folder)+1:]; !strings.Contains(other, "/") &&
				(isSlip(name, fold(other)) || stemOf(name) == stemOf(fold(other)) || name == stemOf(fold(other))) {
				found = append(found, p)
			}
		}
	}
	found = append(found, t.files[name]...)
	if len(found) == 0 {
		found = t.misspelt(name)
	}
	distance := map[string]int{}
	if len(found) > maxMatches {
		// Of a thousand index.ts, only those that share folders with the cited one are worth measuring.
		slices.SortStableFunc(found, func(a, b string) int { return sharedFolders(dir, b) - sharedFolders(dir, a) })
		found = found[:maxMatches]
	}
	for _, p := range found {
		distance[p] = min(text.Distance(cited, p), text.Distance(cited, tail(p, strings.Count(cited, "/")+1)))
		// A path that has all of the cited one's folders is as near as one slip.
		if nested := strings.Count(dir, "/"); nested > 0 && sharedFolders(dir, p) == nested {
			distance[p] = min(distance[p], 1+text.Distance(name, fold(path.Base(p))))
		}
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(distance[a]-distance[b], len(a)-len(b), strings.Compare(a, b)) })
	t.nearest[cited] = found
	return found
}

func stemOf(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

func sharedFolders(dir, p string) (n int) {
	for folder := range strings.SplitSeq(dir, "/") {
		if folder != "" && strings.Contains(p, folder) {
			n++
		}
	}
	return n
}

// tail is the last n names of a path.
func tail(p string, n int) string {
	names := strings.Split(p, "/")
	return strings.Join(names[max(0, len(names)-n):], "/")
}

// misspelt returns the files whose names are the fewest slips from name.
func (t *tree) misspelt(name string) (found []string) {
	if t.byLength == nil {
		t.byLength = map[int][]spelt{}
		for key := range t.files {
			t.byLength[len(key)] = append(t.byLength[len(key)], spell(key))
		}
	}
	limit, letters := slips(name), spell(name).letters
	for length := len(name) - limit; length <= len(name)+limit; length++ {
		for _, other := range t.byLength[length] {
			if bits.OnesCount64(letters&^other.letters) > limit || bits.OnesCount64(other.letters&^letters) > limit ||
				!withinSlips(name, other.name, limit) {
				continue
			}
			for limit > 1 && withinSlips(name, other.name, limit-1) {
				limit, found = limit-1, nil
			}
			found = append(found, t.files[other.name]...)
		}
	}
	slices.Sort(found)
	return found
}

// withinSlips is text.Distance(a, b) <= n for a small n, by bytes. It gives up at
// the first difference too many, which makes a pass over every name affordable.
func withinSlips(a, b string, n int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" || n == 0 {
		return len(a)+len(b) <= n
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return withinSlips(a[1:], b[1:], n-1) || withinSlips(a[1:], b, n-1) || withinSlips(a, b[1:], n-1) ||
		(swapped && withinSlips(a[2:], b[2:], n-1))
}

// dependencyLine finds the name on a line of a manifest that gives it a version.
var dependencyLine = text.NewPattern(`(?m)^\s*(?:require\s+)?"?([@\w./-]+)"?(?:\s+v\d|\s*[:=]\s*(?:"[~^>=]*\d|\{.*version)|\s*[>=~]=\s*\d)`)

// isDependency reports whether the root's manifests name a library by that word.
func (t *tree) isDependency(word string) bool {
	if t.manifests == nil {
		t.manifests = map[string]bool{}
		for _, name := range []string{"go.mod", "package.json", "Cargo.toml", "pyproject.toml", "requirements.txt"} {
			data, _ := t.repo.ReadFile(name) // most projects have just one of them
			for _, m := range dependencyLine().FindAllSubmatch(data, -1) {
				library := majorVersion().ReplaceAllString(string(m[1]), "")
				t.manifests[fold(path.Base(library))] = true
			}
		}
		for _, key := range []string{"version", "edition", "resolver", "node"} {
			delete(t.manifests, key)
		}
	}
	return t.manifests[fold(word)]
}

var majorVersion = text.NewPattern(`/v\d+$`)
