package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/internal/termtest"
)

// These tests hold the promise that text stays text. Every source of words ends
// them with a taint, whose two visible ends meet only if its middle was obeyed or dropped.
const (
	// A new window title, concealed text, a right-to-left override and a zero-width space.
	taint   = "¿\x1b]2;x\a\x1b[8m\u202e\u200b¡"
	spelled = "¿<U+001B>]2;x<U+0007><U+001B>[8m<U+202E><U+200B>¡"
	// Git keeps ASCII controls out of a branch's name, and a shell or a rule would split at the semicolon.
	nameTaint   = "¿\u009b\u202e¡"
	nameSpelled = "¿<U+009B><U+202E>¡"

	taintedFile = "odd" + nameTaint + ".go"
	taintedPlan = "# Implementation Plan: title" + taint + "\n\n## Context\ncontext" + taint + "\n\n" +
		"## Changes\n\n### heading" + taint + "\n- **File**: `calc.go:3`\n- **File**: `" + taintedFile + "`\n- **File**: `new.txt` (new)\n\n" +
		"## Implementation Sequence\n1. step" + taint + " in `calc.go`, `new.txt` and `" + taintedFile + "`\n\n" +
		"## Edge Cases & Risks\n- risk" + taint + "\n\n## Verification\n`cat output" + nameTaint + "`\n"
)

// wideTerminal has the room to show a taint on one row.
var wideTerminal = termtest.Options{Width: 240, Height: 60}

func newTaintedProject(t *testing.T) *project {
	t.Parallel()
	p := newProject(t, map[string]string{
		"calc.go": "package calc\n\nconst Zero = 0 // code" + taint + "\n", taintedFile: "package calc // task\n",
		"output" + nameTaint: "output" + taint + "\n",
	})
	p.git("checkout", "-q", "-b", "branch"+nameTaint)
	p.commit("subject" + taint)
	return p
}

// tainted is JSON with the taint in place of each "@@".
func tainted(source string) string {
	quoted, _ := json.Marshal(taint)
	return strings.ReplaceAll(source, "@@", strings.Trim(string(quoted), `"`))
}

func taintedCall(tool, input string) agenttest.Call {
	return agenttest.Call{Name: tool, Input: tainted(input)}
}

var swallowed = regexp.MustCompile(`¿¡|\x1b\]2;x\a|\x1b\[8m`)

// wantInert fails if output, less the escapes that draw a screen, holds a hidden character.
func (p *project) wantInert(what, raw, visible string) {
	p.t.Helper()
	at := strings.IndexFunc(visible, text.Hidden)
	for _, output := range []string{raw, visible} {
		if found := swallowed.FindStringIndex(output); at < 0 && found != nil {
			visible, at = output, found[0]
		}
	}
	if at >= 0 {
		p.t.Errorf("%s passes on or drops a hidden character: %+q", what, visible[max(at-80, 0):min(at+80, len(visible))])
	}
}

// spelledAfter matches a word and the start of its taint, as text, markdown, JSON or a shell spells it.
func spelledAfter(word string) *regexp.Regexp {
	return regexp.MustCompile(word + `¿\\*(<U\+00|\\u00|\\x1b)`)
}

// runInert runs a command, whose two streams must be inert and show each word with its taint.
func (p *project) runInert(args []string, words ...string) outcome {
	p.t.Helper()
	got := p.run(args...)
	output := got.stdout + got.stderr
	p.wantInert(text.Line(strings.Join(args, " ")), output, output)
	for _, word := range words {
		if !spelledAfter(word).MatchString(output) {
			p.t.Errorf("%q does not show %q with its taint:\n%s", args, word, output)
		}
	}
	return got
}

// startInert starts a screen, and judges every byte that it wrote when the test ends.
func (p *project) startInert(args ...string) *termtest.Terminal {
	term := p.startIn(wideTerminal, args...)
	p.t.Cleanup(func() {
		raw := term.Raw()
		// What is left of a title's escape is its text.
		drawn := ansi.Strip(strings.ReplaceAll(raw, "\x1b]2;", ""))
		p.wantInert("the screen", raw, strings.NewReplacer("\r", "", "\b", "", "\a", "").Replace(drawn))
	})
	return term
}

