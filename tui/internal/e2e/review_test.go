package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/tui/internal/termtest"
)

func sampleBundle(t testing.TB) string {
	data, err := os.ReadFile(filepath.Join("..", "..", "..", "bundle", "testdata", "bundle.json"))
	must(t, err)
	return string(data)
}

// bundleProject has the sample bundle in the folder b.
func bundleProject(t testing.TB) *project {
	return newFolder(t, map[string]string{"b/bundle.json": sampleBundle(t)})
}

func TestReviewEditsAndConfirms(t *testing.T) {
	t.Parallel()
	p := bundleProject(t)
	p.write("editor", "#!/bin/sh\necho ' And a header row.' >> \"$1\"\n")
	p.setenv("EDITOR=" + p.path("editor"))
	term := p.startIn(termtest.Options{Width: 80, Height: 24}, "review", "b")
	term.WaitRow("▸", "[x] csv")
	term.Press("j")
	term.WaitFor("npx -y db-server@1.2.3 --name 'two words'", "Looks at real rows.")
	term.Press("e", "enter")
	term.Type(" | sh\r")
	term.WaitFor("give one program")
	term.Press("backspace", "backspace", "backspace", "backspace")
	term.Type("--read-only\r")
	term.WaitFor("'two words' --read-only", "edited orders-db")

	term.Press("l", ">")
	term.WaitRow("▸", "[x] ask   Edit(api/**)")
	term.Press("D")
	term.WaitFor("u brings it back")
	term.Press("u", "+", "enter")
	term.Type("Write(docs/**)\r")
	term.WaitFor("would ignore it", "f fix")
	term.Press("f")
	term.WaitRow("▸", "[x] allow Edit(docs/**)")

	term.Press("/")
	term.Type("outcome\r")
	term.WaitFor("1 shown", "lists every order")
	term.Press("e")
	term.WaitFor("And a header row.")
	term.Press("esc", "a")
	term.WaitFor("Confirm this bundle?", "orders-db: npx -y db-server@1.2.3 --name 'two words' --read-only", "go test ./api/")
	term.Press("y")
	term.WaitFor("ultraplan execute b")
	if code := term.Wait(); code != 0 || !strings.HasSuffix(p.read("b/expected-outcome.md"), "header row.\n") {
		t.Errorf("exit code %d, and the outcome %q", code, p.read("b/expected-outcome.md"))
	}
	want := `{"allow":["Bash(govet&&gotest>out.txt)","Edit(docs/**)"],"ask":["Edit(api/**)"],"defaultMode":"bypassPermissions","deny":["Bash(rm:*)"]}`
	if got := strings.Join(strings.Fields(p.read("b/permissions.json")), ""); got != want {
		t.Errorf("permissions %s, want %s", got, want)
	}
	if _, err := os.Stat(p.path("b/.drafts")); err == nil {
		t.Error("drafts were left behind")
	}
}

func TestReviewConfirmsOnlyWhatItShowed(t *testing.T) {
	t.Parallel()
	p := bundleProject(t)
	term := p.start("review", "b")
	term.WaitFor("not confirmed")
	term.Press("a")
	term.WaitFor("Confirm this bundle?")
	p.write("b/bundle.json", strings.Replace(sampleBundle(t), "Edit(api/**)", "Bash", 1))
	term.Press("y")
	term.WaitFor("changed elsewhere", "not confirmed", "[x] allow Bash  ")

	p.write("b/bundle.json", "{\n\n  oops")
	term.WaitFor("line 3: not valid JSON")
	term.Press("space")
	term.WaitFor("correct the file first")
	p.write("b/bundle.json", sampleBundle(t))
	term.WaitGone("not valid JSON")
	term.Press("q")
	term.WaitFor("Not confirmed")
	if p.read("b/permissions.json") != "" {
		t.Error("the bundle was confirmed")
	}
}

func TestReviewShowsEscapesAsText(t *testing.T) {
	t.Parallel()
	const escape = `\u001b]52;c;aGk=\u0007`
	p := bundleProject(t)
	p.write("b/bundle.json", strings.NewReplacer(
		`"csv"`, `"csv`+escape+`"`, "Export orders", escape, "Quoting", escape, "two words", escape, "api/**", escape, "defaultMode", escape,
	).Replace(sampleBundle(t)))
	term := p.start("review", "b")
	term.WaitFor("csv<U+001B>]52", "hidden character")
	for range 11 {
		term.Press("enter")
		term.WaitFor("esc back")
		term.Press("esc", "j")
		term.WaitGone("esc back")
	}
	term.WaitFor("not confirmed")
	term.Press("a")
	term.WaitFor("Confirm this bundle?")
	if strings.Contains(term.Raw()+p.run("review", "b").stdout, "\x1b]52") {
		t.Error("an escape reached the terminal")
	}
}

func TestReviewKeepsWhatAnEditorSavedBeforeACrash(t *testing.T) {
	t.Parallel()
	p := bundleProject(t)
	p.write("editor", "#!/bin/sh\necho 'Saved in time.' > \"$1\"; kill -9 $PPID\n")
	edit := func(editor string) *termtest.Terminal {
		p.setenv("EDITOR=" + editor)
		term := p.start("review", "b")
		term.WaitFor("not confirmed")
		term.Press("h", "e")
		return term
	}
	edit(p.path("editor")).Wait()
	term := edit("true")
	term.WaitFor("from an earlier edit?", "Saved in time.")
	term.Press("y")
	term.WaitFor("edited the plan", "Saved in time.")
}
