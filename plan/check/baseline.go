package check

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

type (
	// Baseline is stored, so the state declares it.
	Baseline = state.Baseline
	// record is stored, so the state declares it.
	record = state.Citation
)

// margin is how many lines on each side help to tell equal lines apart.
const margin = 3

func hash(s string) string {
	if s == "" {
		return ""
	}
	return strings.Clone(text.Hash(s)[:10])
}

// citation is a span of an existing file, with the index of its reference.
type citation struct {
	record
	ref, span int
}

// citations lists the spans of the plan's references that lead to one file.
func (r *resolver) citations(markdown string) (all []citation) {
	planLines, places := strings.Split(markdown, "\n"), map[int]string{}
	for i, ref := range r.doc.References {
		if to := r.targets[i]; to.status != OK || to.several || len(ref.Lines) == 0 {
			continue
		}
		if _, ok := places[ref.PlanLine]; !ok {
			places[ref.PlanLine] = hash(strings.Join(strings.FieldsFunc(planLines[ref.PlanLine-1], unicode.IsDigit), ""))
		}
		for j, span := range ref.Lines {
			all = append(all, citation{record{Path: r.targets[i].path, From: span.From.Value, To: span.To.Value, Place: places[ref.PlanLine]}, i, j})
		}
	}
	return all
}

// recorded fills a record from a file. It has no Lines if the file lacks its first.
func recorded(rec record, f *file) record {
	rec.Lines = nil
	if f != nil && rec.From >= 1 && rec.From <= min(rec.To, len(f.Lines)) {
		rec.Block = rec.To > rec.From && f.BlockEnd(rec.From) == rec.To
		for n := rec.From - margin; n <= min(rec.To, len(f.Lines))+margin; n++ {
			rec.Lines = append(rec.Lines, f.hash(n))
		}
	}
	return rec
}

// trackDrift compares each cited span with its record, and makes the next
// baseline. The result is by reference, then by span.
func (c *checker) trackDrift(ctx context.Context) map[int][]drift {
	now := c.citations(c.markdown)
	if len(now) == 0 {
		return nil
	}
	old := c.opts.Baseline
	if old.Commit == "" && len(old.Cited) == 0 {
		old = c.committedBaseline(ctx)
	}
	drifts := map[int][]drift{}
	next := &c.report.Baseline
	kept := false
	for i, rec := range pair(old.Cited, now) {
		cited, f := now[i], c.file(now[i].Path)
		if drifts[cited.ref] == nil {
			drifts[cited.ref] = make([]drift, len(c.doc.References[cited.ref].Lines))
		}
		if f != nil && len(rec.Lines) > 2*margin {
			drifts[cited.ref][cited.span], kept = findDrift(rec, f), true
		}
		if drifts[cited.ref][cited.span].status == "" {
			rec = recorded(cited.record, f)
		}
		rec.Place = cited.Place
		next.Cited = append(next.Cited, rec)
	}
	next.Commit = old.Commit
	if !kept || next.Commit == "" {
		// Drift is found from the records alone, so a commit that git cannot name is no loss.
		next.Commit, _ = c.repo.History().LastCommit(ctx, ".")
	}
	return drifts
}

// committedBaseline is the plan as last committed, against the files of that commit.
// The committed text matters: a reference that has been renumbered since is not held to an old line.
func (c *checker) committedBaseline(ctx context.Context) (b Baseline) {
	if c.opts.PlanPath == "" {
		return b
	}
	commit, err := c.repo.History().LastCommit(ctx, c.opts.PlanPath)
	if err != nil || commit == "" {
		return b
	}
	data, err := c.repo.History().FileAt(ctx, commit, c.opts.PlanPath)
	if err != nil {
		return b
	}
	saved, err := text.Decode(data)
	if err != nil {
		return b
	}
	then := c.resolver
	if saved.Text != c.markdown {
		then = newResolver(c.tree, plan.Parse(saved.Text), c.folder, c.opts.Strict)
		if then.resolveAll(ctx) != nil {
			return b
		}
	}
	files := map[string]*file{}
	for _, cited := range then.citations(saved.Text) {
		if _, ok := files[cited.Path]; !ok {
			files[cited.Path] = nil
			if data, err := c.repo.History().FileAt(ctx, commit, cited.Path); err == nil {
				files[cited.Path] = newFile(cited.Path, data)
			}
		}
		b.Cited = append(b.Cited, recorded(cited.record, files[cited.Path]))
	}
	b.Commit = commit
	return b
}

func spanKey(rec record) string { return fmt.Sprint(rec.From, "-", rec.To, " ", rec.Path) }

// pair finds each citation's old record, or an empty one. The same numbers do not
// prove the same reference: once 10 and 12 have become 12 and 14, the new 12 is
// the old 10. So where only digits changed in the plan's lines, position decides.
func pair(old []record, now []citation) []record {
	before, after := map[string][]record{}, map[string][]int{}
	for _, rec := range old {
		before[rec.Place+rec.Path] = append(before[rec.Place+rec.Path], rec)
	}
	for i, cited := range now {
		after[cited.Place+cited.Path] = append(after[cited.Place+cited.Path], i)
	}
	paired, settled := make([]record, len(now)), map[string]bool{}
	for place, indexes := range after {
		settled[place] = len(before[place]) == len(indexes)
		if !settled[place] {
			continue
		}
		var oldSpans, newSpans []string
		for j, i := range indexes {
			oldSpans, newSpans = append(oldSpans, spanKey(before[place][j])), append(newSpans, spanKey(now[i].record))
		}
		reordered := !slices.Equal(oldSpans, newSpans) &&
			slices.Equal(slices.Sorted(slices.Values(oldSpans)), slices.Sorted(slices.Values(newSpans)))
		for j, i := range indexes {
			if oldSpans[j] == newSpans[j] {
				paired[i] = before[place][j]
			}
		}
		settled[place] = !reordered
	}
	loose := map[string]record{}
	for _, rec := range old {
		if !settled[rec.Place+rec.Path] {
			loose[spanKey(rec)] = rec
		}
	}
	for i, cited := range now {
		if !settled[cited.Place+cited.Path] {
			paired[i] = loose[spanKey(cited.record)]
		}
	}
	return paired
}
