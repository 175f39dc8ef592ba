package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ultraplan/tui/internal/termtest"
)

const limiterPlan = "# Rate-limit the API\n\n" +
	"## Changes\n" +
	"- **File**: `api/limit.go:4`\n" +
	"- **Change**: allow ten requests a second\n" +
	"- **Reuses**: `clientIP()` from `api/util.go:3`\n\n" +
	"## Verification\n" +
	"`go test ./...`\n"

func limiterFiles() map[string]string {
	return map[string]string{
		"plan.md":      limiterPlan,
		"api/limit.go": "package api\n\n// Limit refuses a client that asks too often.\nfunc Limit() bool { return true }\n",
		"api/util.go":  "package api\n\nfunc clientIP() string {\n\treturn \"loopback\"\n}\n",
	}
}

// viewPlan views the sample plan once it is checked. The buffer gets standard output.
func viewPlan(p *project) (*termtest.Terminal, *bytes.Buffer) {
	p.t.Helper()
	cmd, printed := p.command("view", "plan.md"), &bytes.Buffer{}
	cmd.Stdout = printed
	term := termtest.Start(p.t, cmd, termtest.Options{Width: 80, Height: 24})
	term.WaitFor("plan.md · rev 1", "Following the file")
	return term, printed
}

// goTo puts the cursor on the item that holds a text.
func goTo(term *termtest.Terminal, text string) {
	term.Type("/" + text + "\r")
	term.WaitRow("▸", text)
	term.Press("esc")
}

func replaceIn(p *project, name, old, text string) {
	p.t.Helper()
	if !strings.Contains(p.read(name), old) {
		p.t.Fatalf("%s does not hold %q:\n%s", name, old, p.read(name))
	}
	p.write(name, strings.Replace(p.read(name), old, text, 1))
}

func TestViewCommentsFollowTheirTextAndArePrinted(t *testing.T) {
	t.Parallel()
	p := newProject(t, limiterFiles())
	term, printed := viewPlan(p)
	term.Type("cWrong title\r")
	term.WaitFor("» Wrong title")
	term.Press("D", "y")
	term.WaitGone("Wrong title")

	goTo(term, "allow ten")
	term.Type("cToo\rc low\r")
	term.WaitFor("» Too low")
	term.Type("jVjjcIs this ")
	term.WaitFor("Comment on lines 6-9", "Is this")

	p.write("plan.md", "Draft\n\n"+strings.Replace(limiterPlan, "ten", "twenty", 1))
	term.WaitFor("rev 2", "its lines changed", "Comment on lines 8-11", "Is this")
	term.WaitRow("▸", "go test")
	term.Paste("enough?\nSay why.")
	term.Press("enter", "C")
	term.WaitFor("Line 7 (its lines changed): Too low", "Lines 8-11: Is this enough? Say why.")
	term.Press("esc", "q")

	const want = "# Comments on plan.md\n\n" +
		"## Line 7 (changed since the comment; quoted as it was)\n\n> - **Change**: allow ten requests a second\n\nToo low\n\n" +
		"## Lines 8-11\n\n> - **Reuses**: `clientIP()` from `api/util.go:3`\n>\n> ## Verification\n> `go test ./...`\n\nIs this enough?\nSay why.\n"
	if code := term.Wait(); code != 0 || printed.String() != want {
		t.Errorf("exit code %d after printing:\n%s", code, printed)
	}
	if left := p.git("status", "--porcelain", "--ignored"); left != " M plan.md\n" {
		t.Errorf("left behind:\n%s", left)
	}
	if term, _ = viewPlan(p); strings.Contains(term.Screen(), "Too low") {
		t.Error("a printed comment came back")
	}
}

func TestViewLosesNoCommentToASignal(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Kill, syscall.SIGHUP} {
		p := newProject(t, limiterFiles())
		term, _ := viewPlan(p)
		goTo(term, "allow ten")
		term.Type("cToo low\rjchalf typ")
		term.WaitFor("half typ")
		term.Signal(signal)
		term.Wait()

		p.write("plan.md", "Draft\n\n"+limiterPlan)
		cmd, printed := p.command("view", "plan.md"), &bytes.Buffer{}
		cmd.Stdout = printed
		term = termtest.Start(t, cmd, termtest.Options{})
		term.WaitFor("» Too low", "half typ", "Comment on line 8")
		term.Type("ed")
		term.Press("ctrl+c")
		if code, got := term.Wait(), printed.String(); code != 130 || !strings.Contains(got, "## Line 7\n") || !strings.HasSuffix(got, "\nhalf typed\n") {
			t.Errorf("after %v, exit code %d and:\n%s", signal, code, got)
		}
	}
}

