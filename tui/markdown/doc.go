// Package markdown draws a plan for review: safely, with nothing swallowed, and
// only as much of it as is on the screen.
//
// A Doc is a flat list of small items, each with its source lines. Making one is
// linear in the text, and so is slow work. A Renderer styles items with glamour
// and chroma, which is slow work too, and remembers the result. Laying an item out
// in rows is quick, and never waits: an item that is not styled yet shows plain.
package markdown

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxItem bounds the bytes of an item, and so the cost of styling or wrapping one.
const maxItem = 2000

// Doc is a text as items, in the order of their lines. It does not change once made.
type Doc []Item

// Item is what a cursor stands on: a heading, a paragraph, a list item's own
// text, a row of a table or a line of code. A huge line makes several items.
type Item struct {
	// First and Last are its lines in the source, counted from 1.
	First, Last int
	// Gap asks for an empty row before it.
	Gap bool
	// Change is what a Diff says of it, and Folded means that it stands there for lines that are not shown.
	Change Change
	Folded bool
	// DrawingWidth is the width of the box drawing that it is a line of, or 0. Such a line scrolls, and does not wrap.
	DrawingWidth int

	indent
	text    string // safe, and on one line
	unit    unit   // what styles it, along with its neighbours or alone
	part    int    // its line within the unit
	columns []int  // of a table: the widths that its cells would like
	other   *Item  // its other wording in a Diff, or nil
	runs    []run  // of an item that needs no styling: the text by role
}

// indent is what stands before an item's first row, and before the others.
type indent struct{ lead, hang string }

// unit is a piece of work for the Renderer, and the key of its result.
type unit struct {
	kind     kind
	level    int    // of a heading, or 0
	language string // of code: a language or a file name
	text     string // a line for each part
}

type kind int

const (
	ready kind = iota // needs no styling
	prose
	cells
	code
	rule
)

// run is a stretch of text with one role.
type run struct {
	text string
	role role
}

type role int

const (
	normal role = iota
	muted
	added
	removed
)

// At is the index of the item that shows a line, or of the last one before it.
func (d Doc) At(line int) int {
	i := sort.Search(len(d), func(i int) bool { return d[i].Last >= line })
	if i == len(d) || d[i].First > line {
		i--
	}
	for i >= 0 && i+1 < len(d) && d[i].Change == Removed && d[i+1].First <= line {
		i++
	}
	return max(i, 0)
}

// Around is the items within some distance of one.
func (d Doc) Around(index, distance int) Doc {
	end := min(index+distance+1, len(d))
	return d[min(max(index-distance, 0), end):end]
}

// Text is the item as written, on one line and safe to show.
func (it Item) Text() string { return it.text }

var markup = strings.NewReplacer("*", "", "`", "")

// Contains reports whether the item holds the query, as written or as shown.
func (it Item) Contains(query string) bool {
	return len(matches(it.text, query)) > 0 || len(matches(markup.Replace(it.text), query)) > 0
}

// matches finds a query. It ignores case unless the query has a capital.
func matches(text, query string) (found []span) {
	if query == "" {
		return nil
	}
	if strings.ToLower(query) == query {
		text = strings.Map(lowerInPlace, text)
	}
	for at := 0; ; {
		i := strings.Index(text[at:], query)
		if i < 0 {
			return found
		}
		at += i + len(query)
		found = append(found, span{at - len(query), at})
	}
}

// lowerInPlace lowers only what keeps its length, so that offsets hold.
func lowerInPlace(r rune) rune {
	if lower := unicode.ToLower(r); utf8.RuneLen(lower) == utf8.RuneLen(r) {
		return lower
	}
	return r
}

// pieces cuts a text that is too long for one item, after spaces where it can.
func pieces(text string) (cut []string) {
	for len(text) > maxItem {
		end := strings.LastIndexByte(text[:maxItem], ' ') + 1
		if end < maxItem/2 {
			for end = maxItem; !utf8.RuneStart(text[end]); {
				end--
			}
		}
		cut, text = append(cut, text[:end]), text[end:]
	}
	return append(cut, text)
}

// literal makes items of runs that are shown as they are.
func literal(line int, in indent, runs ...run) Doc {
	doc := Doc{{First: line, Last: line, indent: in}}
	for _, r := range runs {
		for _, piece := range pieces(expandTabs(r.text)) {
			if len(doc[len(doc)-1].text)+len(piece) > maxItem {
				doc = append(doc, Item{First: line, Last: line, indent: indent{in.hang, in.hang}})
			}
			last := &doc[len(doc)-1]
			last.text += piece
			last.runs = append(last.runs, run{piece, r.role})
		}
	}
	return doc
}

func expandTabs(text string) string { return strings.ReplaceAll(text, "\t", "    ") }
