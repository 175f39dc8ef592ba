// Package results reads what a command's tests did, whichever runner it started and however it is written.
package results

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ultraplan/plan/sys/text"
)

// Outcome is how a test ended.
type Outcome uint8

// The outcomes. All from Failed on are failures.
const (
	Passed  Outcome = iota
	Skipped         // or expected to fail
	Failed          // an assertion did
	Crashed         // it failed in any other way
	Broken          // a file or a package of tests did not build or load
)

// Test is the result of one test.
type Test struct {
	// ID is the same from run to run, and in any copy of the tree.
	ID string
	// Case tells the failures of one test apart, as in " (a=2)".
	Case    string
	Outcome Outcome
	// Message is the failure, or the reason for the skip.
	Message string
	// File and Line are where the failure was raised, if the runner says.
	File string
	Line int
	// Group means that it only sums up other tests, and so is not counted.
	Group bool
}

// Name is the id with the case.
func (t Test) Name() string { return t.ID + t.Case }

// Fails reports whether the test failed in any way.
func (t Test) Fails() bool { return t.Outcome >= Failed }

// Counts are numbers of tests.
type Counts struct{ Passed, Failed, Skipped int }

func (c *Counts) add(outcome Outcome, n int) {
	switch outcome {
	case Passed:
		c.Passed += n
	case Skipped:
		c.Skipped += n
	default:
		c.Failed += n
	}
}

// Run is all that some output says of tests.
type Run struct {
	// Known means that a runner was recognised, even if it ran no test.
	Known bool
	Tests []Test
	// Unnamed are the tests that only a runner's summary tells of.
	Unnamed Counts
	// Uncounted means that tests passed of which not even the number is known.
	Uncounted bool
	// Partial means that a runner may have stopped at a failure, and left tests unrun.
	Partial bool
}

// Counts sums up the tests.
func (r Run) Counts() Counts {
	counts := r.Unnamed
	for _, test := range r.Tests {
		if !test.Group {
			counts.add(test.Outcome, 1)
		}
	}
	return counts
}

// NamesAll reports whether each test that passed is among Tests.
func (r Run) NamesAll() bool { return r.Unnamed.Passed == 0 && !r.Uncounted }

// With adds the results of a further command.
func (r Run) With(next Run) Run {
	return Run{
		Known: r.Known || next.Known, Tests: slices.Concat(r.Tests, next.Tests), Uncounted: r.Uncounted || next.Uncounted,
		Partial: r.Partial || next.Partial,
		Unnamed: Counts{r.Unnamed.Passed + next.Unnamed.Passed, r.Unnamed.Failed + next.Unnamed.Failed, r.Unnamed.Skipped + next.Unnamed.Skipped},
	}
}

var (
	pytestFailures = text.NewPattern(`^=+ (?:FAILURES|ERRORS|short test summary info) =+$`)
	// missingModule matches the one failure to load that can be told from any other, and so can be old.
	missingModule = text.NewPattern(`No module named '[^']+'|Cannot find (?:module|package) '[^']+'`)
	// stopped matches what pytest and TAP print when they give up.
	stopped = text.NewPattern(`^!{3,} .* !{3,}$|^ *Bail out!`)
	// aborted matches those of them that need no failed test.
	aborted = text.NewPattern(`^!{3,} (?:KeyboardInterrupt|_pytest\.outcomes\.Exit)|^ *Bail out!`)
)

// Read reads all the output of a command that was started with Watch.
func Read(output string) Run {
	printed, appended, _ := strings.Cut(strings.ReplaceAll(text.Unstyled(output), "\r", ""), Mark)
	root, appended, _ := strings.Cut(appended, "\n")
	if root != "" {
		relative := strings.NewReplacer(root+"/", "", strings.ReplaceAll(root, "#", `\#`)+"/", "") // the second is TAP's spelling
		printed, appended = relative.Replace(printed), relative.Replace(appended)
	}
	lines := strings.Split(printed, "\n")
	var r Run
	isReported := strings.Contains(appended, "<failure") && !strings.Contains(appended, `name="pytest`)
	// readCalls runs some readers. A runner that the watcher saw fail more often than they did has hidden a failure.
	readCalls := func(runner string, readers ...func([]string)) {
		from := len(r.Tests)
		for _, read := range readers {
			read(lines)
		}
		heard := Run{Tests: r.Tests[from:]}.Counts().Failed
		if strings.Count(appended, "failed: "+runner+"\n") > heard && !isReported {
			r.Tests = append(r.Tests, Test{ID: runner, Outcome: Broken})
		}
	}
	readCalls("go test", r.readGo)
	totals := r.Counts() // go test prints no summary
	readCalls("node --test", r.readTAP, r.readSpec)
	readCalls("cargo test", r.readCargo)
	r.readUnittest(lines, appended)
	for report := range strings.SplitSeq(appended, Mark) {
		r.readJest(report)
	}
	known, pytestHeard := r.Tests, slices.ContainsFunc(lines, pytestFailures().MatchString)
	for report := range strings.SplitSeq(appended, Mark) {
		r.readJUnit(report, known, pytestHeard)
	}
	for _, line := range lines {
		r.readSummary(line, &totals)
	}
	r.Partial = r.Partial || slices.ContainsFunc(lines, stopped().MatchString) || strings.Contains(appended, "a runner gave up\n")
	if at := slices.IndexFunc(lines, aborted().MatchString); at >= 0 && !slices.ContainsFunc(r.Tests, Test.Fails) {
		r.Tests = append(r.Tests, Test{ID: "the run of the tests", Outcome: Broken, Message: lines[at]})
	}
	r.numberNamesakes()
	for i, test := range r.Tests {
		totals.add(test.Outcome, -1)
		if missing := missingModule().FindString(test.Message); test.Outcome == Broken && missing != "" {
			r.Tests[i].Outcome, r.Tests[i].Case = Crashed, " ("+missing+")"
		}
	}
	r.Unnamed = Counts{max(totals.Passed, 0), max(totals.Failed, 0), max(totals.Skipped, 0)}
	r.Known = r.Known || len(r.Tests) > 0
	return r
}

