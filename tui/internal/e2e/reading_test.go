package e2e

import (
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
)

func TestThePaneShowsTheReadingAndMendsIt(t *testing.T) {
	t.Parallel()
	files := limiterFiles()
	files["go.mod"] = "module api\n"
	files["plan.md"] = strings.Replace(limiterPlan, "`go test ./...`\n", "- Look at what `sh smoke.sh` prints\n- A burst gets 429\n", 1)
	p := newProject(t, files)
	term, _ := viewPlan(p)
	term.WaitRow("api/limit.go:4", "‹step 1›")
	term.WaitRow("smoke.sh", "‹by hand›")
	term.WaitFor("nothing will be verified", "$ adds go test")

	term.Press("$")
	term.WaitRow("go test ./...", "‹runs›")
	goTo(term, "smoke.sh")
	term.Press("$")
	term.WaitRow("smoke.sh", "‹runs›")
	goTo(term, "A burst")
	term.Press("$")
	term.WaitFor("Which command checks this?")
	term.Type("git push\r")
	term.WaitFor("deploys or publishes")
	for _, want := range []string{"`go test ./...`", "`sh smoke.sh` (run) prints", "`git push` (run)"} {
		if plan := p.read("plan.md"); !strings.Contains(plan, want) {
			t.Errorf("the plan lacks %s:\n%s", want, plan)
		}
	}
}

func TestTheApprovalDialogHasTheLeadMendTheReading(t *testing.T) {
	t.Parallel()
	p, api, term := reviewGreeting(t)
	api.Add(agenttest.Rule{When: "could not read all of it", Calls: offerPlan(greetingPlan)})
	replaceIn(p, ownPlanFile, "`go test ./...`", "Confirm that the guard blocks `git reset --hard`")
	term.WaitFor("‹by hand›", "nothing will be verified")
	term.Press("a")
	term.WaitFor("Read as 1 step, 1 changed file, 0 commands, 1 check by hand", "$ add go test", "I mend")
	term.Press("I")
	if request := api.WaitFor(t, "could not read all of it").Tail; !strings.Contains(request, "no command was found") {
		t.Errorf("the lead was sent:\n%s", request)
	}
	term.WaitRow("go test ./...", "‹runs›")
}

func TestTheApprovalListsWhatIsNotRunAndOffersARewrite(t *testing.T) {
	t.Parallel()
	p, api, term := reviewGreeting(t)
	api.Add(agenttest.Rule{When: "anew in your format", Calls: offerPlan(greetingPlan)})
	p.write(ownPlanFile, "# Greet\n\n### Task 1: Shout\nPut it in `loud/shout.go`.\n\n## Testing\n- Run go test ./... to be sure\n"+
		"- `ssh web1 uptime`\n- `ssh web2`, `ssh web3`, `ssh web4`, `ssh web5`\n- `cd /Users/kim/src/greeter && go vet ./...`\n")
	term.WaitFor("Task 1: Shout")
	term.Press("a")
	term.WaitFor("1 ssh web1 uptime (line 8: it reaches another machine)", "7 go vet ./...", "would have to create loud/shout.go")
	term.Press("7") // 4 approves, and opens the Bundle tab
	term.WaitFor("$ go vet ./...", "1 ssh web1 uptime", "I has the lead put the plan")
	term.Press("I")
	if request := api.WaitFor(t, "anew in your format").Tail; !strings.Contains(request, "`ssh web1 uptime` is not run") {
		t.Errorf("the lead was sent:\n%s", request)
	}
	term.WaitGone("Task 1: Shout")
}
