package markdown

import (
	"fmt"
	"strings"

	"ultraplan/plan/diff"
	"ultraplan/plan/sys/text"
)

const (
	// context is how many unchanged items stand on each side of a change.
	context = 2
	// lookahead is how far a changed item's new wording is looked for.
	lookahead = 20
)

// Diff shows what turned one text into another, with each side as read gives it, and folds what stayed, but for the
// lines to keep. Its items carry the lines of after. It is empty if no line changed.
func Diff(before, after string, read func(string) Doc, keep map[int]bool) Doc {
	doc := compare(before, after, read, keep)
	if doc == nil { // a change that no item shows is still one of the source
		return compare(before, after, Source, keep)
	}
	return doc
}

func compare(before, after string, read func(string) Doc, keep map[int]bool) Doc {
	d := differ{old: read(before), new: read(after)}
	d.oldKeys, d.newKeys = d.old.keys(before), d.new.keys(after)
	hunks := diff.Compare(d.oldKeys, d.newKeys)
	if len(hunks) == 0 {
		return nil
	}
	kept := map[int]bool{}
	for line := range keep {
		kept[d.new.At(line)] = true
	}
	for _, s := range Stretches(hunks, len(d.new), context, func(item int) bool { return kept[item] }) {
		switch {
		case s.Hunk != Unchanged:
			d.changed(hunks[s.Hunk])
		case s.Fold > 0:
			first, last := d.new[s.New].First, d.new[s.New+s.Fold-1].Last
			fold := literal(first, indent{}, run{FoldWords(last - first + 1), muted})[0]
			fold.Last, fold.Folded = last, true
			d.doc = append(d.doc, fold)
		default:
			d.doc = append(d.doc, d.new[s.New])
		}
	}
	return d.doc
}

// keys are equal for items that are the same in the source, and are read alike.
func (d Doc) keys(source string) (keys []string) {
	lines := diff.Lines(text.Safe(source))
	for _, it := range d {
		written := strings.Join(lines[min(it.First-1, len(lines)):min(it.Last, len(lines))], " ")
		if len(written) > 2*maxItem { // a huge line makes several items
			written = it.text
		}
		keys = append(keys, fmt.Sprint(it.unit.kind, " ", written))
	}
	return keys
}

type differ struct {
	old, new         Doc
	oldKeys, newKeys []string
	doc              Doc
}

// changed puts each old item before its new wording, if it has one.
func (d *differ) changed(hunk diff.Hunk) {
	next := hunk.New.Start
	addUpTo := func(end int) {
		for _, added := range d.new[next:end] {
			added.Change = Added
			d.doc = append(d.doc, added)
		}
		next = end
	}
	for i := hunk.Old.Start; i < hunk.Old.End; i++ {
		at, likeness := diff.Likest(d.newKeys, diff.Span{Start: next, End: min(next+lookahead, hunk.New.End)}, d.oldKeys[i])
		if likeness < Rewording {
			d.remove(d.old[i], next, nil)
			continue
		}
		addUpTo(at)
		d.remove(d.old[i], at, &d.new[at])
		addUpTo(at + 1)
		reworded := &d.doc[len(d.doc)-1]
		reworded.other, reworded.Gap = &d.old[i], false
	}
	addUpTo(hunk.New.End)
}

// remove adds an old item, numbered as the new one that follows it.
func (d *differ) remove(it Item, follower int, other *Item) {
	it.Change, it.other, it.First = Removed, other, 1
	if len(d.new) > 0 {
		it.First = d.new[min(follower, len(d.new)-1)].First
	}
	if len(d.doc) > 0 && follower == len(d.new) {
		it.First = max(it.First, d.doc[len(d.doc)-1].Last)
	}
	it.Last = it.First
	d.doc = append(d.doc, it)
}
