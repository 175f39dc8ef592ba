package planpane

import (
	"cmp"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/diff"
	"ultraplan/tui/markdown"
)

// lens is a way of looking at the plan. The zero value is the present plan, rendered.
type lens struct {
	past int // the revision to read instead of the present one
	base int // the revision to compare with, for a diff
	raw  bool
}

// page is content as seen through a lens. Making one is slow; once made, it never changes.
type page struct {
	content Content
	lens

	text     string
	lines    []string
	nonBlank int
	doc      markdown.Doc
	margins  map[int]*margin // by item
	report   check.Report
	comments []comment.Placed
	draft    comment.Placed // the comment that was being typed as the page was begun
	changed  int            // how many lines differ from the last look

	before []string    // the lines of the page before this one
	edits  []diff.Hunk // from those to these
}

// margin is what stands beside and under an item.
type margin struct {
	change     markdown.Change
	role       role
	manual     []check.ManualCheck
	references []check.Reference
	findings   []check.Finding
	comments   []comment.Placed // those that end on this item
}

// lastLook is the revision since which changes are marked. Approving is looking.
func (c Content) lastLook() int { return max(c.Seen, c.Approved) }

// revision is the number of the revision that the page shows.
func (pg *page) revision() int { return cmp.Or(pg.past, pg.content.Revision) }

func (pg *page) prepare(old *page, readRevision func(int) (string, error)) (err error) {
	read := func(number int) (string, error) {
		if number == pg.content.Revision {
			return pg.content.Text, nil
		}
		return readRevision(number)
	}
	pg.text, err = read(pg.revision())
	if err != nil {
		return err
	}
	pg.compareWith(old)
	if pg.past == 0 {
		pg.comments = comment.Locate(pg.content.Comments, pg.text, read)
		if pg.draft.ID != "" {
			pg.draft = comment.Locate([]comment.Comment{pg.draft.Comment}, pg.text, read)[0]
		}
		pg.report = pg.content.Report
		if pg.content.Checking {
			pg.report = pg.carry(old.report)
		}
	}
	if err := pg.layOut(old, read); err != nil {
		return err
	}
	pg.margins = map[int]*margin{}
	for _, c := range pg.comments {
		m := pg.marginAt(c.Under())
		m.comments = append(m.comments, c)
	}
	pg.markReport()
	showsThePresent := pg.base == 0 && pg.past == 0
	if since := pg.content.lastLook(); showsThePresent && since != 0 && since != pg.revision() {
		if seen, err := read(since); err == nil { // a lost revision costs only the marks
			pg.markChanges(diff.Compare(diff.Lines(seen), pg.lines))
		}
	}
	return nil
}

func (pg *page) compareWith(old *page) {
	if pg.text == old.text {
		pg.lines, pg.nonBlank = old.lines, old.nonBlank
		return
	}
	pg.before, pg.lines = old.lines, diff.Lines(pg.text)
	if len(pg.before) > 0 {
		pg.edits = diff.Compare(pg.before, pg.lines)
	}
	for _, line := range pg.lines {
		if strings.TrimSpace(line) != "" {
			pg.nonBlank++
		}
	}
	// Near the limit the count must be the check's own, which leaves out front matter.
	if pg.nonBlank <= 4*plan.MaxLines && strings.HasPrefix(pg.text, "---") {
		pg.nonBlank = plan.Parse(pg.text).Lines
	}
}

func (pg *page) layOut(old *page, read func(int) (string, error)) error {
	switch {
	case pg.base != 0:
		base, err := read(pg.base)
		if err != nil {
			return err
		}
		// A comment or a finding stays in sight, above all one whose lines were left as they were.
		noted := map[int]bool{}
		for _, c := range pg.comments {
			noted[c.First], noted[c.Last] = true, true
		}
		for _, f := range pg.report.Findings {
			noted[f.PlanLine] = true
		}
		pg.doc = markdown.Diff(base, pg.text, pg.reader(), noted)
	case pg.text == old.text && pg.lens == old.lens:
		pg.doc = old.doc
	default:
		pg.doc = pg.reader()(pg.text)
	}
	return nil
}

