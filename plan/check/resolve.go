package check

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// target is what a cited path leads to. With no status it turned out not to be a reference.
type target struct {
	status     Status
	path       string
	candidates []string // of an ambiguous path
	wrongCase  bool
	submodule  string // that holds it, and is not checked out
	several    bool   // a pattern or a folder, which has no lines
}

// files are the existing files that the reference may mean.
func (t target) files() []string {
	switch {
	case t.several || len(t.candidates) > maxMatches:
	case t.status == OK:
		return []string{t.path}
	case t.status == Ambiguous:
		return t.candidates
	}
	return nil
}

// resolver finds the targets of one plan's references.
type resolver struct {
	*tree
	doc    *plan.Doc
	folder string // the plan's own, from the root
	// home is the package that the plan or else the user stands in, or "".
	home string
	// own is set where the plan must mark all that is new.
	own        bool
	submodules []string
	targets    []target
	looked     map[lookup]target
	// clones are the folders of other machines in which a cited path has led to a file of this repository.
	clones []string
	// named holds the plan's lines that name each real file beyond doubt.
	named map[string][]int
	// created indexes by last name the paths that the plan makes, and createdFolders their folders.
	created, createdFolders map[string][]string
	createdTrees            []string // folders that the plan makes as such
}

type lookup struct {
	path string
	kind plan.Kind
	link bool
}

func newResolver(t *tree, doc *plan.Doc, folder string, strict bool) *resolver {
	return &resolver{
		home: cmp.Or(t.repo.Project().Package(folder), t.repo.Project().Package(t.repo.Here)), own: doc.Own ||
			strict, submodules: t.repo.Submodules(),
		tree: t, doc: doc, folder: folder, targets: make([]target, len(doc.References)), looked: map[lookup]target{},
		named: map[string][]int{}, created: map[string][]string{}, createdFolders: map[string][]string{},
	}
}

// resolveAll looks each path up alone, then settles the rest by what the plan says elsewhere.
func (r *resolver) resolveAll(ctx context.Context) error {
	refs := r.doc.References
	for _, ref := range refs {
		if rest := r.inClone(ref.Path); rest != "" && !slices.Contains(r.clones, strings.TrimSuffix(ref.Path, rest)) {
			r.clones = append(r.clones, strings.TrimSuffix(ref.Path, rest))
		}
	}
	for i, ref := range refs {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if ref.Inherited {
			continue
		}
		key := lookup{ref.Path, ref.Kind, ref.Link}
		if _, ok := r.looked[key]; !ok {
			r.looked[key] = r.lookUp(ref)
		}
		r.targets[i] = r.looked[key]
		if r.targets[i].status == Missing {
			r.targets[i] = r.withSpaces(ref, r.targets[i])
		}
		if to := r.targets[i]; to.status == OK && !to.several {
			r.named[to.path] = append(r.named[to.path], ref.PlanLine)
		}
	}
	r.findCreated()
	for i, ref := range refs {
		if !ref.Inherited && ctx.Err() == nil {
			r.targets[i] = r.settle(ref, r.targets[i])
		}
	}
	for i, ref := range refs {
		if ref.Inherited {
			r.targets[i] = r.breakTie(ref, r.targets[ref.Parent])
		}
	}
	return ctx.Err()
}

// withSpaces tries a missing path with the words before it, as in docs/release notes.md.
func (r *resolver) withSpaces(ref plan.Reference, missing target) target {
	for lead := ref.Lead; lead != ""; _, lead, _ = strings.Cut(lead, " ") {
		if found := endingIn(r.files, lead+ref.Path, composed); len(found) == 1 {
			return r.exactly(found[0])
		}
	}
	return missing
}

var (
	drive = text.NewPattern(`^[A-Za-z]:/`)
	// otherMachine is where people keep their clones.
	otherMachine = text.NewPattern(`^(?:[A-Za-z]:/(?:Users/[^/]+/)?|/(?:Users|home|mnt/\w)/[^/]+/|/(?:root|workspaces?)/|~/)[^./][^/]*/`)
)

func (r *resolver) lookUp(ref plan.Reference) target {
	p := ref.Path
	switch {
	case strings.HasPrefix(p, "/") || p == "~" || strings.HasPrefix(p, "~/") || drive().MatchString(p):
		return r.lookUpAbsolute(ref)
	case ref.Kind == plan.Pattern || ref.Kind == plan.Placeholder:
		if to := r.exactly(p); to.status == OK {
			return to
		}
		return r.lookUpPattern(ref)
	case strings.HasPrefix(p, "@/"):
		return r.lookUpAlias(p[2:], p)
	}
	places := []string{path.Clean(p)}
	if beside := path.Join(r.folder, p); ref.Link {
		places = []string{beside, places[0]}
	} else if r.folder != "." {
		places = append(places, beside)
	}
	// The workbench's formats give paths from the root.
	if r.home != "" && !ref.Link && r.doc.Own {
		places = append(places, path.Join(r.home, p))
	} else if r.home != "" && !ref.Link && r.exactly(path.Join(r.home, p)).status == OK {
		places = slices.Insert(places, 0, path.Join(r.home, p))
	}
	for _, place := range places {
		if to := r.exactly(place); (to.status == OK && !to.wrongCase) || (to.status == Outside && filepath.IsLocal(place)) {
			return to
		}
	}
	// A link may climb from a folder in which the plan no longer stands, or out to another clone.
	for rest := path.Clean(p); ref.Link && strings.HasPrefix(p, "../") && strings.Contains(rest, "/"); _, rest, _ = strings.Cut(rest, "/") {
		if to := r.exactly(rest); to.status == OK && filepath.IsLocal(rest) {
			return to
		}
	}
	if !filepath.IsLocal(places[0]) || (ref.Link && strings.HasPrefix(p, "../")) {
		return r.exactly(places[0])
	}
	return r.bySuffix(ref, strings.TrimPrefix(path.Clean(p), "@"))
}

