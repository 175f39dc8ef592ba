package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// cites spells the sure references of a plan as "path:lines#symbols".
func cites(markdown string) string {
	var all []string
	for _, ref := range Parse(markdown).References {
		if ref.Doubtful {
			continue
		}
		s := ref.Path
		for _, span := range ref.Lines {
			if s += fmt.Sprint(":", span.From.Value); span.To != span.From {
				s += fmt.Sprint("-", span.To.Value)
			}
			if span.Approximate {
				s += "~"
			}
		}
		for _, symbol := range ref.Symbols {
			s += "#" + symbol.Name
		}
		all = append(all, s)
	}
	return strings.Join(all, " ")
}

func TestSpellings(t *testing.T) {
	for markdown, want := range map[string]string{
		"`pkg/cart/total.go`, `total.go` and pkg/cart/tax.go.": "pkg/cart/total.go total.go pkg/cart/tax.go",
		"See (**pkg/a.go:4**), _b.go_ and __init__.py":         "pkg/a.go:4 b.go __init__.py",
		"`pkg/cart/`": "pkg/cart",
		"`c.txt` `data.json` `result.csv` `options.yaml` `args.h` `request.c`": "c.txt data.json result.csv options.yaml args.h request.c",
		"`a.go:42-58` `a.go:42, 77` `a.go:10-14,90`":                           "a.go:42-58 a.go:42:77 a.go:10-14:90",
		"In a.go:42, 77. In a.go:9, 3 callers":                                 "a.go:42:77 a.go:9",
		"`a.go#L10-L12` `a.go:42+` `a.go:4:9` `a.go:4–9` `a.go:L4` `a.go`:7":   "a.go:10-12 a.go:42 a.go:4 a.go:4-9 a.go:4 a.go:7",
		"`a.go` (line 42), lines 10-20 of `b.go`":                              "a.go a.go:42 b.go:10-20 b.go",
		"### `a.go`\n- around line 40\n- ~L50\n- line ~60":                     "a.go a.go:40~ a.go:50~ a.go:60~",
		"**File**: `a.go`\n\nAt line 3.\n\n## Next\n\nAt line 4.":              "a.go a.go:3",
		"- `a.go`\n  - Line 7: rename":                                         "a.go a.go:7",
		"Files:\n- `a.go`\n- `b.go`\n\nAt line 3.":                             "a.go b.go",
		"`a.go:42`, also `:77`; it listens on `:8080`":                         "a.go:42 a.go:77",
		"- Lines 3-4 bypass `b.go` L30":                                        "b.go b.go:30",
		"[`a.go`](file:///home/kim/shop/a.go#L3)":                              "/home/kim/shop/a.go:3",
		"`a.go line 4`": "a.go a.go:4",
		"`a.go:Sum` `test_cart.py::TestCart::test_sum`":                     "a.go#Sum test_cart.py#test_sum",
		"[total](../pkg/total.go#L3) [`a.go`](pkg/a.go) [x](my%20notes.md)": "../pkg/total.go:3 pkg/a.go my notes.md",
		"| File | Why |\n|---|---|\n| `a.go:3` | x |\n| b/c.go | y |":       "a.go:3 b/c.go",
		"`pkg/*_test.go` `ui/{list, form}.tsx` `src/.../Cart.java`":         "pkg/*_test.go ui/list.tsx ui/form.tsx src/**/Cart.java",
		"`app/[id]/page.tsx` (app/(shop)/page.tsx)":                         "app/[id]/page.tsx app/(shop)/page.tsx",
		"`pkg\\cart\\a.go:3` `docs/café menu.md` `./b.go` my\\_file.go":     "pkg/cart/a.go:3 docs/café menu.md b.go my_file.go",
		"`~/.tool/x` `/Users/kim/shop/a.ts` `C:\\shop\\a.ts:3`":             "~/.tool/x /Users/kim/shop/a.ts C:/shop/a.ts:3",
		"修改：src/a.go，然后":                                                    "src/a.go",
		"<details>\n<summary>`a.go:1`</summary>\n</details>":                "a.go:1",

		"`a.go:42` — `Sum`":                             "a.go:42#Sum",
		"`Sum()` and `Tax()` in `a.go`":                 "a.go#Sum#Tax",
		"`Cart.Sum` (`a.go:42`), `<Row>` (`b.tsx`)":     "a.go:42#Sum b.tsx#Row",
		"**Reuses**: clientIP() api/util.go:12":         "api/util.go:12#clientIP",
		"`cart::sum(a, b)` from `a.rs` (line 4)":        "a.rs a.rs:4#sum",
		"Add `Sum()` in `a.go`; call `Tax()` in `b.go`": "a.go b.go",
		"Add a guard to `Sum()` in `a.go`":              "a.go#Sum",
		"`feat(cart): round down` — `a.go`":             "a.go",
		"`Sum` is slow. Edit `a.go` so that `Tax` is":   "a.go",
	} {
		if got := cites(markdown); got != want {
			t.Errorf("%q\n got %s\nwant %s", markdown, got, want)
		}
	}
}

