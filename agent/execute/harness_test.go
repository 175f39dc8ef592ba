package execute

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/fake"
	"ultraplan/agent/process"
	"ultraplan/plan/journal"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo/repotest"
)

func TestMain(m *testing.M) {
	process.RunGuard()
	conversation.FirstWait = time.Millisecond
	home := must(os.MkdirTemp("", "home"))
	os.Setenv("HOME", home)
	os.Unsetenv("CLAUDE_CONFIG_DIR")
	os.Setenv("SHOP_API_TOKEN", "withheld-4711")
	defer os.RemoveAll(home)
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// stage is a session, as a script sees it.
type stage struct{ *fake.Session }

func (s stage) use(call agent.Call, act func()) agent.Verdict {
	call.ID = fmt.Sprint(time.Now().UnixNano())
	s.Emit(agent.ToolStarted{Call: call})
	verdict := s.Spec.Grant.Judge(s.Turn(), call)
	if verdict.Allow {
		act()
	}
	s.Emit(agent.ToolEnded{ID: call.ID})
	s.Emit(agent.Text{}) // is taken only when the event before it has been handled
	return verdict
}

func (s stage) write(name, content string) agent.Verdict {
	path := filepath.Join(s.Spec.Dir, name)
	return s.use(agent.Call{Tool: "Write", Path: path}, func() { save(path, content) })
}

func (s stage) bash(command string) agent.Verdict {
	return s.use(agent.Call{Tool: "Bash", Command: command}, func() {})
}

func done(s stage) { _, _ = s.Host("finish_step", `{"status":"done","note":"As planned."}`) }

// writes is a step that writes files, as name, content, name, content..., and is done.
func writes(files ...string) func(stage) {
	return func(s stage) {
		for file := range slices.Chunk(files, 2) {
			s.write(file[0], file[1])
		}
		done(s)
	}
}

func hangs(s stage) { <-s.Turn().Done() }

func save(path, content string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		panic(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		panic(err)
	}
}

const (
	poem       = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n"
	samplePlan = "# Implementation Plan: Greet\n\n## Context\nSay hello.\n\n## Changes\n\n### Files\n" +
		"- **File**: `a.txt`\n- **File**: `b.txt` (new)\n- **File**: `poem.txt:5`\n\n" +
		"## Implementation Sequence\n1. Greet in `a.txt`\n2. Create `b.txt`\n3. Polish `poem.txt:5`\n\n" +
		"## Verification\n- `grep hello a.txt`\n- Read the poem aloud\n"
)

// rig is a repository with a job on samplePlan, in which any file may be edited.
type rig struct {
	*Run
	t      testing.TB
	job    Job
	place  journal.Place
	budget conversation.Budget
	actor  *fake.Agent
	// trusting means that the user allows each call that asks, while the test waits.
	trusting bool
}

func newRig(t *testing.T, script ...func(stage)) *rig {
	t.Parallel()
	return rigIn(t, repotest.New(t, repotest.Files{"a.txt": "bye\n", "poem.txt": poem}), script...)
}

func rigIn(t testing.TB, dir string, script ...func(stage)) *rig {
	g := &rig{t: t, actor: fake.Playing()}
	for _, play := range script {
		g.actor.Script = append(g.actor.Script, func(s *fake.Session) { play(stage{s}) })
	}
	folder := disk.At(dir).Sub(".ultraplan")
	g.place.Folder = folder
	g.job = Job{
		Bundle: folder.Sub("bundle"), State: disk.At(t.TempDir()), Dir: dir, Task: "Greet the world", Plan: samplePlan,
		Agent: g.actor, Grant: agent.Grant{Rules: agent.Rules{Allow: []string{"Edit"}, Deny: []string{"Bash(rm:*)"}}},
	}
	t.Cleanup(g.close)
	return g
}

func (g *rig) close() {
	if g.Run != nil {
		g.Close()
		g.job.Journal.Close()
		g.Run = nil
	}
}

// open opens the job, or opens it anew.
func (g *rig) open() *rig {
	g.close()
	g.place.Trust = disk.NewTrust(g.job.State)
	g.job.Journal = must(g.place.Open(g.t.Context()))
	g.job.Meter = conversation.NewMeter(g.job.Journal, g.budget)
	g.Run = must(Open(g.job))
	return g
}

func (g *rig) until(holds func(Snapshot) bool) Snapshot {
	g.t.Helper()
	changes := g.Changes()
	for deadline := time.After(30 * time.Second); ; {
		s := g.Snapshot()
		if holds(s) {
			return s
		}
		if g.trusting && s.Request != nil && s.Request.Call != "" {
			g.Reply(s.Request, Reply{Allow: true})
		}
		select {
		case <-changes:
		case <-deadline:
			g.t.Fatalf("still waiting at %+v", s)
		}
	}
}

// after waits until the work that a command began has stopped.
func (g *rig) after(err error) Snapshot {
	g.t.Helper()
	g.ok(err)
	return g.until(func(s Snapshot) bool { return !s.Busy() })
}

func (g *rig) ok(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *rig) request() *Request {
	g.t.Helper()
	return g.until(func(s Snapshot) bool { return s.Request != nil }).Request
}

func (g *rig) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(g.job.Dir, name))
	return string(data)
}

func (g *rig) save(name, content string) { save(filepath.Join(g.job.Dir, name), content) }

func (g *rig) replace(name, old, fresh string) {
	g.t.Helper()
	g.has(g.read(name), old)
	g.save(name, strings.Replace(g.read(name), old, fresh, 1))
}

func (g *rig) has(text string, parts ...string) {
	g.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			g.t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func (g *rig) is(got, want any) {
	g.t.Helper()
	if got != want {
		g.t.Errorf("got %q, want %q", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func states(s Snapshot) string {
	var words []string
	for _, step := range s.Steps {
		words = append(words, string(step.State))
	}
	return strings.Join(words, " ") + ": " + string(s.Stage)
}

const (
	listPath   = ".ultraplan/task_plan.md"
	notesPath  = ".ultraplan/notes.md"
	reportPath = ".ultraplan/report.md"
)
