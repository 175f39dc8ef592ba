//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/termtest"
)

// orchard is a repository whose plan stocks apples, and is verified by a script.
type orchard struct {
	*project
	api *agenttest.API
}

const orchardPlan = "# Stock apples\n\n## Context\nCustomers ask.\n\n## Changes\n- **File**: `stock.txt`\n- **File**: `old.txt` (delete)\n\n" +
	"## Implementation Sequence\n1. List them in `stock.txt`\n2. Delete `old.txt`\n\n## Edge Cases & Risks\n- None\n\n## Verification\n`sh check.sh`\n"

func newOrchard(t *testing.T) orchard {
	t.Parallel()
	o := orchard{api: agenttest.NewAPI(t), project: newProject(t, map[string]string{
		"stock.txt": "bread\n1\n2\n3\n4\n5\n6\n7\nend\n", "old.txt": "old\n", "notes.txt": "none\n", ".gitignore": "lib/\n.env\n",
		"check.sh": "grep -q apples stock.txt || exit 1\nfor file in $(sed -n 's/^see //p' stock.txt); do cat $file || exit 1; done\n",
	})}
	user := agenttest.Claude(t, o.api)
	user.AddBubblewrap()
	o.env, o.home = user.Env, user.Home
	o.git("config", "user.name", "The User")
	o.git("config", "user.email", "user@example.com")
	return o
}

func bash(command string) agenttest.Call {
	return agenttest.Call{Name: "Bash", Input: fields{"command": command}}
}

// approve gives the checkout its plan, or with flags a worktree, and gives the project that has it.
func (o orchard) approve(flags ...string) *project {
	o.ends(0, append(flags, "--agent=none", "Sell apples")...)
	there := *o.project
	if len(flags) > 0 {
		there.dir = filepath.Join(o.dir+"-worktrees", "apples")
	}
	there.write(".ultraplan/plan.md", orchardPlan)
	there.ends(0, "approve", "--agent=none")
	return &there
}

// stock scripts both steps with the file tools and rm. The stock gets some more lines.
func (o orchard) stock(in *project, more string) {
	o.api.Add(
		agenttest.Rule{When: "step 1 of 2", Calls: []agenttest.Call{
			{Name: "Read", Input: fields{"file_path": in.path("stock.txt")}},
			{Name: "Write", Input: fields{"file_path": in.path("stock.txt"), "content": "bread\napples\n1\n2\n3\n4\n5\n6\n7\nend\n" + more}},
			stepDone,
		}},
		agenttest.Rule{When: "step 2 of 2", Calls: []agenttest.Call{bash("rm old.txt"), stepDone}},
	)
}

func (p *project) changed() string { return p.git("status", "--porcelain", "--", ".", ":!.ultraplan") }

func (p *project) is(what, got, want string) {
	p.t.Helper()
	if got != want {
		p.t.Errorf("%s is %q, want %q", what, got, want)
	}
}

// keptID is the ID of the latest entry of undo --list that has some words.
func (p *project) keptID(words string) (id string) {
	p.t.Helper()
	for line := range strings.Lines(p.ends(0, "undo", "--list").stdout) {
		if strings.Contains(line, words) {
			id, _, _ = strings.Cut(line, " ")
		}
	}
	return id
}

