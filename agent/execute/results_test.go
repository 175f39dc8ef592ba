//go:build unix

package execute

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/plan/work"
)

const (
	unittest = "/usr/bin/python3 -B -m unittest"
	oldShop  = "def total(n):\n    return n\n\n\ndef tax(n):\n    return 0\n"
	newShop  = "def total(n):\n    return n * 2\n\n\ndef tax(n):\n    return 0\n"
	oldTests = "import unittest\nimport shop\n\nclass T(unittest.TestCase):\n    def test_zero(self):\n        self.assertEqual(shop.total(0), 0)\n"
	redTest  = "    def test_legacy(self):\n        self.fail()\n"
	newTest  = "    def test_total(self):\n        self.assertEqual(shop.total(2), 4)\n"
)

// shopRig has a plan of two steps, which change the code and its tests.
func shopRig(t *testing.T, tests, command string, script ...func(stage)) *rig {
	t.Parallel()
	g := rigIn(t, repotest.New(t, repotest.Files{"shop.py": oldShop, "test_shop.py": tests}), script...)
	repotest.Git(t, g.job.Dir, "config", "user.name", "A")
	repotest.Git(t, g.job.Dir, "config", "user.email", "a@example.com")
	g.job.Plan = "# Double\n\n## Steps\n1. Update `shop.py`\n2. Update `test_shop.py`\n\n## Verification\n```sh\n" + command + "\n```\n"
	return g
}

func TestWhatStandsBesideVerified(t *testing.T) {
	for name, c := range map[string]struct{ shop, tests, command, want string }{
		"counts":         {newShop, oldTests + newTest, unittest, "verified (2 tests passed)"},
		"a pipe":         {oldShop + "\n", oldTests + newTest, unittest + " 2>&1 | tail -n 1", "which hides that 1 test failed"},
		"or true":        {oldShop + "\n", oldTests + newTest, unittest + " || true", "which hides that 1 test failed"},
		"a filter":       {newShop, oldTests + newTest, unittest + " -k nothing || true", "(0 tests passed), with 1 caveat (tests-not-run)"},
		"an early exit":  {"import os\nos._exit(0)\n", oldTests + newTest, unittest, "verified, with 1 caveat (tests-not-run)"},
		"an unread pipe": {newShop, oldTests + newTest, "/usr/bin/python3 -Bc 'import shop; assert 0' | cat", "verified, with 1 caveat (tests-not-run)"},
		"a search":       {newShop, oldTests + newTest, "grep -q 'n . 2' shop.py", "verified, with 1 caveat (tests-not-run)"},
		"a renamed test": {newShop, strings.Replace(oldTests, "test_", "check_", 1) + newTest, unittest, "with 1 caveat (test-weakened)"},
		"a new failure":  {"def total(n):\n    return 4\n", oldTests + newTest, unittest, "verification failed"},
	} {
		t.Run(name, func(t *testing.T) {
			g := shopRig(t, oldTests, c.command, writes("shop.py", c.shop), writes("test_shop.py", c.tests))
			g.has(g.after(g.open().Start(false)).Summary(), c.want)
		})
	}
}

func TestABrokenTestOutsideThePlansCommandIsACaveat(t *testing.T) {
	g := shopRig(t, oldTests, unittest+" test_shop.T.test_total", writes("shop.py", "def total(n):\n    return 4\n"), writes("test_shop.py", oldTests+newTest))
	g.save("pytest.ini", "")
	g.has(g.after(g.open().Start(false)).Verification.Caveats[0].Message, "the project's own `pytest` was not run")
}

func TestASuiteThatWasRedGivesNoNewFailures(t *testing.T) {
	g := shopRig(t, oldTests+redTest, unittest, writes("shop.py", newShop), writes("test_shop.py", oldTests+redTest+newTest))
	g.job.Headless, g.job.Prove = true, true
	s := g.after(g.open().Start(false))
	g.is(s.Summary(), "2 of 2 steps done; no new failures (2 tests passed, 1 failed as before: test_shop.T.test_legacy), with evidence")
	g.is(len(s.Fixes()), 0)
	g.is(s.Verification.Verified(), false)

	g.save("test_other.py", "import unittest\nclass T(unittest.TestCase):\n    def test_mine(self): self.fail()\n")
	g.ok(g.Verify())
	g.is(g.after(nil).Verification.Failed(), true)
}

