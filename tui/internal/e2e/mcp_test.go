package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ultraplan/agent/agenttest"
	"ultraplan/plan/check"
)

// decisionCalls take a session from init to finalize, with lists in both forms.
var decisionCalls = []string{
	`{"phase": "init", "problem": "Limit the API", "constraints": "[\"no new service\"]"}`,
	`{"phase": "clarify", "question": "By key?", "answer": "Yes"}`,
	`{"phase": "explore", "branchId": "a", "name": "Middleware", "pros": ["one place"]}`,
	`{"phase": "evaluate", "branchId": "a", "feasibility": 9, "completeness": 8, "coherence": 7.5, "risk": 3}`,
	`{"phase": "finalize", "selectedBranch": "a", "steps": [{"title": "Mount it", "files": ["main.go:1"]}, "Tell the team"], "risks": ["Bursts"]}`,
}

type decisionResult struct{ SessionID, Status, Plan string }

// wantDecision checks the answer to the last of decisionCalls, and that the workbench can find the record.
func wantDecision(p *project, answer string) {
	p.t.Helper()
	var result decisionResult
	if err := json.Unmarshal([]byte(answer), &result); err != nil || result.Status != "complete" {
		p.t.Fatalf("finalize gave %s", answer)
	}
	for _, want := range []string{"# Plan: Middleware", "- no new service", "7.98/10", "- one place", "Step 2: Tell the team", "| Bursts |"} {
		if !strings.Contains(result.Plan, want) {
			p.t.Errorf("the plan lacks %q:\n%s", want, result.Plan)
		}
	}
	if listed := p.run("list", "--json"); !strings.Contains(listed.stdout, result.SessionID) {
		p.t.Errorf("list gave %+v", listed)
	}
}

// runAs runs a line of shell in the project as a user who has ultraplan on the PATH.
func runAs(p *project, user agenttest.Setup, line string) string {
	p.t.Helper()
	user.Script("ultraplan", fmt.Sprintf(`exec '%s' "$@"`, binary))
	cmd := exec.CommandContext(p.t.Context(), "sh", "-ec", line)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, user.Env, &stderr
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s%s", line, err, out, &stderr)
	}
	return string(out)
}

// mcpManual gives the fenced block of docs/mcp.md that holds some text.
func mcpManual(t *testing.T, holding string) string {
	t.Helper()
	page := (&project{t: t, dir: filepath.Join("..", "..", "..", "docs")}).read("mcp.md")
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(page, -1) {
		if strings.Contains(block[1], holding) {
			return block[1]
		}
	}
	t.Fatalf("docs/mcp.md has no block with %q", holding)
	return ""
}

func TestMCPWithTheTypeScriptClient(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"main.go": "package main\n", "calls.json": "[" + strings.Join(decisionCalls, ",") + "]", "client.cjs": `
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
(async () => {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: "ultraplan", args: ["mcp"] }));
  await client.listTools();
  const plan = (args) => client.callTool({ name: "deep_planning", arguments: args });
  await require("assert").rejects(plan({ phase: "init", problem: "x".repeat(10 << 20) }), /10 MB/);
  let result;
  for (const args of require("./calls.json")) result = await plan(args);
  console.log(result.content[0].text);
  await client.close();
})();`})
	wantDecision(p, runAs(p, agenttest.NoAgent(t).With("NODE_PATH="+agenttest.MCPClientModules(t)), "node client.cjs"))
}

func TestMCPWithClaude(t *testing.T) {
	t.Parallel()
	const tool = "mcp__ultraplan__deep_planning"
	api := agenttest.NewAPI(t)
	for _, call := range decisionCalls {
		api.Add(agenttest.Rule{Tool: tool, Calls: []agenttest.Call{{Name: tool, Input: call}}})
	}
	p, user := newProject(t, map[string]string{"main.go": "package main\n"}), agenttest.Claude(t, api)
	if out := runAs(p, user, mcpManual(t, "claude mcp add")); !strings.Contains(out, "Connected") {
		t.Fatalf("claude did not connect: %s", out)
	}
	runAs(p, user, "claude -p --tools=Read --allowedTools=mcp__ultraplan -- 'Plan the limiter'")
	wantDecision(p, api.WaitFor(t, "# Plan: Middleware").Results[0].Text)
}

