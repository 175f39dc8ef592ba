package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/text"
)

// reportPath says what is wrong with a reference's path.
func (c *checker) reportPath(ref plan.Reference, to target) {
	f := Finding{PlanLine: ref.PlanLine, Severity: Warning}
	switch {
	case to.wrongCase:
		// A document's bare name is as often that of another project's.
		f.Rule, f.Severity = "wrong-case", errorIf(c.own || strings.Contains(ref.Path, "/") ||
			plan.IsSource(ref.Path) || len(ref.Lines) > 0 || ref.Intent.Changes())
		f.Message = fmt.Sprintf("%s differs from the real path in letter case", ref.Path)
		f.Suggestion, f.Fix = "write "+to.path, respell(ref, to.path)
	case to.submodule != "":
		f.Rule, f.Message = "unchecked", fmt.Sprintf("the submodule %s is not checked out, so its files were not checked", to.submodule)
		f.Suggestion = "run git submodule update --init"
	case to.status == Missing:
		f = c.missing(ref, to.path)
		if f.Severity == Warning {
			c.noteUnsure(f, to.path)
			return
		}
	case to.status == Ambiguous:
		f.Rule, f.Message = "ambiguous", fmt.Sprintf("%s matches %d files: %s", ref.Path, len(to.candidates),
			some(to.candidates))
		f.Suggestion = "give more of the path"
	case to.status == Outside && !to.quiet && meansAFile(ref):
		f.Rule, f.Message = "outside", fmt.Sprintf("%s leads outside the repository, so it was not checked", ref.Path)
	case to.status == OK && ref.Intent == plan.Create && ref.Listed && !to.several:
		f.Rule, f.Message = "exists", fmt.Sprintf("the plan creates %s, which exists already", to.path)
		f.Suggestion = "read it, and say what changes in it"
	default:
		return
	}
	// What may well be no fault is said once.
	if f.Severity == Error || !c.warned[f.Message] {
		c.add(f)
	}
	c.warned[f.Message] = c.warned[f.Message] || !c.doc.Waivers[f.PlanLine]
}

// respell is the edit that puts another path in a reference, where that is safe.
func respell(ref plan.Reference, p string) *text.Edit {
	if ref.PathEnd == 0 || ref.Link || ref.Kind != plan.File {
		return nil
	}
	return &text.Edit{Start: ref.Start, End: ref.PathEnd, New: p}
}

const markNew = "if the plan creates it, write (new) after it"

func (c *checker) missing(ref plan.Reference, p string) Finding {
	f := Finding{Rule: "missing-file", PlanLine: ref.PlanLine, Severity: errorIf(c.absent[p].phantom), Suggestion: markNew}
	switch ref.Kind {
	case plan.Pattern:
		f.Message = "no file matches " + ref.Text
	case plan.Folder:
		f.Message = "there is no folder " + p
		if near := c.nearFolder(p); near != "" {
			f.Suggestion = "did you mean " + near + "/?"
		}
	default:
		meant := c.meant(p)
		f.Message = "there is no file " + p
		if meant != "" {
			f.Suggestion, f.Fix = "did you mean "+meant+"?", respell(ref, meant)
		}
		if meant != "" && ref.Intent.Changes() && !ref.Assumed && len(ref.Lines) == 0 {
			f.Suggestion += " Or " + markNew
		}
		if library := c.libraryOf(ref, p); library != "" {
			f.Severity, f.Fix = Warning, nil
			f.Suggestion = "if it is a file of " + library + ", it cannot be checked"
		}
	}
	if c.absent[p].ignored {
		f.Suggestion, f.Fix = "git ignores it, so a build or a user may make it", nil
	}
	return f
}

// meant is the real or created file that comes nearest to a missing one, or "".
func (c *checker) meant(p string) string {
	near := c.near(p)
	if i := slices.IndexFunc(near, func(other string) bool { return c.named[other] != nil }); i >= 0 &&
		c.mistakenFor(p) == "" {
		return near[i]
	}
	if i := slices.IndexFunc(near, func(other string) bool { _, ok := c.onDisk(other); return ok }); i >= 0 {
		return near[i]
	}
	best := ""
	for name, made := range c.created {
		if withinSlips(fold(path.Base(p)), name, slips(name)) && (best == "" || made[0] < best) {
			best = made[0]
		}
	}
	return best
}

var builtFolders = []string{"node_modules", "dist", "build", "target", "out", ".next", "coverage", "vendor", ".venv", "site-packages", "tmp", ".git"}

// isBuilt reports whether a path is in a folder that a build or an install fills.
func isBuilt(p string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(p), "/"),
		func(name string) bool { return slices.Contains(builtFolders, name) })
}

var versioned = text.NewPattern(`^[\w.-]+[-@]v?\d+\.\d+`)

// libraryOf returns the dependency whose source a missing file may be: one that
// opens its path, or that the heading above names.
func (c *checker) libraryOf(ref plan.Reference, p string) string {
	first, _, nested := strings.Cut(p, "/")
	switch {
	case ref.Intent.Changes():
	case nested && !c.hasFolder(first) &&
		(c.isDependency(first) || c.isDependency(strings.Split(first, "_")[0]) || versioned().MatchString(first)):
		return first
	case !nested && c.mistakenFor(p) == "":
		line, _ := c.sectionAround(ref.PlanLine)
		for word := range strings.FieldsSeq(c.headingAt(line)) {
			word = strings.Trim(word, "(),:*`")
			if c.isDependency(word) {
				return word
			}
		}
	}
	return ""
}

// headingAt is the title of the section that begins at a line. It is "" for the plan's own title.
func (c *checker) headingAt(line int) string {
	if i, ok := slices.BinarySearchFunc(c.doc.Sections, line,
		func(s plan.Section, line int) int { return s.Line - line }); ok && i > 0 {
		return c.doc.Sections[i].Title
	}
	return ""
}

// meansAFile tells a reference that leads outside from a route or a place in the user's home.
func meansAFile(ref plan.Reference) bool {
	if len(ref.Lines) > 0 || ref.Listed || strings.HasPrefix(ref.Path, "..") {
		return true
	}
	return ref.Path[0] != '~' && (path.Ext(ref.Path) != "" || !path.IsAbs(ref.Path))
}