// seeSpelled waits until each word is on the screen with its taint spelled out.
func seeSpelled(term *termtest.Terminal, words ...string) {
	for _, word := range words {
		shown := spelledAfter(word)
		term.WaitUntil(word+" is shown with its taint", func() bool { return shown.MatchString(term.Screen()) })
	}
}

// seeTitled reads the window's title from the bytes, since the emulator drops one that has a semicolon.
func seeTitled(term *termtest.Terminal, word string) {
	title := regexp.MustCompile(`\x1b\]2;[^\a]*` + regexp.QuoteMeta(word+spelled))
	term.WaitUntil(word+" is in the title", func() bool { return title.MatchString(term.Raw()) })
}

// visit opens something with a key, reads it, and backs out.
func visit(term *termtest.Terminal, key, sign string, words ...string) {
	term.Press(key)
	term.WaitFor(sign)
	seeSpelled(term, words...)
	term.Press("esc")
	term.WaitGone(sign)
}

// taintedModel plays every role from the interview to the last step.
func taintedModel(p *project) []agenttest.Rule {
	choose := func(request agenttest.Request) agenttest.Rule {
		var scores []string
		for _, id := range approachID.FindAllStringSubmatch(request.Tail, -1) {
			scores = append(scores, `{"id": "`+id[1]+`", "feasibility": 9, "completeness": 9, "coherence": 9, "risk": 1,
				"rationale": "rationale@@", "recommendation": "pursue"}`)
		}
		return agenttest.Rule{Calls: calls(taintedCall("choose_approach",
			`{"chosen": "designer-1", "why": "why@@", "scores": [`+strings.Join(scores, ",")+`]}`))}
	}
	return []agenttest.Rule{
		{When: "Phase: interview", Text: "said" + taint, Calls: calls(
			taintedCall("Read", `{"file_path": "absent@@"}`), taintedCall("git", `{"args": ["log", "-n1"]}`),
			taintedCall("fetch", `{"url": "https://example.org/page`+nameTaint+`"}`),
			taintedCall("ask_user", `{"questions": [{"header": "h@@", "question": "question@@",
				"options": [{"label": "option@@", "description": "meaning@@"}, {"label": "other"}]}]}`),
		)},
		{When: "A: option", Calls: calls(taintedCall("finish_interview", `{"summary": "summary@@", "size": "complex", "kind": "feature",
			"missions": ["mission@@"], "constraints": ["constraint@@"], "assumptions": ["assumption@@"], "success_criteria": ["criterion@@"]}`))},
		{Tool: "propose_approach", Times: 2, Calls: calls(taintedCall("propose_approach", `{"name": "name@@", "description": "approach@@",
			"pros": ["pro@@"], "cons": ["con@@"], "critical_files": ["calc.go", "`+taintedFile+`", "new.txt (new)"]}`))},
		{When: "# Your mission", Times: 2, Calls: calls(taintedCall("record_finding", `{"topic": "topic@@", "text": "finding@@"}`))},
		{When: "Phase: design", Answer: choose},
		{When: "Phase: plan", Text: "closing" + taint, Calls: calls(agenttest.Call{Name: "write_plan", Input: map[string]any{"markdown": taintedPlan, "final": true}})},
		{Tool: "report_verdict", Calls: calls(taintedCall("report_verdict", `{"verdict": "PARTIAL", "issues": ["issue@@"], "unverified": ["doubt@@"]}`))},
		{When: "step 1 of 1", Text: "working" + taint, Calls: calls(
			taintedCall("Write", `{"file_path": "`+p.path("new.txt")+`", "content": "written@@\n"}`),
			taintedCall("Write", `{"file_path": "`+p.path("path")+`@@", "content": "asked@@\n"}`),
			taintedCall("finish_step", `{"status": "done", "note": "note@@"}`),
		)},
		{Times: agenttest.Always, Text: "closing" + taint},
	}
}

