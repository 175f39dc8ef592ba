package diff

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// Exact splits text into lines with their line breaks. Joined, they are the text again.
func Exact(text string) []string { return slices.Collect(strings.Lines(text)) }

// Code returns, in order, the hunks that turn one long text into another. Lines that occur once on each
// side are matched first, which is quick and keeps functions whole.
func Code(before, after []string) []Hunk {
	var hunks []Hunk
	var from match
	for _, to := range append(anchors(before, after), match{len(before), len(after)}) {
		old, now := before[from.old:to.old], after[from.new:to.new]
		for _, h := range compareGap(old, now) {
			hunks = append(hunks, Hunk{
				Old: Span{from.old + h.Old.Start, from.old + h.Old.End},
				New: Span{from.new + h.New.Start, from.new + h.New.End},
			})
		}
		from = match{to.old + 1, to.new + 1}
	}
	return hunks
}

func compareGap(old, now []string) []Hunk {
	if slices.Equal(old, now) {
		return nil
	}
	known := make(map[string]bool, len(old))
	for _, line := range old {
		known[line] = true
	}
	if !slices.ContainsFunc(now, func(line string) bool { return known[line] }) {
		return []Hunk{{Old: Span{0, len(old)}, New: Span{0, len(now)}}}
	}
	return Compare(old, now)
}

// match is a line's place on both sides.
type match struct{ old, new int }

// anchors is the longest series of lines that occur once on each side, in the same order.
func anchors(before, after []string) []match {
	const absent, repeated = -1, -2
	places := make(map[string]match, len(before))
	for i, line := range before {
		if _, seen := places[line]; seen {
			i = repeated
		}
		places[line] = match{i, absent}
	}
	for i, line := range after {
		if place, seen := places[line]; seen {
			if place.new != absent {
				i = repeated
			}
			places[line] = match{place.old, i}
		}
	}
	var unique []match
	for _, line := range before {
		if place := places[line]; place.old >= 0 && place.new >= 0 {
			unique = append(unique, place)
		}
	}
	var ends []int // for each length, the series of that length that ends earliest
	previous := make([]int, len(unique))
	for i, m := range unique {
		length := sort.Search(len(ends), func(n int) bool { return unique[ends[n]].new > m.new })
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	series := make([]match, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		series[n] = unique[ends[n]]
		if n > 0 {
			ends[n-1] = previous[ends[n]]
		}
	}
	return series
}

// Merge makes to base both the changes that lead to ours and those that lead to
// theirs. Where the two change the same lines in different ways, ours wins, and
// clean is false.
func Merge(base, ours, theirs string) (merged string, clean bool) {
	lines := Exact(base)
	sides := [2][]string{Exact(ours), Exact(theirs)}
	var changes []change
	for side, changed := range sides {
		for _, hunk := range Code(lines, changed) {
			for _, part := range lineByLine(hunk) {
				changes = append(changes, change{part, side})
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int {
		return cmp.Or(a.Old.Start-b.Old.Start, a.Old.End-b.Old.End)
	})
	var out []string
	at := 0
	clean = true
	for len(changes) > 0 {
		region, count := overlapping(changes)
		original := lines[region.Start:region.End]
		our := rewrite(region, changes[:count], 0, sides[0], original)
		their := rewrite(region, changes[:count], 1, sides[1], original)
		if slices.Equal(our, original) {
			our = their
		} else if !slices.Equal(their, original) && !slices.Equal(our, their) {
			clean = false
		}
		out = append(append(out, lines[at:region.Start]...), our...)
		at, changes = region.End, changes[count:]
	}
	out = append(out, lines[at:]...)
	// A last line without a break must not run into what the other side put after it.
	for i := range max(len(out)-1, 0) {
		if !strings.HasSuffix(out[i], "\n") {
			out[i] += "\n"
		}
	}
	return strings.Join(out, ""), clean
}

// lineByLine splits a hunk that rewrites each of its lines, so that a line which both
// sides changed alike does not collide through its neighbour.
func lineByLine(h Hunk) []Hunk {
	if h.Old.Len() != h.New.Len() {
		return []Hunk{h}
	}
	parts := make([]Hunk, h.Old.Len())
	for i := range parts {
		parts[i] = Hunk{Span{h.Old.Start + i, h.Old.Start + i + 1}, Span{h.New.Start + i, h.New.Start + i + 1}}
	}
	return parts
}

// change is a hunk of one side of a merge.
type change struct {
	Hunk
	side int
}

// overlapping counts the first changes that share lines, or insert at the same place.
func overlapping(changes []change) (region Span, count int) {
	region = changes[0].Old
	for count = 1; count < len(changes); count++ {
		next := changes[count].Old
		if next.Start >= region.End && next != region {
			break
		}
		region.End = max(region.End, next.End)
	}
	return region, count
}

// rewrite is what one side made of a region, which holds the original lines.
func rewrite(region Span, changes []change, side int, changed, original []string) []string {
	own := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.side != side })
	if len(own) == 0 {
		return original
	}
	first, last := own[0], own[len(own)-1]
	return changed[first.New.Start-(first.Old.Start-region.Start) : last.New.End+(region.End-last.Old.End)]
}

// Groups joins the hunks whose context, of so many lines on each side, would touch.
func Groups(hunks []Hunk, context int) (groups [][]Hunk) {
	start := 0
	for i, hunk := range hunks {
		if i+1 == len(hunks) || hunks[i+1].Old.Start-hunk.Old.End > 2*context {
			groups = append(groups, hunks[start:i+1])
			start = i + 1
		}
	}
	return groups
}

// Changed gives the bytes of two lines that differ, in whole words. Changed words
// with only spaces between them are one change.
func Changed(before, after string) (hunks []Hunk) {
	old, now := Words(before), Words(after)
	oldAt, nowAt := offsets(old), offsets(now)
	for _, h := range Compare(old, now) {
		h.Old = Span{oldAt[h.Old.Start], oldAt[h.Old.End]}
		h.New = Span{nowAt[h.New.Start], nowAt[h.New.End]}
		if n := len(hunks); n > 0 && strings.TrimSpace(after[hunks[n-1].New.End:h.New.Start]) == "" {
			hunks[n-1].Old.End, hunks[n-1].New.End = h.Old.End, h.New.End
		} else {
			hunks = append(hunks, h)
		}
	}
	return hunks
}

// offsets gives the byte at which each word starts, and then the end.
func offsets(words []string) []int {
	at := make([]int, len(words)+1)
	for i, word := range words {
		at[i+1] = at[i] + len(word)
	}
	return at
}
