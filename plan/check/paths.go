package check

import (
	"fmt"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/text"
)

// reportPath says what is wrong with a reference's path.
func (c *checker) reportPath(ref plan.Reference, to target) {
	// In another tool's plan, a path that is only mentioned need not lead to one file of this repository.
	matters := c.own || len(ref.Lines) > 0 || ref.Intent.Changes()
	line := ref.PlanLine
	switch {
	case to.wrongCase && (matters || strings.Contains(ref.Path, "/") || plan.IsSource(ref.Path)):
		c.add(Finding{
			Rule: "wrong-case", Severity: errorIf(c.own || len(ref.Lines) > 0 || ref.Intent != plan.Write), PlanLine: line, Fix: respell(ref, to.path),
			Message: ref.Path + " differs from the real path in letter case", Suggestion: "write " + to.path,
		})
	case to.submodule != "":
		c.warn("unchecked", line, fmt.Sprintf("the submodule %s is not checked out, so its files were not checked", to.submodule),
			"run git submodule update --init")
	case to.status == Missing:
		c.reportMissing(ref, to.path)
	case to.status == Ambiguous && (c.own || len(ref.Lines) > 0 || ref.Assumed):
		c.warn("ambiguous", line, fmt.Sprintf("%s matches %d files: %s", ref.Path, len(to.candidates), some(to.candidates)),
			"give more of the path")
	case to.status == Outside && matters && (len(ref.Lines) > 0 || ref.Listed || (c.own && ref.Path[0] != '~')):
		c.warn("outside", line, ref.Path+" leads outside the repository, so it was not checked", "")
	case to.status == OK && ref.Intent == plan.Create && ref.Listed && !to.several:
		c.warn("exists", line, fmt.Sprintf("the plan creates %s, which exists already", to.path), "read it, and say what changes in it")
	}
}

// respell is the edit that puts another path in a reference, where that is safe.
func respell(ref plan.Reference, p string) *text.Edit {
	if ref.PathEnd == 0 || ref.Link || ref.Kind != plan.File {
		return nil
	}
	return &text.Edit{Start: ref.Start, End: ref.PathEnd, New: p}
}
