package serve

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// client is the SDK's client, connected to a server of its own.
type client struct {
	*testing.T
	Options
	session *mcp.ClientSession
}

func newOptions(t *testing.T) Options {
	root := t.TempDir()
	return Options{Root: root, Records: disk.At(root).Sub("decisions")}
}

func connect(t *testing.T, opts Options) client {
	t.Helper()
	requests, toServer := io.Pipe()
	answers, toClient := io.Pipe()
	ended := make(chan error)
	go func() { ended <- Run(t.Context(), requests, toClient, opts) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: answers, Writer: toServer}, nil)
	must(t, err)
	t.Cleanup(func() {
		_ = session.Close()
		<-ended
	})
	return client{t, opts, session}
}

func (c client) call(tool, arguments string) (text string, failed bool) {
	c.Helper()
	result, err := c.session.CallTool(c.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	must(c.T, err)
	if len(result.Content) != 1 || result.StructuredContent != nil {
		c.Fatalf("a result must be one text block: %+v", result)
	}
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (c client) try(arguments string) (result planResult) {
	c.Helper()
	text, failed := c.call("deep_planning", arguments)
	if err := json.Unmarshal([]byte(text), &result); err != nil || failed != (result.Status == "error") {
		c.Fatalf("%s: got %s", arguments, text)
	}
	return result
}

func (c client) plan(calls ...string) (result planResult) {
	c.Helper()
	for _, arguments := range calls {
		result = c.try(arguments)
		if result.Status == "error" {
			c.Fatalf("%s: %s", arguments, result.Message)
		}
	}
	return result
}

func (c client) saved() string {
	files, err := c.Records.List()
	must(c.T, err)
	var all strings.Builder
	for _, file := range files {
		data, err := c.Records.Read(file.Name())
		must(c.T, err)
		fmt.Fprintf(&all, "%s\n%s", file.Name(), data)
	}
	return all.String()
}

const (
	initCall     = `{"phase": "init", "problem": "Limit the API"}`
	clarifyCall  = `{"phase": "clarify", "question": "By key?"}`
	exploreCall  = `{"phase": "explore", "branchId": "a", "name": "Middleware"}`
	evaluateCall = `{"phase": "evaluate", "branchId": "a", "feasibility": 9, "completeness": "8", "coherence": 7.5, "risk": 3}`
	finalizeCall = `{"phase": "finalize", "selectedBranch": "a"}`
)

func TestEveryStateAndPhase(t *testing.T) {
	states := []struct {
		state state.DecisionPhase
		path  []string
		next  string
	}{
		{"", nil, "[init]"},
		{"init", []string{initCall}, "[clarify explore]"},
		{"clarify", []string{initCall, exploreCall, clarifyCall}, "[clarify explore]"},
		{"explore", []string{initCall, exploreCall}, "[explore evaluate clarify]"},
		{"evaluate", []string{initCall, exploreCall, evaluateCall}, "[evaluate explore finalize]"},
		{"done", []string{initCall, exploreCall, evaluateCall, finalizeCall}, "[init]"},
	}
	calls := []string{initCall, clarifyCall, `{"phase": "explore", "branchId": "b", "name": "Gateway"}`, evaluateCall, finalizeCall}
	for _, from := range states {
		for i, phase := range phases {
			t.Run(fmt.Sprintf("%s then %s", from.state, phase), func(t *testing.T) {
				t.Parallel()
				c := connect(t, newOptions(t))
				before := c.plan(from.path...)
				saved, got := c.saved(), c.try(calls[i])
				want, status := states[i+1], map[bool]string{false: "ok", true: "complete"}[phase == "finalize"]
				if phase != "init" && !strings.Contains(from.next, string(phase)) {
					want, status = from, "error"
				}
				if got.Phase != want.state || got.Status != status || fmt.Sprint(got.ValidNextPhases) != want.next {
					t.Errorf("got %+v, want %s and %s in %q", got, status, want.next, want.state)
				}
				if (c.saved() == saved) != (status == "error") || (got.SessionID == before.SessionID) == (phase == "init") || (got.Plan != "") != (status == "complete") {
					t.Errorf("the records, the id or the plan do not fit %+v", got)
				}
			})
		}
	}
}

func topKeys(indented string) string {
	var keys []string
	for _, match := range regexp.MustCompile(`(?m)^  "(\w+)":`).FindAllStringSubmatch(indented, -1) {
		keys = append(keys, match[1])
	}
	return strings.Join(keys, " ")
}

func TestFromInitToFinalize(t *testing.T) {
	c := connect(t, newOptions(t))
	c.plan(`{"phase": "init", "problem": "p", "context": "c", "planName": "Rate limit", "constraints": "[\"x\"]", "sessionId": "../ignored", "extra": 1}`,
		clarifyCall, `{"phase": "clarify", "question": "By key?", "answer": "yes"}`,
		`{"phase": "explore", "branchId": "a", "name": "A", "pros": ["real"], "cons": "", "steps": "only finalize reads this"}`,
		`{"phase": "explore", "branchId": "b", "name": "B", "pros": null}`)
	if got := c.plan(`{"phase": "evaluate", "branchId": "a", "risk": null}`); !strings.Contains(got.Message, "5.00/10") {
		t.Errorf("with default scores: %s", got.Message)
	}
	if got := c.plan(evaluateCall); !strings.Contains(got.Message, "7.98/10") || got.EvaluationCount != 1 || got.ApproachCount != 2 {
		t.Errorf("after a correction: %+v", got)
	}
	text, _ := c.call("deep_planning", `{"phase": "finalize", "selectedBranch": "b", "format": "json", "steps": ["Do it"], "risks": "[\"Slow\"]"}`)
	var result planResult
	must(t, json.Unmarshal([]byte(text), &result))
	if keys := topKeys(text); keys != "sessionId phase status approachCount evaluationCount validNextPhases message plan" {
		t.Errorf("the result has %s", keys)
	}
	want := `{"title":"B","problem":"p","context":"c","constraints":["x"],"clarifications":[{"question":"Bykey?","answer":"yes"}],` +
		`"selectedApproach":{"name":"B","branchId":"b"},"rejectedApproaches":[{"name":"A","branchId":"a","score":7.98,"recommendation":"refine","rationale":""}],` +
		`"steps":[{"title":"Doit","description":""}],"risks":[{"description":"Slow","mitigation":""}],"assumptions":[],"successCriteria":[]}`
	if got := strings.Join(strings.Fields(result.Plan), ""); got != want || !regexp.MustCompile(`^dp-\d{8}-rate-limit$`).MatchString(result.SessionID) {
		t.Errorf("got %s: %s", result.SessionID, got)
	}
	if record, _ := c.call("get_plan", fmt.Sprintf(`{"sessionId": %q}`, result.SessionID)); strings.Count(record, `{"timestamp":`) != 8 {
		t.Errorf("without markdown, get_plan gave %s", record)
	}
	if got := c.try(`{"phase": "init", "problem": "p", "planName": "rate-limit"}`); got.Status != "error" {
		t.Errorf("a name was used twice: %+v", got)
	}
}

func TestAFailedCallChangesNothing(t *testing.T) {
	c := connect(t, newOptions(t))
	id := c.plan(initCall, exploreCall, evaluateCall).SessionID
	saved := c.saved()
	for arguments, want := range map[string]string{
		`{"phase": "init", "problem": " "}`:                              `"phase": "evaluate",\s+"status": "error"(?s).*needs \\"problem`,
		`{"phase": "init", "problem": "p", "constraints": "[a"}`:         `"error": "constraints is not valid JSON.*\s+"status": "failed"`,
		`{"phase": "finalize", "selectedBranch": "a", "risks": "{}"}`:    `"error": "risks is not an array`,
		`{"phase": "finalize", "selectedBranch": "z", "risks": "{}"}`:    `never explored; send one of \[\\"a\\"\]`,
		`{"phase": "explore", "branchId": "b"}`:                          `needs \\"name`,
		exploreCall:                                                      `is taken`,
		`{"phase": "evaluate", "branchId": "a", "recommendation": "go"}`: `pursue, refine or abandon`,
		`{"phase": "evaluate", "branchId": "a", "risk": 11}`:             `^risk is 11`,
		`{"phase": "evaluate", "branchId": "a", "risk": "low"}`:          `^risk cannot be .*send a number`,
		`{"phase": "explore", "branchId": 1}`:                            `^branchId cannot be .*send a string`,
		`{"phase": "done"}`:                                              `^phase "done" is unknown`,
		`{}`:                                                             `^phase is missing`,
		`{"phase": "clarify", "sessionId": "dp-unknown"}`:                `"sessionId": "dp-unknown",\s+"phase": ""(?s).*"validNextPhases": \[\]`,
		`{"phase": "clarify", "sessionId": "../decisions/` + id + `"}`:   `is not a session id`,
	} {
		if text, failed := c.call("deep_planning", arguments); !failed || !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("%s: got %s", arguments, text)
		}
	}
	if c.saved() != saved {
		t.Error("the records changed")
	}
	if got := c.plan(finalizeCall); got.SessionID != id || !strings.Contains(got.Plan, "7.98/10") {
		t.Errorf("the session changed: %+v", got)
	}
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	c := connect(t, newOptions(t))
	c.plan(initCall)
	dir := c.Records.Path("")
	must(t, os.Rename(dir, dir+".away"))
	must(t, os.Symlink(dir+".away", dir))
	if got := c.try(exploreCall); got.Status != "error" || got.ApproachCount != 0 || !strings.Contains(got.Message, "symbolic link") {
		t.Errorf("got %+v", got)
	}
	must(t, os.Remove(dir))
	if got := c.plan(exploreCall); got.ApproachCount != 1 {
		t.Errorf("after the folder was lost: %+v", got)
	}
}

func (c client) ids(arguments string) (ids []string) {
	c.Helper()
	var listing struct{ Plans []struct{ ID string } }
	text, _ := c.call("list_plans", arguments)
	must(c.T, json.Unmarshal([]byte(text), &listing))
	for _, plan := range listing.Plans {
		ids = append(ids, plan.ID)
	}
	return ids
}

func TestEarlierRecords(t *testing.T) {
	home, opts := t.TempDir(), newOptions(t)
	const old = `{"timestamp":"2025-01-02T03:04:05.678Z","phase":"explore","session":{"sessionId":"dp-Old12345","problem":"Cache the CART",` +
		`"constraints":[],"phase":"explore","clarifications":[],"approaches":[{"branchId":"a","name":"A","description":"","pros":[],"cons":[]}],` +
		`"evaluations":[],"steps":[],"risks":["as a string"],"assumptions":[],"successCriteria":[],"createdAt":"2025-01-02T03:04:05.678Z","updatedAt":"2025-01-02T03:04:05.678Z"}}` + "\n"
	for name, content := range map[string]string{
		".claude/plans/dp-Old12345.jsonl": old, ".claude/plans/calm-otter.md": "# Loose plan\n", ".claude/secret.md": "no",
		"elsewhere/dp-Broken.jsonl": old + strings.ReplaceAll(old, "2025-", "2025/"),
		".claude.json":              `{"plansDirectory": "~/elsewhere"}`, "elsewhere/dp-Other123.jsonl": strings.ReplaceAll(old, "2025", "2024"),
	} {
		must(t, disk.At(home).Write(name, []byte(content)))
	}
	opts.Earlier = OriginalFolders(home)
	c := connect(t, opts)
	c.plan(`{"phase": "evaluate", "sessionId": "dp-Old12345", "branchId": "a"}`, finalizeCall)
	if data, _ := os.ReadFile(filepath.Join(home, ".claude/plans/dp-Old12345.jsonl")); string(data) != old {
		t.Error("the original's record was changed")
	}
	if text, _ := c.call("list_plans", `{}`); !strings.Contains(text, "dp-Broken.jsonl: line 2 is not a session") {
		t.Errorf("a broken record passed in silence: %s", text)
	}
	fresh := c.plan(initCall).SessionID
	for arguments, want := range map[string][]string{
		`{}`:                          {fresh, "dp-Old12345", "dp-Other123"},
		`{"status": "complete"}`:      {"dp-Old12345"},
		`{"status": "in-progress"}`:   {fresh, "dp-Other123"},
		`{"keyword": "the cart"}`:     {"dp-Old12345", "dp-Other123"},
		`{"limit": "1", "offset": 1}`: {"dp-Old12345"},
		`{"offset": 9}`:               nil,
		`{"source": "cc"}`:            {"calm-otter"},
	} {
		if got := c.ids(arguments); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", arguments, got, want)
		}
	}
	for arguments, want := range map[string]string{
		`{"sessionId": "dp-Old12345"}`: "# Plan: A", `{"sessionId": "dp-Old12345", "format": "jsonl"}`: `{"timestamp"`,
		`{"sessionId": "dp-Other123"}`: `{"timestamp":"2024`, `{"sessionId": "calm-otter"}`: "# Loose plan",
		`{"sessionId": "../secret"}`: "no such session", `{}`: "sessionId is missing",
	} {
		if got, _ := c.call("get_plan", arguments); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s", arguments, got)
		}
	}
}

