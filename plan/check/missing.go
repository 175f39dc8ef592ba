package check

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/text"
)

// verdict is what a path that leads nowhere comes to.
type verdict int

const (
	// toCreate is a file that the plan would have to make. It is no finding.
	toCreate verdict = iota
	// suspect is worth a look, and a warning.
	suspect
	// phantom is certain to be wrong, and an error.
	phantom
)

// absence is what all the places that cite a missing path say of it.
type absence struct {
	// assumed is set if the plan's structure takes it to exist before anything is written to it, and lined if by a line number.
	assumed, lined bool
	assumedAt      int // the plan's first line that takes it to exist
	// written is set if the plan puts something in it anywhere, which may create it.
	written bool
	hedged  bool
	ignored bool
	first   plan.Reference
	verdict verdict
}

// weighAbsences gives each missing path its verdict.
func (c *checker) weighAbsences(ctx context.Context) {
	for i, ref := range c.doc.References {
		to := c.targets[i]
		if to.status != Missing {
			continue
		}
		if c.absent[to.path] == nil {
			c.absent[to.path] = &absence{first: ref}
		}
		a := c.absent[to.path]
		lined := len(ref.Lines) > 0 && !ref.Inherited
		assumed := ref.Assumed || lined || slices.ContainsFunc(ref.Symbols, func(s plan.Symbol) bool { return s.Defined })
		if assumed && !a.written && !a.assumed {
			a.assumed, a.assumedAt = true, ref.PlanLine
		}
		a.lined, a.hedged = a.lined || lined, a.hedged || ref.Hedged
		a.written = a.written || (!assumed && (ref.Intent == plan.Write || ref.Intent == plan.Create))
	}
	var asked []string
	for _, p := range slices.Sorted(maps.Keys(c.absent)) {
		if filepath.IsLocal(p) {
			// A pattern such as "build/" fits only what is spelt as a folder.
			asked = append(asked, p, p+"/")
		}
	}
	for p := range c.repo.Ignored(ctx, asked) {
		c.absent[strings.TrimSuffix(p, "/")].ignored = true
	}
	for p, a := range c.absent {
		a.verdict = c.judge(p, a)
	}
}

func (c *checker) judge(p string, a *absence) verdict {
	switch {
	case c.own && (a.ignored || c.libraryOf(a.first, p) != ""):
		return suspect
	case c.own:
		return phantom
	case a.ignored:
		return toCreate
	case a.assumed && c.isCertain(p, a):
		return phantom
	case a.assumed || a.hedged || c.isNearMiss(p, a):
		return suspect
	}
	return toCreate
}

// isCertain reports whether nothing in the plan may create a path, and it cannot be another project's.
func (c *checker) isCertain(p string, a *absence) bool {
	// A line number says that the file was seen. Without one, any earlier word of its name may mean that it is made.
	name, above := path.Base(p), 0
	if !a.lined {
		name, above = stemOf(name), a.assumedAt
	}
	folder := c.newFolderOf(p)
	isDrafted := c.doc.Drafts(name, above) || (folder != "" && c.doc.Drafts(path.Base(folder), above))
	isGenerated := !a.lined && (c.doc.Scaffolds() || lockFile().MatchString(p))
	mayBeMade := a.written || isDrafted || isGenerated || c.isWrittenAs(p)
	return !mayBeMade && !a.hedged && a.first.Kind == plan.File && c.otherProject(p) == "" && c.libraryOf(a.first, p) == ""
}

var lockFile = text.NewPattern(`(?:\bgo\.sum|[.-]lock(?:\.json|\.yaml)?)$`)

// isWrittenAs reports whether the plan writes to a file by another spelling of its path, or to a folder above it.
func (c *checker) isWrittenAs(p string) bool {
	return slices.ContainsFunc(c.doc.References, func(ref plan.Reference) bool {
		holds := strings.HasPrefix(p, ref.Path+"/") || (ref.Path != p && plan.SameFile(ref.Path, p))
		return (ref.Intent == plan.Write || ref.Intent == plan.Create) && len(ref.Lines) == 0 && holds
	})
}

// newFolderOf is a path's first missing folder, with a final slash, or "".
func (c *checker) newFolderOf(p string) (top string) {
	for dir := path.Dir(p); dir != path.Dir(dir) && !c.hasFolder(dir); dir = path.Dir(dir) {
		top = dir + "/"
	}
	return top
}

// isInNewFolder reports whether a path's first missing folder is that of another path too, and so no slip.
func (c *checker) isInNewFolder(p string) bool {
	top := c.newFolderOf(p)
	return top != "" && slices.ContainsFunc(c.doc.References, func(ref plan.Reference) bool {
		return strings.HasPrefix(ref.Path+"/", top) && ref.Path != p
	})
}

// otherProject is the first folder of a path if the repository has none of that name, and the plan names more in it.
func (c *checker) otherProject(p string) string {
	top, _, nested := strings.Cut(p, "/")
	if !nested || c.hasFolder(top) || c.slipFor(p) != "" || !c.isInNewFolder(p) {
		return ""
	}
	return top
}

// libraryOf returns the dependency whose source a missing file may be: one that opens its path, or
// for a bare name one that its line or its heading names.
func (c *checker) libraryOf(ref plan.Reference, p string) string {
	words, _, nested := strings.Cut(p, "/")
	if ref.Intent.Changes() || (nested && c.hasFolder(words)) || c.slipFor(p) != "" {
		return ""
	}
	if heading, _ := c.sectionAround(ref.PlanLine); !nested {
		words = strings.ReplaceAll(c.lines[ref.PlanLine-1]+" "+c.lines[heading-1], ref.Text, "")
	}
	for _, word := range libraryName().FindAllString(words, -1) {
		if c.isDependency(word) {
			return word
		}
	}
	return ""
}

