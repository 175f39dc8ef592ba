package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ultraplan/agent/agenttest"
)

// killer kills the stages of one plan's work at seeded random moments.
type killer struct {
	random  *rand.Rand
	left    int
	spans   map[string]time.Duration // how long each stage took when it ran whole
	byStage map[string]int
}

// moment is when to kill a stage's next try, if at all. The first run of a stage is only timed.
func (k *killer) moment(stage string, try int) (after time.Duration, kill bool) {
	if k.left == 0 || k.spans[stage] == 0 || try >= k.most() {
		return 0, false
	}
	return time.Duration(k.random.Int64N(int64(k.spans[stage]))), true
}

// most is how often one stage is killed in a row.
func (k *killer) most() int { return 1 + k.left/50%3 }

func (k *killer) count(stage string) {
	k.left--
	k.byStage[stage]++
}

// stage runs a command until a run of it is not killed, and calls holds after each. That
// run must succeed, or fail with words that say that the work was done already.
func (k *killer) stage(p *project, stage, done string, holds func(), args ...string) {
	p.t.Helper()
	for try := 0; ; try++ {
		var output bytes.Buffer
		cmd, began := p.command(args...), time.Now()
		cmd.Stdout, cmd.Stderr = &output, &output
		must(p.t, cmd.Start())
		if after, kill := k.moment(stage, try); kill {
			defer time.AfterFunc(after, func() { _ = cmd.Process.Kill() }).Stop()
		}
		_ = cmd.Wait() // the exit code tells it all
		if k.spans[stage] == 0 {
			k.spans[stage] = time.Since(began)
		}
		p.await("the end of every child", func() bool { return len(p.survivors()) == 0 })
		holds()
		if !cmd.ProcessState.Exited() {
			k.count(stage)
			continue
		}
		if !cmd.ProcessState.Success() && (try == 0 || done == "" || !strings.Contains(output.String(), done)) {
			p.t.Fatalf("%v failed after %d kills:\n%s", args, try, &output)
		}
		return
	}
}

// merge ends a worktree's plan from the board of the checkout.
func (k *killer) merge(p *project, holds func()) {
	p.t.Helper()
	for try := 0; strings.Contains(p.git("worktree", "list"), "apples"); try++ {
		term := p.startIn(smallest)
		term.WaitFor("ultraplan/apples", "B finish")
		term.Press("B")
		term.WaitFor("Keep the branch")
		began, keys := time.Now(), []string{"enter"}
		if strings.Contains(term.Screen(), "It cannot be merged") { // the kill came while the worktree was being removed
			keys = []string{"j", "j", "enter"}
			p.shows(p.read("stock.txt"), "apples")
		}
		term.Press(keys...)
		if after, kill := k.moment("merge", try); kill {
			time.Sleep(after)
			k.count("merge")
		} else {
			term.WaitFor("archived.")
		}
		if k.spans["merge"] == 0 {
			k.spans["merge"] = time.Since(began)
		}
		term.Kill()
		p.await("the end of every child", func() bool { return len(p.survivors()) == 0 })
		holds()
	}
}

// stocksApples does either step of stockPlan from what its file holds, so it can be cut off anywhere.
func stocksApples() agenttest.Rule {
	return agenttest.Rule{Times: agenttest.Always, Answer: func(r agenttest.Request) agenttest.Rule {
		command := "echo ripe > apples.py"
		if strings.LastIndex(r.Body, "step 2 of 2") > strings.LastIndex(r.Body, "step 1 of 2") {
			command = "grep -q apples stock.txt || echo apples >> stock.txt"
		}
		return agenttest.Rule{Calls: []agenttest.Call{{Name: "Bash", Input: fields{"command": command}}, stepDone}}
	}}
}