func (r *Run) numberNamesakes() {
	seen := map[string]int{}
	for i, test := range r.Tests {
		seen[test.Name()]++
		if seen[test.Name()] > 1 {
			r.Tests[i].ID = fmt.Sprintf("%s #%d", test.ID, seen[test.Name()])
		}
	}
}

var (
	// summary matches the last lines of pytest, jest, vitest, mocha and cargo, in this order.
	summary = text.NewPattern(`^=* ?(?:no tests ran|(?:\d+ [a-z ]+,? )*\d+ (?:passed|failed|skipped|errors?|deselected|xfailed|xpassed|warnings?)) in [\d.]+s\b|` +
		`^Tests: .*\d+ total$|^No tests? (?:files )?found|^ +Tests  (?:no tests|\d.* \(\d+\))$|` +
		`^  \d+ (?:passing \(\d+m?s?\)|failing|pending)$|^test result: (?:ok|FAILED)\. `)
	tally       = text.NewPattern(`(\d+) ([a-z]+)`)
	nodeSummary = text.NewPattern(`^(?:#|ℹ) (pass|fail|skipped) +(\d+)$`)
	unittestRan = text.NewPattern(`^Ran (\d+) tests? in [\d.]+s$`)
	unittestEnd = text.NewPattern(`^(?:OK|FAILED) \((?:[a-z ]+=\d+(?:, )?)+\)$`)
	unittestSum = text.NewPattern(`([a-z][a-z ]*)=(\d+)`)

	outcomeOf = map[string]Outcome{
		"passed": Passed, "passing": Passed, "pass": Passed, "xpassed": Passed,
		"failed": Failed, "failing": Failed, "fail": Failed, "failures": Failed, "error": Failed, "errors": Failed,
		"unexpected successes": Failed,
		"skipped":              Skipped, "pending": Skipped, "ignored": Skipped, "todo": Skipped, "xfailed": Skipped, "expected failures": Skipped,
	}
)

// readSummary adds the numbers of a runner's last lines to the totals. They outlast a pipe into tail.
func (r *Run) readSummary(line string, totals *Counts) {
	add := func(word, digits string) int {
		outcome, counted := outcomeOf[word]
		if !counted {
			return 0
		}
		totals.add(outcome, number(digits))
		return number(digits)
	}
	if found := nodeSummary().FindStringSubmatch(line); found != nil {
		r.Known = true
		add(found[1], found[2])
	} else if found := unittestRan().FindStringSubmatch(line); found != nil {
		r.Known = true
		add("passed", found[1])
	} else if unittestEnd().MatchString(line) {
		r.Known = true
		for _, found := range unittestSum().FindAllStringSubmatch(line, -1) {
			totals.Passed -= add(found[1], found[2])
		}
	} else if summary().MatchString(line) {
		r.Known = true
		for _, found := range tally().FindAllStringSubmatch(line, -1) {
			add(found[2], found[1])
		}
	}
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // too many digits give the largest number
	return min(n, 1<<30)
}

var (
	assertion = text.NewPattern(`^\s*(?:[\w.]*Assertion\w*|assert\b|Failed: |(?:Error: )?(?:expect[.(]|expected |Snapshot |assert\.))`)
	// raisedAt matches a place in a trace of Node's, of pytest's or of Python's own.
	raisedAt = text.NewPattern(`(?m)^\s+(?:at )?(?:.*\()?(?:file://)?([^\s():]+):(\d+):\d+\)?$|^(\S+\.py):(\d+): (?:in )?\S+$|^  File "(.+)", line (\d+)`)
)

// failure is a test that failed with a message which begins with the kind of error.
func failure(id, message string) Test {
	test := Test{ID: id, Outcome: Crashed, Message: message}
	if assertion().MatchString(message) {
		test.Outcome = Failed
	}
	for _, found := range raisedAt().FindAllStringSubmatch(message, -1) {
		isOuter := found[1] != "" && test.File != "" // Node begins with the innermost place, and Python ends with it
		if file := found[1] + found[3] + found[5]; !isOuter && !strings.Contains(file, "node_modules/") {
			test.File, test.Line = file, number(found[2]+found[4]+found[6])
		}
	}
	return test
}
