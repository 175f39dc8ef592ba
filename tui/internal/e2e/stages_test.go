//go:build unix

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/termtest"
)

func fruitPlan(fruit string) string {
	return strings.ReplaceAll("# Stock FRUIT\n\n## Context\nCustomers ask.\n\n## Changes\n- **File**: `FRUIT.txt` (new)\n\n"+
		"## Implementation Sequence\n1. List them in `FRUIT.txt`\n\n## Edge Cases & Risks\n- None\n\n## Verification\n`grep crate FRUIT.txt`\n", "FRUIT", fruit)
}

// stage scripts a lead that asks the same question in every stage, and the executor of its plan.
func (o orchard) stage(fruit string, later ...string) {
	o.api.Add(
		agenttest.Rule{When: "Phase: interview", Calls: []agenttest.Call{
			{Name: "ask_user", Input: `{"questions": [{"question": "Sold by what?", "options": [{"label": "Crate"}, {"label": "Piece"}]}]}`},
		}},
		agenttest.Rule{When: "Sold by what?", Tool: "write_plan", Calls: []agenttest.Call{
			{Name: "finish_interview", Input: fields{
				"summary": "Sell " + fruit + " chilled.", "size": "simple", "kind": "feature", "missions": []string{}, "later_stages": append([]string{}, later...),
			}},
			{Name: "write_plan", Input: fields{"markdown": fruitPlan(fruit), "final": true}},
		}},
		agenttest.Rule{When: "step 1 of 1", Calls: []agenttest.Call{
			{Name: "Write", Input: fields{"file_path": o.path(fruit + ".txt"), "content": "crate\n"}},
			{Name: "finish_step", Input: fields{"status": "done", "commit_message": "Sell " + fruit}},
		}},
	)
}

func startOnScreen(term *termtest.Terminal) {
	term.WaitFor("Execute this plan, or change it?")
	term.Press("a")
	term.WaitFor("Approve revision")
	term.Press("y")
}

func TestATaskGoesThroughItsStages(t *testing.T) {
	anyAgentWillDo(t)
	o := newOrchard(t)
	o.shows(o.ends(2, "next").stderr, "no later stage is listed")
	o.stage("apples", "Stock plums", "Stock figs")
	term := o.startIn(smallest, "Open the fruit stall")
	term.WaitFor("Sold by what?")
	term.Press("enter")
	startOnScreen(term)
	term.WaitFor("K commit")
	term.Press("K")
	term.WaitFor("Sell apples", "enter commit")
	term.Press("enter")
	term.WaitFor("J next stage", "stage 1 of 3")
	savePicture(t, term, "stage-over")
	term.Run("stages")
	term.WaitFor("The later stages", "Stock figs")
	savePicture(t, term, "stage-list")
	term.Press("ctrl+j")
	term.Type("Stock pears")
	term.Press("enter")
	term.WaitFor("stage 1 of 4")

	o.stage("plums")
	term.Press("J")
	term.WaitFor("stage 2 of 4", "Execute this plan, or change it?")
	savePicture(t, term, "stage-next")
	quitWorkbench(t, term)
	o.shows(o.api.WaitFor(t, "<whole-task>").Body, "Open the fruit stall", "done: Stock apples", "Sell apples chilled.", "A: Crate", "Stock pears")

	o.shows(o.ends(2, "next").stderr, "the present stage is not over")
	o.ends(0, "approve")
	o.ends(0, "execute", "--yes")
	o.shows(o.ends(2, "next").stderr, "first commit plums.txt")
	o.api.Add(agenttest.Rule{When: "Never sell prunes", Calls: []agenttest.Call{
		{Name: "Read", Input: fields{"file_path": o.path("plums.txt")}},
		{Name: "Write", Input: fields{"file_path": o.path("plums.txt"), "content": "crate, no prunes\n"}},
		{Name: "finish_step", Input: fields{"status": "done", "note": "See redis://me:hush-1@db", "commit_message": "Sell plums"}},
	}})
	o.ends(0, "execute", "--yes", "--message", "Never sell prunes")
	o.shows(o.read(".ultraplan/report.md"), "redis://me:[secret-withheld]@db")
	o.shows(o.ends(2, "commit", "--yes", "plums.txt").stderr, "plums.txt")
	o.shows(o.ends(0, "commit").stdout, "'ultraplan next' plans the next stage: Stock figs")
	o.git("reset", "-q", "--soft", "HEAD~")
	o.shows(o.ends(2, "next").stderr, "first commit plums.txt")
	o.git("reset", "-q", "--soft", "ORIG_HEAD")
	o.git("reset", "-q", "--hard", "HEAD~")
	o.shows(o.ends(2, "next").stderr, "this checkout lacks its work on plums.txt")
	o.git("reset", "-q", "--hard", "ORIG_HEAD")
	o.git("mv", "plums.txt", "damsons.txt")
	o.git("commit", "-q", "--amend", "--no-edit")
	o.stage("figs")
	s := o.reports(0, "next")
	o.shows(o.api.WaitFor(t, "done: Stock plums").Body, "when the user said: Never sell prunes")
	o.is("the assumptions", fmt.Sprint(s.Assumptions), "[]")
	o.is("the stages", fmt.Sprint(s.Stages), "[{Stock apples done} {Stock plums done} {Stock figs present} {Stock pears later}]")
	o.is("the history", o.git("log", "--format=%s"), "Sell plums\nSell apples\nStart the sample\n")
	if untracked := o.git("status", "--porcelain", "-uall"); strings.Contains(untracked, ".json") || strings.Contains(untracked, "archive") {
		t.Errorf("git shows the program's own files:\n%s", untracked)
	}
	archived := func(part string) string {
		return regexp.MustCompile(`--resume=\S*` + part + `\S*`).FindString(o.ends(0, "list").stdout)
	}
	o.ends(0, archived("plums"), "--headless")
	o.is("the stages of one that is reopened", fmt.Sprint(o.reports(0, "status").Stages), "[{Stock apples done} {Stock plums present}]")
	o.ends(0, archived("figs"), "--headless")
	o.stage("pears")
	o.shows(fmt.Sprint(o.reports(0, "next", "--fresh", "--worktree").Stages), "{Stock figs unfinished} {Stock pears present}")
	o.shows(o.ends(2, "next", "--fresh", "--worktree").stderr, "stage 4 of 4 has begun in")
}

