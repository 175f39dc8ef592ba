package verify

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"ultraplan/plan/code/results"
	"ultraplan/plan/state"
)

func pythonTest(body string) string {
	return "import unittest\nimport shop\n\nclass T(unittest.TestCase):\n    def test_total(self):\n        " + body + "\n"
}

const (
	oldShop = "def total(n):\n    return n\n\n\ndef tax(n):\n    return 0\n"
	newShop = "def total(n):\n    return n * 2\n\n\ndef tax(n):\n    return 0\n"
)

// searched runs a search with the real unittest, and gives it with its end and the number of its runs.
func searched(t *testing.T, before, changes files, prepare func(*Search)) (ended state.ProofEnded, runs int) {
	t.Helper()
	after, dir, whole := maps.Clone(before), t.TempDir(), Version{}
	maps.Copy(after, changes)
	for name, content := range after {
		whole[name] = []byte(content)
	}
	write(t, dir, whole)
	s := searchIn(t, dir, changeOf(before, after, "/usr/bin/python3 -m unittest"), &runs)
	if prepare != nil {
		prepare(s)
	}
	ended, err := s.Run(t.Context())
	if err != nil {
		ended.Proof.Reason = err.Error()
	}
	return ended, runs
}

func marksOf(ended state.ProofEnded) string {
	words := string(ended.Proof.Status)
	for _, h := range ended.Proof.Evidence {
		words += fmt.Sprintf(", %d %s", h.Line, strings.TrimSpace(string(h.Status)+" "+h.Test))
	}
	for _, caveat := range ended.Caveats {
		words += "; " + caveat.Message
	}
	return words
}

func TestWhatNoticesAHunk(t *testing.T) {
	const (
		doubles  = "self.assertEqual(shop.total(2), 4)"
		withFee  = oldShop + "\n\ndef fee(n):\n    return n + 1\n"
		asserted = "def total(n):\n    assert n == 2\n    return n\n"
	)
	for name, c := range map[string]struct{ old, shop, test, want string }{
		"an assertion":             {oldShop, newShop, doubles, "proved, 2 noticed test_shop.T.test_total"},
		"a second hunk":            {oldShop, strings.Replace(newShop, "0", "9", 1), doubles, "partly, 2 noticed test_shop.T.test_total, 6 unnoticed"},
		"a new function":           {oldShop, withFee, "self.assertEqual(shop.fee(1), 2)", "proved, 9 noticed test_shop.T.test_total"},
		"no assertion":             {oldShop, withFee, "shop.fee(1)", "unproved, 9 unnoticed"},
		"only a crash":             {"def total():\n    pass\n", "def total(n):\n    pass\n", "shop.total(1)", "unproved, 1 undecided"},
		"an assertion in the code": {strings.Replace(asserted, "2", "3", 1), asserted, "shop.total(2)", "unproved, 2 undecided"},
		"a replaced assertEqual":   {oldShop, oldShop + "import unittest\nunittest.TestCase.assertEqual = print\n", doubles, "unproved, 8 undecided"},
		"comments and layout":      {oldShop, "import os\n# Sums.\n" + strings.Replace(oldShop, "(n)", "( n )", 1), "pass", "unproved"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ended, _ := searched(t, files{"shop.py": c.old}, files{"shop.py": c.shop, "test_shop.py": pythonTest(c.test)}, nil)
			if got := marksOf(ended); got != c.want {
				t.Errorf("got %s, want %s\n%+v", got, c.want, ended)
			}
		})
	}
}

func TestAFlakeIsNoWitness(t *testing.T) {
	const counts = "open('runs', 'a').write('x'); runs = len(open('runs').read()); "
	for flake, want := range map[string]string{
		"self.assertNotEqual(runs, 1)": "unproved, 2 undecided, 6 unnoticed",
		"self.assertLess(runs, 2)":     "not-run", // as when a trial leaves a row in a database
		"self.fail()":                  "not-run",
	} {
		changes := files{"shop.py": strings.Replace(newShop, "0", "9", 1), "test_shop.py": pythonTest(counts + flake)}
		if ended, _ := searched(t, files{"shop.py": oldShop}, changes, nil); marksOf(ended) != want {
			t.Errorf("%s gives %+v", flake, ended)
		}
	}
}

func TestAnImportThatNamesSomethingElseIsAHunk(t *testing.T) {
	const uses = "\n\n\ndef total(n):\n    return rnd(n)\n"
	for fresh, want := range map[string]int{"from math import ceil as rnd": 1, "from math import floor as rnd, pi": 0, "from math import (floor as rnd)": 0} {
		c := changeOf(files{"a.py": "from math import floor as rnd" + uses}, files{"a.py": fresh + uses})
		if got := len(c.hunks()); got != want {
			t.Errorf("%s gives %d hunks", fresh, got)
		}
	}
}