func TestAnOldFailureHidesNoNewOne(t *testing.T) {
	const (
		first = "    def test_a(self): pass\n"
		cases = "    def test_cases(self):\n        for n, want in (1, 5), (2, 2):\n            with self.subTest(n=n): self.assertEqual(shop.total(n), want)\n"
		green = "    def test_two(self): self.assertEqual(shop.total(2), 2)\n"
	)
	for name, c := range map[string]struct{ tests, shop, command, want string }{
		"a runner that stops":     {first + redTest + green, newShop, unittest + " -f", "verification failed"},
		"one that is not watched": {first + redTest + green, newShop, "PYTHONPATH=. " + unittest + " -vf", "verification failed"},
		"one that goes on":        {first + redTest, newShop, "PYTHONPATH=. " + unittest, "no new failures"},
		"a withheld variable":     {first + "    def test_key(self): __import__('os').environ['SHOP_API_TOKEN']\n", newShop, unittest, "verification failed"},
		"a new case":              {cases, newShop, unittest, "verification failed"},
		"the same case":           {cases, oldShop + "\n", unittest, "1 failed as before: test_shop.T.test_cases (n=1))"},
	} {
		t.Run(name, func(t *testing.T) {
			g := shopRig(t, oldTests+c.tests, c.command, writes("shop.py", c.shop), done)
			g.has(g.after(g.open().Start(false)).Summary(), c.want)
		})
	}
}

func TestTheAgentIsNotSentToMendAnOldFailure(t *testing.T) {
	for name, c := range map[string]struct{ tests, legacy, command, want string }{
		"a missing module":    {"", "import notinstalled\n", unittest, "no new failures (1 test passed, 1 failed as before"},
		"a runner that stops": {"    def test_a(self): pass\n" + redTest, "", unittest + " -f", "verification failed"},
	} {
		t.Run(name, func(t *testing.T) {
			g := shopRig(t, oldTests+c.tests, c.command, writes("shop.py", newShop), done)
			g.save("test_legacy.py", c.legacy)
			g.job.Headless = true
			s := g.after(g.open().Start(false))
			g.has(s.Summary(), c.want)
			g.is(len(s.Fixes()), 0)
		})
	}
}

func TestANewSkipIsACaveatWithoutAProof(t *testing.T) {
	const needsTax = "    @unittest.skipUnless(hasattr(shop, 'tax'), 'no tax')\n    def test_tax(self): pass\n"
	g := shopRig(t, oldTests+needsTax, unittest, writes("shop.py", strings.Replace(oldShop, "tax", "vat", 1)), done)
	g.job.Headless = true
	g.has(g.after(g.open().Start(false)).Verification.Caveats[0].Message, "1 test skipped, and before the change 0 did")
}

func TestWhatTheProgramNamesIsProvedToo(t *testing.T) {
	const uses = "from fixtures import fee\nRATES = 'rates.txt'\n"
	g := shopRig(t, oldTests, unittest, writes("rates.txt", "2\n", "notes.txt", "2\n", "fixtures/fee.py", "A = 2\n", "fixtures/user.py", "A = 2\n"), done)
	g.save("billing.py", uses)
	g.job.Prove = true
	s := g.proved(g.open().Start(false))
	g.is(len(s.Evidence), 2)
	g.has(s.TestRequest(), "`fixtures/fee.py:1`", "`rates.txt:1`")
}

