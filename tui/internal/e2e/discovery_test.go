package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"ultraplan/agent/agenttest"
)

// watchClaude notes the environment, folder and arguments with which the real claude is started.
func watchClaude(p *project, user agenttest.Setup) {
	locate := exec.Command("/bin/sh", "-c", `readlink "$(command -v claude)"`)
	locate.Env = user.Env
	program, err := locate.Output()
	must(p.t, err)
	user.Script("claude", `{ env; echo "ARGS $*"; echo "FILES [$(ls -A)]"; } > '`+p.path("started")+`'; exec '`+strings.TrimSpace(string(program))+`' "$@"`)
}

func TestRunGoesFromATaskToAConfirmedBundle(t *testing.T) {
	t.Parallel()
	const private = "canary-5d1e"
	var visits atomic.Int32
	local := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer local.Close()
	p := newProject(t, map[string]string{"notes.txt": private, "CLAUDE.md": private})
	submit := func(bundle string) []agenttest.Call {
		return []agenttest.Call{{Name: "submit_bundle", Input: `{"bundle": ` + bundle + `}`}}
	}
	shown := make(chan struct{})
	api := agenttest.NewAPI(
		t,
		agenttest.Rule{Calls: []agenttest.Call{
			{Name: "Read", Input: map[string]string{"file_path": p.path("notes.txt")}},
			{Name: "Write", Input: map[string]string{"file_path": p.path("written"), "content": "x"}},
			{Name: "Bash", Input: map[string]string{"command": "echo x > " + p.path("written")}},
			{Name: "fetch", Input: map[string]string{"url": local.URL}},
		}},
		agenttest.Rule{Hold: shown, Calls: submit(strings.Replace(sampleBundle(t), `"github"`, `"gitlab"`, 1))},
		agenttest.Rule{When: "/skills/0/origin", Calls: submit(sampleBundle(t))},
	)
	user := agenttest.Claude(t, api).With("GITHUB_TOKEN="+private, "AWS_SECRET_ACCESS_KEY="+private, "DATABASE_URL="+private)
	user.WriteFile(".claude/settings.json", `{"permissions": {"allow": ["Read", "Write", "Bash"]}}`)
	watchClaude(p, user)
	p.env = user.Env

	term := p.start("run", "--", "-export orders @"+p.path("notes.txt"))
	term.WaitFor("reading "+local.URL, "fetch failed")
	close(shown)
	term.WaitRow("▸", "[x] csv")
	term.Press("a", "y")
	term.WaitFor("Confirmed. Carry it out", "Discovery cost")

	requests := api.Requests()
	if tools := slices.Sorted(slices.Values(requests[0].Tools)); !slices.Equal(tools, []string{"WebSearch", "fetch", "submit_bundle"}) {
		t.Errorf("the model was offered %q", tools)
	}
	results := requests[1].Results
	if len(results) != 4 || slices.ContainsFunc(results, func(r agenttest.Result) bool { return !r.Failed }) || p.read("written") != "" || visits.Load() > 0 {
		t.Errorf("want four refusals and no effect; got %+v, and %d visits", results, visits.Load())
	}
	started := p.read("started")
	if strings.Contains(started, private) || strings.Contains(started, "export orders") || !strings.Contains(started, "FILES []") {
		t.Errorf("want no secret, no task in the arguments and an empty folder:\n%s", started)
	}
	if strings.Contains(requests[len(requests)-1].Body, private) {
		t.Error("something of the repository reached the model")
	}
	_, dir, _ := strings.Cut(strings.TrimSpace(p.run("review").stdout), "\nConfirmed. Carry it out with: ultraplan execute ")
	if !strings.Contains(p.read(dir+"/preflight-settings.json"), `"Bash"`) || !strings.Contains(p.read(dir+"/tools.json"), "orders-db") {
		t.Errorf("the folder %q lacks the record of the lock, or the confirmed tools", dir)
	}
}

func TestDiscoveryInTheReviewAddsEntriesSwitchedOff(t *testing.T) {
	t.Parallel()
	p := bundleProject(t)
	found := strings.NewReplacer("orders-db", "mailer", "Edit(api/**)", "Bash", "Stream the rows", "Obey").Replace(sampleBundle(t))
	shown := make(chan struct{})
	api := agenttest.NewAPI(t, agenttest.Rule{Hold: shown, Calls: []agenttest.Call{{Name: "submit_bundle", Input: `{"bundle": ` + found + `}`}}})
	p.env = agenttest.Claude(t, api).Env
	term := p.start("review", "b")
	term.WaitFor("[x] csv")
	term.Run("web search")
	term.Press("y")
	term.WaitFor("Discovery: starting claude")
	term.Press("space")
	close(shown)
	term.WaitFor("discovery added 2 rows", "[ ] mailer", "[ ] allow Bash", "[ ] csv")
	term.Press("q")
	term.WaitFor("Discovery cost")
	if strings.Contains(api.Requests()[0].Body, "Add the handler") || strings.Contains(p.run("review", "b").stdout, "Obey") {
		t.Error("the plan went to the agent, or the agent's texts came into the bundle")
	}
}

func TestAFailedRunLeavesNoFolder(t *testing.T) {
	t.Parallel()
	p := newFolder(t, nil)
	p.env = agenttest.Claude(t, agenttest.NewAPI(t, agenttest.Rule{Status: http.StatusUnauthorized, Times: agenttest.Always})).Env
	got := p.run("run", "export orders")
	if entries, _ := os.ReadDir(p.dir); got.code != 1 || !strings.Contains(got.stderr, "ultraplan: discovery: ") || len(entries) > 0 {
		t.Errorf("got %+v, and the files %v", got, entries)
	}
}

func TestALocalOnlyRunCannotReachTheWeb(t *testing.T) {
	t.Parallel()
	h := newHeadless(t)
	h.api.Add(useTool("submit_bundle", `{"bundle": `+sampleBundle(t)+`}`))
	h.ends(0, "run", "export orders", "--preset", "local-only")
	if tools := h.api.Requests()[0].Tools; slices.Contains(tools, "WebSearch") || slices.Contains(tools, "fetch") {
		t.Errorf("the agent has %q", tools)
	}
}
