package e2e

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestCheckFixChangesOnlyTheNumbers(t *testing.T) {
	t.Parallel()
	const plan = "---\r\ntitle: 2\r\n---\r\n• Café `src\\a.txt:%s`  \r\n* 2 more in a.txt:%s"
	for name, save := range map[string]func(string) (string, error){
		"UTF-8":  unicode.UTF8BOM.NewEncoder().String,
		"UTF-16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
	} {
		before, err := save(fmt.Sprintf(plan, "1-2", "3"))
		must(t, err)
		want, err := save(fmt.Sprintf(plan, "10-11", "3"))
		must(t, err)
		p := newProject(t, map[string]string{"plan.md": before, "src/a.txt": "a\nb\nc\n"})
		p.write("src/a.txt", strings.Repeat("x\n", 9)+"a\nb\n")
		if got := p.run("check", "plan.md"); got.code != 0 || !strings.Contains(got.stdout, "plan.md:4: warning: src/a.txt:1-2 has moved to lines 10-11") || p.read("plan.md") != before {
			t.Errorf("%s: %+v", name, got)
		}
		for _, summary := range []string{"1 warning, 1 renumbered", "1 warning, 0 renumbered"} {
			if got := p.run("check", "plan.md", "--fix"); !strings.Contains(got.stdout, summary) || p.read("plan.md") != want {
				t.Errorf("%s: %+v, with the plan %q", name, got, p.read("plan.md"))
			}
		}
	}
}

func TestCheckRefusesWhatIsNoPlanAndShowsTextAsText(t *testing.T) {
	t.Parallel()
	p := newFolder(t, map[string]string{"big.md": strings.Repeat("x", 5<<20+1), "binary.md": "a\x00b", "odd.md": "`src/a\u202e\u009b.go:1`"})
	for name, says := range map[string]string{"big.md": "5 MB", "binary.md": "binary"} {
		if got := p.run("check", name); got.code != 2 || !strings.Contains(got.stderr, says) {
			t.Errorf("%s: %+v", name, got)
		}
	}
	for _, got := range []outcome{p.run("check", "odd.md"), p.run("check", "odd.md", "--json")} {
		if got.code != 1 || strings.ContainsAny(got.stdout, "\u202e\u009b") {
			t.Errorf("%+v", got)
		}
	}
}

func TestHookSendsAPlanBackTwiceAtMost(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"api/limit.go": "package api\n"})
	const bad, good = "Edit `api/limits.go`", "Edit `api/limit.go`, not `../other.go`"
	for i, turn := range []struct {
		session, plan string
		sentBack      bool
	}{{"a", good, false}, {"a", bad, true}, {"a", bad, true}, {"a", bad, false}, {"b", bad, true}, {"a", good, false}, {"a", bad, true}} {
		got := p.pipe(fmt.Sprintf(`{"session_id": %q, "cwd": %q, "tool_input": {"plan": %q}}`, turn.session, p.path("api"), turn.plan), "hook")
		denied := strings.Contains(got.stdout, `"behavior": "deny"`) && strings.Contains(got.stdout, "did you mean api/limit.go?")
		if got.code != 0 || got.stderr != "" || denied != turn.sentBack || (!denied && got.stdout != "") {
			t.Errorf("turn %d: %+v", i, got)
		}
	}
	if got := p.pipe("not JSON", "hook"); got.code != 0 || got.stdout != "" || !strings.Contains(got.stderr, "was not checked") {
		t.Errorf("%+v", got)
	}
	if status := p.git("status", "--short", "--ignored"); strings.TrimSpace(status) != "" {
		t.Errorf("the hook left %s", status)
	}
}