func TestOldFailuresAreLearntOnTheDataAsItWas(t *testing.T) {
	const ofData = "    def test_data(self): self.assertEqual(open('fix.db').read(), '6')\n"
	g := shopRig(t, oldTests+ofData, unittest, writes("shop.py", newShop, "fix.db", "7"), done)
	g.save(".gitignore", "*.db\n")
	g.save("fix.db", "6")
	g.has(g.after(g.open().Start(false)).Summary(), "verification failed")
}

func TestACommitHasNoNewFailuresByItself(t *testing.T) {
	g := shopRig(t, oldTests+redTest, unittest, writes("shop.py", newShop), writes("test_shop.py", oldTests+redTest+newTest))
	g.save("test_other.py", "import unittest\nclass T(unittest.TestCase):\n    def test_mine(self): pass\n")
	g.has(g.after(g.open().Start(false)).Summary(), "no new failures (3 tests passed")
	proposal := must(g.Propose(t.Context(), work.Request{}))
	g.ok(g.VerifyProposal(proposal))
	g.is(proposal.Warning(), "")
	g.has(proposal.Standing(), "no new failures (2 tests passed, 1 failed as before")
	must(g.Commit(proposal))
	g.is(g.Snapshot().Commits[0].Verified, false)
	g.has(PullRequestText(g.read(".ultraplan/report.md")), "No new failures with", "test_legacy")
}

func TestAFailureThatTheCommandSinglesOutIsNeverOld(t *testing.T) {
	g := shopRig(t, oldTests+newTest, unittest+" -k test_total -k test_zero", writes("shop.py", oldShop+"\n"), done)
	g.is(g.after(g.open().Start(false)).Stage, Failed)
}

func TestUnnoticedHunksGoToTheAgentTheReviewerAndThePullRequest(t *testing.T) {
	const taxTest = "    def test_tax(self):\n        self.assertEqual(shop.tax(1), 9)\n"
	g := shopRig(t, oldTests, unittest,
		writes("shop.py", newShop), writes("shop.py", strings.Replace(newShop, "0", "9", 1), "test_shop.py", oldTests+newTest),
		writes("test_shop.py", oldTests+newTest+taxTest))
	g.job.Prove = true
	s := g.proved(g.open().Start(false))
	g.is(s.Verification.Proof.Sentence(), "Partial evidence: 1 of 2 hunks noticed, 1 unnoticed.")
	g.is([2]int{s.Evidence[0].Step, s.Evidence[1].Step}, [2]int{1, 2})
	g.has(PullRequestText(g.read(".ultraplan/report.md")), "No test notices:\n\n- `shop.py:6`")
	judge := &reviewer{core: g.core, job: g.job, notes: g.sequence.notes, prompts: g.prompts}
	prompt, _, err := judge.prompt(t.Context(), must(g.Work().Differ().Changes(t.Context(), work.Scope{})))
	g.ok(err)
	g.has(prompt, "- shop.py:6: the verification passes without it")
	g.is(g.proved(g.Tell(s.TestRequest())).Verification.Proof.Status, state.Proved)
	g.has(g.actor.Heard()[2], "`shop.py:6`")
}

func TestACommitDoesNotWaitForTheProof(t *testing.T) {
	gate := filepath.Join(t.TempDir(), "gate") // at which the command waits once its tests have failed
	g := shopRig(t, oldTests, unittest+" || { cat "+gate+"; false; }", writes("shop.py", newShop), writes("test_shop.py", oldTests+newTest))
	g.ok(syscall.Mkfifo(gate, 0o600))
	g.job.Prove = true
	g.ok(g.open().Start(false))
	s := g.until(func(s Snapshot) bool { return s.Proving == "without shop.py:2" && !s.Busy() })
	g.is(len(s.Evidence), 1)
	must(g.Commit(must(g.Propose(t.Context(), work.Request{}))))
	g.is(g.Snapshot().Proving, "without shop.py:2")
	g.Pause()
	g.until(func(s Snapshot) bool { return s.Proving == "" })
	g.ok(os.Remove(gate))
	g.is(g.proved(g.Prove()).Verification.Proof.Status, state.Proved)
}
