package plan

import (
	"slices"
	"strings"

	"ultraplan/plan/sys/text"

	"github.com/yuin/goldmark/ast"
	table "github.com/yuin/goldmark/extension/ast"
	segment "github.com/yuin/goldmark/text"
)

// place is where in the tree a node stands.
type place struct {
	item   *item
	intro  *block
	quoted bool
}

// walker flattens the markdown tree into its source's blocks.
type walker struct {
	*source
	heading *block
	depth   int // how many elements are open
	// The parser is given a piece of the text that begins at base, and whose lines may have moved left.
	base, limit int
	moved       []int
}

// piece reads a part of the text as markdown.
func (w *walker) piece(data []byte, at extent, indented bool) {
	part := data[at.start:at.end]
	w.base, w.limit = at.start, at.end
	w.moved = nil
	if indented {
		w.moved = outdent(part)
	}
	w.children(markdownParser.Parse(segment.NewReader(part)), place{})
}

// extentOf gives the place in the text of the parser's offsets.
func (w *walker) extentOf(start, stop int) extent {
	if w.moved == nil {
		return extent{start, stop}
	}
	offset := func(at int) int {
		line := w.lineAt(w.base + at)
		return min(w.base+at+w.moved[line-w.lineAt(w.base)], w.lineStarts[line]-1, w.limit-1)
	}
	return extent{offset(start), max(offset(start), offset(max(start, stop-1))+1)}
}

func (w *walker) children(parent ast.Node, at place) {
	var previous *block
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		inner := at
		switch n := n.(type) {
		case *ast.List:
			if previous != nil && previous.kind == paragraph {
				inner.intro = previous
			}
			w.list(n, inner)
		case *ast.Blockquote:
			inner.quoted = true
			w.children(n, inner)
		case *table.Table:
			w.table(n, at)
		default:
			previous = w.leaf(n, at)
			continue
		}
		previous = nil
	}
}

func (w *walker) list(list *ast.List, at place) {
	number := list.Start
	for n := list.FirstChild(); n != nil; n = n.NextSibling() {
		it := &item{parent: at.item, list: list, ordered: list.IsOrdered(), number: number}
		number++
		w.children(n, place{item: it, intro: at.intro, quoted: at.quoted})
	}
}

func (w *walker) table(t *table.Table, at place) {
	for r := t.FirstChild(); r != nil; r = r.NextSibling() {
		for cell := r.FirstChild(); cell != nil; cell = cell.NextSibling() {
			if cell.Lines().Len() == 0 {
				continue
			}
			line := w.lineAt(w.base + cell.Lines().At(0).Start)
			b := w.add(r, row, extent{w.lineStarts[line-1], w.lineStarts[line]}, at)
			if r == t.FirstChild() {
				at.intro = b
			}
			break
		}
	}
}

func (w *walker) leaf(n ast.Node, at place) *block {
	lines := n.Lines()
	if lines.Len() == 0 {
		return nil
	}
	whole := w.extentOf(lines.At(0).Start, lines.At(lines.Len()-1).Stop)
	switch n := n.(type) {
	case *ast.Heading:
		level := n.Level
		if w.depth > 0 {
			level += maxElements
		}
		for w.heading != nil && w.heading.level >= level {
			w.heading = w.heading.under
		}
		w.heading = w.add(n, heading, whole, at)
		w.heading.level = level
		return w.heading
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		b := w.add(n, fence, whole, at)
		var code strings.Builder
		for _, line := range lines.Sliced(0, lines.Len()) {
			code.WriteString(w.slice(w.extentOf(line.Start, line.Stop)))
		}
		b.text = code.String()
		if fenced, ok := n.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
			info := w.slice(w.extentOf(fenced.Info.Segment.Start, fenced.Info.Segment.Stop))
			b.language, _, _ = strings.Cut(strings.ToLower(info), " ")
		}
		return b
	case *ast.HTMLBlock:
		if n.HasClosure() {
			whole.end = w.extentOf(n.ClosureLine.Start, n.ClosureLine.Stop).end
		}
		if strings.TrimSpace(htmlComment().ReplaceAllString(w.text[whole.start:whole.end], "")) == "" {
			w.findComments(whole, nil)
			return nil
		}
	}
	return w.add(n, paragraph, whole, at)
}

func (w *walker) add(n ast.Node, kind blockKind, at extent, in place) *block {
	b := &block{extent: at, kind: kind, item: in.item, intro: in.intro, quoted: in.quoted, under: w.heading}
	b.line, b.endLine = w.lineAt(at.start), w.lineAt(max(at.start, at.end-1))
	if kind != fence {
		b.code = w.codeSpans(n, at)
		b.text = w.findComments(at, b.code)
	}
	if in.item != nil && in.item.first == nil {
		in.item.first = b
		w.items = append(w.items, in.item)
	}
	for it := in.item; it != nil; it = it.parent {
		it.endLine = b.endLine
	}
	w.blocks = append(w.blocks, b)
	return b
}

func (s *source) slice(at extent) string { return s.text[at.start:at.end] }

var backticked = text.NewPattern("`[^`\n]+`")

func (w *walker) codeSpans(n ast.Node, at extent) (spans []extent) {
	if n.Kind() == ast.KindHTMLBlock {
		// The parser leaves what follows a tag unread, up to the next blank line.
		for _, m := range backticked().FindAllStringIndex(w.text[at.start:at.end], -1) {
			spans = append(spans, extent{at.start + m[0] + 1, at.start + m[1] - 1})
		}
		return spans
	}
	_ = ast.Walk(n, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && n.Kind() == ast.KindCodeSpan {
			first, ok1 := n.FirstChild().(*ast.Text)
			last, ok2 := n.LastChild().(*ast.Text)
			if !ok1 || !ok2 {
				return ast.WalkContinue, nil
			}
			if span := w.extentOf(first.Segment.Start, last.Segment.Stop); at.start <= span.start && span.end <= at.end {
				spans = append(spans, span)
			}
		}
		return ast.WalkContinue, nil
	})
	return spans
}

// findComments records the HTML comments outside code, and returns the text with spaces in their place.
func (w *walker) findComments(at extent, code []extent) string {
	text := w.text[at.start:at.end]
	if !strings.Contains(text, "<!--") {
		return text
	}
	data := []byte(text)
	for _, m := range htmlComment().FindAllStringIndex(text, -1) {
		if !inside(code, at.start+m[0]) {
			w.comments = append(w.comments, extent{at.start + m[0], at.start + m[1]})
			copy(data[m[0]:], strings.Repeat(" ", m[1]-m[0]))
		}
	}
	return string(data)
}

// inside reports whether one of the sorted extents holds the offset.
func inside(extents []extent, offset int) bool {
	i, _ := slices.BinarySearchFunc(extents, offset+1, func(e extent, at int) int { return e.end - at })
	return i < len(extents) && extents[i].start <= offset
}
