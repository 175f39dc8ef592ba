package results

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/plan/sys/repo/repotest"
)

var installed = flag.String("runners", "", "a node_modules folder with jest, vitest and mocha, to try those and the pytest on PATH too")

func described(r Run) string {
	var words []string
	for _, test := range r.Tests {
		if !test.Group {
			words = append(words, test.ID+"="+[]string{"pass", "skip", "fail", "crash", "broken"}[test.Outcome])
		}
	}
	return fmt.Sprintf("%v %v %s", r.Known, r.Counts(), strings.Join(words, ", "))
}

func watched(t *testing.T, files repotest.Files, script string) Run {
	dir := t.TempDir()
	repotest.Write(t, dir, files)
	if *installed != "" {
		if err := os.Symlink(*installed, filepath.Join(dir, "node_modules")); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), "bash", "-c", Watch(script))
	command.Dir = dir
	output, _ := command.CombinedOutput()
	t.Logf("%s", output)
	return Read(string(output))
}

var (
	inGo = repotest.Files{"go.mod": "module sum\n", "sum_test.go": `package sum

import "testing"

func TestGood(t *testing.T)  { t.Run("a", func(*testing.T) {}) }
func TestLater(t *testing.T) { t.Skip("no database") }
func TestWrong(t *testing.T) { t.Run("b", func(t *testing.T) { t.Error("no") }) }
func TestBoom(t *testing.T)  { panic("boom") }
`}
	inPython = repotest.Files{"test_sum.py": `import unittest

class T(unittest.TestCase):
    def test_boom(self): [][0]
    def test_good(self): pass
    def test_later(self): self.skipTest("no database")
    def test_wrong(self): self.assertEqual(1, 2)
`}
	inRust = repotest.Files{"Cargo.toml": "[package]\nname = 'sum'\nversion = '0.1.0'\nedition = '2021'\n", "src/lib.rs": `
#[test] fn good() {}
#[test] #[ignore] fn later() {}
#[test] fn wrong() { assert_eq!(1, 2) }
`}
)

func inJavaScript(imports string) repotest.Files {
	return repotest.Files{"package.json": "{}", "sum.test.js": imports + `
describe('sum', () => {
  it('good', () => {});
  it.skip('later', () => {});
  it('wrong', () => { assert.equal(1, 2) });
  it('boom', () => { null.x });
});
`}
}

type trial struct {
	files        repotest.Files
	script, want string
}

