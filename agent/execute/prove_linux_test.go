package execute

import (
	"os"
	"testing"
	"time"

	"ultraplan/agent/agenttest"
	"ultraplan/agent/sandbox"
	"ultraplan/bundle"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo/repotest"
)

// BenchmarkProof compares with git status among 100,000 files. The verification costs next to
// nothing, so the time is that of setting up the place, and of laying the files for each run.
func BenchmarkProof(b *testing.B) {
	g := rigIn(b, repotest.Large(b, 100_000), writes("a.py", "hello\n"))
	if _, err := sandbox.Probe(b.Context(), sandbox.Spec{Tree: g.job.Dir, Env: os.Environ()}); err != nil {
		agenttest.Lacks(b, err)
	}
	g.job.Sandbox, g.job.Headless = bundle.Sandbox{On: true}, true
	g.job.Plan = "## Steps\n1. Create `a.py` (new)\n\n## Verification\n`test -f a.py`\n"
	time.Sleep(3 * time.Second) // files as new as these would all be read each time
	repotest.Git(b, g.job.Dir, "status")
	g.after(g.open().Start(false))
	prove := func() {
		g.ok(g.sequence.prover.prove(b.Context()))
		g.is(g.Work().Verification.Proof.Status, state.Partly)
	}
	for b.Loop() {
		b.ReportMetric(repotest.Ratio(prove, func() { repotest.Git(b, g.job.Dir, "status", "--porcelain") }), "proof/status")
	}
}
