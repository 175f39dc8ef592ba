package blocks

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// outline writes each block as its containers' marks, its kind and its lines.
func outline(source string, found []Block) string {
	var rows []string
	for _, b := range found {
		marks := ""
		for c := b.In; c != nil; c = c.Parent {
			if c.List == nil {
				marks = ">" + marks
			}
			marks = c.Marker + marks
		}
		kind := []string{"p", fmt.Sprint("h", b.Level), "code", "indented", "table", "rule", "comment", "front"}[b.Kind]
		var lines []string
		for _, line := range b.Lines {
			lines = append(lines, line.Of(source))
		}
		rows = append(rows, fmt.Sprintf("%s%s%s(%s)", marks, kind, b.Info.Of(source), strings.Join(lines, "/")))
	}
	return strings.Join(rows, " ")
}

func TestRead(t *testing.T) {
	for _, c := range []struct{ name, source, want string }{
		{"headings", "# a #\nb\n===\n##\u00a0c\n#d", "h1(a) h1(b) h2(c) p(#d)"},
		{"dashes below several lines", "a\nb\n---\nc\n---", "p(a/b) rule(---) h2(c)"},
		{"items", "- a\nlazy\n\n  b\n\t1) c\n• d\n* * *", "-p(a/lazy) -p(b) -1)p(c) •p(d) rule(* * *)"},
		{"a number in a wrapped sentence", "up to\n12. Then\n1. a", "p(up to/12. Then) 1.p(a)"},
		{"quotations", "> a\n> - b\n> ```\n> c\nd", ">p(a) >-p(b) >code(c) p(d)"},
		{"indented code", "a\n    b\n\n    c\n\n     d\ne", "p(a/b) indented(c// d) p(e)"},
		{"a list below a tag", "<details>\n- [ ] a\n## b", "p(<details>) -p([ ] a) h2(b)"},
		{"a comment", "<!-- a\n\n- b -->\nc", "comment(<!-- a//- b -->) p(c)"},
		{"a table", "a\n| b |\n|---|\n| c |\nd", "p(a) table(| b |/|---|/| c |) p(d)"},
		{"front matter", "---\n# a\nb: c\n---\nd", "front(---/# a/b: c/---) p(d)"},
		{"a rule at the top", "---\na b\n\n---", "rule(---) p(a b) rule(---)"},
		{"a code span", "```a``` b\n# c", "p(```a``` b) h1(c)"},
		{"a nested fence", "```md\n```go\na\n```\n```\n# b", "codemd(```go/a/```) h1(b)"},
		{"an indented fence within code", "```\n    ```\n```\n# b", "code(    ```) h1(b)"},
		{"code left of its item", "1. a\n   ```sh\n   b\n- c\n   ```\n2. d", "1.p(a) 1.codesh(b/- c) 2.p(d)"},
		{"a fence left open in an item", "- ```sh\n  a\n- b\n```go\nc\n```", "-codesh(a) -p(b) codego(c)"},
		{"a fence left open", "```\n# a", "code(# a)"},
		{"too deep", strings.Repeat(">", MaxDepth+1) + " a", strings.Repeat(">", MaxDepth) + "p(> a)"},
	} {
		if got := outline(c.source, Read(c.source)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAPartsSharedIndentationIsNoCode(t *testing.T) {
	const source = "<action>- a\n      - b\n\n      c\n</action>"
	got := outline(source, ReadPart(source, Span{len("<action>"), strings.Index(source, "</")}, 1))
	if want := "-p(a) -p(b) p(c)"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNeighbouringItemsShareAList(t *testing.T) {
	var counts []int
	for _, b := range Read("1. a\n\n2. b\n   - c\n- d\n") {
		counts = append(counts, b.In.List.Items)
	}
	if want := []int{2, 2, 1, 1}; !slices.Equal(counts, want) {
		t.Errorf("got %v, want %v", counts, want)
	}
}

func FuzzEveryLetterIsInOneBlock(f *testing.F) {
	for _, seed := range []string{"- a\n\t```b\nc\n```\n> | d |\n> |-|\n", "---\na: b\n---\n1. <!--\n\n    c", "a\n---\n\n    b\n\n    c"} {
		f.Add(seed)
	}
	letters := func(s string) int { return strings.Count(s, "a") + strings.Count(s, "b") + strings.Count(s, "c") }
	f.Fuzz(func(t *testing.T, source string) {
		held, last := 0, 0
		for _, b := range Read(source) {
			if b.First <= last || b.Last < b.First {
				t.Fatalf("%q: a block of lines %d to %d follows line %d", source, b.First, b.Last, last)
			}
			last = b.Last
			held += letters(b.Info.Of(source))
			for _, line := range b.Lines {
				held += letters(line.Of(source))
			}
		}
		if held != letters(source) {
			t.Errorf("%q: the blocks hold %d of %d letters", source, held, letters(source))
		}
	})
}
