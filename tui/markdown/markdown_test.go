package markdown

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"ultraplan/plan/blocks"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/theme"
)

func draw(doc Doc, width int, marks Marks) (rows []string) {
	r := NewRenderer(theme.New(true))
	r.Style(doc)
	for _, it := range doc {
		if it.Gap {
			rows = append(rows, "")
		}
		rows = append(rows, r.Rows(it, width, marks)...)
	}
	return rows
}

func shown(doc Doc, width int) string {
	return regexp.MustCompile(`(?m) +$`).ReplaceAllString(ansi.Strip(strings.Join(draw(doc, width, Marks{}), "\n")), "")
}

const sample = "Title\n=====\n\n" +
	"- **File**: `api/router.go:41` gets the\n  new limiter\n\n  more\n  - inner\n\n" +
	"7. seven\n7. again\n\n> quoted\n\n" +
	"```go\nx := 1\n\n```\n\n" +
	"| a | b |\n|---|---|\n| `x|y` | 2 | 3 |\n\n---\n"

func TestLayoutHangsAndMapsLines(t *testing.T) {
	const want = `Title

• File: api/router.go:41
  gets the new limiter

  more
  • inner

7. seven
7. again

│ quoted

╭ go
│ x := 1
│

a     │ b
──────┼──────
x|y   │ 2 | 3

──────────────────────────`
	doc := Parse(sample)
	if got := shown(doc, 26); got != want {
		t.Errorf("got:\n%s", got)
	}
	for line, text := range map[int]string{1: "Title", 5: "new limiter", 6: "new limiter", 8: "inner", 11: "again", 16: "x := 1", 22: "x|y"} {
		if it := doc[doc.At(line)]; !it.Contains(text) {
			t.Errorf("line %d leads to %q, want %q", line, it.text, text)
		}
	}
}

func TestNothingIsSwallowed(t *testing.T) {
	for _, source := range []string{
		"List<T> and Vec<String>", "<!-- also drop the table -->", "<script>run()</script>", "[x]: https://example.com 'a title'",
		"[docs](docs/a.md \"title\") ![alt](a.png)", "__init__.py and __main__", "*.go and *.md", "src/**/*.go, **/*.md", "2*3*4",
		"dir/* or other/*", "a/** or **b/**", `C:\.config\\share \(x\)`, "&#27;&lt;&amp;", "~~struck~~", "[ ] open", ":smile:", "file_name_here",
	} {
		for _, form := range []string{"%s", "- %s", "## %s", "> %s", "`%s`", "**a `%s` b**", "| h |\n|---|\n| `%s` |", "```\n%s\n```", "```go %s\n```"} {
			if got := shown(Parse(fmt.Sprintf(form, source)), 100); !strings.Contains(got, source) {
				t.Errorf("%q in %q shows as %q", source, form, got)
			}
		}
	}
}

func TestEmphasisIsStillMarkup(t *testing.T) {
	if got := shown(Parse("**File**: _a_ *b* **c.** \\*d\\*"), 80); got != "File: a b c. *d*" {
		t.Errorf("got %q", got)
	}
}

func TestFrontMatterIsNoHeading(t *testing.T) {
	doc := Parse("---\nname: a\ntags: b\n---\n\ntext\n")
	if got := shown(doc, 80); got != "│ ---\n│ name: a\n│ tags: b\n│ ---\n\ntext" || doc.At(6) != 4 {
		t.Errorf("got:\n%s", got)
	}
}

func TestLongPathsBreakAfterASlash(t *testing.T) {
	if got := shown(Parse("- in `internal/handlers/limits/limit.go`"), 24); got != "• in internal/handlers/\n  limits/limit.go" {
		t.Errorf("got:\n%s", got)
	}
}

func TestAWideDrawingScrolls(t *testing.T) {
	doc := Parse("```\n┌────────┐   ┌───────┐\n│ client │──▶│ store │\n└────────┘   └───────┘\n```\n")
	if got := shown(doc, 14); got != "│ ┌────────┐ ›\n│ │ client │─›\n│ └────────┘ ›" {
		t.Errorf("got\n%s", got)
	}
	if got := ansi.Strip(draw(doc, 14, Marks{Shift: 99})[1]); got != "│ ‹─▶│ store │" {
		t.Errorf("got %s", got)
	}
	if got := shown(Parse("```\nls |\n| grep one two three ---+\n```\n"), 14); !strings.Contains(got, "three") {
		t.Errorf("a command was cut:\n%s", got)
	}
}

func TestMarks(t *testing.T) {
	doc := Parse("**File**: `a.go` and b.go")
	row := draw(doc, 80, Marks{Query: "file: a", Focus: "b.go"})[0]
	if !doc[0].Contains("file: a") || doc[0].Contains("FILE") || !strings.Contains(row, reverse+"File") || !strings.Contains(row, underline+"b.go") {
		t.Errorf("got %q", row)
	}
}

