package costbench

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ultraplan/agent/agenttest"
)

// plain is an agent's own program. Its one conversation plans, and once the plan is approved does the work.
type plain interface {
	hands
	run(command string) agenttest.Call
	// delegate starts a subagent of a kind, which is "explore", "design" or "review".
	delegate(lane, kind, prompt string) agenttest.Call
	// present shows the plan to the user. With no call it is said in words, which ends the turn.
	present(r agenttest.Request, plan string) []agenttest.Call
	// play has it plan, calls approved if that ends a turn, and has it do the work.
	play(r *run, approved func())
}

var laneMark = regexp.MustCompile(`You are the ([a-z]+[ -][a-z0-9]+)\.`)

func plainLane(r agenttest.Request) string {
	switch mark := laneMark.FindStringSubmatch(r.Raw); {
	case len(r.Tools) == 0:
		return ""
	case strings.Contains(r.Raw, task+"."):
		return "main"
	case mark != nil:
		return mark[1]
	}
	return ""
}

func playPlain(r *run) {
	p := map[string]plain{"claude": claude{fileTools{r.dir}}, "opencode": opencode{fileTools{r.dir}}, "codex": codex{}}[r.user.Name]
	w := r.work
	delegate := func(lane, kind, prompt string) agenttest.Call {
		return p.delegate(lane, kind, "You are the "+lane+". The task: "+task+", and change no behaviour.\n\n"+prompt)
	}
	planning := exploring(p, w.read)
	doing := append(editing(p, w), calls(p.run(w.verification())))
	if w.staffed {
		planning = append(exploring(p, nil),
			calls(delegate(explorerLane(0), "explore", w.mission(0)), delegate(explorerLane(1), "explore", w.mission(1))),
			calls(delegate("lone designer", "design", "Design it from these findings.\n"+findingsOf(w.read))),
			reading(p, blocks(w.changed()...), blocks(w.reused...)),
			calls(delegate("plan reviewer", "review", "Try to break this plan.\n"+w.plan())))
		doing = append(doing, calls(delegate("code reviewer", "review", "Review the uncommitted change against this plan.\n"+w.plan())))
	}
	planning = append(planning, func(request agenttest.Request) []agenttest.Call { return p.present(request, w.plan()) })
	main := &part{role: "main", words: w.plan(), beats: planning}
	r.laneOf, r.parts = plainLane, map[string]*part{
		"main":          main,
		"lone designer": {role: "designer", beats: []beat{reading(p, blocks(w.read...))}, words: w.approach()},
		"plan reviewer": {role: "plan reviewer", beats: []beat{reading(p, blocks(w.changed()...), blocks(w.reused...))}, words: "PASS"},
		"code reviewer": {role: "code reviewer", words: reviewed, beats: []beat{func(request agenttest.Request) []agenttest.Call {
			return append(reading(p, asChanged(w.changed()...))(request), p.run("git diff"))
		}}},
	}
	for explorer := range 2 {
		r.parts[explorerLane(explorer)] = &part{role: "explorer", beats: exploring(p, w.share(explorer)), words: findingsOf(w.share(explorer))}
	}
	p.play(r, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		main.beats, main.words = doing, "The notes are in place, and the check passes."
	})
}

// claude is Claude Code in its plan mode. It has no tool to search but its shell.
type claude struct{ fileTools }

func (c claude) search(pattern string) agenttest.Call {
	return c.run("grep -rn '" + pattern + "' . | head")
}

func (claude) run(command string) agenttest.Call { return call("Bash", object{"command": command}) }

func (claude) delegate(lane, kind, prompt string) agenttest.Call {
	kinds := map[string]string{"explore": "Explore", "design": "Plan", "review": "general-purpose"}
	return call("Agent", object{"description": lane, "subagent_type": kinds[kind], "prompt": prompt, "run_in_background": false})
}

var planFile = regexp.MustCompile(`create your plan at (\S+)`)

func (claude) present(r agenttest.Request, plan string) []agenttest.Call {
	return []agenttest.Call{call("Write", object{"file_path": planFile.FindStringSubmatch(r.Body)[1], "content": plan}), call("ExitPlanMode", object{})}
}

