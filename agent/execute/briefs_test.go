package execute

import (
	"os"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/plan/state"
)

func TestTheExecutorAndTheReviewerStartWithTheCode(t *testing.T) {
	g := newRig(t, writes("a.txt", "hello\n", "poem.txt", "zero\n"+poem), writes("b.txt", "new\n"), writes("poem.txt", "zero\n"+poem+"eight\n"),
		func(s stage) { _, _ = s.Host("report_review", `{"summary": "Fine."}`) })
	g.job.Reviewer = agent.Choice{Agent: g.actor}
	g.after(g.open().Start(false))
	g.after(g.Review())
	heard := g.actor.Heard()
	g.has(heard[0], "1\tbye\n", "5\tfive\n")
	g.is(strings.Contains(heard[1], "<file "), false)
	g.has(heard[2], "6\tfive\n")
	g.has(heard[3], "+eight", "5\tfour\n")
}

func TestAFailureInTheMiddleOfALongOutputReachesTheAgent(t *testing.T) {
	const noisy = "seq 30000; echo 'FAIL: the poem limps'; seq 30000; exit 1"
	var printed strings.Builder
	var rest string
	g := newRig(t, func(s stage) {
		_, _ = s.Spec.Grant.Shell(s.Turn(), agent.ShellCommand{Text: "seq 3000", Env: os.Environ()}, &printed)
		writes("a.txt", "hello\n")(s)
	}, func(s stage) {
		rest, _ = s.Host("read_output", `{"output": 2, "pattern": "^15000$"}`)
		writes("a.txt", "mended\n")(s)
	})
	g.job.Plan = "# Plan\n\n## Implementation Sequence\n1. Greet in `a.txt`\n\n## Verification\n```sh\nif grep -q hello a.txt; then " + noisy + "; fi\n```\n"
	g.after(g.open().Start(false))
	g.has(printed.String(), "3000\n[This is a part of output 1.")
	g.has(g.actor.Heard()[1], "30000\nFAIL: the poem limps\n1\n")
	g.is(printed.Len() < 1000 && len(g.actor.Heard()[1]) < 4000, true)
	g.is(rest, "15000\t15000\n45001\t15000\n")
}

func TestTheReportGivesTokensByRole(t *testing.T) {
	g := newRig(t, func(s stage) {
		s.Emit(agent.Spent{PricedTokens: 20_000, CachedTokens: 60_000})
		writes("a.txt", "hello\n")(s)
	}).open()
	g.ok(g.job.Journal.Record(state.Spent{Lane: "explorer-2", Tokens: 15_000, CachedTokens: 5000}))
	g.after(g.Start(false))
	g.has(g.read(reportPath), "| explorer | 20k | 25% | no price |\n| executor | 80k | 75% | $", "| all | 100k | 65% | $")
}