func TestCheckPlan(t *testing.T) {
	c := connect(t, newOptions(t))
	for name, content := range map[string]string{"src/a.go": "package a\n", "plan.md": "\ufeffEdit `src/a.go:9`\r\n", ".env": "`src/key.go`"} {
		must(t, disk.At(c.Root).Write(name, []byte(content)))
	}
	must(t, os.Symlink(".env", filepath.Join(c.Root, "link.md")))
	done := c.plan(initCall, exploreCall, evaluateCall, `{"phase": "finalize", "selectedBranch": "a", "steps": [{"title": "Add", "files": ["src/b.go (new)"]}]}`)
	open := c.plan(initCall)
	for _, want := range []struct {
		arguments, text string
		failed          bool
	}{
		{"{\"markdown\": \"Edit `src/a.go:1`\"}", `"ok": true`, false},
		{"{\"markdown\": \"Edit `src/a.go:1`\", \"strict\": true}", `"ok": false`, false},
		{`{"path": "plan.md"}`, `"status": "past-end"`, false},
		{`{"sessionId": "` + done.SessionID + `"}`, `"status": "new"`, false},
		{`{"sessionId": "` + open.SessionID + `"}`, "finalize it first", true},
		{`{}`, ".ultraplan/plan.md: ", true},
		{`{"path": "../plan.md"}`, "outside the repository", true},
		{`{"path": "link.md"}`, "named like a secret", true},
		{`{"path": "plan.md", "markdown": "x"}`, "only one", true},
	} {
		if got, failed := c.call("check_plan", want.arguments); failed != want.failed || !strings.Contains(got, want.text) {
			t.Errorf("%s: got %s", want.arguments, got)
		}
	}
}