// play says yes to every question of the CLI.
func (claude) play(r *run, approved func()) {
	r.user.WriteFile(".claude/settings.json", `{"useAutoModeDuringPlan": false}`) // or a model of its own would judge each subagent
	cmd := r.user.Command(r.dir, "/usr/bin/env", "claude", "-p", "--permission-mode=plan", "--permission-prompt-tool=stdio",
		"--input-format=stream-json", "--output-format=stream-json", "--verbose")
	input, err := cmd.StdinPipe()
	must(r.b, err)
	output, err := cmd.StdoutPipe()
	must(r.b, err)
	must(r.b, cmd.Start())
	lines, answers := json.NewDecoder(output), json.NewEncoder(input)
	must(r.b, answers.Encode(object{"type": "user", "message": object{"role": "user", "content": task + "."}}))
	for {
		var line struct {
			Type    string
			ID      string `json:"request_id"`
			Request struct {
				Tool  string `json:"tool_name"`
				Input json.RawMessage
			}
		}
		must(r.b, lines.Decode(&line))
		if line.Type == "result" {
			break
		}
		yes := object{"behavior": "allow", "updatedInput": line.Request.Input}
		if line.Request.Tool == "ExitPlanMode" {
			yes["updatedPermissions"] = []object{{"type": "setMode", "mode": "acceptEdits", "destination": "session"}}
			approved()
		}
		if line.Type == "control_request" {
			must(r.b, answers.Encode(object{"type": "control_response", "response": object{"subtype": "success", "request_id": line.ID, "response": yes}}))
		}
	}
	must(r.b, input.Close())
	must(r.b, cmd.Wait())
}

const goAhead = "Approved. Go ahead."

// opencode plans with its plan agent, and goes on with its build agent.
type opencode struct{ fileTools }

func (opencode) run(command string) agenttest.Call {
	return call("Bash", object{"command": command, "description": "Check"})
}

func (opencode) delegate(lane, _, prompt string) agenttest.Call {
	return call("task", object{"description": lane, "subagent_type": "explore", "prompt": prompt})
}

func (opencode) present(agenttest.Request, string) []agenttest.Call { return nil }

func (opencode) play(r *run, approved func()) {
	r.command("opencode", "run", "--agent=plan", task+".")
	approved()
	r.command("opencode", "run", "--continue", "--agent=build", goAhead)
}

// codex calls its tools from scripts. Its subagents start without the conversation, as the others' do.
type codex struct{}

func (codex) run(command string) agenttest.Call {
	return agenttest.Call{Name: "exec", Input: fmt.Sprintf("text((await tools.exec_command({cmd: %s})).output)", spelled(command))}
}

func (c codex) search(pattern string) agenttest.Call {
	return c.run("grep -rn '" + pattern + "' . | head")
}

func (c codex) read(path string) agenttest.Call { return c.run("cat " + path) }

func (codex) edit(p place) agenttest.Call {
	added := "+" + strings.ReplaceAll(strings.TrimSuffix(p.addition(), "\n"), "\n", "\n+")
	patch := fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n@@\n%s\n %s\n*** End Patch", p.path, added, p.first)
	return agenttest.Call{Name: "exec", Input: "await tools.apply_patch(" + spelled(patch) + ")"}
}

func (codex) delegate(lane, _, prompt string) agenttest.Call {
	return call("collaboration_spawn_agent", object{"task_name": strings.NewReplacer(" ", "_", "-", "_").Replace(lane), "fork_turns": "none", "message": prompt})
}

func (codex) present(agenttest.Request, string) []agenttest.Call { return nil }

func (codex) play(r *run, approved func()) {
	r.waiting = func(lane string, request agenttest.Request) []agenttest.Call {
		spawned := 0
		for _, e := range r.log {
			spawned += len(slices.DeleteFunc(slices.Clone(e.Reply), func(block object) bool { return block["name"] != "collaboration_spawn_agent" }))
		}
		if lane != "main" || strings.Count(request.Raw, "Message Type: FINAL_ANSWER") >= spawned {
			return nil
		}
		return []agenttest.Call{call("collaboration_wait_agent", object{"timeout_ms": 120_000})}
	}
	const unconfined = "--dangerously-bypass-approvals-and-sandbox" // the commands are the script's, in a scratch copy
	r.command("codex", "exec", unconfined, "Plan this, and wait for my approval: "+task+".")
	approved()
	r.command("codex", "exec", unconfined, "resume", "--last", goAhead)
}
