package costbench

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"ultraplan/agent/agenttest"
)

// This file has what the scripts of both sides share.

// readsAtOnce is how many files a model opens in one answer while it is still finding its way.
const readsAtOnce = 4

// A beat gives a role's next answer, or none if the request makes it needless.
type beat func(agenttest.Request) []agenttest.Call

// part is what is left of one conversation's script. Words end it, unless a call has.
type part struct {
	role  string
	beats []beat
	words string
}

// hands makes the calls by which an agent works on a repository.
type hands interface {
	search(pattern string) agenttest.Call
	read(path string) agenttest.Call
	edit(p place) agenttest.Call
}

func calls(list ...agenttest.Call) beat {
	return func(agenttest.Request) []agenttest.Call { return list }
}

// reading opens each file whole of which the request lacks a needed line.
func reading(h hands, needs ...[]need) beat {
	return func(r agenttest.Request) (reads []agenttest.Call) {
		for _, path := range lacking(r.Body, slices.Concat(needs...)) {
			reads = append(reads, h.read(path))
		}
		return reads
	}
}

// exploring is a search, and then the first reading of some files.
func exploring(h hands, places []place) []beat {
	beats := []beat{calls(h.search("audit note"))}
	for some := range slices.Chunk(places, readsAtOnce) {
		beats = append(beats, reading(h, toChange(some...)))
	}
	return beats
}

// editing is an answer for each step, with any reading that it needs first. closing goes with each step's edits.
func editing(h hands, w work, closing ...agenttest.Call) (beats []beat) {
	for i, step := range w.steps {
		needs := slices.Concat(toChange(step...), blocks(w.reused[min(i, len(w.reused)-1)]))
		if i == 2 {
			needs = append(needs, blocks(w.unforeseen...)...)
		}
		var edits []agenttest.Call
		for _, p := range step {
			edits = append(edits, h.edit(p))
		}
		beats = append(beats, reading(h, needs), calls(append(edits, closing...)...))
	}
	return beats
}

// stage plays the parts, and keeps the log.
type stage struct {
	b     *testing.B
	parts map[string]*part // by lane
	// laneOf is "" for a request that is no part of the work, such as one for a title. That is not priced.
	laneOf func(agenttest.Request) string
	// waiting, if set, gives the calls of a lane that has to wait for others.
	waiting func(lane string, r agenttest.Request) []agenttest.Call

	mu  sync.Mutex
	log []exchange
}

func (s *stage) answer(r agenttest.Request) agenttest.Rule {
	s.mu.Lock()
	defer s.mu.Unlock()
	lane := s.laneOf(r)
	p := s.parts[lane]
	if p == nil {
		return agenttest.Rule{Text: "ok"}
	}
	for _, result := range r.Results {
		if result.Failed {
			s.b.Errorf("%s: a call of %s failed: %.600s", lane, result.Tool, result.Text)
		}
	}
	var rule agenttest.Rule
	if s.waiting != nil {
		rule.Calls = s.waiting(lane, r)
	}
	for len(rule.Calls) == 0 && len(p.beats) > 0 {
		rule.Calls = p.beats[0](r)
		p.beats = p.beats[1:]
	}
	if len(rule.Calls) == 0 {
		rule.Text = p.words
	}
	s.record(p.role, lane, r, rule)
	return rule
}

func (s *stage) record(role, lane string, r agenttest.Request, rule agenttest.Rule) {
	e := exchange{Role: role, Lane: lane, Sent: len(s.log), Answered: len(s.log)}
	must(s.b, json.Unmarshal([]byte(r.Raw), &e.Body))
	if rule.Text != "" {
		e.Reply = []object{{"type": "text", "text": rule.Text}}
	}
	for _, call := range rule.Calls {
		name, input := r.Respell(call)
		var decoded any = string(input)
		_ = json.Unmarshal(input, &decoded) // a script stays text
		e.Reply = append(e.Reply, object{"type": "tool_use", "name": name, "input": decoded})
	}
	s.log = append(s.log, e)
}

func explorerLane(explorer int) string { return fmt.Sprint("explorer-", explorer+1) }

// fileTools are the hands of an agent with tools to read, search and edit.
type fileTools struct{ dir string }

func (fileTools) search(pattern string) agenttest.Call {
	return agenttest.Call{Name: "Grep", Input: object{"pattern": pattern}}
}

func (t fileTools) read(path string) agenttest.Call {
	return agenttest.Call{Name: "Read", Input: object{"file_path": t.dir + "/" + path}}
}

func (t fileTools) edit(p place) agenttest.Call {
	return agenttest.Call{Name: "Edit", Input: object{"file_path": t.dir + "/" + p.path, "old_string": p.first, "new_string": p.addition() + p.first}}
}

func findingsOf(places []place) string {
	var lines []string
	for _, p := range places {
		lines = append(lines, finding(p))
	}
	return strings.Join(lines, "\n")
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
