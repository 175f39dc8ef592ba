package widget

import "cmp"

// Pager is a cursor and a window on a list of items. Its position is an item and some
// Rows of it, so no move lays out more than a screen or two, however long the list.
type Pager struct {
	Count  func() int
	Rows   func(item int) []string
	Height func() int

	Cursor    int
	Selecting bool
	Anchor    int // the other end of the selection
	window
}

// window starts skipped rows into the item top.
type window struct{ top, skipped int }

func (w window) before(other window) bool {
	return cmp.Or(w.top-other.top, w.skipped-other.skipped) < 0
}

// Selection is the first and the last item that a key acts on.
func (p *Pager) Selection() (first, last int) {
	if !p.Selecting {
		return p.Cursor, p.Cursor
	}
	return min(p.Anchor, p.Cursor), max(p.Anchor, p.Cursor)
}

// Selected reports whether an item is in a selection that the user has started.
func (p *Pager) Selected(item int) bool {
	first, last := p.Selection()
	return p.Selecting && first <= item && item <= last
}

// ToggleSelection starts a selection at the cursor, or ends it.
func (p *Pager) ToggleSelection() { p.Selecting, p.Anchor = !p.Selecting, p.Cursor }

// Top is the first item in the window.
func (p *Pager) Top() int { return p.top }

// Carry keeps the position when the items change. moved gives an old item's new place.
func (p *Pager) Carry(moved func(item int) int) {
	p.Cursor = moved(p.Cursor)
	if p.window != (window{}) { // an item added at the very top must show
		p.top = moved(p.top)
	}
	if p.Selecting {
		p.Anchor = moved(p.Anchor)
	}
}

// Clamp is the nearest item that exists, or 0.
func (p *Pager) Clamp(item int) int { return max(min(item, p.Count()-1), 0) }

// Rewind goes to the very top.
func (p *Pager) Rewind() { p.Cursor, p.window = 0, window{} }

// endingAt is the window whose last row is the item's.
func (p *Pager) endingAt(item int) window {
	for room := p.Height(); item >= 0; item-- {
		room -= len(p.Rows(item))
		if room <= 0 {
			return window{item, -room}
		}
	}
	return window{}
}

// Visible returns the rows in the window, and the last item that ends in it.
func (p *Pager) Visible() (rows []string, lastWhole int) {
	height := p.Height()
	lastWhole = p.top - 1
	for item := p.top; item < p.Count() && len(rows) < height; item++ {
		own := p.Rows(item)
		if item == p.top {
			own = own[min(p.skipped, len(own)):]
		}
		rows = append(rows, own...)
		if len(rows) <= height {
			lastWhole = item
		}
	}
	return rows[:min(len(rows), height)], lastWhole
}

// Settle scrolls as little as possible to show the cursor's item, and leaves no
// empty rows below the end. Within an item taller than the window, any place will do.
func (p *Pager) Settle() {
	p.Cursor, p.top = p.Clamp(p.Cursor), p.Clamp(p.top)
	if p.Count() == 0 {
		p.window = window{}
		return
	}
	start, end := window{top: p.Cursor}, p.endingAt(p.Cursor)
	if start.before(end) {
		start, end = end, start
	}
	_, lastWhole := p.Visible()
	switch {
	case p.skipped > 0 && lastWhole == p.top && p.Cursor == p.top:
		// The window is on its way from one tall item to the next, and has no whole one.
	case p.before(end):
		p.window = end
	case start.before(p.window):
		p.window = start
	}
	if rows, _ := p.Visible(); len(rows) < p.Height() {
		p.window = p.endingAt(p.Count() - 1)
	}
}

// Scroll moves the window by rows, and the cursor only as far as it must.
func (p *Pager) Scroll(by int) {
	if p.Count() == 0 {
		return
	}
	for p.skipped += by; p.skipped < 0 && p.top > 0; {
		p.top--
		p.skipped += len(p.Rows(p.top))
	}
	for p.top < p.Count()-1 && p.skipped >= len(p.Rows(p.top)) {
		p.skipped -= len(p.Rows(p.top))
		p.top++
	}
	p.skipped = max(p.skipped, 0)
	first := p.top
	_, last := p.Visible()
	if p.skipped > 0 && last > first {
		first++
	}
	p.Cursor = max(min(p.Cursor, last), first)
}

// Move takes the usual moves: one item, some rows, or all the way.
func (p *Pager) Move(by int) {
	if p.Count() == 0 {
		return
	}
	switch height := p.Height(); {
	case by < -height-1:
		p.Rewind()
	case by > height+1:
		p.Cursor = p.Count() - 1
		p.window = p.endingAt(p.Cursor)
	case by == 1 || by == -1:
		p.step(by)
	default:
		p.leaf(by)
	}
}

// step goes to the next item, but first through the rest of a tall one.
func (p *Pager) step(by int) {
	_, lastWhole := p.Visible()
	restBelow := by > 0 && lastWhole < p.Cursor
	restAbove := by < 0 && p.top == p.Cursor && p.skipped > 0
	if restBelow || restAbove {
		p.Scroll(by * max(p.Height()/2, 1))
		return
	}
	p.Cursor = p.Clamp(p.Cursor + by)
}

// leaf scrolls, and takes the cursor along: to the very end once the window cannot move.
func (p *Pager) leaf(by int) {
	from, cursor := p.window, p.Cursor
	p.Scroll(by)
	p.Settle()
	if p.window == from {
		p.Cursor = p.Clamp(cursor + by)
		return
	}
	p.Cursor = p.Clamp(cursor + p.top - from.top)
	p.Scroll(0)
}

// Jump puts the cursor on an item, and scrolls only if that is off the screen.
func (p *Pager) Jump(item int) {
	item = p.Clamp(item)
	if _, lastWhole := p.Visible(); item < p.top || item > lastWhole {
		p.Center(item)
	}
	p.Cursor = item
}

// Center puts the cursor on an item, with a third of the window above it.
func (p *Pager) Center(item int) {
	p.window = window{top: item}
	p.Scroll(-p.Height() / 3)
	p.Cursor = item
}

// Seek jumps to the nearest item from start, in a direction and round the ends, that is wanted.
func (p *Pager) Seek(start, direction int, wanted func(item int) bool) (found bool) {
	n := p.Count()
	for i := range n {
		if item := ((start+i*direction)%n + n) % n; wanted(item) {
			p.Jump(item)
			return true
		}
	}
	return false
}
