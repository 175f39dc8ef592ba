package plan

import (
	"slices"
	"strings"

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
func findTags(markdown string) (tags []tag) {
	if (!strings.Contains(markdown, "</task>") && !strings.Contains(markdown, "</feature>")) ||
		!taskElement().MatchString(markdown) {
		return nil
	}
	var fences Fences
	var open []string
	offset, hasTask := 0, false
	for line := range strings.Lines(markdown) {
		start, free := offset, 0
		offset += len(line)
		// Within a plan of elements, a task ends a code block that was left open.
		if len(tags) > 0 && (strings.HasPrefix(line, "<task") || strings.HasPrefix(line, "</task")) {
			fences = Fences{}
		}
		if code, _ := fences.Next(strings.TrimSuffix(line, "\n")); code {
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
func (w *walker) elements(tags []tag, data []byte) {
	var open []*block
	next := 0
	for _, t := range tags {
		w.piece(data, extent{next, t.start}, true)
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
	w.piece(data, extent{next, len(data)}, true)
}

// outdent moves the indentation that a piece's lines share to their ends, where it makes no
// code block of them. It returns how far the text of each line has moved.
func outdent(piece []byte) (moved []int) {
	lines, shared := strings.Split(string(piece), "\n"), len(piece)
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	for _, line := range lines[1:] {
		if strings.TrimSpace(line) != "" && indent(line) > 0 {
			shared = min(shared, indent(line))
		}
	}
	if first := strings.TrimLeft(string(piece), "\n"); strings.TrimSpace(lines[0]) == "" {
		shared = min(shared, indent(first))
	}
	offset := 0
	for _, line := range lines {
		n := min(shared, indent(line))
		copy(piece[offset:], line[n:]+strings.Repeat(" ", n))
		moved = append(moved, n)
		offset += len(line) + 1
	}
	return moved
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