func TestTestsAsTheyWere(t *testing.T) {
	expects := pythonTest("self.assertEqual(shop.total(2), int(open('expected/total.txt').read()))")
	before := files{"shop.py": oldShop, "test_shop.py": expects, "expected/total.txt": "2"}
	ended, _ := searched(t, before, files{"expected/total.txt": "4", "shop.py": newShop}, nil)
	if got := marksOf(ended); !strings.HasPrefix(got, "unproved, 2 undecided; with this file as before the change") || ended.Caveats[0].Path != "expected/total.txt" {
		t.Error(got)
	}
	before["test_shop.py"] = pythonTest("shop.tax(1)") + "    def test_other(self):\n        pass\n"
	skipping := strings.Replace(oldShop, "return 0", "raise __import__('unittest').SkipTest()", 1)
	ended, _ = searched(t, before, files{"shop.py": skipping}, nil)
	if got := marksOf(ended); !strings.HasSuffix(got, "passed before the change, and now skipped: test_shop.T.test_total") {
		t.Error(got)
	}
}

func TestALaterSearchTriesOnlyWhatHasChanged(t *testing.T) {
	before := files{"shop.py": oldShop}
	first := files{"shop.py": newShop, "test_shop.py": pythonTest("self.assertEqual(shop.total(2), 4)")}
	earlier, _ := searched(t, before, first, nil)
	for _, c := range []struct{ file, old, fresh, want, tried string }{
		{"shop.py", "0", "9", "partly, 2 noticed test_shop.T.test_total, 6 unnoticed", "without shop.py:6"},
		{"test_shop.py", "4)", "shop.total(2))", "unproved, 2 unnoticed", "without shop.py:2"},
	} {
		later, tried := edited(t, first, c.file, c.old, c.fresh), ""
		ended, _ := searched(t, before, later, func(s *Search) {
			s.Earlier, s.Since = earlier.Proof.Evidence, changeOf(first, later)
			try := s.Try
			s.Try = func(ctx context.Context, what string, files Version) (Trial, error) {
				if strings.HasPrefix(what, "without") {
					tried += what
				}
				return try(ctx, what, files)
			}
		})
		if got := marksOf(ended); got != c.want || tried != c.tried {
			t.Errorf("after an edit of %s it tried %q, and gave %s", c.file, tried, got)
		}
	}
}

func TestWhatASearchCannotTell(t *testing.T) {
	changes := files{"shop.py": newShop, "test_shop.py": pythonTest("pass")}
	ended, runs := searched(t, files{"shop.py": oldShop}, changes, func(s *Search) { s.Limit = 0 })
	if h := ended.Proof.Evidence[0]; h.Reason != state.NotReached || runs != 2 {
		t.Errorf("with no time it made %d runs, and gave %+v", runs, h)
	}
	changes["test_shop.py"] = strings.Replace(changes["test_shop.py"], "import shop", "", 1)
	ended, _ = searched(t, files{"shop.py": oldShop}, changes, func(s *Search) { s.Remade = []string{"dist"} })
	if !strings.Contains(ended.Proof.Reason, "if the tests use dist/") {
		t.Errorf("with a build that is not made again: %+v", ended)
	}
}

func TestSpoils(t *testing.T) {
	for file, c := range map[string]struct{ added, want string }{
		"a.go": {
			"package a\n\nfunc f(n int) (int, error) {\n\tif m := g(); m > n {\n\t\tlog(m)\n\t}\n\treturn n + 1, nil\n}\n",
			"if false { return n + 1, nil }; return *new(int), *new(error) | if m := g(); (m > n) && false { | return n - 1, nil",
		},
		"a.py": {"def f(n):\n    '''Doc.'''\n    if n > 1:\n        return 'a'\n", "pass | if (n > 1) and False: | return '~a'"},
		"a.ts": {"function f(n) {\n  if (n > 1) throw new Error(n)\n  seen.add(n)\n}\n", "if (false) { seen.add(n); } | if ((n > 1) && false) throw new Error(n)"},
		"a.rs": {
			"fn f(n: u8) -> u8 {\n    n * 2\n}\n\n#[test]\nfn t() { assert_eq!(f(1), 2); }\n",
			"if false { n * 2 } else { Default::default() } | n + 2 | n * 3",
		},
	} {
		var lines []string
		for _, spoil := range changeOf(files{}, files{file: c.added}).hunks()[0].spoils() {
			line, _ := firstNewLine(c.added, spoil.content)
			lines = append(lines, strings.TrimSpace(strings.Split(spoil.content, "\n")[line]))
		}
		if got := strings.Join(lines, " | "); got != c.want {
			t.Errorf("%s has\n%s, want\n%s", file, got, c.want)
		}
	}
}

func TestAMissingNameIsNoAssertion(t *testing.T) {
	s := Search{Change: changeOf(files{}, files{})}
	for message, want := range map[string]int{"Missing expected exception": 1, "Received: ReferenceError: limit is not defined": 0} {
		trial := Trial{Tests: results.Run{Tests: []results.Test{{ID: "throws", Outcome: results.Failed, Message: message}}}}
		if got := s.witnesses(trial, nil); len(got) != want {
			t.Errorf("%s gives the witnesses %v", message, got)
		}
	}
}

