package e2e

import (
	"regexp"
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

func TestDoctorLiveSaysHowFarARequestGot(t *testing.T) {
	onAgents(t, everyAgent, func(t *testing.T, h headless) {
		h.write("AGENTS.md", "MARK-project")
		h.api.Add(agenttest.Rule{Tool: "confirm", Answer: func(request agenttest.Request) agenttest.Rule {
			return useTool("confirm", fields{"word": regexp.MustCompile(`the word (\w+)`).FindStringSubmatch(request.Tail)[1]})
		}})
		h.shows(h.ends(0, "doctor", "--live").stdout, "live: the model answered and called our tool, with 120 tokens")
		if requests := h.api.Requests(); len(requests) != 1 || strings.Contains(requests[0].Raw, "MARK-project") {
			t.Errorf("it took %d requests, or sent the project's instructions", len(requests))
		}
		if h.user.Name != "claude" {
			return // the conformance suite holds the others to the same failures
		}
		h.api.Replace(agenttest.Rule{Text: "I have no tools."})
		h.shows(h.ends(1, "doctor", "--live").stdout, "did not call our tool", "I have no tools.", "gateway")
		h.api.Replace(agenttest.Rule{Times: agenttest.Always, Status: 400, Text: "Your credit balance is too low to access the Anthropic API."})
		h.shows(h.ends(1, "doctor", "--live", "--json").stdout, `"started": true`, `"answered": false`, "no credit left")
	})
}

// Each stand-in for an agent ends only once all three have started.
func TestDoctorProbesTheAgentsSideBySide(t *testing.T) {
	t.Parallel()
	user, started := agenttest.NoAgent(t), t.TempDir()
	for _, name := range []string{"claude", "opencode", "codex"} {
		user.Script(name, "cd '"+started+"'; touch "+name+"; until [ -e claude -a -e opencode -a -e codex ]; do sleep 0.05; done; echo all met >&2; exit 1")
	}
	p := newProject(t, nil)
	p.setenv(user.Env...)
	if got := p.run("doctor"); strings.Count(got.stdout, "all met") != 3 {
		t.Errorf("got %+v", got)
	}
}
