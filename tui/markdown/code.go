package markdown

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/diff"
	"ultraplan/plan/sys/text"
)

// chunk is about how many bytes of code are highlighted at once.
const chunk = 8 << 10

// Source shows a text exactly, a numbered line for each item.
func Source(source string) Doc { return numbered(source, "") }

// Code gives numbered lines of source, highlighted as the file of that name would be.
func Code(name, source string) Doc { return numbered(source, path.Base(name)) }

func linesOf(source string) (lines []line) {
	for i, content := range diff.Lines(source) {
		lines = append(lines, line{i + 1, expandTabs(content)})
	}
	return lines
}

func numbered(source, language string) Doc {
	lines := linesOf(text.Safe(source))
	digits := len(strconv.Itoa(len(lines)))
	hang := strings.Repeat(" ", digits+3)
	return codeItems(lines, language, func(number int) indent { return indent{fmt.Sprintf("%*d ", digits, number), hang} })
}

// codeItems makes an item of each line. Neighbours share a unit, because a lexer
// needs the lines before. A unit ends at an empty line if one comes in time.
func codeItems(lines []line, language string, before func(number int) indent) Doc {
	doc := make(Doc, 0, len(lines))
	var texts []string
	size := 0
	flush := func() {
		shared := unit{kind: code, language: language, text: strings.Join(texts, "\n")}
		for i := range texts {
			it := &doc[len(doc)-len(texts)+i]
			it.unit, it.part = shared, i
		}
		texts, size = nil, 0
	}
	for _, l := range lines {
		if len(l.text) > maxItem {
			flush()
			doc = append(doc, literal(l.number, before(l.number), run{l.text, normal})...)
			continue
		}
		doc = append(doc, Item{First: l.number, Last: l.number, indent: before(l.number), text: l.text})
		if language == "" {
			continue
		}
		texts, size = append(texts, l.text), size+len(l.text)+1
		atGoodBreak := size > chunk && l.text == ""
		if atGoodBreak || size > 2*chunk {
			flush()
		}
	}
	flush()
	return doc
}

// knownLexers spares a search by file name, which tries every pattern that chroma has.
var knownLexers sync.Map

func lexerFor(language string) chroma.Lexer {
	found, known := knownLexers.Load(language)
	if !known {
		found = lexers.Get(language)
		knownLexers.Store(language, found)
	}
	lexer, _ := found.(chroma.Lexer)
	return lexer
}

// highlight styles each line of a unit of code, or none in an unknown language.
func (p palette) highlight(u unit) []styled {
	lexer := lexerFor(u.language)
	if lexer == nil || p.theme.Plain {
		return nil
	}
	tokens, err := chroma.Tokenise(lexer, nil, u.text+"\n")
	if err != nil {
		return nil
	}
	lines := []styled{{}}
	for _, token := range tokens {
		for i, piece := range strings.Split(token.Value, "\n") {
			if i > 0 {
				lines = append(lines, styled{})
			}
			lines[len(lines)-1].add(piece, p.token(token.Type))
		}
	}
	// A lexer may drop or rewrite text, and what is shown must be what is there.
	for i, want := range strings.Split(u.text, "\n") {
		if i >= len(lines) || lines[i].text != want {
			return nil
		}
	}
	return lines
}

func (p palette) token(t chroma.TokenType) string {
	switch {
	case t.InCategory(chroma.Comment):
		return p.roles[muted]
	case t.InCategory(chroma.Keyword), t == chroma.NameTag:
		return p.keyword
	case t.InSubCategory(chroma.LiteralString), t == chroma.GenericInserted:
		return p.roles[added]
	case t == chroma.GenericDeleted:
		return p.roles[removed]
	case t.InCategory(chroma.Literal):
		return p.number
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameBuiltin:
		return p.name
	}
	return ""
}

var (
	boxCorner = text.NewPattern(`[┐┘╮╯┓┛╗╝]|[-=]{3}\+`)
	boxSide   = text.NewPattern(`[│┃║─━═]|^\s*[|+]`)
)

// markDrawing marks the lines of a code block, if most of them are parts of boxes.
func markDrawing(lines Doc) {
	corners, sides, width := 0, 0, 0
	for _, it := range lines {
		if boxCorner().MatchString(it.text) {
			corners++
		}
		if boxSide().MatchString(it.text) {
			sides++
		}
		width = max(width, ansi.StringWidth(it.text))
	}
	for i := range lines {
		if corners >= 2 && 2*sides > len(lines) {
			lines[i].DrawingWidth = width
		}
	}
}

// window is the room columns of a drawn line from shift on. An arrow stands where more is out of sight.
func window(line string, shift, room int) string {
	width := ansi.StringWidth(line)
	if shift > 0 {
		line = "‹" + ansi.Cut(line, shift+1, width)
	}
	return ansi.Truncate(line, room, "›")
}
