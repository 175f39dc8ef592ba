package execute

import (
	"fmt"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/permit"
	"ultraplan/plan/ask"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

func TestHeadlessRefusesWhatNoRuleAllows(t *testing.T) {
	var verdicts []agent.Verdict
	g := newRig(t, func(s stage) {
		verdicts = append(verdicts, s.bash("rm a.txt"), s.bash("touch x"), s.write(listPath, ""), s.write("private/key.txt", ""))
		greets(s)
	}, creates, done)
	g.save(".claude/settings.json", `{"permissions":{"allow":["Bash"],"deny":["Edit(/private/**)"]}}`)
	g.job.Access = must(permit.LoadAccess([]string{"HOME=" + t.TempDir()}, must(repo.At(g.job.Dir))))
	g.job.Headless = true
	g.is(len(g.after(g.open().Start(false)).Refusals), 4)
	for _, verdict := range verdicts {
		g.is(verdict.Allow, false)
	}
	g.has(g.actor.Heard()[1], "refused:\n- Bash rm a.txt")
	g.has(g.read(reportPath), "Step 1: `Bash rm a.txt`: the rule Bash(rm:*) denies", "`Bash touch x`: no rule allows")
}

func TestAnAgentInTheBundleFolderMayEditAllButItsFiles(t *testing.T) {
	var allowed string
	g := newRig(t, func(s stage) {
		for _, name := range []string{"new.txt", "bundle.json", "task_plan.md", "state/x", "skills/a/SKILL.md"} {
			allowed += fmt.Sprint(s.write(name, "x").Allow, " ")
		}
	})
	g.place.Folder, g.job.Bundle = disk.At(g.job.Dir), disk.At(g.job.Dir)
	g.after(g.open().Start(false))
	g.is(allowed, "true false false false false ")
}

func TestNoRuleLetsAnAgentEditTheRecordOfApprovals(t *testing.T) {
	var verdict agent.Verdict
	var record string
	g := newRig(t, func(s stage) { verdict = s.use(agent.Call{Tool: "Write", Path: record}, func() {}) })
	record = g.job.State.Path("trust/forged")
	g.after(g.open().Start(false))
	g.is(verdict.Allow, false)
	g.has(verdict.Reason, "denies")
}

func TestTheUserAllowsOnceForTheRunOrNotAtAll(t *testing.T) {
	var verdicts []agent.Verdict
	g := newRig(t, func(s stage) {
		for _, command := range []string{"go vet ./a", "go vet ./b", "go vet ./c", "touch x"} {
			verdicts = append(verdicts, s.bash(command))
		}
	})
	g.ok(g.open().Start(false))
	var asked []string
	for _, reply := range []Reply{{Allow: true}, {Allow: true, Always: true}, {Reason: "use the editor"}} {
		request := g.request()
		asked = append(asked, request.Call)
		g.Reply(request, reply)
	}
	g.after(nil)
	g.is(fmt.Sprint(asked), "[Bash go vet ./a Bash go vet ./b Bash touch x]")
	g.is(verdicts[0].Allow && verdicts[1].Allow && verdicts[2].Allow && !verdicts[3].Allow, true)
	g.has(verdicts[3].Reason, "use the editor")
}

func TestAHalfTypedAnswerSurvivesAndTheAnswerIsNoted(t *testing.T) {
	asks := func(s stage) {
		_, _ = s.Host("record_finding", `{"topic":"Poem","text":"It has seven lines"}`)
		_, _ = s.Host("ask_user", `{"questions":[{"question":"Which language?"}]}`)
	}
	g := newRig(t, asks, asks)
	g.ok(g.open().Start(false))
	g.request()
	g.ok(g.Job().Journal.Draft("language").Save("Fre"))
	g.ok(g.open().Start(false))
	request := g.request()
	g.is(g.Job().Journal.Draft("language").Text(), "Fre")
	g.Reply(request, Reply{Answers: []ask.Answer{{Text: "French"}}})
	g.after(nil)
	g.has(g.actor.Heard()[1], "It has seven lines")
	g.has(g.read(notesPath), "Which language? → French")
}
