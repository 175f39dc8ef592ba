package plan

import (
	"slices"
	"strings"

	"ultraplan/plan/blocks"
	"ultraplan/plan/sys/text"
)

// source is the markdown as a flat list of blocks.
type source struct {
	text        string
	frontMatter string // from the first line, without its closing rule
	body        int    // the offset below it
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
	list    *blocks.List
	endLine int
}

var (
	htmlComment = text.NewPattern(`<!--(?s:.*?)-->`)
	// metadata is a comment that task trackers leave, such as <!-- id: 4 -->.
	metadata = text.NewPattern(`^<!--\s*id:\s*\S+\s*-->$`)
)

func read(markdown string) *source {
	s := &source{text: markdown, lineStarts: []int{0}}
	for line := range strings.Lines(markdown) {
		s.lineStarts = append(s.lineStarts, s.lineStarts[len(s.lineStarts)-1]+len(line))
	}
	matter, body := blocks.Front(markdown)
	s.frontMatter, s.body = markdown[:matter.End], body
	w := walker{source: s, places: map[*blocks.Container]place{}, intros: map[*blocks.List]*block{}}
	if tags := findTags(markdown, body); tags != nil {
		w.elements(tags)
	} else {
		w.walk(blocks.Read(markdown))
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
	for line := range strings.Lines(s.text[s.body:]) {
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
