package execute

import (
	"strings"
	"testing"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/plan/work"
)

// words is a step that writes a file, and gives a message for the commit.
func words(name, content, message string) func(stage) {
	return func(s stage) {
		s.write(name, content)
		_, _ = s.Host("finish_step", `{"status": "done", "commit_message": "`+message+`"}`)
	}
}

func TestTheWorkStopsAfterAStepAndIsCommittedAsSuch(t *testing.T) {
	g := newShellRig(t, greets, creates, writes("poem.txt", "short\n"))
	g.has(g.open().StopAfter(4).Error(), "the plan has 3 steps")
	g.ok(g.StopAfter(1))
	s := g.after(g.Start(false))
	g.has(g.actor.Heard()[0], "The work stops after step 1")
	g.is(s.Done(), 1)
	g.is(s.AsFarAsAsked() && !s.Complete(), true)
	proposal := g.open().commit(work.Request{})
	g.is(proposal.Warning(), "")
	g.is(proposal.Passed(), true)
	g.is(g.git("show", "--name-only", "--format=%s"), "Greet in a.txt\n\na.txt")

	g.is(g.after(g.Start(false)).Complete(), true)
	g.commit(work.Request{})
	g.is(g.git("show", "--name-only", "--format="), "b.txt\npoem.txt")
}

func TestAFailureAtAStopIsNotMended(t *testing.T) {
	g := newShellRig(t, creates)
	g.job.Headless = true
	g.ok(g.open().StopAfter(1))
	s := g.after(g.Start(false))
	g.is(s.AsFarAsAsked(), false)
	g.is(len(s.Fixes()), 0)
	g.has(must(g.propose(work.Request{})).Warning(), "not verified")
}

func TestTheMessageIsThatOfTheFinalChange(t *testing.T) {
	g := newShellRig(t, greets, creates, words("poem.txt", "short\n", `Add Hello\n\nIt greets.`),
		words("a.txt", "hello, Salute\n", `Add Salute\n\nIt greets.`), writes("b.txt", "other\n"))
	message := func() string { return must(g.propose(work.Request{})).Commits[0].Message }
	g.after(g.open().Start(false))
	g.has(g.actor.Heard()[0], "commit_message", g.git("log", "-1", "--format=%s"))
	g.is(message(), "Add Hello\n\nIt greets.\n")
	g.undo(work.Target{Step: 3})
	g.undo(work.Target{Redo: true})
	g.is(message(), "Add Hello\n\nIt greets.\n")
	g.after(g.Tell("Rename it"))
	g.open()
	g.is(message(), "Add Salute\n\nIt greets.\n")
	g.after(g.Tell("Change b"))
	g.is(strings.Contains(message(), "Salute"), false)
}

func TestAMessageFromThePlanHasNoneOfItsMarks(t *testing.T) {
	g := newShellRig(t, greets, creates, done)
	g.job.Plan = strings.Replace(samplePlan, "Create `b.txt`", "Create **`b.txt`** (new) <!-- ultraplan:ignore -->", 1)
	g.after(g.open().Start(false))
	g.is(must(g.propose(work.Request{})).Commits[0].Message, "Greet\n\nSay hello.\n\n- Greet in a.txt\n- Create b.txt\n- Polish poem.txt\n")
}

func TestAMessageIsFittedToTheHistory(t *testing.T) {
	conventional := []string{"1 fix(api): close it", "2 Merge branch 'x'", "3 feat!: open it", "4 Start"}
	long := strings.TrimSpace(strings.Repeat("word ", 20))
	for _, c := range []struct {
		history     []string
		given, want string
	}{
		{nil, "Add it", "Add it\n"},
		{[]string{"1 fix: one", "2 Two"}, "Add it.", "Add it.\n"},
		{conventional, "Add it.", "fix: add it\n"},
		{conventional, "Feat(api): Add it\nWhy.", "feat(api): add it\n\nWhy.\n"},
		{conventional, "API keys expire", "fix: `API` keys expire\n"},
		{nil, "```text\nAdd it\n\nWhy.\n```", "Add it\n\nWhy.\n"},
		{nil, "Add it\n\n" + long + "\n    " + long, "Add it\n\n" + long[:69] + "\n" + long[70:] + "\n    " + long + "\n"},
	} {
		if got := styleOf(c.history, &state.Brief{Kind: "bug"}).fit(c.given); got != c.want {
			t.Errorf("%q gives %q, want %q", c.given, got, c.want)
		}
	}
}

func TestTheAgentMendsAMessageThatAHookRefuses(t *testing.T) {
	g := newShellRig(t, greets, creates, words("poem.txt", "short\n", "Greet"), func(s stage) {
		_, _ = s.Host("finish_step", `{"status": "done", "commit_message": "SHOP-1 Greet"}`)
	})
	g.after(g.open().Start(false))
	repotest.Write(t, g.job.Dir, repotest.Files{".git/hooks/commit-msg": "#!/bin/sh\ngrep -q ^SHOP- \"$1\"\n"})
	proposal := must(g.propose(work.Request{}))
	_, err := g.Commit(proposal)
	g.after(g.Tell(RefusalMessage(proposal.Commits[0].Message, err.Error())))
	g.is(g.commit(work.Request{}).Warning(), "")
	g.is(g.git("log", "-1", "--format=%s"), "SHOP-1 Greet")
}

func TestAFollowUpRunsAfterTheCommitWasRewritten(t *testing.T) {
	for name, rewrite := range map[string]func(*rig){
		"a new message": func(g *rig) { g.git("commit", "-q", "--amend", "-m", "Other words") },
		"an edit by hand": func(g *rig) {
			g.save("b.txt", "b\n\n\n\n\nmine\n")
			g.git("commit", "-qa", "--amend", "--no-edit")
		},
		"a rebase": func(g *rig) {
			g.git("switch", "-qc", "base", "HEAD~")
			g.save("poem.txt", "zero\n"+poem)
			g.git("commit", "-qam", "Begin at zero")
			g.git("rebase", "-q", "base", "main")
		},
		"a squash": func(g *rig) {
			g.git("reset", "-q", "--soft", "HEAD~")
			g.git("commit", "-q", "--amend", "-m", "All in one")
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newShellRig(t, greets, writes("b.txt", "b\n"), writes("poem.txt", poem+"eight\n"), writes("a.txt", "hello again\n"))
			g.after(g.open().Start(false))
			g.commit(work.Request{})
			rewrite(g)
			s := g.after(g.open().Tell("Again"))
			g.is(s.Complete(), true)
			g.is(len(s.Verification.AllCaveats()), 0)
			g.is(g.commit(work.Request{}).Warning(), "")
			g.is(g.git("show", "--name-only", "--format="), "a.txt")
			g.is(g.git("status", "--porcelain"), "")
		})
	}
}

func TestAHalfDoneFollowUpStandsBesideTheWord(t *testing.T) {
	g := newShellRig(t, greets, creates, done, func(s stage) {
		s.write("b.txt", "half\n")
		_, _ = s.Host("finish_step", `{"status": "blocked", "note": "No way."}`)
	}, writes("b.txt", "whole\n"))
	g.after(g.open().Start(false))
	g.commit(work.Request{})
	s := g.after(g.Tell("Do more"))
	g.is(s.Complete(), false)
	g.has(g.read(reportPath), "**Not complete.** 3 of 3 steps done, but follow-up 1 is half done")
	proposal := must(g.propose(work.Request{}))
	g.has(proposal.Warning(), "follow-up 1 is half done")
	g.is(proposal.Commits[0].Message, "Do more\n")
	g.is(g.after(g.Tell("Finish it")).Complete(), true)
}