func TestUndoAndCommitNeedNoApprovalAndOutlastCleaningAndAMove(t *testing.T) {
	anyAgentWillDo(t)
	o := newOrchard(t)
	o.approve()
	o.stock(o.project, "")
	o.ends(0, "execute", "--yes")
	o.write(".ultraplan/plan.md", orchardPlan+"\nOne more thought.\n")
	o.shows(o.ends(0, "commit", "--dry-run").stdout, "stock.txt")
	o.write(".ultraplan/plan.md", strings.Replace(orchardPlan, "sh check.sh", "sh other.sh", 1))
	o.shows(o.ends(1, "commit").stderr, "only the earlier commands have run")
	term := o.startIn(smallest, "--resume")
	term.WaitFor("approve")
	term.Press("6")
	term.WaitFor("Changes · 2 files", "K commit")
	quitWorkbench(t, term)

	o.git("clean", "-fdxq")
	moved := o.dir + "-moved"
	must(t, os.Rename(o.dir, moved))
	o.dir = moved
	o.shows(o.ends(0, "diff", "--stat").stdout, "stock.txt  (step 1)", "old.txt  (step 2)")
	o.write("stock.txt", strings.Replace(o.read("stock.txt"), "apples", "red apples", 1))
	o.shows(o.ends(0, "undo", "--all", "--yes").stdout, "same lines, which go too: stock.txt")
	o.is("the status", o.changed(), "")
	o.is("the plan", o.planText(), orchardPlan)

	o.ends(0, "--agent=none", "--fresh", "Sell pears")
	o.git("gc", "--quiet", "--prune=now")
	id := o.keptID("the undo of everything")
	o.shows(o.ends(1, "undo", "--restore", id).stderr, "add --yes")
	o.ends(0, "undo", "--restore", id, "--yes", "stock.txt")
	o.shows(o.read("stock.txt"), "red apples")
	o.shows(o.ends(2, "undo", "--restore", "nothing").stderr, "undo --list")
}

func TestTheAgentIsAskedAboutFilesThatChangeDuringItsCommands(t *testing.T) {
	anyAgentWillDo(t)
	o := newOrchard(t)
	o.write("make.sh", "echo made > made.txt; echo mine > notes.txt\n")
	o.commit("Add a script")
	o.approve()
	o.api.Add(
		agenttest.Rule{When: "step 1 of 2", Calls: []agenttest.Call{bash("echo apples >> stock.txt; sh make.sh")}},
		agenttest.Rule{When: "own_files", Calls: []agenttest.Call{{Name: "finish_step", Input: `{"status": "done", "own_files": ["made.txt"]}`}}},
		agenttest.Rule{When: "step 2 of 2", Calls: []agenttest.Call{bash("rm old.txt"), stepDone}},
	)
	o.ends(0, "execute", "--yes", "--sandbox")
	o.shows(o.api.Requests()[1].Tail, "made.txt", "notes.txt")
	o.shows(strings.Join(strings.Fields(o.ends(0, "diff", "--json").stdout), " "),
		`"path": "made.txt", "action": "create", "by": "run"`, `"path": "notes.txt", "action": "modify", "by": "unsure"`)
	got := o.ends(0, "commit")
	o.shows(got.stderr, "perhaps by your hand: notes.txt", "Verifying the commit")
	o.shows(got.stdout, "is verified")
	o.is("the status", o.changed(), " M notes.txt\n")
}

func TestTheUserHasTheLastWordOnScreen(t *testing.T) {
	anyAgentWillDo(t)
	o := newOrchard(t)
	o.write("helper.txt", "mine\n")
	o.approve()
	o.stock(o.project, "see helper.txt\n")
	o.ends(0, "execute", "--yes")
	o.shows(o.ends(1, "commit").stderr, "not verified", "it may need helper.txt", "--with helper.txt")
	o.write("notes.txt", "mine\n")

	term := o.startIn(termtest.Options{Width: 80, Height: 24}, "--resume")
	term.WaitFor("1 of yours left out")
	term.Press("h")
	term.WaitRow("notes.txt", "yours, out")
	term.WaitFor("You changed this since the run began", "i take in")
	savePicture(t, term, "others")
	term.Press("i")
	term.WaitRow("notes.txt", "yours, in")
	term.Press("K")
	term.WaitFor("This commit is not verified", "i takes in helper.txt")
	savePicture(t, term, "needs")
	term.Press("i")
	term.WaitFor("4 files: helper.txt, notes.txt", "enter commit")
	term.Press("esc", "h", "}", "-")
	term.WaitFor("Undid the change at stock.txt:11")
	o.shows(o.read(".ultraplan/notes.md"), "The user took back the change at stock.txt:11", "+see helper.txt")
	term.Press("K")
	term.WaitFor("verified on its own files")
	savePicture(t, term, "apart")
	term.Press("enter")
	term.WaitFor("Made 1 commit", "verified")
	quitWorkbench(t, term)
	o.is("the status", o.changed(), "?? helper.txt\n")
}