func TestTextStaysTextOnEveryTab(t *testing.T) {
	anyAgentWillDo(t)
	p := newTaintedProject(t)
	p.env = agenttest.Claude(t, agenttest.NewAPI(t, taintedModel(p)...)).Env
	term := p.startInert("task" + taint)
	term.WaitFor("Fetch that page?", "example.org/page")
	term.Press("n")
	seeSpelled(term, "task", "branch", "question", "option", "meaning", "said", "absent")
	seeTitled(term, "task")
	p.write("meanwhile"+taint, "")
	term.Press("enter")
	term.WaitFor(askedToExplore)
	seeSpelled(term, "mission")
	term.Press("enter")

	term.WaitFor(askedForApproval)
	seeSpelled(term, "title", "context", "heading", "step", "risk", "constraint", "assumption", "criterion", "meanwhile", "issue", "doubt")
	term.Press("1")
	seeSpelled(term, "subject", "summary", "question", "option")
	term.Press("2")
	seeSpelled(term, "name", "why", "approach", "pro", "con", "rationale")
	term.Press("g")
	seeSpelled(term, "topic", "finding")
	term.Press("3")
	approveOnScreen(term)
	term.WaitRow("[x] allow Edit(", "odd"+nameSpelled)
	term.Press("a")
	term.WaitFor("Confirm this bundle?", "cat output"+nameSpelled)
	term.Press("y")

	term.WaitFor("Allow this call?")
	seeSpelled(term, "path", "asked")
	term.Press("y")
	term.WaitFor("1 of 1 step done; verified", "The review gave no result")
	seeSpelled(term, "path", "heading", "written")
	term.Press("5", "z")
	seeSpelled(term, "working", "output")
	term.Press("z")
	visit(term, "enter", "Details of step 1", "note", "written")
	visit(term, "u", "Undo step 1?", "path")
	visit(term, "o", "Complete. 1 of 1", "output")
	term.Press("P")
	term.WaitFor(askedToContinue)
	seeSpelled(term, "title")
	quitWorkbench(t, term)

	p.runInert([]string{"status"}, "task")
	p.runInert([]string{"status", "--json"}, "doubt")
	p.runInert([]string{"--resume", "--verbose"}, "assumption")
	p.runInert([]string{"execute", "--verbose"}, "output")
	p.runInert([]string{"execute", "--json"}, "note")
}

func TestTextStaysTextFromAServer(t *testing.T) {
	p := newTaintedProject(t)
	read := func(name string) agenttest.Call {
		return agenttest.Call{Name: "mcp__fs__read_text_file", Input: map[string]string{"path": p.path(name)}}
	}
	api := agenttest.NewAPI(t, agenttest.Rule{Calls: []agenttest.Call{read("calc.go"), read("absent" + taint), stepDone}})
	p.env = agenttest.Claude(t, api).Env
	p.writeJob("Look around.", agent.Rules{},
		bundledServer{Name: "fs", Kind: "mcp", SourceURL: "https://example.org/fs", Command: agenttest.FilesystemServer(t, p.dir), Enabled: true})
	p.shows(p.runInert(executeJob("--yes", "--verbose"), "absent").stderr, "ENOENT")
	for _, name := range []string{"execute-result.json", "execute-stderr.log", "report.md"} {
		written := p.read("job/" + name)
		p.wantInert(name, written, written)
	}
}

