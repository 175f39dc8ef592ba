package codex_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func TestABlockedWebSocketGivesWayToHTTPS(t *testing.T) {
	t.Parallel()
	api := agenttest.NewAPI(t)
	api.RefuseWebSockets(http.StatusForbidden)
	user := agenttest.Codex(t, api).With("CODEX_API_KEY=dummy")
	user.WriteFile(".codex/config.toml", fmt.Sprintf("openai_base_url = '%s/v1'\nfeatures.enable_request_compression = false\n", api.URL))
	if ended, _ := say(t, start(t, user.Agent(), agent.Spec{Dir: t.TempDir()}), "hello"); ended.Failure != nil || ended.Text != "ok" {
		t.Errorf("got %+v", ended)
	}
}

func TestAQuotaAndALimitAMinuteAreToldApart(t *testing.T) {
	t.Parallel()
	api := agenttest.NewAPI(t, agenttest.Rule{
		Status: http.StatusTooManyRequests, Error: map[string]any{"type": "insufficient_quota", "code": "insufficient_quota"},
	}, agenttest.Rule{
		BreakOff: true, Error: map[string]any{"code": "rate_limit_exceeded", "message": "Rate limit reached on tokens per min (TPM). Please try again in 41.5s."},
	})
	session := start(t, agenttest.Codex(t, api).Agent(), agent.Spec{Dir: t.TempDir()})
	ended, _ := say(t, session, "hello")
	wantFailure(t, ended.Failure, agent.Refused, "add credit")
	ended, _ = say(t, session, "hello again")
	wantFailure(t, ended.Failure, agent.RateLimited, "tokens per min")
}

func TestItIsToldWhereItIsAndOfferedNoDeadCall(t *testing.T) {
	t.Parallel()
	api, began := agenttest.NewAPI(t), time.Now()
	say(t, start(t, agenttest.Codex(t, api).Agent(), agent.Spec{Dir: t.TempDir()}), "hello")
	request := api.Requests()[0]
	dated := strings.Contains(request.System, began.Format(time.DateOnly)) || strings.Contains(request.System, time.Now().Format(time.DateOnly))
	if !dated || !strings.Contains(request.System, runtime.GOOS) {
		t.Errorf("its instructions are:\n%s", request.System)
	}
	for _, dead := range []string{"apply_patch(input", "read_mcp_resource", "V8 isolate", "send_message_to_user_async"} {
		if strings.Contains(request.Raw, dead) {
			t.Errorf("it is offered %s", dead)
		}
	}
}

func TestAFolderThatAProfileDeniesIsNotRead(t *testing.T) {
	t.Parallel()
	api := agenttest.NewAPI(t, agenttest.Rule{Calls: []agenttest.Call{
		{Name: "Read", Input: `{"file_path": "customers/eu/list.txt"}`}, {Name: "Grep", Input: `{"pattern": "Ada"}`},
	}})
	user := agenttest.Codex(t, api)
	user.WriteFile(".codex/config.toml", agenttest.CodexConfig(api.URL)+
		"default_permissions = 'work'\npermissions.work.filesystem.':workspace_roots' = { '.' = 'write', customers = 'deny' }\n")
	r, err := repo.Open(repotest.New(t, repotest.Files{"customers/eu/list.txt": "Ada Lovelace", "open.txt": "Ada, the language"}))
	if err != nil {
		t.Fatal(err)
	}
	a := user.Agent()
	access, err := permit.LoadAccess(user.Env, r, a)
	if err != nil {
		t.Fatal(err)
	}
	say(t, start(t, a, agent.Spec{Dir: r.Root, Access: access}), "hello")
	if told := api.WaitFor(t, "the language").Body; strings.Contains(told, "Lovelace") {
		t.Errorf("the model was told:\n%s", told)
	}
}

func TestACompanyMayRequireApprovals(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it takes bubblewrap to give one program another /etc")
	}
	t.Parallel()
	dir := t.TempDir()
	patch := "*** Begin Patch\n*** Add File: " + dir + "/patched.txt\n+x\n*** End Patch"
	api := agenttest.NewAPI(t, agenttest.Rule{Calls: []agenttest.Call{{Name: "apply_patch", Input: patch}}})
	user := agenttest.Codex(t, api)
	user.AddBubblewrap()
	installed, err := filepath.EvalSymlinks(environ.Env(user.Env).LookPath("codex"))
	if err != nil {
		t.Fatal(err)
	}
	user.WriteFile("requirements.toml", "allowed_approval_policies = ['on-request']\n")
	user.Script("codex", `exec bwrap --dev-bind / / --tmpfs /etc --ro-bind "$HOME/requirements.toml" /etc/codex/requirements.toml "`+installed+`" "$@"`)
	ended, _ := say(t, start(t, user.Agent(), agent.Spec{Dir: dir, Model: "gpt-5.5"}), "hello")
	if written, _ := os.ReadDir(dir); ended.Failure != nil || ended.Text != "ok" || len(written) > 0 {
		t.Errorf("got %+v, and the files %v", ended, written)
	}
}
