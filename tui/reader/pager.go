package reader

import "ultraplan/tui/markdown"

const noAnchor = -1

// pager is a cursor and a window on a document. Its position is an item and some
// rows of it, so no move lays out more than a screen or two, however long the text.
type pager struct {
	doc    markdown.Doc
	rows   func(item int) []string
	height func() int

	cursor int
	anchor int // the other end of the selection
	window
}

// window starts skipped rows into the item top.
type window struct{ top, skipped int }

func (w window) before(other window) bool {
	return w.top < other.top || w.top == other.top && w.skipped < other.skipped
}

// line is an item's first line.
func (p *pager) line(item int) int {
	if item >= len(p.doc) {
		return 1
	}
	return p.doc[item].First
}

// selection is the first and the last item that a key acts on.
func (p *pager) selection() (first, last int) {
	if p.anchor == noAnchor {
		return p.cursor, p.cursor
	}
	return min(p.anchor, p.cursor), max(p.anchor, p.cursor)
}

// lines is the selection as source lines. The document must not be empty.
func (p *pager) lines() (first, last int) {
	from, to := p.selection()
	return p.doc[from].First, p.doc[to].Last
}

func (p *pager) clamp(item int) int { return max(min(item, len(p.doc)-1), 0) }

// replace shows another document, at the lines to which follow leads.
func (p *pager) replace(doc markdown.Doc, follow func(line int) int) {
	old := *p
	p.doc = doc
	carry := func(item int) int {
		line := old.line(item)
		at := doc.At(follow(line))
		// The items of one huge line differ only in their order.
		if piece := p.clamp(at + item - old.doc.At(line)); p.line(piece) == p.line(at) {
			return piece
		}
		return at
	}
	p.cursor = carry(old.cursor)
	if old.window != (window{}) { // text added at the very top must show
		p.top = carry(old.top)
	}
	if old.anchor != noAnchor {
		p.anchor = carry(old.anchor)
	}
}

func (p *pager) rewind() { p.cursor, p.window = 0, window{} }

// endingAt is the window whose last row is the item's.
func (p *pager) endingAt(item int) window {
	for room := p.height(); item >= 0; item-- {
		if room -= len(p.rows(item)); room <= 0 {
			return window{item, -room}
		}
	}
	return window{}
}

// visible returns the rows in the window, and the last item that ends in it.
func (p *pager) visible() (rows []string, lastWhole int) {
	height := p.height()
	lastWhole = p.top - 1
	for item := p.top; item < len(p.doc) && len(rows) < height; item++ {
		own := p.rows(item)
		if item == p.top {
			own = own[min(p.skipped, len(own)):]
		}
		if rows = append(rows, own...); len(rows) <= height {
			lastWhole = item
		}
	}
	return rows[:min(len(rows), height)], lastWhole
}

// settle scrolls as little as possible to show the cursor's item, and leaves no
// empty rows below the end. Within an item taller than the window, any place will do.
func (p *pager) settle() {
	p.cursor, p.top = p.clamp(p.cursor), p.clamp(p.top)
	if len(p.doc) == 0 {
		p.window = window{}
		return
	}
	start, end := window{top: p.cursor}, p.endingAt(p.cursor)
	if start.before(end) {
		start, end = end, start
	}
	_, lastWhole := p.visible()
	switch {
	case p.skipped > 0 && lastWhole == p.top && p.cursor == p.top:
		// The window is on its way from one tall item to the next, and has no whole one.
	case p.before(end):
		p.window = end
	case start.before(p.window):
		p.window = start
	}
	if rows, _ := p.visible(); len(rows) < p.height() {
		p.window = p.endingAt(len(p.doc) - 1)
	}
}

// scroll moves the window by rows, and the cursor only as far as it must.
func (p *pager) scroll(by int) {
	if len(p.doc) == 0 {
		return
	}
	for p.skipped += by; p.skipped < 0 && p.top > 0; {
		p.top--
		p.skipped += len(p.rows(p.top))
	}
	for p.top < len(p.doc)-1 && p.skipped >= len(p.rows(p.top)) {
		p.skipped -= len(p.rows(p.top))
		p.top++
	}
	p.skipped = max(p.skipped, 0)
	first := p.top
	_, last := p.visible()
	if p.skipped > 0 && last > first {
		first++
	}
	p.cursor = max(min(p.cursor, last), first)
}

// move takes the usual moves: one item, some rows, or all the way.
func (p *pager) move(by int) {
	if len(p.doc) == 0 {
		return
	}
	switch height := p.height(); {
	case by < -height-1:
		p.rewind()
	case by > height+1:
		p.cursor = len(p.doc) - 1
		p.window = p.endingAt(p.cursor)
	case by == 1 || by == -1:
		p.step(by)
	default:
		p.leaf(by)
	}
}

// step goes to the next item, but first through the rest of a tall one.
func (p *pager) step(by int) {
	_, lastWhole := p.visible()
	if by > 0 && lastWhole < p.cursor || by < 0 && p.top == p.cursor && p.skipped > 0 {
		p.scroll(by * max(p.height()/2, 1))
		return
	}
	p.cursor = p.clamp(p.cursor + by)
}

// leaf scrolls, and takes the cursor along: to the very end once the window cannot move.
func (p *pager) leaf(by int) {
	from, cursor := p.window, p.cursor
	p.scroll(by)
	p.settle()
	if p.window == from {
		p.cursor = p.clamp(cursor + by)
		return
	}
	p.cursor = p.clamp(cursor + p.top - from.top)
	p.scroll(0)
}

// jump puts the cursor on an item, and scrolls only if that is off the screen.
func (p *pager) jump(item int) {
	item = p.clamp(item)
	if _, lastWhole := p.visible(); item < p.top || item > lastWhole {
		p.center(item)
	}
	p.cursor = item
}

// center puts the cursor on an item, with a third of the window above it.
func (p *pager) center(item int) {
	p.window = window{top: item}
	p.scroll(-p.height() / 3)
	p.cursor = item
}

// seek jumps to the nearest item from start, in a direction and round the ends, that is wanted.
func (p *pager) seek(start, direction int, wanted func(item int) bool) (found bool) {
	n := len(p.doc)
	for i := range n {
		if item := ((start+i*direction)%n + n) % n; wanted(item) {
			p.jump(item)
			return true
		}
	}
	return false
}