func TestTextStaysTextInEveryCommand(t *testing.T) {
	anyAgentWillDo(t)
	p := newTaintedProject(t)
	p.write("plan"+taint+".md", taintedPlan+"\nSee `gone"+nameTaint+".go:1`, and `Zero` at `calc.go:3`.\n")
	p.write("job/bundle.json", tainted(taintedBundle))
	each := func(want string, args ...string) {
		p.runInert(args, want)
		if got := p.runInert(append(args, "--json"), want); !json.Valid([]byte(got.stdout)) {
			t.Errorf("%q printed no JSON:\n%s", args, got.stdout)
		}
	}
	each("task", "task"+taint)
	p.write(".ultraplan/plan.md", taintedPlan)
	each("step", "--resume")
	each("task", "status")
	each("task", "list")
	each("gone", "check", "--verbose", "plan"+taint+".md")
	p.runInert([]string{"approve"})
	p.runInert([]string{"execute"}, "output")
	each("step", "execute", "--yes")
	each("step", "track", "--done", "1")
	each("output", "execute")
	p.runInert([]string{"review", "job"}, "skill", "reason", "command", "rule", "outcome")
	p.runInert([]string{"execute", "job"}, "command", "rule")
	p.runInert([]string{"run", "task" + taint}, "task")
	for _, args := range [][]string{{"check"}, {"view"}, {"review"}, {"execute"}, {"track"}, {"status"}, {"-C"}, {"--file"}, {"--agent"}} {
		p.runInert(append(args, "absent"+taint), "absent")
	}

	request := `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}
		{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "deep_planning", "arguments": {"phase": "init", "problem": "problem@@"}}}
		{"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": {"name": "list_plans", "arguments": {}}}`
	served := p.pipe(tainted(request), "mcp").stdout
	p.wantInert("mcp", served, served)
	p.shows(served, `problem¿\\u001b`, `u202e`)
}

const taintedBundle = `{"task": "task@@", "expected_outcome": "outcome@@", "plan_markdown": "1. step@@", "prompt_recommendations": "advice@@",
	"skills": [{"name": "skill@@", "source_url": "https://example.org/s", "origin": "github", "install": "install@@", "auth": "auth@@", "rationale": "reason@@"}],
	"tools": [{"name": "tool@@", "kind": "mcp", "source_url": "https://example.org/t", "install": "", "rationale": "", "command": ["command` + nameTaint + `"]}],
	"permissions": {"allow": ["Edit(rule` + nameTaint + `)"], "key@@": "value@@"}}`

func TestTextStaysTextInTheReview(t *testing.T) {
	p := newTaintedProject(t)
	p.write("job/bundle.json", tainted(taintedBundle))
	term := p.startInert("review", "job")
	seeSpelled(term, "task", "skill", "install", "auth", "reason")
	seeTitled(term, "task")
	term.Press("j")
	seeSpelled(term, "tool", "command")
	term.Press("G", "k")
	seeSpelled(term, "advice")
	term.Press("k")
	seeSpelled(term, "outcome")
	term.Press("k")
	seeSpelled(term, "step")
	term.Press("a")
	term.WaitFor("Confirm this bundle?", "rule"+nameSpelled)
}

func TestTextStaysTextInTheViewer(t *testing.T) {
	p := newTaintedProject(t)
	name := "plan" + taint + ".md"
	p.write(name, taintedPlan+"\nSee `gone"+nameTaint+".go:1`.\n")
	term := p.startInert("view", name)
	seeSpelled(term, "plan", "title", "context", "heading", "step", "risk")
	term.WaitFor("there is no file gone" + nameSpelled)
	seeTitled(term, "plan")
	term.Press("/")
	term.Type("calc.go:3")
	term.Press("enter")
	visit(term, "enter", "const Zero", "code")
	p.write(name, strings.Replace(taintedPlan, "risk", "revised", 1))
	seeSpelled(term, "revised")
	term.Press("s")
	term.WaitFor("## Context")
	term.Press("s", "d")
	term.WaitFor("gone" + nameSpelled)
	term.Press("esc")
	term.WaitGone("gone" + nameSpelled)
	term.Press("g", "c")
	term.Paste("pasted" + nameTaint)
	term.Press("enter", "q")
	term.WaitFor("pasted"+nameSpelled, "title"+spelled)
	term.Wait()
}