func TestDiffIsRenderedAndBringsOutTheChangedWords(t *testing.T) {
	before := "- a\n- b\n- c\n- d\n- allow **ten** requests in `api`\n- gone\n- e\n"
	after := "- a\n- b\n- c\n- d\n- fresh\n- allow **five** requests in `api`\n- e\n"
	doc, colours := Diff(before, after, Parse, nil), theme.New(true)
	rows := draw(doc, 80, Marks{})
	var got []string
	for i, row := range rows {
		got = append(got, fmt.Sprint(doc[i].First, string(doc[i].Change), " ", strings.TrimSpace(ansi.Strip(row))))
	}
	const want = "1 ⋯ 2 unchanged lines|3 • c|4 • d|5+ • fresh|6- • allow ten requests in api|6+ • allow five requests in api|7- • gone|7 • e"
	if strings.Join(got, "|") != want {
		t.Fatalf("got %q", got)
	}
	if !strings.Contains(rows[4], paint(open(colours.RemovedWord), "ten")) || !strings.Contains(rows[5], paint(open(colours.AddedWord), "five")) {
		t.Errorf("the words do not stand out: %q", rows[4:6])
	}
	if got := shown(Diff(before, after, Parse, map[int]bool{1: true}), 80); !strings.HasPrefix(got, "• a\n• b\n") {
		t.Errorf("line 1 was to be kept:\n%s", got)
	}
	if doc := Diff(before, before, Parse, nil); len(doc) != 0 {
		t.Errorf("equal texts differ in %d items", len(doc))
	}
}

func TestDiffHidesNoChangeOfTheSource(t *testing.T) {
	for before, after := range map[string]string{
		"a\n\nb\n": "a\n\n\nb\n", "[x](one)\n": "[x](two)\n", "```\nrm x\n```\n": "rm x\n", "- a\n- b\n": "- a\n  - b\n", "a\n": "",
	} {
		if !slices.ContainsFunc(Diff(before, after, Parse, nil), func(it Item) bool { return it.Change != "" }) {
			t.Errorf("%q and %q show no difference", before, after)
		}
	}
}

func TestALongCallBreaksBetweenItsNames(t *testing.T) {
	rows := PlainLine("limiter.allowRequest(clientAddress,burstSize)").rowsIn(24, lineLook{})
	if got := strings.Fields(strings.Join(rows, " ")); !slices.Equal(got, []string{"limiter.allowRequest(", "clientAddress,burstSize)"}) {
		t.Errorf("got %q", got)
	}
}

func TestCodeIsHighlighted(t *testing.T) {
	row := draw(Code("api/a.go", "package api\n"), 40, Marks{})[0]
	if !strings.Contains(row, paint(NewRenderer(theme.New(true)).keyword, "package")) {
		t.Errorf("got %q", row)
	}
}

func TestARevisionReusesWhatIsStyled(t *testing.T) {
	r := NewRenderer(theme.New(true))
	r.Style(Parse(sample))
	next := Parse("new\n\n" + sample)
	if r.Styled(next[:1]) || !r.Styled(next[1:]) {
		t.Error("only the new paragraph should need styling")
	}
}

func TestHugeInputMakesSmallItems(t *testing.T) {
	for name, source := range map[string]string{
		"quotes": strings.Repeat("> ", 100) + "end",
		"lists":  strings.Repeat("- ", 100) + "end",
		"links":  strings.Repeat("[a](", 10_000) + " end",
		"word":   strings.Repeat("限", 1<<16) + " end",
		"table":  "| a | b |\n|--|--|\n" + strings.Repeat("| 1 | 2 |\n", 5000) + "| end |",
		"lines":  strings.Repeat("- a\n", maxLines+1) + "end",
	} {
		doc := Parse(source)
		for _, it := range doc {
			if len(it.text) > maxItem || len(it.lead) > blocks.MaxDepth*len("│ ") {
				t.Fatalf("%s: an item of %d bytes after %q", name, len(it.text), it.lead)
			}
		}
		if got := shown(doc[len(doc)-1:], 60); !strings.Contains(got, "end") {
			t.Errorf("%s ends in %q", name, got)
		}
	}
}

var (
	// Conceal is not among the styles that a row may hold.
	ownStyle  = regexp.MustCompile(`\x1b\[(([34]8;5;\d+|[01347]);?)*m`)
	notLetter = regexp.MustCompile(`[^A-Za-z]`)
)

// checkDrawn holds for any text: rows fit, are safe, and show every letter.
func checkDrawn(t *testing.T, source string, width int) {
	t.Helper()
	letters := len(notLetter.ReplaceAllString(text.Safe(source), ""))
	for _, doc := range []Doc{Parse(source), Source(source), Code("a.go", source), Diff("", source, Parse, nil)} {
		count := 0
		for _, row := range draw(doc, width, Marks{Query: "a"}) {
			row = ownStyle.ReplaceAllString(row, "")
			if strings.ContainsFunc(row, text.Hidden) || strings.ContainsAny(row, "\t\n") || ansi.StringWidth(row) > width {
				t.Fatalf("%q at width %d gives the row %q", source, width, row)
			}
			count += len(notLetter.ReplaceAllString(row, ""))
		}
		if count != letters {
			t.Fatalf("%q shows %d of %d letters:\n%s", source, count, letters, shown(doc, width))
		}
		for i := 1; i < len(doc); i++ {
			if doc[i].First < doc[i-1].Last {
				t.Fatalf("%q has items out of order", source)
			}
		}
	}
}

func TestAnyTextIsDrawnSafelyAndWhole(t *testing.T) {
	parts := strings.Split("\n,\n,\n\n, ,    ,\t,- ,1. ,> ,# ,```,~~~,`,**,*,_,|,|-|-|\n,---,===,word,a/b/c,限流,é,<b>,<!--,[a]: b,[a](b),\\,"+
		"\x1b]52;c;eA==\a,\x1b[8m,&#27;,&#x1b;[8m,&#27,\u009b,\u202e,\u2061,\b,\r,\xff", ",")
	random := rand.New(rand.NewPCG(8, 8))
	for range 100 {
		var source strings.Builder
		for range random.IntN(30) {
			source.WriteString(parts[random.IntN(len(parts))])
		}
		checkDrawn(t, source.String(), 12+random.IntN(40))
	}
}

func FuzzDraw(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, source string) { checkDrawn(t, source, 40) })
}
