package check

import (
	"path"
	"slices"

	"ultraplan/plan/text"

	"ultraplan/plan"
)

var (
	creates = text.NewPattern(`(?i)\b(?:create|new|scaffold|bootstrap)\b`)
	builds  = text.NewPattern(`(?i)\b(?:add|implement|build|introduce|write|extract|set ?up)\b`)
	madeUp  = text.NewPattern(`\b(?:foo|bar|baz)\b`)
)

// wellGrounded is how many real files a plan names to be given the benefit of that doubt.
const wellGrounded = 5

// doubtedPaths finds the missing paths that the plan may mean to make, or gives
// as examples. The workbench's own formats must mark a new file, so there only
// the wording at the reference counts.
func (c *checker) doubtedPaths() map[string]bool {
	doubted, inNewFolder := map[string]bool{}, map[string][]string{}
	for i, ref := range c.doc.References {
		p := c.targets[i].path
		if c.targets[i].status != Missing || doubted[p] || len(ref.Lines) > 0 {
			continue
		}
		meant := c.mistakenFor(p)
		switch {
		case ref.Intent == plan.Example || ref.Intent == plan.Write:
			// A slip for a file that the plan names elsewhere is past doubt.
			doubted[p] = c.named[meant] == nil || path.Base(meant) == path.Base(p)
		case c.doc.Format != plan.Other || meant != "" || ref.Intent != plan.Touch && ref.Intent != plan.Mention:
		case ref.Intent == plan.Mention && !plan.IsSource(p) && madeUp().MatchString(p), c.sectionMakes(ref):
			doubted[p] = true
		case path.Dir(p) == "." && ref.Intent == plan.Mention && len(ref.Symbols) == 0 && len(c.named) >= wellGrounded:
			// An author who knows the code this well, and gives a bare name unlike any in it, is naming a file to come.
			doubted[p] = true
		case path.Dir(p) != "." && !c.hasFolder(path.Dir(p)) && !slices.Contains(inNewFolder[path.Dir(p)], p):
			inNewFolder[path.Dir(p)] = append(inNewFolder[path.Dir(p)], p)
		}
	}
	// Several files in a folder that does not exist are the design of a new module.
	for _, paths := range inNewFolder {
		for _, p := range paths {
			doubted[p] = doubted[p] || len(paths) > 1
		}
	}
	return doubted
}

// sectionMakes reports whether a file is listed, or named in the heading, of a section that makes things.
func (c *checker) sectionMakes(ref plan.Reference) bool {
	first, last := c.sectionAround(ref.PlanLine)
	if ref.Intent != plan.Touch && ref.PlanLine != first {
		return false
	}
	makes, ok := c.making[first]
	if !ok {
		listed, fresh := 0, false
		for i := range c.between(first, last) {
			if other := c.doc.References[i]; other.Intent == plan.Touch || other.PlanLine == first {
				listed++
			}
			fresh = fresh || c.targets[i].status == New
		}
		// "Add a limit" over one file says that the file changes; over a list, that some may be new.
		title := c.headingAt(first)
		makes = creates().MatchString(title) || (listed > 1 || ref.PlanLine == first) && (fresh || builds().MatchString(title))
		c.making[first] = makes
	}
	return makes
}

// headingAt is the title of the section that begins at a line. It is "" for the plan's own title.
func (c *checker) headingAt(line int) string {
	if i, ok := slices.BinarySearchFunc(c.doc.Sections, line, func(s plan.Section, line int) int { return s.Line - line }); ok && i > 0 {
		return c.doc.Sections[i].Title
	}
	return ""
}
