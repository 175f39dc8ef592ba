package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/demo/shop"
	"ultraplan/tui/internal/termtest"
)

var (
	pictures = flag.String("pictures", "", "a folder for the screens of the walk-through")
	look     = flag.String("look", "100x30 dark", "the size and the theme of those screens")
)

func savePicture(t *testing.T, term *termtest.Terminal, name string) {
	if *pictures != "" {
		must(t, os.WriteFile(filepath.Join(*pictures, name+".ansi"), []byte(term.Styled()), 0o644))
	}
}

// TestTheWalkThrough takes the steps of docs/walk-through.md with the demo's model, and looks at each tab on the way.
func TestTheWalkThrough(t *testing.T) {
	t.Parallel()
	if *pictures == "" {
		anyAgentWillDo(t)
	}
	var size termtest.Options
	var theme string
	_, err := fmt.Sscanf(*look, "%dx%d %s", &size.Width, &size.Height, &theme)
	must(t, err)
	p, api := newProject(t, shop.Files()), agenttest.NewAPI(t)
	user := agenttest.Claude(t, api).With("ULTRAPLAN_LABEL=scripted", "ULTRAPLAN_THEME="+theme)
	user.AddBubblewrap()
	p.env = user.Env
	held := &shopRun{holds: map[string]*heldAnswer{}}
	lastStep := held.holdAt("Stating the limit")
	api.Add(held.holding(shop.Model{Dir: p.dir, Cheats: true}.Rule()))
	term := p.startIn(size, shop.Task)
	picture := func(name string, shows ...string) {
		term.WaitFor(shows...)
		savePicture(t, term, name)
	}
	dialog := func(key, name, title string) {
		term.Press(key)
		picture(name, title)
		term.Press("esc")
		term.WaitGone(title)
	}

	picture("interview", askedForAnswers, "An IP address", "1 Interview", "2 Research", "3 Plan", "4 Bundle", "5 Execute", "6 Changes")
	answerTheInterview(term)
	picture("missions", askedToExplore)
	term.Press("enter")
	picture("plan", askedForApproval, "✓")
	term.Press("2")
	picture("research", "is chosen")
	term.Press("3", "d")
	picture("revision", "The last change")
	term.Press("esc")
	term.WaitGone("The last change")
	dialog("?", "actions", "What can be done now")
	dialog("m", "message", "What should change?")
	dialog("H", "history", "Revisions")
	term.Press("a")
	picture("approval", "Approve revision", "Review: PASS", "approve and start")
	term.Press("y")
	lastStep.await(term)
	picture("execute", "3/4", "Step 4")
	lastStep.release()
	term.WaitFor("4 of 4 steps done", "4 caveats", "1 unsent")
	term.Press("4")
	picture("bundle", "✓ confirmed")
	term.Press("5", "z")
	picture("output", "esc back")
	term.Press("z", "6", "!")
	term.WaitUntil("the code has its colours", func() bool {
		return strings.Contains(term.Screen(), "func TestHealth") && !strings.Contains(term.Styled(), "func TestHealth")
	})
	picture("weakened", `t.Skip("flaky")`, "Caveat 1 of 4", "5 of 5")
	dialog("F", "files", " Files ")
	dialog("u", "undo", "y undo")
	dialog("K", "open-comment", "1 open comment")
	term.Press("c")
	term.Type("Put this test back, and mend the cause")
	term.Press("enter", "S")
	term.WaitUntil("the test is back", func() bool {
		screen := term.Screen()
		return strings.Contains(screen, "verified, partial evidence") && !strings.Contains(screen, "caveat")
	})
	term.Press("d")
	picture("changes", "Changes · 4 files")
	dialog("o", "report", "report.md")
	term.Press("K")
	picture("commit", "Make 1 commit")
	term.Press("enter")
	term.WaitFor("Made 1 commit")
	term.Press("P")
	picture("board", askedToContinue)
	quitWorkbench(t, term)
	if files := p.git("show", "--format=", "--name-only"); files != "README.md\napi/limit.go\napi/limit_test.go\napi/router.go\n" {
		t.Errorf("the commit holds:\n%s", files)
	}
	p.shows(p.git("show"), "withLimit(public)", "429 Too Many Requests")
}
