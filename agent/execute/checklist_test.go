package execute

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ultraplan/plan/work"
)

func TestABoxTickedInAnEditorShowsAndCounts(t *testing.T) {
	g := newRig(t, greets, done).open()
	g.replace(listPath, "- [ ] Create `b.txt`", "- [x] Create `b.txt`\n- [ ] Delete everything")
	g.until(func(s Snapshot) bool { return s.Steps[1].State == Done && len(s.Added) == 1 })
	g.is(g.after(g.Start(false)).Complete(), true)
	g.has(g.actor.Heard()[1], "step 3 of 3")
	g.is(strings.Contains(fmt.Sprint(g.actor.Heard()), "Delete everything"), false)
	g.has(g.read(reportPath), "2. **done, ticked by hand", "- Delete everything")

	g.replace(listPath, "[x] Create", "[ ] Create")
	g.until(func(s Snapshot) bool { return s.Next == 2 })
	g.ok(g.Tick(2, true))
	g.is(g.Snapshot().Stage, Due)
}

func TestARevisedPlanKeepsTheTicksOfUnchangedSteps(t *testing.T) {
	g := newRig(t).open()
	g.ok(g.Tick(1, true))
	g.ok(g.Tick(2, true))
	g.save(listPath, g.read(listPath)+"\nMy own remark\n")
	earlier := g.read(listPath)
	g.job.Plan = strings.Replace(samplePlan, "1. Greet in `a.txt`\n2. Create `b.txt`", "1. Create `b.txt` twice\n2. Greet in `a.txt`", 1)
	g.is(states(g.open().Snapshot()), "open done open: ready")
	g.has(g.read(listPath), "Ticked step 2")
	kept := must(filepath.Glob(g.place.Folder.Path("task_plan.*.md")))
	g.is(g.read(relative(g.job.Dir, kept[0])), earlier)
}

func TestLostBoxesComeBack(t *testing.T) {
	g := newRig(t, greets)
	g.after(g.open().Start(false))
	g.replace(listPath, "- [ ] Polish `poem.txt:5`\n", "")
	g.open().has(g.read(listPath), "- [ ] Polish `poem.txt:5`\n")
	g.ok(g.place.Folder.Remove("task_plan.md"))
	g.is(states(g.open().Snapshot()), "done blocked open: blocked")
}

func TestAPlanWithoutStepsOrCommandsIsOneStepAndNotVerified(t *testing.T) {
	g := newRig(t, done)
	g.job.Plan = "Just greet."
	s := g.after(g.open().Start(false))
	g.is(s.Complete(), true)
	g.is(s.Summary(), "1 of 1 step done; not verified: the plan names no command to run")
}

func byHand(t *testing.T, command string) *rig {
	g := newRig(t)
	g.job.Agent, g.job.Plan = nil, "## Steps\n1. Work\n\n## Verification\n```sh\n"+command+"\n```\n"
	return g
}

func TestWithNoAgentTheUserTicksAndTheProgramVerifies(t *testing.T) {
	g := byHand(t, `sh -c 'printf "\033[31mred\033[0m\n1%%\r2%%\n\033]0;title\a" >&2; exit 7'`+"\ntouch later").open()
	g.is(g.after(g.Start(false)).Halt.Cause(), errNoAgent)
	g.save(reportPath, "my edit")
	g.ok(g.Tick(1, true))
	g.is(g.after(g.Start(false)).Verification.Last().ExitCode, 7)
	g.has(g.read(reportPath), "red\n2%\n<U+001B>]0;title", "`touch later` was not run")
	g.is(len(must(filepath.Glob(g.place.Folder.Path("report.*.md")))), 1)
}

func TestAVerificationThatHangsIsStoppedAndFails(t *testing.T) {
	g := byHand(t, "sleep 600")
	g.job.Timeout = 50 * time.Millisecond
	g.ok(g.open().Tick(1, true))
	g.has(g.after(g.Verify()).Summary(), "time limit")
}

func TestARevisionKeepsTheWorkOfUnchangedSteps(t *testing.T) {
	g := newRig(t, greets, writes("b.txt", "b"), func(stage) {}, func(stage) {}, done, done)
	g.after(g.open().Start(false))
	g.job.Plan = strings.Replace(samplePlan, "1. Greet in `a.txt`\n2. Create `b.txt`", "1. Check `b.txt`\n2. Greet in `a.txt`", 1)
	g.is(states(g.open().Snapshot()), "open done blocked: ready")
	g.after(g.Start(false))
	g.has(g.read(reportPath), "| `a.txt` | yes | step 2 |", "| `b.txt` | yes | earlier step 1 |", "$1.50")
	g.undo(work.Target{Step: 2})
	g.is(g.read("a.txt"), "bye\n")
}