var libraryName = text.NewPattern(`[A-Za-z][\w-]*[A-Za-z]`)

// commonNames are given to files in many folders, so that one elsewhere is no sign of a mistake.
var commonNames = text.Set(`index main mod lib app util utils helpers types config constants route routes page layout schema schemas
	model models service client server style styles __init__ conftest setup test tests errors base api auth settings registry migration`)

// slipFor returns the real file from which a path differs by one slip of the pen, or "".
func (c *checker) slipFor(p string) string {
	for _, other := range c.near(p) {
		like := tail(other, strings.Count(p, "/")+1)
		inSeries := digit().ReplaceAllString(p, "") == digit().ReplaceAllString(like, "")
		sameKind := path.Ext(p) == path.Ext(like) && "."+p != like
		if text.Distance(p, like) == 1 && len(stemOf(p)) > 3 && !inSeries && sameKind {
			return other
		}
	}
	return ""
}

var digit = text.NewPattern(`\d`)

// isNearMiss reports whether a missing path is a real one misspelt, or given the wrong folder or extension.
func (c *checker) isNearMiss(p string, a *absence) bool {
	if a.first.Kind != plan.File {
		return false
	}
	dir, name := path.Dir(p), path.Base(p)
	return c.slipFor(p) != "" || slices.ContainsFunc(c.near(p), func(other string) bool {
		if path.Base(other) != name {
			sameLanguage := stemOf(path.Base(other)) == stemOf(name) && plan.Language(other) == plan.Language(p) && plan.Language(p) != ".c"
			return dir != "." && plan.SameFile(path.Dir(other), dir) && (sameLanguage || stemOf(path.Base(other)) == name)
		}
		isRare := len(c.files[fold(name)]) == 1 && !commonNames[stemOf(name)] && (plan.IsSource(p) || !c.hasFolder(dir))
		// A new route has a file of the same name as all the others, and so has a new folder's document.
		isRoute := stemOf(name) == "page" || stemOf(name) == "route"
		isOnlyCited := !a.written && !c.isWrittenAs(p) && !isRoute && plan.IsSource(p)
		isBeside := a.first.Listed && !isRoute && !c.hasFolder(dir) && path.Dir(path.Dir(other)) == path.Dir(dir)
		return (isRare || isOnlyCited || isBeside) && !c.isInNewFolder(p)
	})
}

const markNew = "if the plan creates it, write (new) after it"

// reportMissing gives a phantom an error on each of its lines. Any other path is named once, unless it is misspelt.
func (c *checker) reportMissing(ref plan.Reference, p string) {
	a := c.absent[p]
	if a.verdict == toCreate {
		c.noteToCreate(Unmade{p, ref.PlanLine})
		return
	}
	f := Finding{Rule: "missing-file", PlanLine: ref.PlanLine, Severity: errorIf(a.verdict == phantom), Message: "there is no file " + p, Suggestion: markNew}
	library, meant := c.libraryOf(a.first, p), c.meant(p)
	switch {
	case ref.Kind == plan.Pattern:
		f.Message = "no file matches " + ref.Text
	case ref.Kind == plan.Folder:
		f.Message = "there is no folder " + p
	case a.ignored:
		f.Suggestion = "git ignores it, so a build or a user may make it"
	case library != "":
		f.Suggestion = "if it is a file of " + library + ", it cannot be checked"
	case !c.own && c.otherProject(p) != "" && !c.isNearMiss(p, a):
		f.Message, f.Suggestion = "there is no folder "+c.otherProject(p), "if it is another repository, name it with --add-dir"
	case meant != "" && (a.assumed || !ref.Intent.Changes()):
		f.Suggestion, f.Fix = "did you mean "+meant+"?", respell(ref, meant)
	case meant != "":
		f.Suggestion, f.Fix = "did you mean "+meant+"? Or "+markNew, respell(ref, meant)
	}
	if a.verdict == phantom || c.slipFor(p) != "" {
		c.add(f)
	} else {
		c.once(f)
	}
}

// noteToCreate lists a file once. A bare name and a path that ends in it are one file, which goes by the longer.
func (c *checker) noteToCreate(file Unmade) {
	listed := c.report.ToCreate
	same := slices.IndexFunc(listed, func(other Unmade) bool { return plan.SameFile(other.Path, file.Path) })
	switch {
	case c.doc.Waivers[file.PlanLine]:
		c.report.Waived++
	case same >= 0 && len(file.Path) > len(listed[same].Path):
		listed[same].Path = file.Path
	case same < 0:
		c.report.ToCreate = append(c.report.ToCreate, file)
	}
}

// meant is the file that comes nearest to a missing one, or "". Only in the workbench's formats may it be one that the plan creates.
func (c *checker) meant(p string) string {
	near := c.near(p)
	if i := slices.IndexFunc(near, func(other string) bool { _, ok := c.onDisk(other); return ok }); i >= 0 {
		return near[i]
	}
	best := ""
	for name, made := range c.created {
		if c.own && withinSlips(fold(path.Base(p)), name, slips(name)) && (best == "" || made[0] < best) {
			best = made[0]
		}
	}
	return best
}

// isPlanned reports whether the plan creates a file or a folder, or cites it and so has had its finding.
func (c *checker) isPlanned(p string) bool {
	return c.doc.Drafts(path.Base(p), 0) || slices.ContainsFunc(c.doc.References, func(ref plan.Reference) bool {
		return plan.SameFile(ref.Path, p) || strings.Contains("/"+ref.Path, "/"+p+"/")
	})
}