func TestViewDiffHistoryAndRestore(t *testing.T) {
	t.Parallel()
	p := newProject(t, limiterFiles())
	windows := strings.ReplaceAll(limiterPlan, "\n", "\r\n")
	p.write("plan.md", windows)
	term, _ := viewPlan(p)
	replaceIn(p, "plan.md", "ten", "five")
	term.WaitFor("rev 2")
	replaceIn(p, "plan.md", "## Verification\r\n", "## Verification\r\n- by hand\r\n\r\n")
	term.WaitRow("+", "• by hand")
	term.Press("}")
	term.WaitRow("▸~", "allow five")

	term.Press("d")
	term.WaitFor("since you last looked: rev 1 → 3", "• Change: allow ten requests", "• Change: allow five requests")
	term.WaitRow("+", "• by hand")
	term.Press("d")
	term.WaitFor("• by hand")
	term.WaitGone("~")

	term.Press("H", "j", "enter")
	term.WaitFor("History: rev 2", "allow five")
	term.Press("h")
	term.WaitFor("History: rev 1", "allow ten")
	term.Press("u", "y")
	term.WaitFor("restored revision 1", "rev 4")
	if got := p.read("plan.md"); got != windows {
		t.Errorf("restored as %q", got)
	}
	kept, _ := filepath.Glob(filepath.Join(p.home, ".local/state/ultraplan/view/replaced/*-plan.md"))
	if len(kept) != 1 {
		t.Fatalf("of the text that was replaced there is %q", kept)
	}
	replaced, err := os.ReadFile(kept[0])
	must(t, err)
	p.shows(string(replaced), "five", "- by hand")
}

func TestViewRefusesToRestoreOverANewerSave(t *testing.T) {
	t.Parallel()
	p := newProject(t, limiterFiles())
	term, _ := viewPlan(p)
	replaceIn(p, "plan.md", "ten", "five")
	term.WaitFor("rev 2")
	term.Press("H", "j", "enter", "u")
	term.WaitFor("Restore revision 1?")
	replaceIn(p, "plan.md", "five", "six")
	term.Press("y")
	term.WaitFor("plan.md changed meanwhile", "allow six")
}

func TestViewShowsCitedCodeAndOpensTheEditor(t *testing.T) {
	t.Parallel()
	p := newProject(t, limiterFiles())
	p.write("editor", "#!/bin/sh\necho \"// opened at $1\" >> \"$2\"\n")
	p.setenv("EDITOR=" + p.path("editor"))
	term, _ := viewPlan(p)
	goTo(term, "Reuses")
	term.Press("enter")
	term.WaitFor("clientIP is defined at line 3", `return "loopback"`)
	term.WaitRow("▸", "→", "3 func clientIP")
	term.Press("j", "e")
	term.WaitFor("6 // opened at +4")
	term.Press("esc", "e")
	term.WaitFor("rev 2", "opened at +6")
}

func TestViewFixesReferences(t *testing.T) {
	t.Parallel()
	p := newProject(t, limiterFiles())
	p.write("web/page.go", "package web\n")
	p.write("admin/page.go", "package admin\n")
	p.write("plan.md", limiterPlan+"\n- **File**: `api/limits.go`\n- **File**: `page.go:1`\n")
	term, _ := viewPlan(p)
	term.Press(".")
	term.WaitRow("▸", "!", "api/limits.go")
	term.Press("f")
	term.WaitFor("rev 2")
	term.WaitRow("▸", "✓", "api/limit.go")

	term.Press("j", "enter")
	term.WaitFor("Which file is page.go:1?", "admin/page.go", "web/page.go")
	term.Press("j", "enter")
	term.WaitFor("package web")
	term.Press("f")
	term.WaitRow("✓", "web/page.go:1")

	replaceIn(p, "api/util.go", "func", "// It may be a proxy's.\n// Trust it little.\nfunc")
	term.WaitFor("# renumber")
	term.Press("#")
	term.WaitRow("✓", "api/util.go:5")
	term.Press("L")
	term.WaitFor("no cited code has changed")
	if want := strings.Replace(limiterPlan, "go:3", "go:5", 1) + "\n- **File**: `api/limit.go`\n- **File**: `web/page.go:1`\n"; p.read("plan.md") != want {
		t.Errorf("the plan became:\n%s", p.read("plan.md"))
	}
}

func TestViewReading(t *testing.T) {
	t.Parallel()
	p := newProject(t, limiterFiles())
	var plan strings.Builder
	for n := 1; n <= 90; n++ {
		fmt.Fprintf(&plan, "- **step** %02d\n", n)
	}
	p.write("plan.md", plan.String())
	term, _ := viewPlan(p)
	term.Type("\x1b[<65;10;10M") // the wheel, down
	term.WaitGone("step 03")
	term.WaitRow("▸", "step 04")

	term.Type("/step 5\r")
	term.WaitFor("match 1 of 10")
	term.Press(",")
	term.WaitRow("▸", "step 59")
	row := cursorRow(term)
	p.write("plan.md", "# A new title\n\n"+plan.String())
	term.WaitFor("rev 2")
	if term.WaitRow("▸", "step 59"); cursorRow(term) != row {
		t.Errorf("the cursor went from row %d to %d at a reload", row, cursorRow(term))
	}

	term.Press("s")
	term.WaitRow("▸", "61 - **step** 59")
	term.Press("V", "j", "Y")
	clipboard := "\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte("- **step** 59\n- **step** 60"))
	term.WaitUntil("the selection is copied", func() bool { return strings.Contains(term.Raw(), clipboard) })
	term.Press("G")
	term.WaitRow("▸", "** 90")
	term.Resize(60, 16)
	term.WaitRow("┗" + strings.Repeat("━", 58) + "┛")
	term.Press("g")
	// Once the new text is checked, its doubts stand under the title and fill half a page with it.
	term.WaitFor("# A new title", "no command was found")
	term.Press("ctrl+d", "ctrl+d")
	term.WaitRow("▸", "** 04")
}

