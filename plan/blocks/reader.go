package blocks

import (
	"strings"

	"ultraplan/plan/sys/text"
)

const (
	// MaxDepth is how many quotations and items may nest. Deeper markers are text.
	MaxDepth = 6
	// codeIndent is how many columns make code of a line. It is a tab's width too.
	codeIndent = 4
)

var (
	itemMarker   = text.NewPattern(`^([-*+•◦▪‣●·–]|\d{1,9}[.)])(?:[ \t\x{a0}]|$)`)
	headingMarks = text.NewPattern(`^(#{1,6})[ \t\x{a0}]+(\S.*?)(?:[ \t]+#+)?\s*$`)
	underline    = text.NewPattern(`^(?:={3,}|-{3,})\s*$`)
	ruleLine     = text.NewPattern(`^(?:(?:-[ \t]*){3,}|(?:\*[ \t]*){3,}|(?:_[ \t]*){3,})$`)
	anyFence     = text.NewPattern("(?:`{3,}|~{3,})[ \t]*(\\S?)")
	tableRule    = text.NewPattern(`^\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?)?\s*$`)
)

// cursor is what is left of a line.
type cursor struct {
	Span
	source string
	number int
	column int
	margin int // the column at which the content of the innermost container so far starts
}

func (c cursor) rest() string { return c.Of(c.source) }

func (c cursor) line() Line { return Line{c.Span, c.number} }

func (c cursor) isBlank() bool { return strings.TrimSpace(c.rest()) == "" }

// isIndented reports whether the cursor stands far enough from the margin for code.
func (c cursor) isIndented() bool { return c.column-c.margin >= codeIndent }

func (c *cursor) advance(bytes int) {
	for _, r := range c.rest()[:bytes] {
		if r == '\t' {
			c.column += codeIndent - c.column%codeIndent
		} else {
			c.column++
		}
	}
	c.Start += bytes
}

func (c *cursor) skipSpace() { c.advance(len(c.rest()) - len(strings.TrimLeft(c.rest(), " \t"))) }

// skipSpaceTo stops at a column, or at the text if that comes first.
func (c *cursor) skipSpaceTo(column int) {
	for c.column < column && c.Start < c.End && strings.IndexByte(" \t", c.source[c.Start]) >= 0 {
		c.advance(1)
	}
}

// atText is the cursor past any space.
func (c cursor) atText() cursor {
	c.skipSpace()
	return c
}

// enterQuote passes the mark of a quotation, if one is next.
func (c *cursor) enterQuote() bool {
	at := c.atText()
	if !strings.HasPrefix(at.rest(), ">") {
		return false
	}
	at.advance(1)
	at.skipSpaceTo(at.column + 1)
	at.margin = at.column
	*c = at
	return true
}

// reader reads blocks from line to line.
type reader struct {
	source     string
	margin     int
	blocks     []Block
	containers []*Container // those that are open, the outermost first
	continues  bool         // the last line was one of the last block, and not blank
	fences     Fences
	inComment  bool
	bareFence  int // the offset of a fence with no language that has been seen ahead
}

func (r *reader) frontMatter(end int) {
	b, start := Block{Kind: FrontMatter, First: 1}, 0
	for line := range strings.Lines(r.source[:end]) {
		b.Last++
		b.Lines = append(b.Lines, Line{Span{start, start + len(strings.TrimSuffix(line, "\n"))}, b.Last})
		start += len(line)
	}
	r.blocks = append(r.blocks, b)
}

func (r *reader) read(part Span, number int) {
	start, column := part.Start, r.margin
	for line := range strings.Lines(part.Of(r.source)) {
		content := Span{start, start + len(strings.TrimSuffix(line, "\n"))}
		r.readLine(cursor{Span: content, source: r.source, number: number, column: column, margin: r.margin})
		start, column = start+len(line), 0
		number++
	}
}

