package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/termtest"
)

// stall is a project whose plans each stock one fruit, in two steps.
type stall struct {
	*project
	api  *agenttest.API
	user agenttest.Setup
}

var smallest = termtest.Options{Width: 80, Height: 24}

func newStall(t *testing.T) stall {
	t.Parallel()
	s := stall{api: agenttest.NewAPI(t), project: newProject(t, map[string]string{
		"stock.txt": "bread\n", "notes.txt": "none\n", ".gitignore": ".env\n*.log\n", ".worktreeinclude": "\ufeff.env \r\n",
	})}
	s.user = agenttest.Claude(t, s.api)
	s.env, s.home = s.user.Env, s.user.Home
	s.git("config", "user.name", "test")
	s.git("config", "user.email", "test@example.com")
	s.user.WriteFile(".config/ultraplan/config.toml", "sandbox = false\nnotify = 'cat >> notified'\n")
	t.Cleanup(func() {
		stop := exec.Command(binary, "stop", "--all") // the test's context has ended
		stop.Dir, stop.Env = s.dir, s.env
		must(t, stop.Run())
	})
	return s
}

func stockPlan(fruit, second string) string {
	return fmt.Sprintf("# Stock %[1]s\n\n## Context\nCustomers ask for %[1]s.\n\n## Changes\n- **File**: `%[1]s.txt` (new)\n- **File**: `%[2]s`\n\n"+
		"## Implementation Sequence\n1. Describe them in `%[1]s.txt`\n2. List %[1]s in `%[2]s`\n\n## Edge Cases & Risks\n- None\n\n## Verification\n`grep -q %[1]s %[2]s`\n", fruit, second)
}

// in is the project as seen from a worktree.
func (s stall) in(name string) *project {
	there := *s.project
	there.dir = filepath.Join(s.dir+"-worktrees", name)
	return &there
}

// stocks scripts the plan for a fruit, and its steps in a tree. The second step, which adds to a
// file, waits for the channel that is returned.
func (s stall) stocks(fruit, second string, tree *project) (release chan struct{}) {
	release = make(chan struct{})
	write := func(name, content string) []agenttest.Call {
		return []agenttest.Call{
			{Name: "Read", Input: fields{"file_path": tree.path(name)}},
			{Name: "Write", Input: fields{"file_path": tree.path(name), "content": content}},
			stepDone,
		}
	}
	s.api.Add(
		agenttest.Rule{When: "# Phase: plan", Body: "Sell " + fruit, Calls: useTool("write_plan", fields{"markdown": stockPlan(fruit, second), "final": true}).Calls},
		agenttest.Rule{When: "step 1 of 2", Body: "Stock " + fruit, Calls: write(fruit+".txt", "ripe\n")[1:]},
		agenttest.Rule{When: "step 2 of 2", Body: "Stock " + fruit, Times: 2, Hold: release, Calls: write(second, s.read(second)+fruit+"\n")},
	)
	return release
}

// approveApples leaves this checkout with an approved plan for apples.
func (s stall) approveApples() {
	s.ends(0, "--quick", "--fresh", "Sell apples")
	s.ends(0, "approve", "--overrule")
}

// asksAbout scripts the interview of a simple task.
func (s stall) asksAbout(fruit string) {
	s.api.Add(agenttest.Rule{When: "Sell " + fruit, Calls: []agenttest.Call{
		{Name: "ask_user", Input: `{"questions": [{"question": "Which kind?", "options": [{"label": "Sweet"}, {"label": "Sour"}]}]}`},
		{Name: "finish_interview", Input: fields{"summary": "Sell them.", "size": "simple", "kind": "feature"}},
	}})
}

func (s stall) awaitNotice(words string) {
	s.t.Helper()
	s.await("the notice "+words, func() bool {
		notices, _ := os.ReadFile(filepath.Join(s.home, "notified"))
		return strings.Contains(string(notices), words)
	})
}

// pick moves the board's cursor to a plan.
func pick(term *termtest.Terminal, title string) {
	term.WaitFor(title, "new plan")
	selected := func() (row string) {
		for line := range strings.SplitSeq(term.Screen(), "\n") {
			if strings.Contains(line, "▸") {
				row = line
			}
		}
		return row
	}
	for !strings.Contains(selected(), title) {
		before, key := selected(), "j"
		if screen := term.Screen(); strings.Index(screen, title) < strings.Index(screen, "▸") {
			key = "k"
		}
		term.Press(key)
		term.WaitUntil("the cursor moves", func() bool { return selected() != before })
	}
}

func commitOnScreen(term *termtest.Terminal) {
	term.WaitFor("2 of 2 steps done", "K commit ")
	term.Press("K")
	term.WaitFor("Make 1 commit")
	term.Press("y")
	term.WaitFor("Made 1 commit")
}