func TestMCPWithOpencode(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"opencode.json": mcpManual(t, `"type": "local"`)})
	if out := runAs(p, agenttest.Opencode(t, agenttest.NewAPI(t)), mcpManual(t, "opencode mcp list")); !regexp.MustCompile(`ultraplan \S*connected`).MatchString(out) {
		t.Errorf("opencode did not connect: %s", out)
	}
}

// mcpServer is the built program with a client connected.
type mcpServer struct {
	*mcp.ClientSession
	t   testing.TB
	cmd *exec.Cmd
}

func startMCP(p *project, args ...string) mcpServer {
	p.t.Helper()
	cmd := p.command(append([]string{"mcp"}, args...)...)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(p.t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	must(p.t, err)
	p.t.Cleanup(func() { _ = session.Close() })
	return mcpServer{session, p.t, cmd}
}

// call may be used from any goroutine.
func (s mcpServer) call(tool, arguments string) string {
	s.t.Helper()
	result, err := s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		s.t.Errorf("%s: %v", arguments, err)
		return ""
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		s.t.Errorf("%s: %s", arguments, text)
	}
	return text
}

func TestMCPResumesAfterAKill(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"main.go": "package main\n"})
	var answer string
	var last decisionResult
	for _, call := range decisionCalls {
		server := startMCP(p)
		answer = server.call("deep_planning", fmt.Sprintf(`{"sessionId": %q, %s`, last.SessionID, call[1:]))
		must(t, server.cmd.Process.Kill())
		must(t, json.Unmarshal([]byte(answer), &last))
	}
	wantDecision(p, answer)
}

func TestMCPServersShareAFolder(t *testing.T) {
	t.Parallel()
	const each = 200
	p := newFolder(t, nil)
	p.setenv("YGGDRASIL_PLANS_DIR=" + p.path("unused"))
	servers := []mcpServer{startMCP(p, "--plans-dir", "shared")}
	p.setenv("YGGDRASIL_PLANS_DIR=" + p.path("shared"))
	var writers sync.WaitGroup
	for _, server := range append(servers, startMCP(p)) {
		writers.Go(func() {
			for range each {
				server.call("deep_planning", decisionCalls[0])
			}
		})
	}
	writers.Wait()
	var index map[string]struct{ FilePaths struct{ JSONL string } }
	must(t, json.Unmarshal([]byte(p.read("shared/yggdrasil-plans-index.json")), &index))
	records, err := filepath.Glob(p.path("shared/*.jsonl"))
	must(t, err)
	records = slices.DeleteFunc(records, func(record string) bool {
		return index[strings.TrimSuffix(filepath.Base(record), ".jsonl")].FilePaths.JSONL != filepath.Base(record)
	})
	if listing := servers[0].call("list_plans", `{}`); len(records) != 2*each || !strings.Contains(listing, `"total": 400,`) {
		t.Errorf("%d records are indexed, and the listing begins %.60s", len(records), listing)
	}
}

func TestMCPCheckIsTheCommandsCheck(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"main.go": "package main\n", ".ultraplan/plan.md": "# Plan\n\n1. Edit `main.go:1`, `main.go:9` and `api/none.go`\n"})
	server := startMCP(p)
	for arguments, args := range map[string][]string{`{}`: {"check", "--json"}, `{"strict": true}`: {"check", "--json", "--strict"}} {
		var got, want check.Report
		must(t, json.Unmarshal([]byte(server.call("check_plan", arguments)), &got))
		must(t, json.Unmarshal([]byte(p.run(args...).stdout), &want))
		if !reflect.DeepEqual(got, want) || len(got.References) != 3 || got.OK {
			t.Errorf("the tool gave %+v\nand the command %+v", got, want)
		}
	}
}