func (r *reader) last() *Block { return &r.blocks[len(r.blocks)-1] }

// goesOn reports whether the line before was one of a block of that kind.
func (r *reader) goesOn(kind Kind) bool { return r.continues && r.last().Kind == kind }

func (r *reader) readLine(c cursor) {
	if r.continueLiteral(c) {
		return
	}
	matched := r.matchContainers(&c)
	if r.goesOn(Paragraph) && matched == len(r.containers) && r.transformParagraph(c.atText()) {
		return
	}
	for matched < MaxDepth && r.openContainer(&c, matched) {
		matched++
	}
	if c.isBlank() {
		r.containers, r.continues = r.containers[:matched], false
		return
	}
	r.readLeaf(c, matched)
}

// continueLiteral adds a line to an open fence or comment, and reports whether it belongs there.
func (r *reader) continueLiteral(c cursor) bool {
	if !r.fences.open() && !r.inComment {
		return false
	}
	if matched := r.matchContainers(&c); matched < len(r.containers) && !r.outlasts(r.containers[matched], c) {
		r.fences, r.inComment = Fences{}, false
		return false
	}
	if r.inComment {
		r.inComment = !strings.Contains(c.rest(), "-->")
		r.extend(c)
		return true
	}
	r.last().Last = c.number
	r.fences.take(c.atText())
	if r.fences.open() {
		c.skipSpaceTo(r.fences.column)
		r.extend(c)
	}
	return true
}

// outlasts reports whether the open fence or comment goes on at a line that has left a container.
// Code that is indented less than its item does, if the next fence can close it.
func (r *reader) outlasts(left *Container, c cursor) bool {
	if left.List == nil {
		return false
	}
	if r.inComment || c.Start < r.bareFence {
		return true
	}
	next := anyFence().FindStringSubmatchIndex(r.source[c.Start:])
	if next == nil || next[3] > next[2] {
		return false
	}
	r.bareFence = c.Start + next[0]
	return true
}

// matchContainers passes the marks of the open containers that the line stays in, and counts those.
func (r *reader) matchContainers(c *cursor) int {
	for i, container := range r.containers {
		switch {
		case container.List == nil:
			if !c.enterQuote() {
				return i
			}
		case c.isBlank() || c.atText().column >= container.column:
			c.margin = container.column
		default:
			return i
		}
	}
	return len(r.containers)
}

// transformParagraph makes a heading of the open paragraph, or a table of its last line, if the line says so.
func (r *reader) transformParagraph(c cursor) bool {
	b := r.last()
	header := b.Lines[len(b.Lines)-1]
	switch {
	case len(b.Lines) == 1 && !c.isIndented() && underline().MatchString(c.rest()):
		b.Kind, b.Last = Heading, c.number
		b.Level = 1 + strings.IndexByte("=-", c.rest()[0])
	case strings.Contains(header.Of(r.source), "|") && tableRule().MatchString(c.rest()):
		b.Lines, b.Last = b.Lines[:len(b.Lines)-1], b.Last-1
		table := Block{Kind: Table, First: header.Number, Last: c.number, Lines: []Line{header, c.line()}, In: b.In}
		if len(b.Lines) == 0 {
			r.blocks = r.blocks[:len(r.blocks)-1]
		}
		r.blocks = append(r.blocks, table)
	default:
		return false
	}
	return true
}

// openContainer starts a quotation or an item within the first depth containers, if the line has its mark next.
func (r *reader) openContainer(c *cursor, depth int) bool {
	at := c.atText()
	if at.isIndented() {
		return false
	}
	opened := &Container{}
	if !c.enterQuote() {
		opened = r.readItem(c, depth)
	}
	if opened == nil {
		return false
	}
	if depth > 0 {
		opened.Parent = r.containers[depth-1]
	}
	r.containers, r.continues = append(r.containers[:depth], opened), false
	return true
}

