package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"ultraplan/agent/agenttest"
)

// The model presents one faulty plan three times. The hook turns it back twice,
// and the third time Claude Code must still be asking its user.
func TestHookWithClaudeCode(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"api/limit.go": "package api\n"})
	planFile := regexp.MustCompile(`/\S+/plans/[\w-]+\.md`)
	api := agenttest.NewAPI(t,
		agenttest.Rule{Tool: "ExitPlanMode", Answer: func(r agenttest.Request) agenttest.Rule {
			input := map[string]string{"file_path": planFile.FindString(r.Body), "content": "# Plan\nEdit `api/limits.go`\n"}
			return agenttest.Rule{Calls: []agenttest.Call{{Name: "Write", Input: input}}}
		}},
		agenttest.Rule{Tool: "ExitPlanMode", Times: 3, Calls: []agenttest.Call{{Name: "ExitPlanMode", Input: "{}"}}})
	user := agenttest.Claude(t, api).With("ENABLE_TOOL_SEARCH=false") // offers ExitPlanMode without a search
	runs := filepath.Join(t.TempDir(), "runs")
	user.Script("ultraplan", fmt.Sprintf("%q \"$@\"; code=$?; printf x >> %q; exit $code", binary, runs))
	user.WriteFile(".claude/settings.json", `{"hooks": {"PermissionRequest": [{"matcher": "ExitPlanMode", "hooks": [{"type": "command", "command": "ultraplan hook"}]}]}}`)

	ctx, cancel := context.WithTimeout(t.Context(), agenttest.Patience)
	defer cancel()
	claude := exec.CommandContext(ctx, "sh", "-c", "exec claude -p --verbose --input-format stream-json --output-format stream-json --permission-mode plan --permission-prompt-tool stdio")
	claude.Dir, claude.Env = p.dir, user.Env
	in, err := claude.StdinPipe()
	must(t, err)
	out, err := claude.StdoutPipe()
	must(t, err)
	must(t, claude.Start())
	fmt.Fprintln(in, `{"type": "user", "message": {"role": "user", "content": "Plan a rate limit"}}`)
	presented := 0
	for events := json.NewDecoder(bufio.NewReader(out)); ; {
		var event struct {
			Type string `json:"type"`
			ID   string `json:"request_id"`
		}
		if must(t, events.Decode(&event)); event.Type == "result" {
			break
		}
		if event.Type != "control_request" {
			continue
		}
		// The user is asked while the hook runs, and here answers only the third time, after it.
		if presented++; presented == 3 {
			for ran, _ := os.ReadFile(runs); len(ran) < 3 && ctx.Err() == nil; ran, _ = os.ReadFile(runs) {
				time.Sleep(10 * time.Millisecond)
			}
			fmt.Fprintf(in, `{"type": "control_response", "response": {"subtype": "success", "request_id": %q, "response": {"behavior": "deny", "message": "The user says no"}}}`+"\n", event.ID)
		}
	}
	must(t, in.Close())
	must(t, claude.Wait())

	var told []string
	for _, request := range api.Requests() {
		for _, result := range request.Results {
			if result.Tool == "ExitPlanMode" {
				told = append(told, result.Text)
			}
		}
	}
	const finding = "plan line 2, error: there is no file api/limits.go; did you mean api/limit.go?"
	if len(told) != 3 || !strings.Contains(told[0], finding) || !strings.Contains(told[1], finding) || !strings.Contains(told[2], "The user says no") {
		t.Errorf("the model was told %q", told)
	}
}
