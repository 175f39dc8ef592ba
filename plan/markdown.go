package plan

import (
	"slices"
	"strings"

	"ultraplan/plan/sys/text"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

// source is the markdown as a flat list of blocks.
type source struct {
	text        string
	frontMatter string
	lineStarts  []int
	blocks      []*block
	items       []*item
	comments    []extent
	holdsAll    bool // the first heading stands over all the others
}

// extent is a range of bytes of the markdown.
type extent struct{ start, end int }

type blockKind int

const (
	paragraph blockKind = iota
	heading
	row
	fence
)

// block is a paragraph, a heading, a table's row or a code block.
type block struct {
	extent
	kind          blockKind
	text          string
	line, endLine int
	level         int      // of a heading
	language      string   // of a fence
	element       string   // of a heading that stands for an element, such as <task>
	name          string   // see label
	code          []extent // the insides of its code spans
	item          *item    // the list item that holds it
	under         *block   // the nearest heading above; for a heading, its parent
	intro         *block   // the parent item, the paragraph before the list, or the table's header
	quoted        bool
}

// item is a list item with all that is nested in it.
type item struct {
	first   *block
	parent  *item
	list    ast.Node
	ordered bool
	number  int
	endLine int
}

var (
	// Of inline markup only code spans are parsed. The rest is read as words, where it stands.
	markdownParser = parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 0)),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 0)),
	)
	frontMatter = text.NewPattern(`\A(?:---[ \t]*\n(?:#.*\n)*[\w"-]+:(?s:.*?)\n(?:---|\.\.\.)|\+\+\+\n(?s:.*?)\n\+\+\+)[ \t]*(?:\n|\z)`)
	typedBullet = text.NewPattern(`^[ \t]*([•◦▪‣●·–])[ \t]`)
	htmlComment = text.NewPattern(`<!--(?s:.*?)-->`)
	// markBeforeNoBreakSpace is a heading's or an item's mark in text that was pasted from a web page.
	markBeforeNoBreakSpace = text.NewPattern(`^( *(?:#{1,6}|[-*+]|\d+[.)]))\x{a0}`)
	// metadata is a comment that task trackers leave, such as <!-- id: 4 -->.
	metadata = text.NewPattern(`^<!--\s*id:\s*\S+\s*-->$`)
)

// maxNesting bounds the markers that open one line. The markdown parser's time
// grows with the square of their number.
const maxNesting = 64

func read(markdown string) *source {
	s := &source{frontMatter: frontMatter().FindString(markdown), lineStarts: []int{0}}
	// Whatever is rewritten for the parser keeps its length, so offsets hold.
	data := []byte(markdown)
	var fences Fences
	for line := range strings.Lines(markdown) {
		start := s.lineStarts[len(s.lineStarts)-1]
		s.lineStarts = append(s.lineStarts, start+len(line))
		if start < len(s.frontMatter) {
			copy(data[start:], strings.Repeat(" ", len(strings.TrimSuffix(line, "\n"))))
		} else if fenced, nested := fences.Next(strings.TrimSuffix(line, "\n")); nested {
			data[start+strings.IndexAny(line, "`~")] = '.'
		} else if m := typedBullet().FindStringSubmatchIndex(line); m != nil {
			copy(data[start+m[2]:start+m[3]], "-  ")
		} else if mark := markBeforeNoBreakSpace().FindStringSubmatch(line); mark != nil && !fenced {
			copy(data[start+len(mark[1]):], "  ")
		} else if len(line)-len(strings.TrimLeft(line, ">-*+ \t")) > maxNesting*2 && strings.Trim(line, "- \t\n") != "" {
			data[start+maxNesting] = '.'
		}
	}
	s.text = string(data)
	w := walker{source: s}
	if tags := findTags(s.text); tags != nil {
		w.elements(tags, data)
	} else {
		w.piece(data, extent{0, len(data)}, false)
	}
	return s
}

func (s *source) lineAt(offset int) int {
	i, _ := slices.BinarySearch(s.lineStarts[:max(1, len(s.lineStarts)-1)], offset+1)
	return i
}

// lines returns the text from one line to another, both included.
func (s *source) lines(first, last int) string {
	return s.text[s.lineStarts[first-1]:s.lineStarts[last]]
}

func (s *source) nonBlank() (n int) {
	for line := range strings.Lines(s.text) {
		if strings.TrimSpace(line) != "" {
			n++
		}
	}
	return n
}

func (s *source) waivers() map[int]bool {
	lines := map[int]bool{}
	for _, c := range s.comments {
		if !metadata().MatchString(s.text[c.start:c.end]) {
			lines[s.lineAt(c.start)] = true
		}
	}
	return lines
}

// within returns the blocks that begin from one line to another, both included.
func (s *source) within(first, last int) []*block {
	at := func(line int) int {
		i, _ := slices.BinarySearchFunc(s.blocks, line, func(b *block, line int) int { return b.line - line })
		return i
	}
	return s.blocks[at(first):at(max(first, last+1))]
}