// readItem passes an item's marker. It gives nil if there is none.
func (r *reader) readItem(c *cursor, depth int) *Container {
	at := c.atText()
	match := itemMarker().FindStringSubmatch(at.rest())
	if match == nil || ruleLine().MatchString(at.rest()) {
		return nil
	}
	item := &Container{Marker: match[1], List: &List{Ordered: strings.ContainsAny(match[1], ".)")}}
	at.advance(len(match[0]))
	// A wrapped sentence may have a number at the start of a line.
	countsOn := item.List.Ordered && strings.TrimRight(item.Marker, ".)") != "1"
	if interrupts := r.goesOn(Paragraph) && depth == len(r.containers); interrupts && (countsOn || at.isBlank()) {
		return nil
	}
	item.column = at.column
	if content := at.atText(); !at.isBlank() && content.column-at.column < codeIndent {
		item.column = content.column
	} else if match[0] == item.Marker {
		item.column++
	}
	if depth < len(r.containers) && r.containers[depth].markerKind() == item.markerKind() {
		item.List = r.containers[depth].List
	}
	item.List.Items++
	at.margin = item.column
	*c = at
	return item
}

// markerKind is the marker without its number, and "" for a quotation.
func (c *Container) markerKind() string { return strings.TrimLeft(c.Marker, "0123456789") }

// readLeaf takes the text that is left of a line, within the first depth containers.
func (r *reader) readLeaf(c cursor, depth int) {
	at := c.atText()
	line := at.rest()
	inSame := depth == len(r.containers)
	r.fences.take(at)
	r.inComment = strings.HasPrefix(line, "<!--") && !strings.Contains(line, "-->")
	marks := headingAt(at)
	switch {
	case r.fences.open():
		at.advance(len(r.fences.marks))
		r.start(Fenced, c, depth).Info = trimmed(r.source, at.Span)
		return
	case strings.HasPrefix(line, "<!--"):
		r.start(Comment, c, depth)
	case marks != nil:
		r.start(Heading, c, depth).Level = marks[3]
		at.Span = Span{at.Start + marks[4], at.Start + marks[5]}
	case !at.isIndented() && ruleLine().MatchString(line):
		r.start(Rule, c, depth)
	case r.goesOn(Paragraph):
	case r.goesOn(Table) && inSame && strings.Contains(line, "|"):
	case at.isIndented():
		r.indentedCode(c, depth)
		return
	default:
		r.start(Paragraph, c, depth)
	}
	r.extend(at)
}

func headingAt(c cursor) []int {
	if c.isIndented() || !strings.HasPrefix(c.rest(), "#") {
		return nil
	}
	return headingMarks().FindStringSubmatchIndex(c.rest())
}

// indentedCode keeps the blank lines that stand between two of a block's lines.
func (r *reader) indentedCode(c cursor, depth int) {
	r.containers = r.containers[:depth]
	if len(r.blocks) == 0 || r.last().Kind != Indented || r.last().In != r.innermost() {
		r.start(Indented, c, depth)
	}
	for b := r.last(); b.Last+1 < c.number; b.Last++ {
		end := b.Lines[len(b.Lines)-1].End
		b.Lines = append(b.Lines, Line{Span{end, end}, b.Last + 1})
	}
	c.skipSpaceTo(c.margin + codeIndent)
	r.extend(c)
}

func (r *reader) innermost() *Container {
	if len(r.containers) == 0 {
		return nil
	}
	return r.containers[len(r.containers)-1]
}

// start closes the containers beyond depth, and begins a block with no content.
func (r *reader) start(kind Kind, c cursor, depth int) *Block {
	r.containers, r.continues = r.containers[:depth], true
	r.blocks = append(r.blocks, Block{Kind: kind, First: c.number, Last: c.number, In: r.innermost()})
	return r.last()
}

func (r *reader) extend(c cursor) {
	b := r.last()
	b.Lines, b.Last = append(b.Lines, c.line()), c.number
}
