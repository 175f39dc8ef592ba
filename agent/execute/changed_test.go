package execute

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/plan/work"
)

// runs is a step that runs a shell command, and is done.
func runs(command string) func(stage) {
	return func(s stage) {
		s.shell(command)
		done(s)
	}
}

func (s stage) shell(command string) {
	s.use(agent.Call{Tool: "Bash", Command: command}, func() {
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir = s.Spec.Dir
		must(cmd.Output())
	})
}

// newShellRig makes a rig whose user allows each command that no rule denies, and has a name in git.
func newShellRig(t *testing.T, script ...func(stage)) *rig {
	g := newRig(t, script...)
	g.trusting = true
	g.git("config", "user.name", "The User")
	g.git("config", "user.email", "user@example.com")
	g.save(".git/info/exclude", ".ultraplan/\n")
	return g
}

func (g *rig) git(args ...string) string {
	g.t.Helper()
	return repotest.Git(g.t, g.job.Dir, args...)
}

func (g *rig) changes(scope work.Scope) work.Changes {
	return must(g.Work().Differ().Changes(g.t.Context(), scope))
}

func (g *rig) tryUndo(target work.Target) (*work.Undo, error) {
	undo, err := g.PlanUndo(g.t.Context(), target)
	if err != nil {
		return nil, err
	}
	return undo, g.Undo(undo)
}

func (g *rig) undo(target work.Target) *work.Undo { return must(g.tryUndo(target)) }

// propose works a commit out and verifies it, as both fronts do.
func (g *rig) propose(request work.Request) (Proposal, error) {
	proposal, err := g.Propose(g.t.Context(), request)
	if err == nil && proposal.NeedsVerifying() {
		err = g.VerifyProposal(proposal)
	}
	return proposal, err
}

func (g *rig) commit(request work.Request) Proposal {
	proposal := must(g.propose(request))
	must(g.Commit(proposal))
	return proposal
}

// listed has "action path by whom" for each file, with a ! if it is unplanned.
func (g *rig) listed(scope work.Scope) string {
	var rows []string
	for _, f := range g.changes(scope).Files {
		rows = append(rows, fmt.Sprintf("%s %s%s by %s", f.Action(), f.Path, map[bool]string{false: "!"}[f.Planned], f.By))
	}
	return strings.Join(rows, "; ")
}

func TestWhatCommandsDoIsSeenAndUndoneAndWhatTheUserDoesMeanwhileIsNot(t *testing.T) {
	var g *rig
	g = newShellRig(t, greets, func(s stage) {
		s.shell("mv poem.txt verse.txt")
		g.save("mine.txt", "while the model thinks\n")
		g.replace("verse.txt", "seven", "my seven")
		runs("chmod +x a.txt; echo b > b.txt; echo x > extra.txt")(s)
	}, done)
	g.after(g.open().Start(false))
	g.is(g.listed(work.Scope{}), "modify a.txt by step 1, step 2; create b.txt by step 2; create extra.txt! by step 2; rename verse.txt by step 2")
	g.is(g.listed(work.Scope{Step: 1}), "modify a.txt by step 1, step 2")
	g.is(g.changes(work.Scope{}).Files[0].Asked, "Files")

	g.git("clean", "-fdXq")
	g.undo(work.Target{All: true})
	g.is(g.git("status", "--porcelain"), "M poem.txt\n?? mine.txt")
	g.is(g.read("poem.txt"), strings.Replace(poem, "seven", "my seven", 1))
	g.is(states(g.Snapshot()), "open open open: ready")

	g.open().undo(work.Target{Redo: true})
	g.is(g.read("verse.txt")+g.read("a.txt")+g.read("poem.txt"), strings.Replace(poem, "seven", "my seven", 1)+"hello\n")
	g.is(states(g.Snapshot()), "done done done: due")

	g.undo(work.Target{Paths: []string{"verse.txt", "poem.txt"}})
	g.is(g.listed(work.Scope{}), "modify a.txt by step 1, step 2; create b.txt by step 2; create extra.txt! by step 2")
	g.is(g.read("poem.txt"), strings.Replace(poem, "seven", "my seven", 1))
}

func TestAnUndoThatAKillCutShortIsFinished(t *testing.T) {
	g := newShellRig(t, writes("a.txt", "hello\n", "b.txt", "b\n"), done, done)
	g.after(g.open().Start(false))
	planned := must(g.PlanUndo(t.Context(), work.Target{Step: 1}))
	g.ok(errors.Join(g.undoer.openBoxes(planned), g.record(state.UndoBegan(planned.Undo))))
	g.ok(os.Remove(filepath.Join(g.job.Dir, "b.txt")))
	g.is(states(g.open().Snapshot()), "open done done: ready")
	g.is(g.git("status", "--porcelain"), "")
}

func TestARepeatedUndoIsTakenBackByOneRedo(t *testing.T) {
	g := newShellRig(t, greets, done, done)
	g.after(g.open().Start(false))
	g.undo(work.Target{All: true})
	g.undo(work.Target{All: true})
	g.undo(work.Target{Redo: true})
	g.is(g.read("a.txt"), "hello\n")
}

func TestASwappedBranchOrAStashPausesOnce(t *testing.T) {
	for command, want := range map[string]string{
		"checkout -qb other": "git has gone from the branch main to the branch other",
		"stash -q":           "the run's changes are no longer in the files",
	} {
		t.Run(command, func(t *testing.T) {
			var g *rig
			g = newShellRig(t, greets, func(s stage) {
				g.git(strings.Fields(command)...)
				s.write("b.txt", "too early")
			}, writes("a.txt", "hello\n", "b.txt", "b\n"), done)
			s := g.after(g.open().Start(false))
			g.has(fmt.Sprint(s.Halt.Cause()), want)
			g.is(g.read("b.txt"), "")
			g.is(g.after(g.open().Start(false)).Complete(), true)
		})
	}
}

func TestWorkByHandIsTheChangeWhereNoAgentDidAStep(t *testing.T) {
	g := newShellRig(t)
	g.job.Agent = nil
	g.save("before.txt", "mine\n")
	g.open().save("a.txt", "hello\n")
	for step := range 3 {
		g.ok(g.Tick(step+1, true))
	}
	g.is(g.after(g.Verify()).Complete(), true)
	g.is(g.listed(work.Scope{}), "modify a.txt by work by hand")
}

func TestARevisedPlanKeepsTheWorkOfTheStepsThatItDrops(t *testing.T) {
	g := newShellRig(t, greets, writes("b.txt", "b\n"), done, done)
	g.after(g.open().Start(false))
	g.job.Plan = strings.Replace(samplePlan, "2. Create `b.txt`", "2. Think of `b.txt`", 1)
	g.after(g.open().Start(false))
	g.is(g.listed(work.Scope{}), "modify a.txt by step 1; create b.txt by earlier step 1")
	g.has(g.read(reportPath), "Earlier step 1: Create `b.txt`")
	g.undo(work.Target{Step: 4})
	g.is(g.git("status", "--porcelain"), "M a.txt")
}
