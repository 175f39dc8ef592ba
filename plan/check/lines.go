package check

import (
	"fmt"

	"ultraplan/plan"
	"ultraplan/plan/sys/text"
)

// checkLines reports a span that no file which the reference may mean is long enough for.
func (c *checker) checkLines(out *Reference, ref plan.Reference, span plan.Span, to target) {
	var longest *file
	for _, name := range to.files() {
		f := c.file(name)
		if f == nil {
			return
		}
		if longest == nil || len(f.Lines) > len(longest.Lines) {
			longest = f
		}
	}
	if longest == nil {
		return
	}
	from := span.From.Value
	end := span.To.Value
	have := len(longest.Lines)
	finding := Finding{Rule: "past-end", PlanLine: ref.PlanLine, Severity: Error}
	switch {
	case from == 0 || end < from:
		finding.Rule, finding.Severity = "bad-line", errorIf(!ref.Distant && from == 0)
		finding.Message = fmt.Sprintf("%s cannot be a place in %s", lineText(from, end), longest.Path)
		finding.Suggestion = "lines count from 1, and a range runs upwards"
	case end <= have:
		return
	default:
		// A range that overshoots a little, or the line after the last, still leads the reader to the right place.
		overshoots := from <= have && end <= have+nearLines
		isRough := span.Approximate && from <= have+roughLines
		slight := overshoots || isRough || (from == have+1 && ref.Distant)
		if overshoots && !c.own {
			return
		}
		finding.Severity = errorIf(!slight && c.isBound(ref, to.path))
		finding.Message = fmt.Sprintf("%s:%s is past the end of the file, which has %s", longest.Path,
			numbers(from, end), text.Count(have, "line"))
		if to.status == Ambiguous {
			finding.Message = fmt.Sprintf("%s:%s is past the end of every such file; the longest, %s, has %s",
				ref.Path, numbers(from, end), longest.Path, text.Count(have, "line"))
		}
		if len(ref.Symbols) > 0 {
			if def, ok := longest.definition(ref.Symbols[0], from); ok {
				finding.Suggestion = fmt.Sprintf("%s is at line %d", ref.Symbols[0].Name, def.Line)
				finding.Fix = c.pointAt(span, def.Line, def.End)
			}
		}
	}
	out.Status = PastEnd
	c.add(finding)
}

// isBound reports whether a reference's lines are sure to be those of a file as it is now. In another tool's
// plan they must be joined to the path, and no earlier step may have changed the file.
func (c *checker) isBound(ref plan.Reference, p string) bool {
	if c.own || ref.Inherited {
		return c.own
	}
	for _, step := range c.doc.Steps {
		for i := range c.between(step.Line, step.EndLine) {
			if step.EndLine < ref.PlanLine && c.targets[i].path == p && c.doc.References[i].Intent.Changes() {
				return false
			}
		}
	}
	return true
}

// pointAt is the edit that gives a span other numbers and keeps what stands between them.
func (c *checker) pointAt(span plan.Span, from, to int) *text.Edit {
	edit := text.Edit{Start: span.From.Start, End: span.To.End, New: fmt.Sprint(from)}
	if span.To != span.From {
		edit.New += fmt.Sprint(c.markdown[span.From.End:span.To.Start], to)
	}
	return &edit
}

func numbers(from, to int) string {
	if from == to {
		return fmt.Sprint(from)
	}
	return fmt.Sprintf("%d-%d", from, to)
}

func lineText(from, to int) string {
	if from == to {
		return "line " + numbers(from, to)
	}
	return "lines " + numbers(from, to)
}
