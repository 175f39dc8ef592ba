package markdown

import (
	"slices"
	"sort"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"ultraplan/plan/sys/text"
)

const (
	// maxDepth is how many quotes and lists may nest. Deeper markers are shown as text.
	maxDepth = 6
	// maxLines is the longest text that is read as markdown. A longer one is shown as source.
	maxLines = 50_000
)

// blockParser knows neither HTML nor link definitions, which would vanish from
// view. They stay the text that they are.
var blockParser = parser.NewParser(parser.WithBlockParsers(
	util.Prioritized(parser.NewSetextHeadingParser(), 1),
	util.Prioritized(parser.NewThematicBreakParser(), 2),
	util.Prioritized(shallow{parser.NewListParser()}, 3),
	util.Prioritized(parser.NewListItemParser(), 4),
	util.Prioritized(parser.NewCodeBlockParser(), 5),
	util.Prioritized(parser.NewATXHeadingParser(), 6),
	util.Prioritized(parser.NewFencedCodeBlockParser(), 7),
	util.Prioritized(shallow{parser.NewBlockquoteParser()}, 8),
	util.Prioritized(parser.NewParagraphParser(), 9),
))

// shallow is a parser of containers that opens none below maxDepth.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader mdtext.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		if n.Kind() == ast.KindListItem || n.Kind() == ast.KindBlockquote {
			depth++
		}
	}
	if depth >= maxDepth && parent.Kind() != ast.KindList {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// Parse reads markdown. Every line with any text on it belongs to an item.
func Parse(source string) Doc {
	if strings.Count(source, "\n") > maxLines {
		return Source(source)
	}
	source = text.Safe(source)
	b := builder{source: source, lines: strings.Split(source, "\n")}
	b.doc, b.starts = make(Doc, 0, len(b.lines)), make([]int, 0, len(b.lines))
	offset := 0
	for _, line := range b.lines {
		b.starts = append(b.starts, offset)
		offset += len(line) + 1
	}
	b.children(blockParser.Parse(mdtext.NewReader(b.frontMatter())), &indent{})
	b.catchUp(len(b.lines) + 1)
	return b.doc
}

var frontMatter = text.NewPattern(`\A---\n(?:\w[\w-]*:.*\n)(?:.*\n){0,200}?---(?:\n|\z)`)

// frontMatter shows a YAML header as code, where markdown would see a heading.
// It returns the source with that part blanked.
func (b *builder) frontMatter() []byte {
	rest, header := []byte(b.source), frontMatter().FindString(b.source)
	b.code(linesOf(header), "yaml", &indent{})
	copy(rest, strings.Repeat("\n", len(header)))
	return rest
}

// builder flattens goldmark's tree of blocks.
type builder struct {
	source string
	lines  []string
	starts []int // the offset of each line
	doc    Doc
	done   int // the last line that has been dealt with
}

// line is a line of a block's content, without the markers of its containers.
type line struct {
	number int
	text   string
}

func (b *builder) lineAt(offset int) int { return max(sort.SearchInts(b.starts, offset+1), 1) }

func (b *builder) content(n ast.Node) []line {
	lines := make([]line, n.Lines().Len())
	for i := range lines {
		s := n.Lines().At(i)
		content := strings.Repeat(" ", s.Padding) + strings.TrimSuffix(b.source[s.Start:s.Stop], "\n")
		lines[i] = line{b.lineAt(s.Start), expandTabs(content)}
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

func (b *builder) children(parent ast.Node, in *indent) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		b.block(n, in)
	}
}

var listNumber = text.NewPattern(`^\s*(\d+[.)])`)

func (b *builder) block(node ast.Node, in *indent) {
	switch n := node.(type) {
	case *ast.List:
		b.children(n, in)
	case *ast.ListItem:
		marker := "• "
		if number := listNumber().FindStringSubmatch(b.source[min(n.Pos(), len(b.source)):]); number != nil {
			marker = number[1] + " " // as typed, since other text refers to it
		}
		b.children(n, in.within(marker, strings.Repeat(" ", ansi.StringWidth(marker))))
	case *ast.Blockquote:
		b.children(n, in.within("│ ", "│ "))
	case *ast.ThematicBreak:
		at := b.lineAt(n.Pos())
		b.add(Item{First: at, Last: at, indent: in.take(), unit: unit{kind: rule}})
	case *ast.Heading:
		b.prose(b.content(n), n.Level, in)
	case *ast.FencedCodeBlock:
		b.fence(n, in)
	case *ast.CodeBlock:
		b.code(b.content(n), "", in)
	default:
		lines := b.content(n)
		at := tableStart(lines)
		b.prose(lines[:at], 0, in)
		b.add(table(lines[at:], in)...)
	}
}

// fresh matches a line that its writer meant to start a row: a label, a tag or a marker.
var fresh = text.NewPattern(`^(\*\*|<|\[[^\]]*\]:|[-*+>|] |\d+[.)] |[A-Z][\w ]{0,20}: )`)

// prose joins the lines of a paragraph, to be wrapped anew.
func (b *builder) prose(lines []line, level int, in *indent) {
	var items Doc
	open := false
	for _, l := range lines {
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

// fence shows the opening line too if it says anything, since any text can stand there.
func (b *builder) fence(n *ast.FencedCodeBlock, in *indent) {
	language := ""
	if n.Info != nil {
		info := b.source[n.Info.Segment.Start:n.Info.Segment.Stop]
		language, _, _ = strings.Cut(info, " ")
		b.add(literal(b.lineAt(n.Info.Segment.Start), *in.within("╭ ", "│ "), run{info, muted})...)
	}
	b.code(b.content(n), language, in)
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
