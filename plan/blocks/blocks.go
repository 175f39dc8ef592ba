// Package blocks is the one reader of markdown's blocks, for plans, task lists and the screen.
//
// It follows CommonMark, except where a strict reading would hide what an author wrote:
//   - A fence opens at any indentation, and may nest in a fence of markdown. Its code need not be indented like its list item.
//   - Of HTML only a comment is a block, so a heading or a list counts right below a tag.
//   - Only a paragraph of one line can be underlined. Dashes below a longer one are a rule.
//   - A typed bullet starts a list item, and a no-break space counts as a space after a mark.
package blocks

import (
	"strings"

	"ultraplan/plan/sys/text"
)

// Kind says what a Block is.
type Kind int

// The kinds of Block.
const (
	Paragraph Kind = iota
	Heading
	Fenced
	Indented
	Table // its second line is the rule below its header
	Rule
	Comment
	FrontMatter
)

// Span is a range of bytes of the source.
type Span struct{ Start, End int }

// Of gives the span's text.
func (s Span) Of(source string) string { return source[s.Start:s.End] }

// Line is the content of one line, without its ending and the marks of its containers.
type Line struct {
	Span
	Number int // from 1
}

// Block is a run of lines that holds no other block.
type Block struct {
	Kind Kind
	// First and Last are the numbers of its lines, with any fences and underline.
	First, Last int
	// Lines leave those out, and a heading's marks too. Only a Fenced block can have none.
	Lines []Line
	Level int        // of a Heading
	Info  Span       // what follows an opening fence
	In    *Container // nil at the top level
}

// Container is a list item or a quotation.
type Container struct {
	Parent *Container
	List   *List  // nil for a quotation
	Marker string // of an item, as typed

	column int // at which an item's content starts
}

// List is what neighbouring items with one kind of marker share.
type List struct {
	Ordered bool
	Items   int
}

// Read gives the blocks of a text whose lines end in "\n", in order. It takes linear time.
func Read(source string) []Block {
	r := reader{source: source}
	_, end := Front(source)
	if end > 0 {
		r.frontMatter(end)
	}
	r.read(Span{end, len(source)}, strings.Count(source[:end], "\n")+1)
	return r.blocks
}

// ReadPart gives the blocks of a part of a text that starts on a line with the given number. The
// indentation that the part's lines share makes no code of them.
func ReadPart(source string, part Span, number int) []Block {
	r := reader{source: source, margin: sharedIndent(part.Of(source))}
	r.read(part, number)
	return r.blocks
}

// sharedIndent passes over the first line, which may start anywhere, and over lines that have no indentation.
func sharedIndent(part string) (shared int) {
	first, rest, _ := strings.Cut(part, "\n")
	opens := strings.TrimSpace(first) == ""
	for line := range strings.Lines(rest) {
		c := cursor{source: line, Span: Span{0, len(line)}}
		c.skipSpace()
		switch {
		case strings.TrimSpace(line) == "":
			continue
		case c.column == 0 && opens:
			return 0
		case c.column > 0 && (shared == 0 || c.column < shared):
			shared = c.column
		}
		opens = false
	}
	return shared
}

// Closers are the lines that would end the comment or the fences that a text leaves open.
func Closers(source string) []string {
	r := reader{source: source}
	r.read(Span{0, len(source)}, 1)
	switch {
	case r.inComment:
		return []string{"-->"}
	case r.fences.inner:
		return []string{r.fences.marks, r.fences.marks}
	case r.fences.open():
		return []string{r.fences.marks}
	}
	return nil
}

var frontMatter = text.NewPattern(`\A\s*(?:---[ \t]*\n((?:[ \t]*(?:#.*)?\n)*[\w"'-]+:.*\n(?:.*\n)*?)(?:---|\.\.\.)|\+\+\+\n((?:.*\n)*?)\+\+\+)[ \t]*(?:\n|\z)`)

// Front finds the YAML or TOML above a text. It gives what stands between the two rules, and the
// offset of the text below them, which is 0 if there is no front matter.
func Front(source string) (matter Span, end int) {
	at := frontMatter().FindStringSubmatchIndex(source)
	if at == nil {
		return Span{}, 0
	}
	return Span{max(at[2], at[4]), max(at[3], at[5])}, at[1]
}

// Cells cuts a table's row into at most limit cells, the last of which takes the rest. A bar inside
// backticks, or after a backslash, is text. The spans are offsets in row.
func Cells(row string, limit int) (cells []Span) {
	whole := trimmed(row, Span{0, len(row)})
	if strings.HasPrefix(whole.Of(row), "|") {
		whole.Start++
	}
	if content := whole.Of(row); strings.HasSuffix(content, "|") && !strings.HasSuffix(content, `\|`) {
		whole.End--
	}
	start, inCode := whole.Start, false
	for i := start; i < whole.End && len(cells) < limit-1; i++ {
		switch {
		case row[i] == '\\':
			i++
		case row[i] == '`':
			inCode = !inCode && strings.Contains(row[i+1:], "`")
		case row[i] == '|' && !inCode:
			cells = append(cells, trimmed(row, Span{start, i}))
			start = i + 1
		}
	}
	return append(cells, trimmed(row, Span{start, whole.End}))
}

// trimmed leaves out the white space at both ends. A span that has nothing else is empty at its start.
func trimmed(source string, s Span) Span {
	content := strings.TrimSpace(s.Of(source))
	start := s.Start + strings.Index(s.Of(source), content)
	return Span{start, start + len(content)}
}
