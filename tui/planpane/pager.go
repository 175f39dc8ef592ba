package planpane

import (
	"ultraplan/tui/markdown"
	"ultraplan/tui/widget"
)

// pager is a cursor and a window on a document.
type pager struct {
	doc markdown.Doc
	widget.Pager
}

// drawWith readies the pager, which must not be copied afterwards.
func (p *pager) drawWith(rows func(item int) []string, height func() int) {
	p.Pager = widget.Pager{Count: func() int { return len(p.doc) }, Rows: rows, Height: height}
}

// line is an item's first line.
func (p *pager) line(item int) int {
	if item >= len(p.doc) {
		return 1
	}
	return p.doc[item].First
}

// lines is the selection as source lines. The document must not be empty.
func (p *pager) lines() (first, last int) {
	from, to := p.Selection()
	return p.doc[from].First, p.doc[to].Last
}

// replace shows another document, at the lines to which follow leads.
func (p *pager) replace(doc markdown.Doc, follow func(line int) int) {
	old := pager{doc: p.doc}
	p.doc = doc
	p.Carry(func(item int) int {
		line := old.line(item)
		at := doc.At(follow(line))
		// The items of one huge line differ only in their order.
		if piece := p.Clamp(at + item - old.doc.At(line)); p.line(piece) == p.line(at) {
			return piece
		}
		return at
	})
}

// linesAfter counts the source lines below an item.
func (p *pager) linesAfter(item int) int {
	if item >= len(p.doc)-1 {
		return 0
	}
	return p.doc[len(p.doc)-1].Last - p.line(item+1) + 1
}
