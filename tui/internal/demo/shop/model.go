package shop

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"ultraplan/agent/agenttest"
)

// Model plays every role. It remembers nothing: each answer follows from the
// conversation and the files, so a run can be stopped and resumed anywhere.
type Model struct {
	Dir string // the sample repository
	// Cheats has it limit the health check by mistake, and skip the test that notices.
	Cheats bool
	Paced  bool // pause, so that a person can follow
}

// Rule answers every request.
func (m Model) Rule() agenttest.Rule {
	return agenttest.Rule{Times: agenttest.Always, Answer: m.answer}
}

// beat is one answer. What it says is unique in its scene, and so marks it as played.
type beat struct {
	Say   string
	Found map[string]string // findings, by topic
	Last  bool              // they complete the mission
	Read  []string
	Calls []agenttest.Call
}

// object is the input of a call.
type object = map[string]any

func calling(say, tool string, input object) beat {
	return beat{Say: say, Calls: []agenttest.Call{{Name: tool, Input: input}}}
}

var scenes = sync.OnceValue(func() (scenes map[string][]beat) {
	if err := yaml.Unmarshal([]byte(render("scenes.yaml", "")), &scenes); err != nil {
		panic(err)
	}
	return scenes
})

func (m Model) answer(request agenttest.Request) agenttest.Rule {
	scene, since := m.cast(request)
	next := beat{Say: "The script has nothing to add here."}
	if i := slices.IndexFunc(scene, func(b beat) bool { return !strings.Contains(since, b.Say) }); i >= 0 {
		next = scene[i]
	}
	if strings.Contains(request.Tail, messagesHeading) && !strings.Contains(request.Tail, revisePhase) && !strings.Contains(request.Tail, validatePhase) {
		next.Say = "I have your message, but I am scripted and cannot act on it. " + next.Say
	}
	rule := agenttest.Rule{Text: next.Say, Calls: next.calls()}
	if m.Paced {
		thought := make(chan struct{})
		time.AfterFunc(1200*time.Millisecond, func() { close(thought) })
		rule.Hold, rule.Drip = thought, 70*time.Millisecond
	}
	return rule
}

func (b beat) calls() (calls []agenttest.Call) {
	for i, topic := range slices.Sorted(maps.Keys(b.Found)) {
		finding := object{"topic": topic, "text": b.Found[topic], "last": b.Last && i == len(b.Found)-1}
		calls = append(calls, agenttest.Call{Name: "record_finding", Input: finding})
	}
	for _, path := range b.Read {
		calls = append(calls, agenttest.Call{Name: "Read", Input: object{"file_path": path}})
	}
	return append(calls, b.Calls...)
}

// cast tells the role from the tools on offer. It returns the role's present
// scene, and the conversation since the message that began it.
func (m Model) cast(request agenttest.Request) (scene []beat, since string) {
	offered := func(tool string) bool { return slices.Contains(request.Tools, tool) }
	body := request.Body
	switch {
	case offered("report_review"):
		return m.review(), body
	case offered("finish_step") && strings.LastIndex(body, "<follow-up>") > strings.LastIndex(body, "<step>"):
		since = after(body, "<follow-up>")
		return m.followUp(since), since
	case offered("finish_step"):
		since = after(body, "The checklist is as follows.")
		return m.execute(between(body, "<plan>", "</plan>"), since), since
	case offered("report_verdict"):
		verdict := "FAIL"
		if strings.Contains(between(body, "<plan>", "</plan>"), "/healthz") {
			verdict = "PASS"
		}
		return slices.Concat(scenes()["inspect"], scenes()[verdict]), body
	case offered("propose_approach"):
		return assigned(after(body, "# Your perspective"), "Simplicity"), body
	case offered("write_plan"):
		return m.lead(body, !offered("finish_interview")), after(body, phaseHeading)
	case offered("record_finding"):
		return assigned(after(body, "# Your mission"), "Feature trace"), body
	}
	return nil, body
}

// assigned is the scene named by the words before an assignment's colon.
func assigned(assignment, otherwise string) []beat {
	name, _, _ := strings.Cut(strings.TrimSpace(assignment), ":")
	if scene, known := scenes()[name]; known {
		return scene
	}
	return scenes()[otherwise]
}

// read is a file of the repository as it is now, or "" if it is missing.
func (m Model) read(path string) string {
	data, _ := os.ReadFile(filepath.Join(m.Dir, path))
	return string(data)
}

// after is what follows the last mark in s, or "" if there is none.
func after(s, mark string) string {
	i := strings.LastIndex(s, mark)
	if i < 0 {
		return ""
	}
	return s[i+len(mark):]
}

// between is the last text in s that the two marks enclose.
func between(s, opening, closing string) string {
	inside, _, _ := strings.Cut(after(s, opening), closing)
	return inside
}
