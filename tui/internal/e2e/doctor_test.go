package e2e

import (
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
)

func TestDoctorWithAnAgent(t *testing.T) {
	t.Parallel()
	api := agenttest.NewAPI(t)
	p := newProject(t, nil)
	p.setenv(agenttest.Claude(t, api).Env...)
	got := p.run("doctor")
	for _, want := range []string{"claude    ok       2.1.358", "login: api key", "protection: read tools only", "Ready to plan with claude."} {
		if got.code != 0 || !strings.Contains(got.stdout, want) {
			t.Errorf("%q is missing from %+v", want, got)
		}
	}
	p.setenv("ANTHROPIC_API_KEY=")
	if got := p.run("doctor"); got.code != 1 || !strings.Contains(got.stdout, "not logged in; run `claude auth login`") {
		t.Errorf("logged out: %+v", got)
	}
	if len(api.Requests()) > 0 {
		t.Error("the model was called")
	}
}
