package e2e

import (
	"slices"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/demo/shop"
)

// The demo's model answers with words alone only when a request holds no news for it.
func TestAWholeRunShowsAnImageAndMakesNoRequestForASignOff(t *testing.T) {
	onAgents(t, bothKinds, func(t *testing.T, h headless) {
		h.project = newProject(t, shop.Files())
		h.env, h.home = h.user.Env, h.user.Home
		h.user.WriteFile("shot.png", string(agenttest.Picture()))
		h.user.WriteFile("crash.log", "panic in the router\n")
		script := shop.Model{Dir: h.dir}.Rule()
		h.api.Add(agenttest.Rule{Times: agenttest.Always, Answer: func(request agenttest.Request) agenttest.Rule {
			answer := script.Answer(request)
			if len(answer.Calls) == 0 {
				t.Errorf("a request had no news but this: %.80s", request.Tail)
			}
			return answer
		}})
		h.shows(h.ends(2, "--attach", "none.png", "Fix it").stderr, "--attach none.png: there is no such file")
		got := h.ends(0, "--size", "medium", "--attach", h.home+"/shot.png", shop.Task+" by @api/middleware.go#clientIP, see ~/crash.log")
		h.shows(got.stderr, "Attached: shot.png (image)", "Attached: api/middleware.go#clientIP")
		for _, role := range []string{"lead", "explorer", "designer"} {
			first := h.asked(role)[0]
			h.shows(first.Tail, "func clientIP(", "panic in the router")
			if len(first.Images) != 1 || first.Images[0].MediaType != "image/png" || len(first.Images[0].Data) == 0 {
				t.Errorf("the %s was shown %+v", role, first.Images)
			}
		}
		h.write(".ultraplan/plan.md", strings.Replace(h.planText(), "go test ./...", "grep -q withLimit api/router.go", 1))
		h.ends(0, "approve", "--agent", "none", "--overrule")
		h.shows(h.ends(0, "execute", "--yes", "--review").stdout, "steps done; verified")
		if slices.ContainsFunc(h.api.Requests(), func(r agenttest.Request) bool { return strings.Contains(r.Body, "# Phase: design") }) {
			t.Error("a lone approach was scored")
		}
	})
}
