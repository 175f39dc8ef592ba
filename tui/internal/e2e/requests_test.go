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
		h.shows(h.asked("lead")[0].Tail, "func clientIP(", "panic in the router")
		for role, images := range map[string]int{"lead": 1, "explorer": 0, "designer": 1} {
			first := h.asked(role)[0]
			broken := slices.ContainsFunc(first.Images, func(image agenttest.Image) bool { return image.MediaType != "image/png" || len(image.Data) == 0 })
			if len(first.Images) != images || broken {
				t.Errorf("the %s was shown %+v", role, first.Images)
			}
			if pointed := strings.Contains(first.Tail, `crash.log". Read it`); role != "lead" && (!pointed || strings.Contains(first.Tail, "panic in")) {
				t.Errorf("the %s was not just told where the log is:\n%s", role, first.Tail)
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