func TestAKeptBranchIsReopenedForAReviewersComments(t *testing.T) {
	anyAgentWillDo(t)
	o := newOrchard(t)
	there := o.approve("--worktree=apples")
	o.stock(there, "")
	o.shows(there.ends(2, "execute", "--yes", "--until", "3").stderr, "the plan has 2 steps")
	o.shows(there.ends(0, "execute", "--yes", "--until", "1").stdout, "1 of 2 steps done")
	there.ends(0, "execute")
	there.ends(0, "commit")
	_, rest, _ := strings.Cut(o.ends(0, "finish", "--keep").stdout, "'ultraplan ")
	resume, _, _ := strings.Cut(rest, "'")

	o.ends(0, resume, "--headless")
	there.stands("done", true)
	o.api.Add(agenttest.Rule{When: "Say how many", Calls: []agenttest.Call{
		{Name: "Write", Input: fields{"file_path": there.path("count.txt"), "content": "7\n"}},
		{Name: "finish_step", Input: fields{"status": "done", "commit_message": "Count the apples"}},
	}})
	got := there.pipe("\ufeffreviewer: Say how many\r\n", "execute", "--message", "-", "--sandbox", "--yes")
	o.is("the exit code", fmt.Sprint(got.code), "0")
	o.shows(there.ends(0, "commit").stdout, "verified")
	o.ends(0, "finish", "--merge")
	o.is("the history", o.git("log", "--format=%s"), "Count the apples\nStock apples\nStart the sample\n")
}

func TestTheFirstLetterOfASentenceApprovesNothing(t *testing.T) {
	anyAgentWillDo(t)
	o := newOrchard(t)
	o.stage("apples")
	o.ends(0, "--headless", "Open the fruit stall")
	term := o.startIn(smallest, "--resume")
	term.WaitFor("Execute this plan, or change it?")
	term.Press("a")
	term.WaitFor("Approve revision")
	term.Type("yo")
	term.WaitFor("that was no answer")
	savePicture(t, term, "no-answer")
	quitWorkbench(t, term)
	o.shows(o.ends(0, "status", "--json").stdout, `"approved": false`)
}