func (l lens) reader() func(string) markdown.Doc {
	if l.raw {
		return markdown.Source
	}
	return markdown.Parse
}

// nearby is how far the new wording of the cursor's line is looked for.
const nearby = 200

// follow is where a line of the page before stands on this one.
func (pg *page) follow(line int) int {
	at, hunk := diff.Follow(pg.edits, line-1)
	if hunk == nil || hunk.New.Len() == 0 {
		return at + 1
	}
	at = min(at+line-1-hunk.Old.Start, hunk.New.End-1)
	around := diff.Span{Start: max(at-nearby, hunk.New.Start), End: min(at+nearby, hunk.New.End)}
	if like, likeness := diff.Likest(pg.lines, around, pg.before[line-1]); likeness > 0 {
		return like + 1
	}
	return at + 1
}

// carry keeps what an earlier report says of the lines that are still there, so
// that marks do not blink at each save. Its offsets are stale, so nothing in it may be fixed.
func (pg *page) carry(old check.Report) (kept check.Report) {
	for _, r := range old.References {
		if at, hunk := diff.Follow(pg.edits, r.PlanLine-1); hunk == nil {
			r.PlanLine = at + 1
			kept.References = append(kept.References, r)
		}
	}
	for _, f := range old.Findings {
		if at, hunk := diff.Follow(pg.edits, f.PlanLine-1); hunk == nil {
			f.PlanLine = at + 1
			kept.Findings = append(kept.Findings, f)
		}
	}
	kept.Reading = pg.carryReading(old.Reading)
	return kept
}

func (pg *page) marginAt(line int) *margin {
	item := pg.doc.At(line)
	if pg.margins[item] == nil {
		pg.margins[item] = &margin{}
	}
	return pg.margins[item]
}

// margin is never nil.
func (pg *page) margin(item int) *margin { return cmp.Or(pg.margins[item], &margin{}) }

func (pg *page) markReport() {
	// A diff has one item for a whole run of unchanged lines, which gets no marks.
	shown := func(line int) bool {
		if pg.base == 0 {
			return true
		}
		return len(pg.doc) > 0 && !pg.doc[pg.doc.At(line)].Folded
	}
	for _, r := range pg.report.References {
		if shown(r.PlanLine) {
			m := pg.marginAt(r.PlanLine)
			m.references = append(m.references, r)
		}
	}
	for _, f := range pg.report.Findings {
		m := pg.marginAt(f.PlanLine)
		m.findings = append(m.findings, f)
	}
	pg.markReading(shown)
}

// markChanges marks a removal on the item before it, and an empty line likewise.
func (pg *page) markChanges(hunks []diff.Hunk) {
	for _, h := range hunks {
		change, marked := markdown.Reworded, false
		if h.Old.Len() == 0 {
			change = markdown.Added
		}
		for i := h.New.Start; i < h.New.End; i++ {
			if strings.TrimSpace(pg.lines[i]) != "" {
				pg.marginAt(i+1).change, marked = change, true
				pg.changed++
			}
		}
		if !marked {
			m := pg.marginAt(h.New.Start)
			if h.Old.Len() > 0 {
				change = markdown.Cut
			}
			m.change = cmp.Or(m.change, change)
			pg.changed += max(h.Old.Len(), h.New.Len())
		}
	}
}

func (pg *page) has(status check.Status) bool {
	return slices.ContainsFunc(pg.report.References, func(r check.Reference) bool { return r.Status == status })
}

// withStatus returns the references that have a status.
func (pg *page) withStatus(status check.Status) (found []check.Reference) {
	for _, r := range pg.report.References {
		if r.Status == status {
			found = append(found, r)
		}
	}
	return found
}
