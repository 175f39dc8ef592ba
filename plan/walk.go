package plan

import (
	"cmp"
	"slices"
	"strings"

	"ultraplan/plan/blocks"
	"ultraplan/plan/sys/text"
)

// place is where a block stands.
type place struct {
	item   *item
	intro  *block
	quoted bool
}

// walker adds the markdown's blocks to its source, each with its heading, its item and its introduction.
type walker struct {
	*source
	heading *block
	depth   int // how many elements are open
	places  map[*blocks.Container]place
	intros  map[*blocks.List]*block
	// previous is the last block if it is a paragraph, and previousIn holds it.
	previous   *block
	previousIn *blocks.Container
}

func (w *walker) walk(found []blocks.Block) {
	w.previous = nil
	for _, b := range found {
		added := w.leaf(b, w.placeIn(b.In))
		w.previous, w.previousIn = nil, b.In
		if added != nil && added.kind == paragraph {
			w.previous = added
		}
	}
}

// placeIn works a container's place out as its first block is met.
func (w *walker) placeIn(c *blocks.Container) place {
	if at, known := w.places[c]; known || c == nil {
		return at
	}
	at := w.placeIn(c.Parent)
	if c.List == nil {
		at.quoted = true
	} else {
		if w.previous != nil && w.previousIn == c.Parent {
			w.intros[c.List] = w.previous
		}
		at.item, at.intro = &item{parent: at.item, list: c.List}, cmp.Or(w.intros[c.List], at.intro)
	}
	w.places[c] = at
	return at
}

// leaf adds what a block holds for a plan. It gives nil if that is nothing, or rows.
func (w *walker) leaf(b blocks.Block, at place) *block {
	if len(b.Lines) == 0 {
		return nil
	}
	whole := extent{b.Lines[0].Start, b.Lines[len(b.Lines)-1].End}
	switch b.Kind {
	case blocks.Rule, blocks.FrontMatter:
		return nil
	case blocks.Table:
		w.table(b, at)
		return nil
	case blocks.Heading:
		return w.addHeading(b.Level, whole, at)
	case blocks.Fenced, blocks.Indented:
		if w.previous != nil && w.previousIn == b.In && (w.previous.isLeadIn() || at.item != nil) {
			at.intro = w.previous
		}
		return w.addCode(b, whole, at)
	case blocks.Comment:
		if strings.TrimSpace(htmlComment().ReplaceAllString(w.slice(whole), "")) == "" {
			w.findComments(whole, nil)
			return nil
		}
	}
	whole.end = whole.start + len(strings.TrimRight(w.slice(whole), " \t"))
	return w.add(paragraph, whole, at)
}

func (w *walker) table(t blocks.Block, at place) {
	for i, line := range slices.Concat(t.Lines[:1], t.Lines[2:]) {
		b := w.add(row, extent{w.lineStarts[line.Number-1], w.lineStarts[line.Number]}, at)
		if i == 0 {
			at.intro = b
		}
	}
}

func (w *walker) addHeading(level int, whole extent, at place) *block {
	if w.depth > 0 {
		level += maxElements
	}
	for w.heading != nil && w.heading.level >= level {
		w.heading = w.heading.under
	}
	w.heading = w.add(heading, whole, at)
	w.heading.level = level
	return w.heading
}

func (w *walker) addCode(code blocks.Block, whole extent, at place) *block {
	whole.end = min(whole.end+1, len(w.text))
	b := w.add(fence, whole, at)
	var lines strings.Builder
	for _, line := range code.Lines {
		lines.WriteString(line.Of(w.text) + "\n")
	}
	b.text = plainSpaces.Replace(lines.String())
	b.language, _, _ = strings.Cut(strings.ToLower(code.Info.Of(w.text)), " ")
	for it := at.item; it != nil; it = it.parent {
		it.endLine = code.Last
	}
	return b
}

func (w *walker) add(kind blockKind, at extent, in place) *block {
	b := &block{extent: at, kind: kind, item: in.item, intro: in.intro, quoted: in.quoted, under: w.heading}
	b.line, b.endLine = w.lineAt(at.start), w.lineAt(max(at.start, at.end-1))
	if kind != fence {
		b.code = w.codeSpans(at)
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

var backticks = text.NewPattern("`+")

// codeSpans gives the insides of the code spans. A run of backticks is closed by the next of its length.
func (s *source) codeSpans(at extent) (spans []extent) {
	content := s.slice(at)
	runs := backticks().FindAllStringIndex(content, -1)
	unclosed := map[int]bool{0: true} // by length
	for i := 0; i < len(runs); i++ {
		start, end := runs[i][0], runs[i][1]
		if strings.HasSuffix(content[:start], `\`) {
			start++
		}
		if unclosed[end-start] {
			continue
		}
		closer := slices.IndexFunc(runs[i+1:], func(run []int) bool { return run[1]-run[0] == end-start })
		if closer < 0 {
			unclosed[end-start] = true
			continue
		}
		i += 1 + closer
		span := extent{at.start + end, at.start + runs[i][0]}
		if code := s.slice(span); paddedCode().MatchString(code) {
			span = extent{span.start + 1, span.end - 1}
		}
		spans = append(spans, span)
	}
	return spans
}

var paddedCode = text.NewPattern(`(?s)\A[ \n].*\S.*[ \n]\z`)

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
