package markdown

import (
	"strconv"
	"strings"

	"ultraplan/plan/sys/text"

	glamour "charm.land/glamour/v2/ansi"
	"charm.land/lipgloss/v2"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"ultraplan/tui/theme"
)

// inlineParser knows code and emphasis, and no more. A link or a tag stays the
// text that it is, so its target is in plain view and cannot become a hyperlink.
var inlineParser = parser.NewParser(
	parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 1),
		util.Prioritized(parser.NewEmphasisParser(), 2),
	),
)

// Characters that must not be taken for markup travel through glamour as
// stand-ins. These are hidden characters, so safe text holds none of its own.
var (
	disguise = strings.NewReplacer("*", "\u2061", "_", "\u2062", `\`, "\u2063")
	restore  = strings.NewReplacer("\u2061", "*", "\u2062", "_", "\u2063", `\`, "\n", "")
)

// notMarkup matches what markdown would eat from code written without backticks.
var notMarkup = text.NewPattern(strings.Join([]string{
	`\b__\w+__\b`,               // __init__
	`[\w/](\*+[\w/])+`,          // 2*3, src/**/x
	`/\*+\B|\*+(/\**)+|\*+\.\w`, // dir/*, **/*, *.go
	`\\+[\\.(){}\[\]<>#+!-]`,    // C:\.config, \(x\)
}, "|"))

// protect also spells each & as an entity. Glamour decodes exactly once, so an
// entity in the plan is shown, and never becomes a control character.
func protect(text string) string {
	return strings.ReplaceAll(notMarkup().ReplaceAllStringFunc(text, disguise.Replace), "&", "&amp;")
}

// newGlamour gives a renderer that styles one block, and leaves wrapping to the caller.
func newGlamour(t theme.Theme) renderer.Renderer {
	on := new(true)
	block := func(style glamour.StylePrimitive) glamour.StyleBlock {
		return glamour.StyleBlock{StylePrimitive: style}
	}
	styles := glamour.StyleConfig{
		Heading: block(glamour.StylePrimitive{Bold: on}),
		H1:      block(glamour.StylePrimitive{Color: ink(t.Accent), Underline: on}),
		H2:      block(glamour.StylePrimitive{Color: ink(t.Accent), Underline: &t.Plain}),
		Strong:  glamour.StylePrimitive{Bold: on},
		Emph:    glamour.StylePrimitive{Italic: on},
		Code:    block(glamour.StylePrimitive{Color: ink(t.Code)}),
	}
	if t.Plain {
		styles.Code.Prefix, styles.Code.Suffix = "`", "`"
	}
	nodes := glamour.NewRenderer(glamour.Options{Styles: styles})
	return renderer.NewRenderer(renderer.WithNodeRenderers(util.Prioritized(nodes, 1)))
}

// ink is a style's colour as glamour names it.
func ink(style lipgloss.Style) *string {
	if colour, ok := style.GetForeground().(lipgloss.ANSIColor); ok {
		return new(strconv.Itoa(int(colour)))
	}
	return nil
}

// inline styles a paragraph, or with a level a heading.
func inline(with renderer.Renderer, text string, level int) styled {
	source := []byte(protect(text))
	doc := inlineParser.Parse(mdtext.NewReader(source))
	if paragraph := doc.FirstChild(); paragraph != nil && level > 0 {
		heading := ast.NewHeading(level)
		for paragraph.HasChildren() {
			heading.AppendChild(heading, paragraph.FirstChild())
		}
		doc.ReplaceChild(doc, paragraph, heading)
	}
	var out strings.Builder
	if err := with.Render(&out, source, doc); err != nil {
		return styled{text: text}
	}
	return unpaint(out.String())
}