func TestViewOutlivesTheLossOfItsFolder(t *testing.T) {
	t.Parallel()
	p := newFolder(t, map[string]string{"docs/plan.md": "first words\n"})
	term := p.start("view", "docs/plan.md")
	term.WaitFor("first words")
	must(t, os.RemoveAll(p.path("docs")))
	term.WaitFor("plan.md is gone", "first words")
	p.write("docs/plan.md", "second words\n")
	term.WaitFor("second words")
	term.WaitGone("is gone")
}

func TestViewLetsNoEscapeThrough(t *testing.T) {
	t.Parallel()
	const escapes = "\x1b]52;c;RVZJTA==\a \x1b]2;EVIL\a \x1b[?1047h \x1b[8m \x1bc \u009b8m \u202e " +
		"&#27;]2;EVIL&#7; &#x1b;[8m &#27[8m &#27;&#91;8m &#155;8m &#x202e;"
	var plan strings.Builder
	for _, form := range []string{"# %s", "%s", "`%s`", "- **%s**", "```go %s\n%[1]s\n```", "| h |\n|---|\n| %s |", "<b>%s</b>", "[a](file:///x '%s')"} {
		fmt.Fprintf(&plan, form+"\n\n", escapes)
	}
	p := newProject(t, map[string]string{"plan.md": "`a/evil.go:1`\n", "a/evil.go": "// code " + escapes + "\n"})
	term := p.startIn(termtest.Options{Width: 200, Height: 50}, "view", "plan.md")
	term.WaitRow("✓", "a/evil.go")
	term.Press("enter")
	term.WaitFor("// code <U+001B>]52")
	term.Press("esc")
	p.write("plan.md", plan.String()+"`a/ev\x1b[8mil.go:9` the end\n")
	term.WaitFor("the end", "<U+001B>]2;EVIL<U+0007>", "&#27;]2;EVIL&#7;")
	term.Press("s")
	term.WaitFor("· source")
	term.Press("d")
	term.WaitFor("rev 1 → 2")
	term.Type("vGcnote\rq")
	term.Wait()

	raw := term.Raw()
	if !strings.Contains(raw, "# Comments on plan.md") {
		t.Errorf("the comments were not printed:\n%s", term.Screen())
	}
	for _, sequence := range []string{"\x1b]52", "\x1b]2;EVIL", "\x1b]8;", "\x1b[?1047h", "\x1b[8m", "\x1bc", "\u009b", "\u202e"} {
		if strings.Contains(raw, sequence) {
			t.Errorf("%q reached the terminal", sequence)
		}
	}
}

// hugePlans each end in the words "the end".
func hugePlans() map[string]string {
	return map[string]string{
		"quotes": strings.Repeat("> ", 100) + "deep\n\nthe end\n",
		"table":  "| a | b |\n|---|---|\n" + strings.Repeat("| `one` | **two** |\n", 5000) + "\nthe end\n",
		"line":   strings.Repeat("a *long* line ", 1<<20/14) + "\n\nthe end\n",
	}
}

func TestViewKeysWorkOnHugePlans(t *testing.T) {
	t.Parallel()
	for name, plan := range hugePlans() {
		t.Run(name, func(t *testing.T) {
			p := newFolder(t, map[string]string{"plan.md": plan})
			term := p.start("view", "plan.md")
			term.WaitFor("▸")
			term.Press("G")
			term.WaitRow("▸", "the end")
			p.write("plan.md", "x "+plan+"\nand more\n")
			term.WaitFor("rev 2")
			term.Press("d")
			term.WaitFor("rev 1 → 2")
			term.Press("G")
			term.WaitRow("▸+", "and more")
			if term.Press("q"); term.Wait() != 0 {
				t.Errorf("quitting failed:\n%s", term.Screen())
			}
		})
	}
}

func TestViewTakesAStalledSaveForOneRevision(t *testing.T) {
	t.Parallel()
	p := newFolder(t, map[string]string{"plan.md": "first words\n"})
	term := p.start("view", "plan.md")
	term.WaitFor("first words", "Following the file")
	p.write("plan.md", "")
	term.Press("s", "?") // some frames pass, and with them the debounce
	term.WaitFor("What can be done now")
	term.Press("esc")
	term.WaitFor("· source", "1 first words")
	p.write("plan.md", "second words\n")
	term.WaitFor("rev 2", "second words")
	p.write("plan.md", "")
	term.WaitFor("rev 3", "The plan is empty.")
}
