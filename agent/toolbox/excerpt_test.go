package toolbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/plan"
	"ultraplan/plan/code"
)

func (b bench) excerpts(markdown string) string { return b.Excerpts(agent.Cited(plan.Parse(markdown))) }

func TestWhatSurroundsACitation(t *testing.T) {
	filler := strings.Repeat("x = 1\n", 60)
	body := strings.Repeat("        step()\n", 20)
	python := "# Licence\nimport os\nfrom a import (\n    b,\n)\n" + filler + // to line 65
		"class Shop:\n    @cached\n    def first(self):\n" + body + "\n    def second(self):\n" + body + filler // 66, 68-88, 90-110
	source := code.NewSource("shop.py", python)
	line := func(n int) []code.Span { return []code.Span{{First: n, Last: n}} }
	for want, citation := range map[string]agent.Citation{
		"[{67 88}]":        {Lines: line(78)},
		"[{85 110}]":       {Symbols: []string{"second"}},
		"[{61 110}]":       {Lines: line(66)},
		"[{2 5} {90 110}]": {Lines: line(100), Changed: true},
		"[{1 170}]":        {Changed: true},
		"[{165 170}]":      {Lines: []code.Span{{First: 170, Last: 1 << 40}}},
		"[]":               {Lines: line(900)},
	} {
		if got := fmt.Sprint(surroundings(source, citation)); got != want {
			t.Errorf("%+v gives %s, want %s", citation, got, want)
		}
	}
}

func TestADefinitionGoesOnPastAStringOrACommentAtTheMargin(t *testing.T) {
	source := code.NewSource("a.py", "def f():\n    s = \"\"\"\nselect 1\n\"\"\"\n# print(s)\n    return s\n\n# Of g.\ndef g(): pass\n")
	if got := around(source, 1); got != (code.Span{First: 1, Last: 6}) {
		t.Errorf("got %v", got)
	}
	source = code.NewSource("a.sh", "f() {\n  cat <<EOF\ntext\nEOF\n  echo\n}\ng() { :; }\n")
	if got := around(source, 5); got != (code.Span{First: 1, Last: 6}) {
		t.Errorf("in a script, got %v", got)
	}
}

func TestNoExcerptShowsWhatAReadWouldNotShowUnasked(t *testing.T) {
	rules := agent.Rules{Allow: []string{"Read"}, Ask: []string{"Read(asked.go)"}, Deny: []string{"Read(denied.go)"}}
	for _, spec := range []agent.Spec{
		{Mode: agent.Execute, Grant: agent.Grant{Rules: rules}},
		{Access: agent.Access{Ask: rules.Ask, Deny: rules.Deny}},
	} {
		b := open(t, spec, map[string]string{
			".env": "API_TOKEN=LEAK-9f8e7d6c", "key.pem": "LEAK", "a.env/inner.go": "LEAK", "asked.go": "LEAK", "denied.go": "LEAK", "binary.go": "LEAK\x00",
			"open.go": `token := "LEAK-9f8e7d6c"`,
		})
		outside := filepath.Join(t.TempDir(), "outside.go")
		if os.WriteFile(outside, []byte("LEAK"), 0o644) != nil {
			t.Fatal("cannot write", outside)
		}
		cited := []agent.Citation{{Path: outside}, {Path: "."}, {Path: "missing.go"}}
		for i, target := range []string{".env", "key.pem", "a.env/inner.go", "asked.go", "denied.go", "binary.go", outside, "open.go"} {
			link := fmt.Sprintf("link%d.go", i)
			if err := os.Symlink(target, filepath.Join(b.spec.Dir, link)); err != nil {
				t.Fatal(err)
			}
			cited = append(cited, agent.Citation{Path: target, Changed: true}, agent.Citation{Path: link})
		}
		if got := b.Excerpts(cited); strings.Contains(got, "LEAK") || strings.Count(got, "<file ") != 1 || !strings.Contains(got, "1\ttoken := ") {
			t.Errorf("in mode %d:\n%s", spec.Mode, got)
		}
	}
}

func TestAnExcerptComesOnceUnlessTheModelForgets(t *testing.T) {
	b := open(t, agent.Spec{}, map[string]string{"a.txt": strings.Repeat("line\r\n", 200)})
	b.call("Read", `{"file_path": "a.txt", "offset": 10, "limit": 30}`)
	const finding = "See `a.txt:20` and `a.txt:100`."
	if got := b.excerpts(finding); strings.Contains(got, "\n20\t") || !strings.Contains(got, "\n100\tline\n") {
		t.Errorf("after a read of a part:\n%s", got)
	}
	if got := b.excerpts(finding); got != "" {
		t.Errorf("a second time:\n%s", got)
	}
	b.Forget()
	if got := b.excerpts(finding); !strings.Contains(got, "25\tline\n…\n95\tline") {
		t.Errorf("after a compaction:\n%s", got)
	}
}

func TestAnExecutorIsNotGivenAPassageAgainBecauseItHasMoved(t *testing.T) {
	body := repeated("line %d", 1, 200)
	b := open(t, agent.Spec{Mode: agent.Execute}, map[string]string{"a.txt": body})
	first := b.excerpts("`a.txt:100`")
	if err := os.WriteFile(filepath.Join(b.spec.Dir, "a.txt"), []byte("new\n"+body), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := b.excerpts("`a.txt:101`"); first == "" || got != "" {
		t.Errorf("first %s, and then %s", first, got)
	}
}

func TestExcerptsAreBoundedAndNameWhatIsLeftOut(t *testing.T) {
	large := strings.Repeat(strings.Repeat("word ", 200)+"\n", 50)
	b := open(t, agent.Spec{}, map[string]string{"a.txt": large, "b.txt": large, "c.txt": "short"})
	got := b.excerpts("`a.txt:1`, `b.txt:1` and `c.txt:1`")
	if len(got) > maxExcerpts || !strings.Contains(got, "read what you need of: b.txt\n") || !strings.Contains(got, "1\tshort") {
		t.Errorf("%d bytes, which end in %s", len(got), got[len(got)-200:])
	}
}

func TestAWideSearchSaysHowMuchItLeftOut(t *testing.T) {
	many := strings.Repeat("word\n", 100)
	b := open(t, agent.Spec{}, map[string]string{"a.txt": many, "b.txt": many, "c.txt": many})
	b.expect("Grep", `{"pattern": "word"}`, "a.txt:40:word\n[260 more results in 3 files left out; narrow the search, or go on with offset 40]")
	b.expect("Grep", `{"pattern": "word", "head_limit": 200}`, "b.txt:100:word\n[100 more results in 1 file left out")
	if got := b.call("Grep", `{"pattern": "word", "offset": 200}`); !strings.HasSuffix(got, "c.txt:100:word\n") {
		t.Errorf("a hundred results end in %s", got[len(got)-100:])
	}
}
