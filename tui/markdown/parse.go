package markdown

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/blocks"
	"ultraplan/plan/sys/text"
)

// maxLines is the longest text that is read as markdown. A longer one is shown as source.
const maxLines = 50_000

// Parse reads markdown. Every line with any text on it belongs to an item.
func Parse(source string) Doc {
	if strings.Count(source, "\n") > maxLines {
		return Source(source)
	}
	source = text.Safe(source)
	b := builder{source: source, lines: strings.Split(source, "\n"), indents: map[*blocks.Container]*indent{nil: {}}}
	b.doc = make(Doc, 0, len(b.lines))
	for _, block := range blocks.Read(source) {
		b.block(block, b.indentIn(block.In))
	}
	b.catchUp(len(b.lines) + 1)
	return b.doc
}

// builder makes items of blocks.
type builder struct {
	source  string
	lines   []string
	indents map[*blocks.Container]*indent
	doc     Doc
	done    int // the last line that has been dealt with
}

// line is a line of a block's content, without the markers of its containers.
type line struct {
	number int
	text   string
}

func (b *builder) content(block blocks.Block) []line {
	lines := make([]line, len(block.Lines))
	for i, l := range block.Lines {
		lines[i] = line{l.Number, expandTabs(l.Of(b.source))}
	}
	return lines
}

// take returns the indent of the next item. Only the first shows a list's marker.
func (in *indent) take() indent {
	taken := *in
	in.lead = in.hang
	return taken
}

func (in *indent) within(lead, hang string) *indent {
	outer := in.take()
	return &indent{outer.lead + lead, outer.hang + hang}
}

// indentIn gives the indent that the blocks of a container share.
func (b *builder) indentIn(c *blocks.Container) *indent {
	if in, known := b.indents[c]; known {
		return in
	}
	lead, hang := "│ ", "│ "
	if c.List != nil {
		lead = "• "
		if c.List.Ordered {
			lead = c.Marker + " " // as typed, since other text refers to it
		}
		hang = strings.Repeat(" ", ansi.StringWidth(lead))
	}
	b.indents[c] = b.indentIn(c.Parent).within(lead, hang)
	return b.indents[c]
}

func (b *builder) block(block blocks.Block, in *indent) {
	lines := b.content(block)
	switch block.Kind {
	case blocks.Rule:
		b.add(Item{First: block.First, Last: block.Last, indent: in.take(), unit: unit{kind: rule}})
	case blocks.FrontMatter:
		b.code(lines, "yaml", in)
	case blocks.Fenced, blocks.Indented:
		// The opening line is shown if it says anything, since any text can stand there.
		info := block.Info.Of(b.source)
		if info != "" {
			b.add(literal(block.First, *in.within("╭ ", "│ "), run{info, muted})...)
		}
		language, _, _ := strings.Cut(info, " ")
		b.code(lines, language, in)
	case blocks.Table:
		b.add(table(lines, in)...)
	default:
		b.prose(lines, block.Level, in)
	}
}

// fresh matches a line that its writer meant to start a row: a label, a tag or a marker.
var fresh = text.NewPattern(`^(\*\*|<|\[[^\]]*\]:|[-*+>|] |\d+[.)] |[A-Z][\w ]{0,20}: )`)

// prose joins the lines of a paragraph, to be wrapped anew.
func (b *builder) prose(lines []line, level int, in *indent) {
	var items Doc
	open := false
	for _, l := range lines {
		if strings.TrimSpace(l.text) == "" { // within a comment
			open = false
			continue
		}
		for _, piece := range pieces(strings.TrimSpace(l.text)) {
			if last := len(items) - 1; open && len(items[last].text)+len(piece) < maxItem && !fresh().MatchString(piece) {
				items[last].text += " " + piece
				items[last].Last = l.number
			} else {
				items = append(items, Item{First: l.number, Last: l.number, indent: in.take(), text: piece})
			}
		}
		open = !strings.HasSuffix(l.text, "  ") && !strings.HasSuffix(l.text, `\`)
	}
	for _, it := range items {
		it.unit = unit{kind: prose, level: level, text: it.text}
		b.add(it)
	}
}

func (b *builder) code(lines []line, language string, in *indent) {
	items := codeItems(lines, language, func(int) indent { return *in.within("│ ", "│   ") })
	if language == "" || language == "text" {
		markDrawing(items)
	}
	b.add(items...)
}

func (b *builder) add(items ...Item) {
	for _, it := range items {
		b.catchUp(it.First)
		b.append(it)
	}
}

func (b *builder) append(it Item) {
	if n := len(b.doc); n > 0 {
		between := b.lines[min(b.doc[n-1].Last, it.First-1) : it.First-1]
		it.Gap = slices.ContainsFunc(between, func(l string) bool { return strings.Trim(l, " \t>") == "" })
	}
	b.doc, b.done = append(b.doc, it), it.Last
}

// catchUp is the net under the parser. Whatever it passed over before this line
// is shown as it stands, unless it is only a fence or an underline.
func (b *builder) catchUp(line int) {
	for number := b.done + 1; number < line; number++ {
		if skipped := b.lines[number-1]; strings.Trim(skipped, " \t>`~=-") != "" {
			for _, it := range literal(number, indent{}, run{skipped, normal}) {
				b.append(it)
			}
		}
	}
}
