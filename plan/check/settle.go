package check

import (
	"iter"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan"
)

// findCreated gathers the paths that the plan says it makes.
func (r *resolver) findCreated() {
	for i, ref := range r.doc.References {
		switch to := r.targets[i]; {
		case ref.Intent != plan.Create || (r.own && !ref.Marked) || ref.Inherited ||
			(ref.Doubtful && !strings.Contains(ref.Path, "/")):
		case to.status == Missing:
			r.create(to.path, ref.Kind == plan.Folder || ref.Doubtful)
		case ledToAddedFolder(ref, to):
			r.create(path.Clean(ref.Path), ref.Kind == plan.Folder)
		case ref.Kind == plan.File && r.isNamesake(ref, to):
			r.create(ref.Path, false)
		}
	}
}

// ledToAddedFolder reports whether a path that could be the repository's was found only in an added folder.
func ledToAddedFolder(ref plan.Reference, to target) bool {
	return to.status == OK && filepath.IsLocal(ref.Path) && filepath.IsAbs(to.path)
}

// isNamesake reports whether what a created path led to only shares its name:
// that other folders have an index.ts does not make this one old.
func (r *resolver) isNamesake(ref plan.Reference, to target) bool {
	if to.status == Ambiguous {
		return !slices.ContainsFunc(to.candidates, func(p string) bool { return r.named[p] != nil })
	}
	foundByName := to.status == OK && !strings.Contains(ref.Path, "/") && to.path != ref.Path
	return to.wrongCase || (foundByName && len(r.named[to.path]) == 1)
}

func (r *resolver) create(p string, isFolder bool) {
	add := func(index map[string][]string, p string) {
		if key := fold(path.Base(p)); !slices.Contains(index[key], p) {
			index[key] = append(index[key], p)
		}
	}
	add(r.created, p)
	if isFolder && !slices.Contains(r.createdTrees, p) {
		r.createdTrees = append(r.createdTrees, p)
	}
	for dir := path.Dir(p); dir != path.Dir(dir); dir = path.Dir(dir) {
		add(r.createdFolders, dir)
	}
}

// createdAs returns the fullest path under which the plan makes the cited file or folder, or "".
func (r *resolver) createdAs(ref plan.Reference, p string) string {
	var found []string
	for _, made := range r.created[fold(path.Base(p))] {
		// A file made under a short name may be in any folder, but not in one that nothing else knows.
		dir := path.Dir(p)
		if plan.SameFile(made, p) && (len(made) >= len(p) || len(r.files[fold(path.Base(p))]) == 0 ||
			r.hasFolder(dir) || len(endingIn(r.createdFolders, dir, composed)) > 0) {
			found = append(found, made)
		}
	}
	if ref.Kind == plan.Folder || ref.Doubtful {
		found = append(found, endingIn(r.createdFolders, p, composed)...)
	}
	if len(found) == 0 {
		return ""
	}
	if longest := slices.MaxFunc(found, func(a, b string) int { return len(a) - len(b) }); len(longest) > len(p) &&
		(!ref.Listed || !slices.Contains(found, p)) {
		return longest
	}
	return p
}

// settle decides what a look-up left open.
func (r *resolver) settle(ref plan.Reference, to target) target {
	elsewhere := ledToAddedFolder(ref, to)
	exact := to.status == OK && !to.wrongCase && !elsewhere && (to.path == ref.Path || to.several)
	if to.status != Outside && !exact && (to.status == Missing || len(ref.Lines) == 0) {
		cited := ref.Path
		if to.status == Missing {
			cited = to.path
		}
		// Of a file that the plan names and one that it makes, the mention may mean either.
		made := r.createdAs(ref, cited)
		unsure := to.status == Missing || to.status == Ambiguous || to.wrongCase || elsewhere
		bareMention := ref.Intent != plan.Modify && !strings.Contains(cited, "/")
		if made != "" && (unsure || bareMention || ref.Intent == plan.Create) {
			return target{status: New, path: made}
		}
	}
	switch {
	case to.status == Missing && !ref.Doubtful && r.submoduleOf(to.path) != "":
		return target{status: Unchecked, path: to.path, submodule: r.submoduleOf(to.path)}
	case to.status == Missing && r.isImplied(ref, to.path):
		return target{status: New, path: to.path}
	case to.status == Missing && ref.Kind == plan.Folder && !strings.Contains(to.path, "/") && ref.Intent == plan.Mention:
		// A word before a slash is as often a prefix.
		return target{}
	case to.status == Missing && (ref.Kind == plan.Placeholder || (ref.Intent == plan.Absent && len(ref.Lines) == 0)):
		return target{}
	case ref.Doubtful && (to.status == Outside || to.status == Ambiguous ||
		(to.status == Missing && !r.isPathAfterAll(ref, to.path))):
		return target{}
	case exact && !to.several && !r.fits(ref, to.path):
		// main.go:300 may be the cmd/main.go that the plan names, though the root has a main.go too.
		for _, other := range endingIn(r.files, ref.Path, composed) {
			if r.named[other] != nil && r.fits(ref, other) {
				return target{status: OK, path: other}
			}
		}
	}
	return r.breakTie(ref, to)
}

