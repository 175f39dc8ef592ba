package plan

import (
	"slices"
	"strings"

	"ultraplan/plan/blocks"
	"ultraplan/plan/sys/text"
)

// Some tools lay a plan out in elements such as <task> and <verify>, with markdown inside
// them. Each element is read as a heading of its name, over its own piece of markdown.

var (
	taskElement = text.NewPattern(`(?m)^[ \t]*<(?:task|feature)(?: [^<>\n]*)?>`)
	elementTag  = text.NewPattern(`<(/?)([a-z][a-z_-]*)((?: +[\w-]+="[^"\n]*")*)>`)
)

// maxElements bounds the elements that may be open at once.
const maxElements = 8

// tag opens or closes an element.
type tag struct {
	extent
	name, attributes string
	closes           bool
}

// findTags returns the tags that lay out a plan of <task> elements, well nested. An element
// opens at the start of a line or right after another tag, and never in a code block.
func findTags(markdown string, body int) (tags []tag) {
	if (!strings.Contains(markdown, "</task>") && !strings.Contains(markdown, "</feature>")) ||
		!taskElement().MatchString(markdown) {
		return nil
	}
	var fences blocks.Fences
	var open []string
	offset, hasTask := body, false
	for line := range strings.Lines(markdown[body:]) {
		start, free := offset, 0
		offset += len(line)
		// Within a plan of elements, a task ends a code block that was left open.
		if len(tags) > 0 && (strings.HasPrefix(line, "<task") || strings.HasPrefix(line, "</task")) {
			fences = blocks.Fences{}
		}
		if fences.Next(line) {
			continue
		}
		for _, m := range elementTag().FindAllStringSubmatchIndex(line, -1) {
			t := tag{extent{start + m[0], start + m[1]}, line[m[4]:m[5]], line[m[6]:m[7]], m[3] > m[2]}
			switch {
			case t.closes && slices.Contains(open, t.name):
				for ; open[len(open)-1] != t.name; open = open[:len(open)-1] {
					tags = append(tags, tag{extent: extent{t.start, t.start}, closes: true})
				}
				open = open[:len(open)-1]
			case !t.closes && len(open) < maxElements && strings.TrimSpace(line[free:m[0]]) == "" &&
				closedLater(markdown[t.end:], t.name):
				open = append(open, t.name)
				hasTask = hasTask || isTask(t.name)
			default:
				continue
			}
			tags, free = append(tags, t), m[1]
		}
	}
	if !hasTask {
		return nil
	}
	return tags
}

func isTask(element string) bool { return element == "task" || element == "feature" }

// maxElement bounds the search for an element's end.
const maxElement = 256 << 10

func closedLater(rest, name string) bool {
	return strings.Contains(rest[:min(len(rest), maxElement)], "</"+name+">")
}

// elements reads the markdown between the tags.
func (w *walker) elements(tags []tag) {
	var open []*block
	next := w.body
	for _, t := range tags {
		w.piece(next, t.start)
		next = t.end
		if t.closes {
			w.heading = open[len(open)-1].under
			open = open[:len(open)-1]
			w.depth = len(open)
			continue
		}
		line := w.lineAt(t.start)
		b := &block{extent: t.extent, kind: heading, element: t.name, line: line, endLine: line, level: len(open) + 1}
		b.text = strings.NewReplacer("_", " ", "-", " ").Replace(t.name)
		if strings.Contains(t.attributes, "checkpoint:human") {
			b.element, b.text = "checkpoint", "manual"
		}
		if len(open) > 0 {
			b.under = open[len(open)-1]
		}
		w.blocks, open = append(w.blocks, b), append(open, b)
		w.heading, w.depth = b, len(open)
	}
	w.piece(next, len(w.text))
}

func (w *walker) piece(start, end int) {
	w.walk(blocks.ReadPart(w.text, blocks.Span{Start: start, End: end}, w.lineAt(start)))
}

// inElement reports whether the block stands in an element of that name.
func (b *block) inElement(name string) bool {
	for h := b.under; h != nil; h = h.under {
		if h.element == name {
			return true
		}
	}
	return false
}