func try(t *testing.T, trials []trial) {
	for _, c := range trials {
		t.Run(c.script, func(t *testing.T) {
			if got := described(watched(t, c.files, c.script)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestRealRunners(t *testing.T) {
	const (
		ofGo   = "true {1 2 1} sum.TestGood/a=pass, sum.TestLater=skip, sum.TestWrong/b=fail, sum.TestBoom=crash"
		ofNode = "true {1 2 1} sum > good=pass, sum > later=skip, sum > wrong=fail, sum > boom=crash"
	)
	node := inJavaScript("const { describe, it } = require('node:test'), assert = require('assert');")
	try(t, []trial{
		{inGo, "go test -vet=off $(go list ./...) || true", ofGo},
		{inGo, "go test -vet=off -json ./...", ofGo},
		{inGo, "go test -vet=off -run Nothing ./...", "true {0 0 0} "},
		{inGo, "go test -vet=off ./... | tail -n 1", "true {0 1 0} go test=broken"},
		{repotest.Files{"go.mod": "module sum\n", "a_test.go": "package sum\nvar a = b\n"}, "go test ./...", "true {0 1 0} sum=broken"},
		{inPython, "python3 -m unittest", "true {1 2 1} test_sum.T.test_boom=crash, test_sum.T.test_good=pass, test_sum.T.test_later=skip, test_sum.T.test_wrong=fail"},
		{inPython, "PYTHONPATH=. python3 -m unittest 2>&1 | tail -n 3", "true {1 2 1} "},
		{
			repotest.Files{"Makefile": "export PYTHONPATH ?= src\ntest:\n\tpython3 -m unittest\n", "src/shop.py": "", "test_a.py": "import shop\n" + inPython["test_sum.py"]},
			"make test", "true {1 2 1} test_a.T.test_boom=crash, test_a.T.test_wrong=fail",
		},
		{
			repotest.Files{"Makefile": "PYTHONPATH = src\ntest:\n\tpython3 -m unittest\n", "src/shop.py": "", "test_a.py": "import shop\n"},
			"make test", "true {0 1 0} unittest.loader._FailedTest.test_a=crash",
		},
		{
			repotest.Files{
				"Makefile": "GOFLAGS := -ldflags \"-s -w\"\ntest:\n\tgo build $(GOFLAGS) ./...\n\tgo test ./...\n", "go.mod": "module shop\n",
				"a.go": "package shop\n", "a_test.go": "package shop\nimport \"testing\"\nfunc TestA(*testing.T) {}\n",
			},
			"unset MAKEFLAGS; make test", "true {1 0 0} shop.TestA=pass",
		},
		{repotest.Files{"test_a.py": "import nothing\n"}, "python3 -m unittest", "true {0 1 0} unittest.loader._FailedTest.test_a=crash"},
		{repotest.Files{"test_a.py": "import (\n"}, "python3 -m unittest", "true {0 1 0} unittest.loader._FailedTest.test_a=broken"},
		{node, "node --test --test-reporter=tap", ofNode},
		{node, "node --test --test-reporter=spec", ofNode},
		{repotest.Files{"a.test.js": ""}, "node --test", "true {0 0 0} "},
		{repotest.Files{"a.test.js": "require('./b')"}, "node --test", "true {0 1 0} a.test.js=broken"},
		{inRust, "cargo test --offline --lib -- --test-threads 1", "true {1 1 1} src/lib.rs good=pass, src/lib.rs later=skip, src/lib.rs wrong=fail"},
		{nil, "echo ok 1; grep -c x /dev/null", "false {0 0 0} "},
	})
}

func TestInstalledRunners(t *testing.T) {
	if *installed == "" {
		t.Skip("this trial needs -runners")
	}
	const want = "true {1 2 1} sum.test.js sum good=pass, sum.test.js sum later=skip, sum.test.js sum wrong=fail, sum.test.js sum boom=crash"
	required := inJavaScript("const assert = require('assert');")
	try(t, []trial{
		{required, "node_modules/.bin/jest", want},
		{required, "echo '{\"bail\": 1}' > jest.config.json; node_modules/.bin/jest --bail 1", want},
		{required, "node_modules/.bin/mocha --reporter dot sum.test.js", want},
		{required, "NODE_OPTIONS= node_modules/.bin/mocha sum.test.js", "true {1 2 1} "},
		{inJavaScript("import { describe, it, assert } from 'vitest';"), "node_modules/.bin/vitest run", want},
		{inJavaScript("require('./nothing');"), "node_modules/.bin/jest", "true {0 1 0} sum.test.js=crash"},
		{inPython, "pytest -q", "true {1 2 1} test_sum.T.test_boom=crash, test_sum.T.test_good=pass, test_sum.T.test_later=skip, test_sum.T.test_wrong=fail"},
		{inPython, "pytest -k good --junitxml=own.xml > /dev/null", "true {1 0 0} test_sum.T.test_good=pass"},
	})
}

var samples = map[string]string{
	"1..3\nok 1 adds\nnot ok 2 - carries\n# got 3\nok 3 # skip no database\n":   "true {1 1 1} adds=pass, carries=fail, test 3=skip",
	"1 failed, 2 passed, 1 warning in 0.12s\n":                                  "true {2 1 0} ",
	"Tests:       1 failed, 1 skipped, 3 passed, 5 total\n":                     "true {3 1 1} ",
	"      Tests  1 failed | 3 passed (4)\n":                                    "true {3 1 0} ",
	"--- FAIL: TestInner (0.00s)\n--- PASS: TestOuter (0.00s)\nok  \ta/b\t1s\n": "true {1 0 0} b.TestOuter=pass",
	Mark + "/tree\n" + `<?xml version="1.0" encoding="ISO-8859-1"?><testsuite name="SumTest">
		<testcase classname="SumTest" name="adds"/>
		<testcase classname="SumTest" name="carries"><failure type="org.opentest4j.AssertionFailedError"/></testcase>
		<testcase classname="SumTest" name="parses"><failure type="java.lang.NullPointerException"/></testcase>
		<testcase classname="SumTest" name="later"><skipped/></testcase></testsuite>`: "true {1 2 1} " +
		"SumTest.adds=pass, SumTest.carries=fail, SumTest.parses=crash, SumTest.later=skip",
}

func TestOtherOutput(t *testing.T) {
	for output, want := range samples {
		for _, written := range []string{output, strings.ReplaceAll(output, "\n", "\x1b[0m\r\n")} {
			if got := described(Read(written)); got != want {
				t.Errorf("%q\ngives %s\nwant  %s", written, got, want)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for output := range samples {
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		if c := Read(output).Counts(); c.Passed < 0 || c.Failed < 0 || c.Skipped < 0 {
			t.Errorf("the counts are %v", c)
		}
	})
}

func TestAHiddenFailureIsCounted(t *testing.T) {
	twoFiles := repotest.Files{"test_a.py": "def test_a(): assert 0\n", "test_b.py": "def test_b(): pass\n"}
	ownReport := repotest.Files{"test_b.py": "def test_b(): pass\n", "pytest.ini": "[pytest]\naddopts = --junitxml=out.xml\n"}
	nested := repotest.Files{"test_a.py": `import io, unittest
class T(unittest.TestCase):
    def test_outer(self): unittest.TextTestRunner(io.StringIO()).run(unittest.FunctionTestCase(self.fail))
`}
	node := repotest.Files{"a.test.js": "require('node:test')('a', () => { null.x })", "b.test.js": "require('node:test')('b', () => {})"}
	try(t, []trial{
		{inPython, "python3 -m unittest >log 2>&1 || true", "true {1 2 1} test_sum.T.test_boom=crash, test_sum.T.test_good=pass, test_sum.T.test_later=skip, test_sum.T.test_wrong=fail"},
		{inGo, "go test -vet=off >log || true; go test -vet=off -run Good", "true {1 1 0} sum.TestGood/a=pass, go test=broken"},
		{inRust, "cargo test --offline --lib >/dev/null 2>&1; true", "true {0 1 0} cargo test=broken"},
		{nil, "echo 1..3; echo ok 1 - a", "true {1 1 0} a=pass, the tests that were announced and never ran=broken"},
		{repotest.Files{"test_a.py": "import pytest\ndef test_a(): pass\ndef test_b(): pytest.exit('no')\n"}, "/usr/bin/pytest-3 | cat", "true {1 1 0} test_a.test_a=pass, the run of the tests=broken"},
		{nested, "python3 -m unittest", "true {1 0 0} test_a.T.test_outer=pass"},
		{twoFiles, "for f in a b; do /usr/bin/pytest-3 -qq test_$f.py; done", "true {1 1 0} test_a.test_a=fail, test_b.test_b=pass"},
		{ownReport, "/usr/bin/pytest-3 && test -s out.xml || echo 1 failed in 1s", "true {1 0 0} test_b.test_b=pass"},
		{node, "node --test --test-reporter=dot a.test.js | cat && node --test b.test.js", "true {1 1 0} b=pass, node --test=broken"},
	})
}

func TestARunnerThatStopsIsPartial(t *testing.T) {
	for _, c := range []struct {
		files  repotest.Files
		script string
		want   bool
	}{
		{inPython, "python3 -m unittest -v", false},
		{inPython, "python3 -m unittest -f", true},
		{inPython, "/usr/bin/pytest-3 -q", false},
		{inPython, "/usr/bin/pytest-3 -qx", true},
		{inPython, "/usr/bin/pytest-3 -qx | tail -n 1", true},
		{inGo, "go test -vet=off -skip Boom ./...", false},
		{inGo, "go test -vet=off ./...", true},
		{inGo, "GOFLAGS=-failfast go test -vet=off -skip Boom ./...", true},
		{inRust, "cargo test --offline --lib --no-fail-fast", false},
		{inRust, "cargo test --offline --lib", true},
	} {
		t.Run(c.script, func(t *testing.T) {
			if run := watched(t, c.files, c.script); run.Partial != c.want || run.Counts().Failed == 0 {
				t.Errorf("Partial is %v for %s", run.Partial, described(run))
			}
		})
	}
}

func TestABailInVitestsSettingsIsPartial(t *testing.T) {
	const failed = `{"fullName": "a", "status": "failed"}`
	for report, want := range map[string]bool{
		`{"testResults": [{"assertionResults": [` + failed + `, {"status": "pending"}]}]}`:                          true,
		`{"testResults": [{"assertionResults": [` + failed + `]}, {"status": "passed", "assertionResults": []}]}`:   true,
		`{"testResults": [{"assertionResults": [` + failed + `, {"status": "skipped"}]}]}`:                          false,
		`{"wasInterrupted": false, "testResults": [{"assertionResults": [` + failed + `, {"status": "pending"}]}]}`: false,
	} {
		if got := Read(Mark + "/tree\n" + report).Partial; got != want {
			t.Errorf("Partial is %v for %s", got, report)
		}
	}
}

func TestOnlyTheLogsOfTestsThatDoNotPassAreShown(t *testing.T) {
	const output = "=== RUN   TestA\n    a_test.go:1: fine\n--- PASS: TestA (0.00s)\n=== RUN   TestB\n=== RUN   TestB/one\n    b_test.go:2: wrong\n" +
		"--- FAIL: TestB (0.00s)\n    --- FAIL: TestB/one (0.00s)\n=== RUN   TestC\n    c_test.go:3: waits\npanic: test timed out"
	var shown []string
	u := Unwatched{Print: func(line string) { shown = append(shown, strings.TrimSpace(line)) }}
	for line := range strings.SplitSeq(output, "\n") {
		u.Line(line)
	}
	u.Flush()
	const want = "--- FAIL: TestB (0.00s)|--- FAIL: TestB/one (0.00s)|b_test.go:2: wrong|panic: test timed out|c_test.go:3: waits"
	if got := strings.Join(shown, "|"); got != want {
		t.Errorf("got %s", got)
	}
}
