package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ultraplan/agent/agenttest"
)

// killsVariable sets how many runs each of the random trials kills.
const killsVariable = "E2E_KILLS"

const journalFile = ".ultraplan/state/journal.jsonl"

func kills(t *testing.T, usual int) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(killsVariable), strconv.Itoa(usual)))
	must(t, err)
	return n
}

func (p *project) await(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(agenttest.Patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("never saw %s", what)
		}
	}
}

// survivors lists the processes that have the user's HOME.
func (p *project) survivors() []string {
	listing, err := exec.Command("ps", "axeww", "-o", "command").Output()
	must(p.t, err)
	return slices.DeleteFunc(strings.Split(string(listing), "\n"), func(line string) bool { return !strings.Contains(line, "HOME="+p.home) })
}

// killWhen runs the program, and kills it with -9 a while after due holds. Then
// no child may be left. It reports whether the program still ran.
func (p *project) killWhen(due func() bool, later time.Duration, args ...string) (killed bool) {
	p.t.Helper()
	var stderr bytes.Buffer
	cmd := p.command(args...)
	cmd.Stderr = &stderr
	must(p.t, cmd.Start())
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	p.await("the moment to kill", func() bool { return len(exited) > 0 || due() })
	time.Sleep(later)
	_ = cmd.Process.Kill()
	<-exited
	p.await("the end of every child", func() bool { return len(p.survivors()) == 0 })
	if code := cmd.ProcessState.ExitCode(); code > 0 && !strings.Contains(stderr.String(), "'ultraplan approve' again") {
		p.t.Fatalf("%v ended with %d:\n%s", args, code, &stderr)
	}
	return !cmd.ProcessState.Exited()
}

// journalGrows holds once the journal has that many more lines than now.
func (p *project) journalGrows(lines int) func() bool {
	lines += strings.Count(p.read(journalFile), "\n")
	return func() bool { return strings.Count(p.read(journalFile), "\n") >= lines }
}

// journalRecords is the journal without its header, whose format may rise.
func (p *project) journalRecords() string {
	_, records, _ := strings.Cut(p.read(journalFile), "\n")
	return records
}

// keptItsWord checks that all that the model was told is saved stands on disk.
func (h headless) keptItsWord() {
	h.t.Helper()
	acknowledged := map[string]string{
		"ask_user": "answered", "finish_interview": "briefed", "propose_approach": "proposed",
		"choose_approach": "chose", "write_plan": "presented", "report_verdict": "reviewed",
	}
	journal, notes := h.read(journalFile), h.read(".ultraplan/notes.md")
	for _, request := range h.api.Requests() {
		for _, result := range request.Results {
			switch {
			case result.Failed:
			case result.Tool == "record_finding":
				h.shows(journal, throttleFindings[missionOf(request)])
				h.shows(notes, throttleFindings[missionOf(request)])
			default:
				h.shows(journal, `"type":"`+acknowledged[result.Tool]+`"`)
			}
		}
	}
}

func TestKillInMidExplorationRerunsOnlyUnfinishedLanes(t *testing.T) {
	t.Parallel()
	h := newHeadless(t, agenttest.Rule{When: "mission\n\nFind the tests", Hold: make(chan struct{})}, methodRule("complex"))
	h.killWhen(func() bool {
		return len(h.asked("explorer")) == 3 && strings.Count(h.read(journalFile), `"lane-ended"`) == 2
	}, 0, throttleTask)
	h.stands("explore", false)
	h.keptItsWord()

	h.ends(0, throttleTask)
	if again := h.asked("explorer")[3:]; len(again) != 1 || missionOf(again[0]) != "Find the tests" {
		t.Errorf("%d explorers ran again", len(again))
	}
	h.shows(h.read(".ultraplan/notes.md"), slices.Collect(maps.Values(throttleFindings))...)
}

// TestKillsAtRandomWithAnAgent takes major tasks to their second approval, killing
// each run a few events further on, until it has killed enough.
func TestKillsAtRandomWithAnAgent(t *testing.T) {
	t.Parallel()
	// Without the agent the whole test skips here. Seeds that skipped would never end the loop.
	newHeadless(t)
	left, byPhase := kills(t, 4), map[string]int{}
	for seed := uint64(1); left > 0 && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, h := rand.New(rand.NewPCG(seed, 0)), newHeadless(t, methodRule("major"))
			var s standing
			for next := throttleTask; s.Phase != "bundle"; {
				due := h.journalGrows(random.IntN(12))
				if left == 0 {
					due = func() bool { return false }
				}
				// Half the kills come right behind a write, and half while an agent starts or talks.
				later := time.Duration(random.Int64N(int64([]time.Duration{3 * time.Millisecond, time.Second}[random.IntN(2)])))
				before := h.journalRecords()
				killed := h.killWhen(due, later, next)
				if whole := before[:strings.LastIndex(before, "\n")+1]; !strings.HasPrefix(h.journalRecords(), whole) {
					t.Fatalf("the journal lost some of:\n%s", whole)
				}
				h.keptItsWord()
				if strings.Contains(h.read(journalFile), `"started"`) {
					s = h.reports(0, "status")
				}
				if killed {
					left--
					byPhase[cmp.Or(s.Phase, "launch")]++
				}
				next = map[bool]string{true: "approve", false: throttleTask}[s.Phase == "validate"]
			}
			journal := h.read(journalFile)
			if h.read(".ultraplan/plan.md") != mendedThrottlePlan || s.Review.Verdict != "PASS" || len(s.Assumptions) != 1 ||
				strings.Count(journal, `"type":"proposed"`) != 3 || strings.Count(journal, `"type":"found"`) != 3 || strings.Contains(journal, `"author":"user"`) {
				t.Errorf("it ended at %+v, with this journal:\n%s", s, journal)
			}
		})
	}
	t.Logf("kills by phase: %v", byPhase)
}

// TestKillsAtRandomWithoutAnAgent aims at the program's own writes, archiving among them.
func TestKillsAtRandomWithoutAnAgent(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"lamp.go": "package lamp\n\nfunc ShowLamp() {}\n"})
	random := rand.New(rand.NewPCG(1, 0))
	began := time.Now()
	p.ends(0, "dim the lamp")
	span := time.Since(began)
	for n, left := 0, kills(t, 8); left > 0; n++ {
		edit := fmt.Sprintf("\nThe hand edit of round %d.\n", n)
		p.write(".ultraplan/plan.md", p.read(".ultraplan/plan.md")+edit)
		task := fmt.Sprint("dim the lamp ", n)
		if p.killWhen(func() bool { return true }, time.Duration(random.Int64N(int64(span))), "--fresh", task) {
			left--
		} else {
			span -= span / 10
		}
		again := []string{"--fresh", task}
		if strings.Contains(p.read(journalFile), task) {
			again = again[1:]
		}
		if s := p.reports(0, again...); s.Task != task || !s.Outline || !strings.Contains(s.Markdown, "**File**: `lamp.go:3`") {
			t.Fatalf("round %d stands at %+v", n, s)
		}
		plans, err := os.ReadDir(p.path(".ultraplan/archive"))
		must(t, err)
		if len(plans) != n+1 || !slices.ContainsFunc(plans, func(plan os.DirEntry) bool {
			folder := ".ultraplan/archive/" + plan.Name()
			return strings.HasSuffix(p.read(folder+"/plan.md"), edit) && p.read(folder+"/state/journal.jsonl") != ""
		}) {
			t.Fatalf("round %d is not archived whole, and once, in %v", n, plans)
		}
	}
}
