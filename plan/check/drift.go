package check

import (
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan"
)

// drift is what happened to a cited span. With no status it is the same.
type drift struct {
	status   Status
	from, to int  // where it is now, or 0
	edited   bool // a moved range whose inside has changed too
}

func (f *file) hash(line int) string { return hash(f.Text(line)) }

// linesWith returns the lines that have a hash.
func (f *file) linesWith(h string) []int {
	if f.byHash == nil {
		f.byHash = map[string][]int{}
		for n := 1; n <= len(f.Lines); n++ {
			own := f.hash(n)
			f.byHash[own] = append(f.byHash[own], n)
		}
	}
	return f.byHash[h]
}

// findDrift looks for a record's lines in the file as it is now.
func findDrift(rec record, f *file) drift {
	body := rec.Lines[margin : len(rec.Lines)-margin]
	holdsBody := func(from int) bool {
		for i, h := range body {
			if f.hash(from+i) != h {
				return false
			}
		}
		return from+len(body)-1 <= len(f.Lines)
	}
	stayed := holdsBody(rec.From)
	now := recorded(rec, f).Lines
	if stayed && slices.Equal(now, rec.Lines) {
		return drift{}
	}
	if !stayed && len(body) == 1 && sameNeighbours(now, rec.Lines) { // it was edited where it stands, whatever else looks like it
		return drift{status: Changed, from: rec.From}
	}
	whole := slices.DeleteFunc(slices.Clone(f.linesWith(body[0])), func(n int) bool { return !holdsBody(n) })
	if len(whole) > 0 {
		switch from := chooseLine(rec, f, margin, whole, rec.From); {
		case from == rec.From || (from == 0 && stayed):
			return drift{}
		case from != 0 && from+rec.To-rec.From > len(f.Lines):
			return drift{status: Moved, from: from, to: from + len(body) - 1}
		case from != 0:
			return drift{status: Moved, from: from, to: from + rec.To - rec.From}
		}
	}
	from := chooseLine(rec, f, margin, f.linesWith(body[0]), rec.From)
	if from == 0 || len(body) == 1 {
		return drift{status: Changed, from: findEdited(rec, f)}
	}
	to := findEnd(rec, f, from)
	// A range that has only been edited is not renumbered, unless its last line is beyond doubt.
	if to == 0 || (from == rec.From && (to == rec.To || !slices.Equal(f.linesWith(body[len(body)-1]), []int{to}))) {
		return drift{status: Changed, from: from}
	}
	return drift{status: Moved, from: from, to: to, edited: true}
}

// findEdited finds a record's first line by the lines around it alone. 0 is nowhere.
func findEdited(rec record, f *file) int {
	everyLine := make([]int, len(f.Lines))
	for i := range everyLine {
		everyLine[i] = i + 1
	}
	found := chooseLine(rec, f, margin, everyLine, rec.From)
	if isNeighbour := f.hash(found) == rec.Lines[margin-1] || f.hash(found) == rec.Lines[margin+1]; isNeighbour {
		return 0 // it was deleted
	}
	return found
}

// sameNeighbours reports whether two records have the same lines around them, with some text on either side.
func sameNeighbours(a, b []string) bool {
	same := func(a, b []string) bool { return slices.Equal(a, b) && strings.Join(a, "") != "" }
	return len(a) == len(b) && same(a[:margin], b[:margin]) && same(a[len(a)-margin:], b[len(b)-margin:])
}

// findEnd finds where a range ends that now begins at from and has been edited inside. 0 is nowhere.
func findEnd(rec record, f *file, from int) int {
	last := len(rec.Lines) - margin - 1
	below := func(i, line int) []int {
		return slices.DeleteFunc(slices.Clone(f.linesWith(rec.Lines[i])), func(n int) bool { return n <= line })
	}
	if end := f.BlockEnd(from); rec.Block && end > from && f.hash(end) == rec.Lines[last] {
		return end
	}
	if to := chooseLine(rec, f, last, below(last, from), from+last-margin); to != 0 {
		return to
	}
	// The last line has equals or was edited, so count on from the last one that is still unmistakable.
	for i := last - 1; i >= margin; i-- {
		if at := below(i, from-1); len(at) == 1 && rec.Lines[i] != "" {
			if ends := below(last, at[0]); len(ends) > 0 && ends[0]-at[0] <= last-i+roughLines {
				return closest(ends, at[0]+last-i)
			}
			if i > margin && last-i <= margin && at[0]+last-i <= len(f.Lines) {
				return at[0] + last - i
			}
		}
	}
	return 0
}

// chooseLine picks, among lines equal to the record's line at index i, the one that
// has its neighbours too. Of equally good ones only the expected will do. 0 is none.
func chooseLine(rec record, f *file, i int, lines []int, expected int) int {
	if len(lines) == 1 && rec.Lines[i] != "" && f.hash(lines[0]) == rec.Lines[i] {
		return lines[0]
	}
	// One neighbour may agree by chance, as a closing brace does.
	const enough = 2
	var best []int
	most := enough
	for _, n := range lines {
		agree := 0
		for _, step := range []int{-1, 1} {
			for d := step; i+d >= 0 && i+d < len(rec.Lines) && rec.Lines[i+d] == f.hash(n+d); d += step {
				if rec.Lines[i+d] != "" {
					agree++
				}
			}
		}
		if agree > most {
			most, best = agree, nil
		}
		if agree == most {
			best = append(best, n)
		}
	}
	switch {
	case len(best) == 1:
		return best[0]
	case slices.Contains(best, expected):
		return expected
	}
	return 0
}

// reportDrift marks a span that has drifted. It reports false for one that is
// the same, and for one that has changed and now lies past the end of its file.
func (c *checker) reportDrift(out *Reference, span plan.Span, d drift) bool {
	cited := out.Path + ":" + numbers(span.From.Value, span.To.Value)
	f := Finding{Rule: string(d.status), Severity: Warning, PlanLine: out.PlanLine}
	switch {
	case d.status == Moved:
		f.Message = fmt.Sprintf("%s has moved to %s", cited, lineText(d.from, d.to))
		if d.edited {
			f.Message += ", with changes inside"
		}
		f.Suggestion, f.Fix = "renumber it", c.pointAt(span, d.from, d.to)
		out.MovedTo, out.renumber = d.from, f.Fix
	case d.status == Changed && (d.from != 0 || span.From.Value <= len(c.file(out.Path).Lines)):
		f.Message = cited + " has changed since the plan cited it"
		f.Suggestion = "read it again"
		if d.from != 0 && d.from != span.From.Value {
			f.Suggestion = fmt.Sprintf("its first line is now line %d; read it again", d.from)
		}
	default:
		return false
	}
	out.Status = d.status
	c.add(f)
	return true
}

// closest returns the line that is nearest to another.
func closest(lines []int, to int) int {
	return slices.MinFunc(lines, func(a, b int) int { return gap(a, a, to, to) - gap(b, b, to, to) })
}