// exactly looks at one path from the root, or at an absolute one.
func (r *resolver) exactly(p string) target {
	to := target{status: Missing, path: p}
	if filepath.IsLocal(p) {
		spelling, ok := r.onDisk(p)
		if ok {
			to.path, to.wrongCase = spelling, composed(spelling) != composed(p)
		}
	}
	resolved, err := r.repo.Resolve(to.path)
	if errors.Is(err, repo.ErrOutside) {
		return target{status: Outside, path: p}
	}
	if info, err := r.repo.Stat(resolved); err == nil {
		to.status, to.several = OK, info.IsDir()
	}
	if rel, err := filepath.Rel(r.repo.Root, resolved); !filepath.IsLocal(p) {
		to.path = filepath.ToSlash(resolved)
		if err == nil && filepath.IsLocal(rel) {
			return r.exactly(filepath.ToSlash(rel))
		}
	}
	return to
}

func (r *resolver) lookUpAbsolute(ref plan.Reference) target {
	p := ref.Path
	if filepath.IsAbs(p) {
		if to := r.exactly(p); to.status != Outside {
			return to
		}
	}
	if rest := r.inClone(p); rest != "" {
		return r.exactly(rest)
	}
	if (!ref.Doubtful && !ref.Link && !ref.Listed) || p[0] != '/' {
		return target{status: Outside, path: p}
	}
	// A leading slash may stand for the root.
	to := r.exactly(strings.TrimLeft(p, "/"))
	first, _, nested := strings.Cut(to.path, "/")
	inKnownFolder := nested && len(r.under(first)) > 0 && plan.IsSource(p)
	if (to.status == OK && !to.several) || inKnownFolder {
		return to
	}
	return target{status: Outside, path: p}
}

// inClone gives the path from the root that an absolute one in someone's clone stands for, or "".
func (r *resolver) inClone(p string) string {
	home := otherMachine().FindString(p)
	if home == "" || strings.Contains(p, "/../") {
		return ""
	}
	for rest, first := p[len(home):], true; rest != ""; first = false {
		_, below, nested := strings.Cut(rest, "/")
		clone := strings.TrimSuffix(p, rest)
		isKnown := slices.Contains(r.clones, clone) || strings.HasSuffix(clone, "/"+r.repo.Name()+"/")
		// A lone name such as README.md says too little, unless the clone's folder is right before it.
		saysEnough := nested || (first && p[0] != '~')
		if isKnown || (saysEnough && r.exactly(rest).status == OK) {
			return rest
		}
		rest = below
	}
	return ""
}

func (r *resolver) lookUpPattern(ref plan.Reference) target {
	found := r.glob(ref.Glob())
	elided := strings.Contains(ref.Text, "...") || strings.Contains(ref.Text, "…")
	switch {
	case len(found) == 0:
		return target{status: Missing, path: ref.Path, several: true}
	case elided && !strings.Contains(path.Base(ref.Path), "*"):
		return oneOf(ref.Path, found)
	}
	return target{status: OK, path: ref.Path, several: true}
}

// lookUpAlias takes an import such as @/lib/cart, which may lack its extension.
func (r *resolver) lookUpAlias(p, cited string) target {
	for _, ending := range []string{"", ".ts", ".tsx", ".js", ".jsx", ".vue", ".svelte", "/index.ts", "/index.tsx", "/index.js"} {
		if found := endingIn(r.files, p+ending, composed); len(found) > 0 {
			return oneOf(cited, found)
		}
	}
	return target{status: Missing, path: p}
}

func (r *resolver) bySuffix(ref plan.Reference, p string) target {
	if ref.Kind != plan.Folder {
		// Git goes on listing a file that has been deleted.
		found := endingIn(r.files, p, composed)
		if len(found) <= maxMatches {
			found = slices.DeleteFunc(found, func(p string) bool { _, ok := r.onDisk(p); return !ok })
		}
		if len(found) == 1 {
			return r.exactly(found[0])
		} else if len(found) > 1 {
			return oneOf(p, found)
		}
	}
	if found := endingIn(r.folders, p, composed); len(found) > 0 {
		if len(found) == 1 {
			p = found[0]
		}
		return target{status: OK, path: p, several: true}
	}
	// In a workspace, server/map.rs is short for crates/server/src/map.rs.
	if first, rest, nested := strings.Cut(p, "/"); nested && !ref.Listed {
		if found := endingIn(r.files, first+"/src/"+rest, composed); len(found) == 1 {
			return r.exactly(found[0])
		}
	}
	if added, ok := r.inAdded(p); ok {
		return r.exactly(added)
	}
	if inside, ok := strings.CutPrefix(p, r.repo.Name()+"/"); ok {
		if to := r.exactly(inside); to.status == OK {
			return to
		}
	}
	for _, other := range append([]string{p}, endingIn(r.files, p, fold)...) {
		if to := r.exactly(other); to.status == OK && !ref.Doubtful {
			// GEMINI.md is not docs/gemini.md.
			to.wrongCase = true
			if strings.Contains(p, "/") || other == p || plan.IsSource(p) || len(ref.Lines) > 0 {
				return to
			}
		}
	}
	return target{status: Missing, path: p}
}

func oneOf(cited string, found []string) target {
	if len(found) == 1 {
		return target{status: OK, path: found[0]}
	}
	return target{status: Ambiguous, path: cited, candidates: found}
}