func TestThreePlansShareABoardAndTwoAreMerged(t *testing.T) {
	anyAgentWillDo(t)
	s := newStall(t)
	s.write(".env", "KEY=mine\n")
	s.write("old.log", "left behind\n")
	s.write("draft.txt", "my own work\n")
	s.write(".git/hooks/post-checkout", "#!/bin/sh\ntouch "+s.path("hooked")+"\n")
	must(t, os.Chmod(s.path(".git/hooks/post-checkout"), 0o755))
	apples := s.stocks("apples", "stock.txt", s.in("apples"))
	s.asksAbout("pears")
	close(s.stocks("pears", "notes.txt", s.in("pears")))
	s.stocks("plums", "stock.txt", s.in("sell-plums"))

	s.approveApples()
	s.shows(s.ends(0, "execute", "--worktree", "apples", "--detach", "--yes").stderr, "ultraplan/apples", "uncommitted work (1 change) stays behind", "goes on with no terminal")
	s.ends(0, "--detach", "--worktree=pears", "Sell pears")
	s.shows(s.ends(2, "--worktree=pears", "Sell more pears").stderr, "the branch ultraplan/pears exists already", "--worktree=NAME")
	if _, err := os.Stat(s.in("pears").path("old.log")); s.in("pears").read(".env") != "KEY=mine\n" || err == nil || strings.Contains(s.git("status", "--short"), "hooked") {
		t.Error("the worktree has the wrong ignored files, or a hook ran")
	}
	s.awaitNotice("waits: 1 question (Sell pears)")

	term := s.startIn(smallest, "--quick", "--worktree", "Sell plums")
	term.WaitFor("a approve", "It has the branch ultraplan/sell-plums")
	term.Press("a")
	term.WaitFor("“Stock apples” also changes stock.txt")
	term.Press("n", "P")
	term.WaitFor("3 plans, 2 waiting for you")
	term.WaitRow("Sell pears", "waits: 1 question")
	term.WaitRow("Stock plums", "waits: approval")
	term.WaitRow("Stock apples", "working")
	term.WaitRow("ultraplan/apples", "same files", "execute", "1/2 steps", "$")

	pick(term, "Sell pears")
	term.Press("enter")
	term.WaitFor("Which kind?")
	term.Press("j", "enter")
	term.WaitFor(askedForApproval)
	term.Press("a")
	term.WaitFor("approve and start")
	term.Press("y", "P")
	term.WaitRow("ultraplan/pears", "2/2 steps", "verified")

	term.WaitRow("Stock pears", "done")
	pick(term, "Stock apples")
	term.Press("enter")
	term.WaitFor("Execute with claude")
	close(apples)
	commitOnScreen(term)
	term.Press("B")
	term.WaitFor("Merge it into main")
	term.Press("enter")
	term.WaitFor("Merged into main", "2 plans")
	term.WaitRow("ultraplan/sell-plums", "drift")

	pick(term, "Stock pears")
	term.Press("enter")
	commitOnScreen(term)
	s.in("pears").write("scrap.txt", "forgotten\n")
	term.Press("B")
	term.WaitFor("Merge it into main")
	term.Press("enter")
	term.WaitFor("has uncommitted work: scrap.txt", "undo --list")
	term.Press("y")
	term.WaitFor("Merged into main", "1 plan, 1 waiting", "brings back scrap.txt, .env")
	term.Press("esc")
	term.WaitGone("The plan is finished")
	quitWorkbench(t, term)

	if got := s.read("stock.txt") + s.read("notes.txt") + s.read("draft.txt") + s.read(".env"); got != "bread\napples\nnone\npears\nmy own work\nKEY=mine\n" {
		t.Errorf("the checkout holds %q", got)
	}
	if branches := strings.Fields(s.git("branch", "--format=%(refname:short)")); len(branches) != 2 {
		t.Errorf("the branches are %q", branches)
	}
	s.shows(strings.Join(s.archivedPlans(), ""), "# Stock apples", "# Stock pears")
	s.shows(s.ends(0, "list", "--json").stdout, `"branch": "ultraplan/sell-plums"`, `"waiting": true`)
	s.await("the end of every process", func() bool { return len(s.survivors()) == 0 })
}