func TestFinishFromTheCommandLine(t *testing.T) {
	anyAgentWillDo(t)
	o := newOrchard(t)
	o.shows(o.ends(1, "finish", "--merge").stderr, "no plan has a worktree")
	there := o.approve("--worktree=apples")
	there.write("lib/price.txt", "1\n")
	there.write(".env", "KEY=1\n")
	o.api.Add(
		agenttest.Rule{When: "step 1 of 2", Calls: []agenttest.Call{bash("echo 2 > lib/new.txt; printf 'apples\\nsee lib/new.txt\\n' >> stock.txt"), stepDone}},
		agenttest.Rule{When: "step 2 of 2", Calls: []agenttest.Call{{Name: "finish_step", Input: `{"status": "blocked", "note": "No."}`}}},
	)
	there.ends(1, "execute", "--yes", "--sandbox")
	o.shows(o.ends(2, "finish").stderr, "one of --merge")
	o.shows(o.ends(1, "finish", "--merge").stderr, "uncommitted changes (stock.txt)")
	o.shows(there.ends(0, "commit", "--yes").stderr, "Left out, since git ignores it: lib/new.txt")
	o.shows(o.ends(1, "finish", "--merge").stderr, "nothing was merged", "it may need lib/new.txt")
	there.ends(0, "commit", "--yes", "--with", "lib/new.txt")
	got := o.ends(0, "finish", "apples", "--squash")
	o.shows(got.stdout, "Merged into main: verified", "only 1 of 2 steps done", "brings back ultraplan/apples and .env, lib/price.txt")
	o.is("the history", o.git("log", "--format=%s", "--branches"), "Stock apples\nStart the sample\n")
	o.ends(0, "undo", "--restore", o.keptID("the removal"))
	o.is("the worktree's files", there.read(".env")+there.read("lib/price.txt"), "KEY=1\n1\n")
	o.shows(o.ends(0, "finish", "the", "form", "--fresh", "--agent", "none", "--json").stdout, `"task": "finish the form"`)
}

// Each release runs both steps. The second also commits, follows up, undoes and redoes.
func TestEarlierReleasesRunsAreMigratedWhole(t *testing.T) {
	for _, commit := range releases {
		t.Run(commit, func(t *testing.T) {
			release := builtRelease(t, commit)
			o := newOrchard(t)
			o.write("draft.txt", "mine\n")
			o.write(".env", "KEY=1\n")
			o.program = release
			o.approve()
			o.stock(o.project, "")
			o.ends(0, "execute", "--yes")
			if commit != releases[0] {
				o.ends(0, "undo", "2", "--yes")
				o.ends(0, "undo", "--redo", "--yes")
				o.ends(0, "execute")
			}
			o.program = ""
			defer func() { o.shows(o.read(".ultraplan/.gitignore"), "/archive/") }()
			if status := o.ends(0, "status").stdout; strings.Contains(status, "stale") != (commit == releases[0]) {
				t.Errorf("only a verification whose files are not known is stale:\n%s", status)
			}
			o.shows(o.ends(0, "diff", "--stat").stdout, "old.txt  (step 2)\n", "stock.txt  (step 1)\n2 files, +1 -1\n")
			o.ends(0, "undo", "--all", "--yes")
			o.is("the status after an undo", o.changed(), "?? draft.txt\n")
			o.ends(0, "undo", "--redo", "--yes")

			o.write("stock.txt", strings.Replace(o.read("stock.txt"), "apples", "aples", 1))
			o.shows(o.ends(1, "commit").stderr, "verification failed")
			o.write("stock.txt", strings.Replace(o.read("stock.txt"), "aples", "apples", 1))
			o.shows(o.ends(0, "commit").stdout, "old.txt", "stock.txt", "is verified")
			o.is("the status after the commit", o.changed()+o.read(".env"), "?? draft.txt\nKEY=1\n")
		})
	}
}