// isImplied reports whether the plan makes a missing path without saying so where it cites it.
func (r *resolver) isImplied(ref plan.Reference, p string) bool {
	if ref.Kind == plan.Pattern || ref.Kind == plan.Placeholder {
		for _, made := range r.created {
			if slices.ContainsFunc(made, func(made string) bool { return matches(ref.Glob(), made) }) {
				return true
			}
		}
	}
	return !r.own && slices.ContainsFunc(r.createdTrees, func(dir string) bool { return strings.Contains("/"+p, "/"+dir+"/") })
}

// isPathAfterAll reports whether a doubtful spelling that leads nowhere is plainly a path of this repository.
func (r *resolver) isPathAfterAll(ref plan.Reference, p string) bool {
	dir := path.Dir(p)
	top, _, _ := strings.Cut(p, "/")
	// An extension that is not known, as in ios/App/App.entitlements, counts under a real folder.
	named := strings.Count(p, "/") > 1 && len(r.under(top)) > 0 && len(path.Ext(p)) > 2 &&
		path.Ext(p) == strings.ToLower(path.Ext(p))
	return ref.Kind == plan.File && dir != "." && (named || (len(r.under(dir)) > 0 && (plan.IsSource(p) || ref.Listed)))
}

// fits reports whether a file has the cited lines and symbols.
func (r *resolver) fits(ref plan.Reference, p string) bool {
	return r.hasLines(ref, p) && r.hasSymbols(ref, p)
}

func (r *resolver) hasLines(ref plan.Reference, p string) bool {
	return !slices.ContainsFunc(ref.Lines,
		func(s plan.Span) bool { f := r.file(p); return f != nil && s.From.Value > len(f.Lines) })
}

func (r *resolver) hasSymbols(ref plan.Reference, p string) bool {
	return !slices.ContainsFunc(ref.Symbols,
		func(s plan.Symbol) bool { f := r.file(p); return f != nil && len(f.Uses(s.Name)) == 0 })
}

// breakTie narrows the candidates by each kind of evidence in turn. Evidence
// that would rule out all of them is left for the checks that follow to report.
func (r *resolver) breakTie(ref plan.Reference, to target) target {
	if to.status != Ambiguous {
		return to
	}
	left := to.candidates
	narrow := func(keep func(string) bool) {
		if len(left) > 1 {
			if kept := slices.DeleteFunc(slices.Clone(left), func(p string) bool { return !keep(p) }); len(kept) > 0 {
				left = kept
			}
		}
	}
	if r.home != "" {
		narrow(func(p string) bool { return strings.HasPrefix(p, r.home+"/") })
	}
	isNamed := func(p string) bool { return r.named[p] != nil }
	if len(left) > maxMatches {
		narrow(isNamed)
	}
	if len(left) <= maxMatches {
		narrow(func(p string) bool { return r.hasSymbols(ref, p) })
		narrow(func(p string) bool { return r.hasLines(ref, p) })
	}
	narrow(isNamed)
	first, last := r.sectionAround(ref.PlanLine)
	for _, lines := range [][2]int{{ref.PlanLine, ref.PlanLine}, {first, last}} {
		narrow(func(p string) bool {
			i, _ := slices.BinarySearch(r.named[p], lines[0])
			return i < len(r.named[p]) && r.named[p][i] <= lines[1]
		})
	}
	return oneOf(to.path, left)
}

// between yields the indexes of the references from one line of the plan to another.
func (r *resolver) between(first, last int) iter.Seq[int] {
	return func(yield func(int) bool) {
		refs := r.doc.References
		i, _ := slices.BinarySearchFunc(refs, first, func(ref plan.Reference, line int) int { return ref.PlanLine - line })
		for ; i < len(refs) && refs[i].PlanLine <= last; i++ {
			if r.targets[i].status != "" && !yield(i) {
				return
			}
		}
	}
}

// sectionAround gives the lines from the heading above a line to the next heading.
func (r *resolver) sectionAround(line int) (first, last int) {
	sections := r.doc.Sections
	i, _ := slices.BinarySearchFunc(sections, line+1, func(s plan.Section, line int) int { return s.Line - line })
	first, last = 1, math.MaxInt
	if i > 0 {
		first = sections[i-1].Line
	}
	if i < len(sections) {
		last = sections[i].Line - 1
	}
	return first, last
}

// submoduleOf returns the submodule that a path lies in, if that is not checked out.
func (r *resolver) submoduleOf(p string) string {
	for _, dir := range r.submodules {
		if strings.HasPrefix(p+"/", dir+"/") && len(r.under(dir)) == 0 {
			return dir
		}
	}
	return ""
}