func TestABlockedMergeLeavesTheCheckoutAndGoesToTheAgent(t *testing.T) {
	anyAgentWillDo(t)
	s := newStall(t)
	there := s.in("apples")
	close(s.stocks("apples", "stock.txt", there))
	s.api.Add(agenttest.Rule{When: "Resolve the conflicts with main", Calls: []agenttest.Call{
		{Name: "Read", Input: fields{"file_path": there.path("stock.txt")}},
		{Name: "Write", Input: fields{"file_path": there.path("stock.txt"), "content": "bread\nmilk\napples\n"}},
		stepDone,
	}})
	s.approveApples()
	s.ends(0, "execute", "--worktree=apples", "--yes")
	there.ends(0, "commit", "--yes")
	s.write("stock.txt", "bread\nmilk\n")
	s.git("commit", "-qm", "Stock milk", "stock.txt")
	before := s.git("rev-parse", "HEAD")

	term := there.startIn(smallest)
	merge := func() {
		term.Press("B")
		term.WaitFor("Merge it into main")
		term.Press("enter")
	}
	term.WaitRow("Stock apples", "committed")
	merge()
	term.WaitFor("Nothing was merged", "conflicts with this plan in stock.txt")
	if s.git("rev-parse", "HEAD") != before || s.read("stock.txt") != "bread\nmilk\n" || there.read("stock.txt") != "bread\napples\n" {
		t.Fatal("a conflict changed a tree")
	}
	term.Press("f")
	s.await("the agent's mending", func() bool { return there.read("stock.txt") == "bread\nmilk\napples\n" })
	// Other processes learn of a run a moment after it begins, so until it ends "(open)" may be from before it.
	term.WaitFor("Changes since your follow-up", "2 of 2 steps done; verif")
	term.WaitUntil("the run rests", func() bool { return strings.Contains(there.run("status").stdout, "(open)") })
	s.write("stock.txt", "bread\nmilk\nmy own line\n")
	merge()
	term.WaitFor("Nothing was merged", "stock.txt", "overwritten")
	s.git("checkout", "stock.txt")
	term.Press("esc")
	term.WaitGone("Nothing was merged")
	merge()
	term.WaitFor("Merged into main", "archived")
	quitWorkbench(t, term)
	if s.read("stock.txt") != "bread\nmilk\napples\n" || len(s.archivedPlans()) != 1 {
		t.Errorf("the checkout holds %q, and its archive %q", s.read("stock.txt"), s.archivedPlans())
	}
}

func TestAMergeThatFailsItsVerificationMovesNoBranch(t *testing.T) {
	anyAgentWillDo(t)
	t.Parallel()
	p := newProject(t, map[string]string{"stock.txt": "bread\n", "notes.txt": "none\n", "package.json": "{}"})
	must(t, os.WriteFile(filepath.Join(p.home, "bin", "npm"), []byte("#!/bin/sh\necho \"$@\" > \"$HOME/installed\"\n"), 0o755))
	p.write(".ultraplan/plan.md", strings.Replace(stockPlan("apples", "stock.txt"), "grep -q apples stock.txt", "grep -q none notes.txt", 1))
	p.ends(0, "approve")
	term := p.startIn(smallest, "--resume")
	term.WaitFor("approved ✓")
	term.Press("B")
	term.WaitFor("Move this plan to a new worktree?")
	term.Press("y")
	term.WaitFor("approved ✓", "stock-apples")
	quitWorkbench(t, term)

	there := stall{project: p}.in("stock-apples")
	there.run("execute", "--yes")
	p.shows(p.read("../home/installed"), "install")
	there.write("apples.txt", "ripe\n")
	there.write(".ultraplan/task_plan.md", strings.ReplaceAll(there.read(".ultraplan/task_plan.md"), "[ ]", "[x]"))
	there.ends(0, "execute", "--yes")
	there.ends(0, "commit", "--yes")
	p.write("notes.txt", "some\n")
	p.git("commit", "-qm", "Note something", "notes.txt")
	before := p.git("rev-parse", "HEAD") + there.git("rev-parse", "HEAD")
	term = p.startIn(smallest)
	term.WaitRow("Stock apples", "committed")
	term.Press("B")
	term.WaitFor("Merge it into main")
	savePicture(t, term, "finish")
	term.Press("enter")
	term.WaitFor("Nothing was merged", "with main merged in", "grep -q none")
	if p.git("rev-parse", "HEAD")+there.git("rev-parse", "HEAD") != before || there.read("notes.txt") != "none\n" {
		t.Error("the merge was not taken back")
	}
	term.Press("esc")
	quitWorkbench(t, term)

	must(t, os.RemoveAll(there.dir))
	term = p.startIn(smallest)
	term.WaitFor("worktree gone", "B keeps or discards its branch")
	term.Press("B")
	term.WaitFor("Keep the branch, unmerged")
	term.Press("j", "j", "enter")
	term.WaitFor("Kept the branch")
	p.shows(p.git("branch"), "ultraplan/stock-apples")
}

func TestAWorktreeNeedsACommit(t *testing.T) {
	t.Parallel()
	p := newFolder(t, map[string]string{"stock.txt": "bread\n"})
	p.shows(p.ends(2, "--worktree", "Sell pears").stderr, "in no repository", "git init")
	p.git("init", "-q")
	p.shows(p.ends(2, "--worktree", "Sell pears").stderr, "has none; commit first")
	p.shows(p.ends(0, "stop").stderr, "No plan of this repository is running")
	p.shows(p.ends(0, "stop", "selling", "bread").stdout, "stop selling bread")
}