func TestCheckPlanKnowsTheWorkbenchsBaseline(t *testing.T) {
	c := connect(t, newOptions(t))
	const markdown, code = "Edit `a.go:2`\n", "package a\nfunc Limit() {}\n"
	must(t, disk.At(c.Root).Write(ownPlan, []byte(markdown)))
	must(t, disk.At(c.Root).Write("a.go", []byte(code)))
	r, err := repo.At(c.Root)
	must(t, err)
	first, err := check.Run(t.Context(), r, markdown, check.Options{})
	must(t, err)
	must(t, store.At(c.Root, disk.Trust{}).SaveBaseline(first.Baseline))
	must(t, disk.At(c.Root).Write("a.go", []byte("// A new first line.\n"+code)))
	if got, _ := c.call("check_plan", `{}`); !strings.Contains(got, `"status": "moved"`) {
		t.Errorf("got %s", got)
	}
}

func TestBadLinesDoNotEndTheSession(t *testing.T) {
	call := func(id int, arguments string) string {
		return fmt.Sprintf(`{"method":"tools/call","params":{"name":"deep_planning","arguments":%s},"jsonrpc":"2.0","id":%d}`, arguments, id)
	}
	input := strings.Join([]string{
		"\ufeff" + `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`, "", "not json", "[]", `{"jsonrpc":"1.0","id":7}`, `{"id":8,`,
		call(2, `{"phase":"init","problem":"`+strings.Repeat("x", maxMessage)+`"}`),
		call(3, initCall), call(4, `{"phase":"explore","branchId":"a","name":"\u001b\u009b\u202e"}`), call(5, evaluateCall), call(6, finalizeCall),
	}, "\r\n")
	var out strings.Builder
	must(t, Run(t.Context(), strings.NewReader(input), &out, newOptions(t)))
	var got []string
	for line := range strings.Lines(out.String()) {
		var answer struct {
			ID     int
			Error  struct{ Code int }
			Result struct{ IsError bool }
		}
		must(t, json.Unmarshal([]byte(line), &answer))
		got = append(got, fmt.Sprint(answer))
	}
	want := []string{
		"{1 {0} {false}}", "{0 {-32700} {false}}", "{0 {-32600} {false}}",
		"{7 {-32600} {false}}", "{0 {-32700} {false}}", "{2 {-32600} {false}}",
		"{3 {0} {false}}", "{4 {0} {false}}", "{5 {0} {false}}", "{6 {0} {false}}",
	}
	if !slices.Equal(got, want) || strings.ContainsAny(out.String(), "\x1b\u009b\u202e") {
		t.Errorf("got %s", out.String())
	}
}

func TestTheToolList(t *testing.T) {
	listed, err := connect(t, newOptions(t)).session.ListTools(t.Context(), nil)
	must(t, err)
	for _, tool := range listed.Tools {
		hints := tool.Annotations
		if tool.Description == "" || hints.ReadOnlyHint == (tool.Name == "deep_planning") || *hints.DestructiveHint || *hints.OpenWorldHint {
			t.Errorf("%s: %+v", tool.Name, hints)
		}
		var schema struct {
			Required   []string
			Properties map[string]struct{ AnyOf []struct{ Type string } }
		}
		data, _ := json.Marshal(tool.InputSchema)
		must(t, json.Unmarshal(data, &schema))
		if got := fmt.Sprint(schema.Required, len(schema.Properties), schema.Properties["pros"]); tool.Name == "deep_planning" && got != "[phase] 25 {[{string} {array}]}" {
			t.Errorf("the schema has %s", got)
		}
	}
	if len(listed.Tools) != 4 {
		t.Errorf("there are %d tools", len(listed.Tools))
	}
}
