package execute

import (
	"fmt"
	"strings"
	"testing"
)

// proves has a rig carry out another plan with a proof, and gives the end.
func (g *rig) proves(title, steps, command string) Snapshot {
	g.job.Plan = fmt.Sprintf("# %s\n\n## Steps\n%s\n\n## Verification\n```sh\n%s\n```\n", title, steps, command)
	g.job.Prove = true
	return g.proved(g.open().Start(false))
}

// proved waits until the work that a command began has stopped, and so has the proof that follows it.
func (g *rig) proved(err error) Snapshot {
	g.t.Helper()
	g.after(err)
	g.sequence.prover.await(g.t.Context())
	return g.Snapshot()
}

func TestWhatAProofSaysOfEachKindOfChange(t *testing.T) {
	for name, c := range map[string]struct{ title, file, command, want string }{
		"unnoticed":  {"Greet", "a.py", "true", "No evidence: 0 of 1 hunk noticed, 1 unnoticed."},
		"a grep":     {"Greet", "a.py", "grep hello a.py", "Partial evidence: `grep hello a.py` fails without the change, but its results name no test"},
		"a document": {"Greet", "a.md", "true", "there is no hunk to try"},
		"a test":     {"Greet", "a_test.go", "true", "there is no hunk to try"},
		"needs git":  {"Greet", "a.py", "test -d .git", "was gathered: the finished change does not pass apart from your tree: `test -d .git` exited with 1"},
		"installs":   {"Greet", "a.py", "true || pip install -e . # (run)", "would alter your Python environment"},
	} {
		t.Run(name, func(t *testing.T) {
			g := newRig(t, writes(c.file, "hello\n"))
			s := g.proves(c.title, "1. Create `"+c.file+"` (new)", c.command)
			g.is(s.Complete(), true)
			g.has(s.Verification.Proven().Sentence(), c.want)
		})
	}
}

func TestOldFailuresAreLearntWithoutTheWork(t *testing.T) {
	g := newRig(t, writes("a.txt", "hi\n"), greets)
	s := g.proves("Greet", "1. Update `a.txt`", "cat a.txt && grep hello a.txt")
	g.is(s.Before.Last().Output, "bye\n")
	g.is(s.Passed(), true)
	g.has(g.actor.Heard()[1], "failed too", "finish as blocked")
}

func TestAStepIsHeldToTheFilesThatItShouldMakeOrDelete(t *testing.T) {
	twice := func(s stage) { done(s); done(s) }
	for name, c := range map[string]struct {
		step string
		play func(stage)
		want string
	}{
		"not deleted":             {"Delete `poem.txt`", twice, "poem.txt should have been deleted, and is still there"},
		"made on being sent back": {"Create `b.txt` (new)", func(s stage) { done(s); creates(s) }, "As planned."},
		"a number of its own":     {"Create `db/0005_users.sql` (new)", writes("db/0007_users.sql", "x"), "As planned."},
		"in another folder":       {"Create `db/0005_users.sql` (new)", func(s stage) { s.write("0005.sql", "x"); twice(s) }, "no such file"},
	} {
		t.Run(name, func(t *testing.T) {
			g := newRig(t, c.play)
			g.job.Plan = "## Steps\n1. " + c.step + "\n"
			g.has(g.after(g.open().Start(false)).Steps[0].Note, c.want)
		})
	}
}

func TestARefusedWeakeningIsTakenBackEvenAfterARestart(t *testing.T) {
	const test = "def test_a():\n    assert greet() == 'hello'\n"
	g := newRig(t, done, writes("a.txt", "hello\n", "test_a.py", strings.Replace(test, "assert", "#", 1)))
	g.save("test_a.py", test)
	g.job.Plan = "## Steps\n1. Update `a.txt`\n\n## Verification\n`grep hello a.txt`\n"
	g.ok(g.open().Start(false))
	g.has(g.request().Weakenings[0].Message, "1 assertion fewer")
	g.ok(g.open().Verify())
	g.Reply(g.request(), Reply{})
	s := g.after(nil)
	g.is(g.read("test_a.py")+g.read("a.txt"), test+"hello\n")
	g.is(s.Summary(), "1 of 1 step done; verified")
}
