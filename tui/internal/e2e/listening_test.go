package e2e

import (
	"regexp"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/tui/internal/termtest"
)

// quickPlanRule has the lead of a quick plan write throttlePlan at once.
var quickPlanRule = agenttest.Rule{When: "# Phase: plan", Calls: useTool("write_plan", fields{"markdown": throttlePlan, "final": true}).Calls}

func TestATaskThatNeedsNoChangeEndsCleanly(t *testing.T) {
	anyAgentWillDo(t)
	t.Parallel()
	conclusion := useTool("no_change_needed", fields{"evidence": "`clientIP()` at `api/util.go:9` gives it already."})
	conclusion.Times = 3
	h := newHeadless(t, conclusion)
	got := h.ends(0, "Find the caller's address")
	h.shows(got.stdout, "No change is needed. `clientIP()`")
	h.shows(got.stderr, "'ultraplan approve' to accept")
	h.shows(h.ends(1, "execute", "--yes").stderr, "no change is needed")
	h.shows(h.ends(0, "approve", "--json").stdout, `"phase": "done"`, `"accepted": true`)

	term := h.start("Give the caller's address")
	term.WaitFor("No change is needed, says the lead", "at api/util.go:9 gives", "Accept that, or go on?")
	term.Press("m")
	term.WaitFor("What did the lead miss?")
	term.Type("Behind a proxy too\r")
	h.api.WaitFor(t, "Behind a proxy too")
	term.WaitUntil("the lead concludes again", func() bool { return strings.Count(h.read(".ultraplan/state/journal.jsonl"), "no-change-found") == 2 })
	term.WaitFor("Accept that, or go on?")
	term.Press("a")
	term.WaitFor("Done, with no change")
	quitWorkbench(t, term)
	h.stands("done", false)
	h.wantUntouched()
}

func TestAQuestionAfterApprovalLeavesThePlanApproved(t *testing.T) {
	t.Parallel()
	library := repotest.Folder(t, repotest.Files{"go.mod": "module lib\n", "lib.go": "package lib // the library's words\n"})
	h := newHeadless(t, quickPlanRule,
		agenttest.Rule{When: "Why not", Calls: useTool("Read", fields{"file_path": library + "/lib.go"}).Calls},
		agenttest.Rule{When: "the library's words", Text: "The router sees every request."},
		agenttest.Rule{When: "# Comments on", Answer: func(r agenttest.Request) agenttest.Rule {
			id := regexp.MustCompile(`\(id: (\w+)\)`).FindStringSubmatch(r.Tail)[1]
			return useTool("reply_to_comments", fields{"replies": []fields{{"id": id, "text": "I disagree: it is exact."}}, "last": true})
		}})
	h.user.Script("editor", `printf 'A better title\r\n' > "$1"`)
	h.setenv("EDITOR=editor")
	h.ends(0, "--quick", "Slow the callers down")
	h.ends(0, "approve", "--overrule")
	term := h.startIn(termtest.Options{Width: 80, Height: 24}, "--resume")
	term.WaitRow("ultraplan", "Rate-limit the") // the plan's title, and not the task
	term.WaitFor(askedToStart)

	term.Press("3")
	term.Run("models")
	term.WaitRow("lead       claude: its own setting")
	term.Press("enter")
	term.Type("other-model\r")
	term.WaitFor("The lead now uses other-model")

	term.Press("m")
	term.WaitFor("A question leaves your approval")
	term.Type("Why not @clienti")
	term.WaitFor("api/util.go#clientIP")
	term.Press("tab")
	term.Paste(strings.Repeat("a line of the log\n", 200))
	term.WaitFor("Attached: api/util.go#clientIP", "200 lines")
	term.Press("enter")
	term.WaitFor("The lead wants to read in")
	term.Press("y")
	term.WaitFor("The lead answers", "The router sees every request.")
	asked := h.api.WaitFor(t, "Why not")
	if h.shows(asked.Tail, "func clientIP("); strings.Count(asked.Tail, "a line of the log") != 200 || asked.Model != "other-model" {
		t.Errorf("%s was sent:\n%s", asked.Model, asked.Tail)
	}

	term.Press("esc", "tab", "c", "ctrl+g")
	term.WaitFor("A better title")
	term.WaitUntil("the screen is back", term.AltScreen)
	term.Press("enter", "S")
	term.WaitFor("The lead: I disagree: it is exact.", "approved ✓")
	quitWorkbench(t, term)
	if s := h.stands("bundle", true); s.Revision != 2 {
		t.Errorf("the plan is at revision %d", s.Revision)
	}
}
