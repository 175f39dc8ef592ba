package changes

import (
	"slices"
	"sort"

	"ultraplan/plan/comment"
	"ultraplan/plan/diff"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/work"
	"ultraplan/tui/markdown"
)

// The two sides of a diff, as indexes.
const (
	before = iota
	after
)

// item is what the cursor stands on: a line of one side or of both, or a fold.
type item struct {
	// lines are counted from 0. On a side that the item lacks, it is the line that follows.
	lines [2]int
	has   [2]bool
	hunk  int // the index of its hunk, or unchanged
	fold  int // how many unchanged lines it stands for, if any
}

const unchanged = markdown.Unchanged

// page is one file as it is laid out.
type page struct {
	work.File
	sides      [2]*side
	items      []item
	twoColumns bool
	comments   []comment.Placed
}

// newPage keeps what was highlighted for the page before, if the contents are the same.
func newPage(file work.File, old *page) *page {
	if old != nil && old.Move == file.Move {
		return &page{File: file, sides: old.sides}
	}
	return &page{File: file, sides: newSides(file)}
}

func (p *page) count() int {
	if p == nil {
		return 0
	}
	return len(p.items)
}

func (p *page) isSecret() bool { return secret.IsFile(p.Path) || secret.IsFile(p.OldPath) }

// arrange makes the items. Unless whole, unchanged lines that are far from a change
// and have no comment are folded.
func (p *page) arrange(whole, twoColumns bool) {
	hasLinesToShow := whole || len(p.Hunks) > 0 || len(p.comments) > 0
	if p.isSecret() || !hasLinesToShow {
		return
	}
	p.twoColumns = twoColumns && len(p.Before) > 0 && len(p.After) > 0
	p.items = make([]item, 0, p.Added+p.Removed+(2*diff.Context+1)*(len(p.Hunks)+1))
	keep := func(line int) bool { return whole || p.isCommented(line) }
	for _, s := range markdown.Stretches(p.Hunks, len(p.After), diff.Context, keep) {
		if s.Hunk == unchanged {
			p.items = append(p.items, item{lines: [2]int{s.Old, s.New}, has: [2]bool{true, true}, hunk: unchanged, fold: s.Fold})
		} else {
			p.addHunk(s.Hunk, p.Hunks[s.Hunk])
		}
	}
}

// isCommented reports whether a line of the later side, counted from 0, has a comment.
func (p *page) isCommented(line int) bool {
	return slices.ContainsFunc(p.comments, func(c comment.Placed) bool { return !c.Deleted && c.First <= line+1 && line < c.Last })
}

func (p *page) addHunk(index int, h diff.Hunk) {
	if p.twoColumns {
		for i := range max(h.Old.Len(), h.New.Len()) {
			lines := [2]int{min(h.Old.Start+i, h.Old.End), min(h.New.Start+i, h.New.End)}
			p.items = append(p.items, item{lines: lines, has: [2]bool{i < h.Old.Len(), i < h.New.Len()}, hunk: index})
		}
		return
	}
	for line := h.Old.Start; line < h.Old.End; line++ {
		p.items = append(p.items, item{lines: [2]int{line, h.New.Start}, has: [2]bool{before: true}, hunk: index})
	}
	for line := h.New.Start; line < h.New.End; line++ {
		p.items = append(p.items, item{lines: [2]int{h.Old.End, line}, has: [2]bool{after: true}, hunk: index})
	}
}

// at is the item that shows a line of one side, counted from 0, or else the last.
func (p *page) at(side, line int) int {
	return min(sort.Search(len(p.items), func(i int) bool {
		it := p.items[i]
		return it.lines[side] > line || (it.has[side] && it.lines[side]+max(it.fold, 1) > line)
	}), max(len(p.items)-1, 0))
}

func (p *page) startsChange(i int) bool {
	return p.items[i].hunk != unchanged && (i == 0 || p.items[i-1].hunk != p.items[i].hunk)
}

// main is the side that stands for an item.
func (it item) main() int {
	if it.has[after] {
		return after
	}
	return before
}

// follower leads from the items of an earlier page of the same file to this one's.
func (p *page) follower(old *page) func(int) int {
	var moved []diff.Hunk
	if old.New.ID != p.New.ID {
		moved = diff.Code(old.After, p.After)
	}
	return func(i int) int {
		if i >= len(old.items) {
			return 0
		}
		it := old.items[i]
		if it.main() == before && old.Old.ID == p.Old.ID {
			return p.at(before, it.lines[before])
		}
		line, _ := diff.Follow(moved, it.lines[after])
		return p.at(after, line)
	}
}

func (p *page) holds(i int, query string) bool {
	it := p.items[i]
	for side, has := range it.has {
		if has && it.fold == 0 && p.sides[side].line(it.lines[side]).Contains(query) {
			return true
		}
	}
	return false
}

// selected is the lines of some items, counted from 1: those of the later side, or
// if the items have none there, the deleted ones.
func (p *page) selected(from, to int) (side, first, last int) {
	for _, side = range []int{after, before} {
		for _, it := range p.items[from : to+1] {
			if it.has[side] {
				last = it.lines[side] + max(it.fold, 1)
				if first == 0 {
					first = it.lines[side] + 1
				}
			}
		}
		if first > 0 {
			break
		}
	}
	return side, first, last
}

func sideOf(c comment.Comment) int {
	if c.Deleted {
		return before
	}
	return after
}

// under is the item under which a comment hangs.
func (p *page) under(c comment.Placed) int { return p.at(sideOf(c.Comment), c.Under()-1) }