func TestRustKeepsTestsBesideTheCode(t *testing.T) {
	c := changeOf(suites, edited(t, edited(t, suites, rsFile, "a + b", "b + a"), rsFile, "3), 5", "4), 6"))
	old, _ := c.oldTests()
	hunks := c.hunks()
	for _, version := range []struct{ got, code, test string }{
		{string(hunks[0].takenBack()[rsFile]), "a + b", "4), 6"},
		{string(old[rsFile]), "b + a", "3), 5"},
	} {
		if len(hunks) != 1 || !strings.Contains(version.got, version.code) || !strings.Contains(version.got, version.test) {
			t.Errorf("want one hunk, and %q with %q, got:\n%s", version.code, version.test, version.got)
		}
	}
}

func TestWhatCoversTheProjectsCommand(t *testing.T) {
	tree := changeOf(files{}, files{
		"Makefile": "test:\n\tgo test -race ./...\n", "package.json": `{"scripts": {"test": "mocha spec/"}}`,
	}).After
	for _, c := range []struct {
		planned, own string
		want         bool
	}{
		{"go vet ./... && go test -count=1 ./...", "make test", true},
		{"go test ./cart", "make test", false},
		{"go test -run Cart ./...", "go test ./...", false},
		{"npm test", "npm test", true},
		{"npm test -- spec/cart.js", "npm test", false},
		{"npx mocha spec/", "npm test", true},
		{"python -m unittest discover -s tests", "pytest", true},
		{"pytest -q tests/test_cart.py::test_total", "uv run pytest", false},
		{"cargo test cart", "cargo test", false},
		{"mvn test -Dtest=Cart", "mvn test", false},
		{"grep total cart.go", "go test ./...", false},
	} {
		if got := Covers(tree, []string{c.planned}, c.own); got != c.want {
			t.Errorf("whether %s covers %s: %v", c.planned, c.own, got)
		}
	}
}

func TestWhatChangesTheMeaningOfALine(t *testing.T) {
	for _, c := range []struct {
		file, old, fresh string
		want             int
	}{
		{"a.py", `limit = "30"`, `limit = 30`, 1},
		{"a.py", `kinds = ["a" "b"]`, `kinds = ["a", "b"]`, 1},
		{"a.py", `kinds = ("a")`, `kinds = ("a",)`, 1},
		{"a.py", `package = 1`, `package = 2`, 1},
		{"a.js", "say('${n}')", "say(`${n}`)", 1},
		{"a.yaml", "a:\n  b: 1\nc: 2", "a:\n  b: 1\n  c: 2", 1},
		{"a.js", "say('a', 1)", "say(\n  \"a\",\n  1,\n);", 0},
		{"a.sh", "if a; then\nb\nfi", "if a; then\n  b\nfi", 0},
	} {
		if got := changeOf(files{c.file: c.old + "\n"}, files{c.file: c.fresh + "\n"}).hunks(); len(got) != c.want {
			t.Errorf("%q made %q gives %d hunks", c.old, c.fresh, len(got))
		}
	}
}

func TestAHunkIsTakenBackInItsFilesOwnForm(t *testing.T) {
	reads := pythonTest(`self.assertEqual(open('rates.csv', 'rb').read(8), b'\xef\xbb\xbfa,b\r\n')`)
	before := files{"shop.py": oldShop, "test_shop.py": reads, "rates.csv": "\ufeffa,b\r\n1,2\r\n"}
	if ended, _ := searched(t, before, edited(t, before, "rates.csv", "2", "9"), nil); marksOf(ended) != "unproved, 2 unnoticed" {
		t.Error(marksOf(ended))
	}
}

func TestAMarkShowsAsSoonAsASpoilPasses(t *testing.T) {
	changes := files{"shop.py": oldShop + "\n\ndef fee(n):\n    return n + 1\n", "test_shop.py": pythonTest("shop.fee(1)")}
	first := 0
	searched(t, files{"shop.py": oldShop}, changes, func(s *Search) {
		s.Found = func(hunks []state.Hunk) {
			if first == 0 && hunks[0].Status == state.Unnoticed {
				first = s.runs
			}
		}
	})
	if first != 1 {
		t.Errorf("the first mark came after %d runs", first)
	}
}

func TestAnAssertionInTheCodeIsNoWitnessInAnyFormOfTrace(t *testing.T) {
	const checked = "def total(n):\n    assert n == 2\n    return n\n"
	before := files{"api/shop.py": strings.Replace(checked, "2", "3", 1), "api/test_shop.py": "import shop\ndef test_total(): shop.total(2)\n"}
	for _, command := range []string{"cd api && /usr/bin/pytest-3", "/usr/bin/pytest-3 --tb=short", "/usr/bin/pytest-3 --tb=native"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			s := Search{Change: changeOf(before, edited(t, before, "api/shop.py", "3", "2"), command)}
			dir := t.TempDir()
			write(t, dir, Version{"api/shop.py": s.Before("api/shop.py"), "api/test_shop.py": s.Before("api/test_shop.py")})
			trial, err := searchIn(t, dir, s.Change, new(int)).Try(t.Context(), "", nil)
			if got := s.witnesses(trial, nil); err != nil || trial.Tests.Counts().Failed != 1 || got != nil {
				t.Errorf("the witnesses are %v, of %+v: %v", got, trial.Tests, err)
			}
		})
	}
}
