package markdown

import (
	"fmt"
	"strconv"
	"strings"

	"ultraplan/plan/diff"
	"ultraplan/plan/sys/text"
)

const (
	// context is how many unchanged lines stand on each side of a change.
	context = 2
	// lookahead is how far a changed line's new wording is looked for.
	lookahead = 20
)

// Diff shows what turned one text into another, word by word, and folds what
// stayed, but for the lines to keep. Its items carry the lines of after. It is
// empty if no line changed.
func Diff(before, after string, keep map[int]bool) Doc {
	d := differ{old: diff.Lines(text.Safe(before)), new: diff.Lines(text.Safe(after))}
	d.digits = len(strconv.Itoa(len(d.new)))
	hunks := diff.Compare(d.old, d.new)
	if len(hunks) == 0 {
		return nil
	}
	for _, s := range Stretches(hunks, len(d.new), context, func(line int) bool { return keep[line+1] }) {
		switch {
		case s.Hunk != Unchanged:
			d.changed(hunks[s.Hunk])
		case s.Fold > 0:
			d.add(d.next+1, "", "", run{FoldWords(s.Fold), muted})
			d.next += s.Fold
			d.doc[len(d.doc)-1].Last = d.next
		default:
			d.show("", run{d.new[d.next], muted})
		}
	}
	return d.doc
}

type differ struct {
	old, new []string
	digits   int
	next     int // the index of the first new line that is not shown yet
	doc      Doc
}

// show adds the next new line.
func (d *differ) show(sign Change, runs ...run) {
	d.next++
	d.add(d.next, strconv.Itoa(d.next), sign, runs...)
}

func (d *differ) add(line int, label string, sign Change, runs ...run) {
	in := indent{fmt.Sprintf("%*s ", d.digits, label), strings.Repeat(" ", d.digits+3)}
	margin := run{fmt.Sprintf("%-2s", sign), map[Change]role{Added: added, Removed: removed}[sign]}
	for _, it := range literal(max(min(line, len(d.new)), 1), in, append([]run{margin}, runs...)...) {
		it.Change = sign
		d.doc = append(d.doc, it)
	}
}

// changed pairs each old line with its new wording, if it has one.
func (d *differ) changed(hunk diff.Hunk) {
	addUpTo := func(end int) {
		for d.next < end {
			d.show(Added, run{d.new[d.next], added})
		}
	}
	for _, old := range d.old[hunk.Old.Start:hunk.Old.End] {
		at, likeness := diff.Likest(d.new, diff.Span{Start: d.next, End: min(d.next+lookahead, hunk.New.End)}, old)
		if likeness < Rewording {
			d.add(d.next+1, "", Removed, run{old, removed})
			continue
		}
		addUpTo(at)
		d.show(Reworded, words(old, d.new[at])...)
	}
	addUpTo(hunk.New.End)
}

// words marks changes as git does, so that they show without colour.
func words(before, after string) (runs []run) {
	done := 0
	for _, h := range diff.Changed(before, after) {
		runs = append(runs, run{after[done:h.New.Start], normal})
		if h.Old.Len() > 0 {
			runs = append(runs, run{"[-" + before[h.Old.Start:h.Old.End] + "-]", removed})
		}
		if h.New.Len() > 0 {
			runs = append(runs, run{"{+" + after[h.New.Start:h.New.End] + "+}", added})
		}
		done = h.New.End
	}
	return append(runs, run{after[done:], normal})
}