func TestWhatIsNoReference(t *testing.T) {
	for _, markdown := range []string{
		"and/or, read/write, `client/server`, input/output/error",
		"`cfg.port` `res.body` `res.json` `console.log` `process.env.HOME` `cart.sum`",
		"`GET /v1/carts/:id` `/review` `/api/feed.json` /v1/carts",
		"https://example.com/a/b.go `https://example.com/a.go:4` [a.go](https://example.com/a.go) example.com/a.html",
		"v2.4.1 `1.2.3` `./...` `./pkg/...` e.g. i.e. 12:30",
		"Node.js, React/Next.js and `three.js`",
		"`net/http` `@acme/ui` `github.com/acme/x` `localhost:3000` `origin/main`",
		"(120 lines), line 4, the L2 cache, `.ts` and `_test.go` files, `file.go:12`",
		"`go test ./pkg/a_test.go` `cat a/b.md`",
		"```go\n// a/b.go:4\n```\n\n````\n```\nc/d.go\n```\n````",
		"---\nfile: a/b.go\n---\n<!-- c/d.go -->",
	} {
		if got := cites(markdown); got != "" {
			t.Errorf("%q cites %s", markdown, got)
		}
	}
}

func TestIntents(t *testing.T) {
	for want, spellings := range map[Intent][]string{
		Create: {
			"- Create: `x/a.go`", "- **File**: `x/a.go` (new)", "x/a.go — NEW", "Add `x/b.go` and `x/a.go`", "Create a new file `x/a.go`",
			"### New files\n- `x/a.go`: parser", "| File | Action |\n|-|-|\n| `x/a.go` | Create |", "Rename `b.go` → `x/a.go`",
			"- **File**: `x/a.go`\n- **Change**: New file with the parser", "#### 1. New file: `x/a.go`",
		},
		Modify:  {"## Files to Modify\n1. x/a.go - add a flag", "Add a flag to `x/a.go`", "Add two new flags to `x/a.go`", "• Modify: x/a.go", "Update `x/a.go`"},
		Write:   {"It will live in `x/a.go`", "- **File:** `x/a.go`", "**Files:**\n- `x/a.go`", "- Test: `x/a.go`", "- [ ] T014 Create the model in x/a.go", "Extract the parser into `x/a.go`", "- Modify: `x/a.go` (create it if need be)"},
		Delete:  {"Remove `x/a.go`", "- `x/a.go` (delete)"},
		Absent:  {"`x/a.go` does not exist"},
		Mention: {"Never modify `x/a.go`", "See `x/a.go`", "Remove the `x/a.go` import", "Add a helper, e.g. `x/a.go`"},
	} {
		for _, markdown := range spellings {
			refs := Parse(markdown).References
			if i := slices.IndexFunc(refs, func(r Reference) bool { return r.Path == "x/a.go" }); i < 0 || refs[i].Intent != want {
				t.Errorf("%q: want intent %d in %+v", markdown, want, refs)
			}
		}
	}
}

func TestAnyCitationIsFoundInAnySetting(t *testing.T) {
	path := rapid.StringMatching(`(pkg|src|wéb)(/[a-h][a-h_-]{0,6}[a-h]){1,3}\.(go|tsx|py|md)`)
	spelling := rapid.SampledFrom([]string{"`%s:%d`", "%s:%d", "**%s:%d**", "(%s:%d)", "[here](%s#L%d)", "`%s#L%d`", "`%s`:%d"})
	setting := rapid.SampledFrom([]string{"%s", "- See %s.", "1) See %s, then", "> %s", "## %s", "• %s", "| a |\n|-|\n| %s |", "- a\n  * [ ] b\n    %s"})
	front := rapid.SampledFrom([]string{"", "---\ntitle: é\n---\n"})
	plans := rapid.Custom(func(t *rapid.T) (p struct{ markdown, cites string }) {
		p.markdown = front.Draw(t, "front")
		for range rapid.IntRange(1, 5).Draw(t, "count") {
			file, line := path.Draw(t, "path"), rapid.IntRange(1, 9999).Draw(t, "line")
			p.markdown += fmt.Sprintf(setting.Draw(t, "setting"), fmt.Sprintf(spelling.Draw(t, "spelling"), file, line)) + "\n\n"
			p.cites += fmt.Sprint(" ", file, ":", line)
		}
		return p
	})
	for seed := range 300 {
		if p := plans.Example(seed); " "+cites(p.markdown) != p.cites {
			t.Fatalf("seed %d: %q cites %s, want%s", seed, p.markdown, cites(p.markdown), p.cites)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		fullPlan, quickPlan, "<task>\n  <name>a</name>\n  <verify>\n    `make`\n  </verify>\n</task>", "## Verification\n```sh\ncd a && b <<E\nx\nE\nnpm start # no\n```\n| a | Expected |\n|-|-|\n| `ls x` | y |",
		"[`a.go:1`](b%20.go#L2-L3) `:4` line 5, `x/{a,b}.go` a.go:6, 7.", "| a |\n|-|\n| `a\\|b.go` L12 |",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, markdown string) {
		doc := Parse(markdown)
		for _, check := range doc.Checks {
			if mark := check.Mark; mark.Start < 0 || mark.End < mark.Start || mark.End > len(markdown) {
				t.Fatalf("%+v is outside the text", check)
			}
		}
		for _, command := range doc.Verification.Commands {
			Script(command)
		}
		doc.AddCommand("make")
		refs := doc.References
		for i, ref := range refs {
			if ref.Path == "" || ref.PlanLine != 1+strings.Count(markdown[:ref.Start], "\n") || (i > 0 && ref.PlanLine < refs[i-1].PlanLine) {
				t.Fatalf("misplaced: %+v", ref)
			}
			if ref.Inherited && refs[ref.Parent].Inherited {
				t.Fatalf("no file for %+v", ref)
			}
			for _, span := range ref.Lines {
				for _, n := range []Number{span.From, span.To} {
					if value, _ := strconv.ParseInt(markdown[n.Start:n.End], 10, 32); int(value) != n.Value {
						t.Fatalf("%d is not at %d", n.Value, n.Start)
					}
				}
			}
		}
	})
}
