package e2e

import (
	"strings"
	"testing"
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