// TestKillsAtRandomFromExecutionToMerge ends every plan as if nothing had been killed, beside work of the user's own.
func TestKillsAtRandomFromExecutionToMerge(t *testing.T) {
	t.Parallel()
	agenttest.Claude(t, agenttest.NewAPI(t)).AddBubblewrap() // seeds that skipped would never end the loop
	k := &killer{left: kills(t, 6), spans: map[string]time.Duration{}, byStage: map[string]int{}}
	for seed := uint64(0); k.left > 0 && !t.Failed(); seed++ {
		k.random = rand.New(rand.NewPCG(seed, 0))
		t.Run(fmt.Sprint("seed ", seed), k.workThrough)
	}
	t.Logf("kills by stage: %v", k.byStage)
}

func (k *killer) workThrough(t *testing.T) {
	s := stall{api: agenttest.NewAPI(t), project: newProject(t, map[string]string{"stock.txt": "bread\n", "notes.txt": "none\n"})}
	s.user = agenttest.Claude(t, s.api)
	s.user.AddBubblewrap()
	s.env, s.home = s.user.Env, s.user.Home
	there := s.in("apples")
	s.api.Add(stocksApples())
	s.ends(0, "--agent=none", "--worktree=apples", "Sell apples")
	there.write(".ultraplan/plan.md", strings.ReplaceAll(stockPlan("apples", "stock.txt"), "apples.txt", "apples.py")) // code, so that the proof has a hunk
	there.ends(0, "approve", "--agent=none")
	s.write("milk.txt", "fresh\n")
	s.commit("Stock milk")

	status := func(p *project) string { return p.git("status", "--porcelain", "--", ".", ":!.ultraplan") }
	for _, p := range []*project{s.project, there} {
		p.write("notes.txt", "staged\n")
		p.git("add", "notes.txt")
		p.write("notes.txt", "staged\nunstaged\n")
		p.write("draft.txt", "mine\n")
	}
	const ownStatus = "MM notes.txt\n?? draft.txt\n"
	keepsOwn := func(p *project) {
		t.Helper()
		if got := p.git("show", ":notes.txt") + p.read("notes.txt") + p.read("draft.txt"); got != "staged\nstaged\nunstaged\nmine\n" {
			t.Fatalf("the user's own work is now %q", got)
		}
	}
	holdsOneOf := func(versions ...string) func() {
		return func() {
			t.Helper()
			keepsOwn(there)
			if got := there.read("stock.txt") + there.read("apples.py"); len(versions) > 0 && !slices.Contains(versions, got) {
				t.Fatalf("the files hold %q", got)
			}
		}
	}
	const before, after = "bread\n", "bread\napples\nripe\n"
	anyStep := holdsOneOf(before, after, "bread\nripe\n", "bread\napples\n")

	k.stage(there, "execution", "", holdsOneOf(), "execute", "--yes", "--sandbox")
	k.stage(there, "proof", "", holdsOneOf(after), "execute", "--yes", "--prove")
	k.stage(there, "undo", "no recorded change", anyStep, "undo", "--all", "--yes")
	holdsOneOf(before)()
	k.stage(there, "undo", "no undo", anyStep, "undo", "--redo", "--yes")
	if k.spans["commit"] > 0 && k.random.IntN(8) == 0 { // some people commit with their own git
		for _, own := range [][2]string{{"Describe them in ", "apples.py"}, {"List apples in ", "stock.txt"}} {
			there.git("add", own[1])
			there.git("commit", "-qm", own[0]+own[1], own[1])
		}
	} else {
		k.stage(there, "commit", "nothing to commit", holdsOneOf(after), "commit", "--per-step", "--yes")
	}
	if log := there.git("log", "--format=%s"); status(there) != ownStatus || !strings.HasPrefix(log, "List apples in stock.txt\nDescribe them in apples.py\nStart") {
		t.Fatalf("the commits left\n%s\n%s", status(there), log)
	}

	there.git("checkout", "HEAD", "notes.txt")
	must(t, os.Remove(there.path("draft.txt")))
	k.merge(s.project, func() { keepsOwn(s.project) })
	if status(s.project) != ownStatus || s.read("stock.txt")+s.read("apples.py") != after || len(s.archivedPlans()) != 1 {
		t.Fatalf("the merge left\n%s\nand the plans %q", status(s.project), s.archivedPlans())
	}
}
