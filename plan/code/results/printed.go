package results

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// This file reads the runners that print their results: go test, cargo test and unittest.

var (
	goStart   = text.NewPattern(`^=== (?:RUN|CONT|NAME) +(\S+)`)
	goResult  = text.NewPattern(`--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$`)
	goPackage = text.NewPattern(`^(ok  |FAIL|\?   )\t(\S+)[\t ](.*)`)
	goMajor   = text.NewPattern(`/v\d+$`)
	goLog     = text.NewPattern(`^ +\S+\.go:\d+: (.*)`)
)

func (r *Run) readGo(lines []string) {
	var tests []Test // of the package whose last line is yet to come
	said, running := map[string]string{}, ""
	finished := false // a package that panics or exits prints no bare FAIL
	for _, line := range withoutJSON(lines) {
		finished = (finished || line == "FAIL") && !goStart().MatchString(line)
		if found := goStart().FindStringSubmatch(line); found != nil {
			running = found[1]
		} else if found := goLog().FindStringSubmatch(line); found != nil {
			said[running] = found[1]
		} else if found := goResult().FindStringSubmatch(line); found != nil {
			outcome := map[string]Outcome{"PASS": Passed, "FAIL": Failed, "SKIP": Skipped}[found[1]]
			tests = append(tests, Test{ID: found[2], Outcome: outcome, Message: said[found[2]]})
		} else if strings.HasPrefix(line, "panic: ") && len(tests) > 0 && tests[len(tests)-1].Fails() {
			tests[len(tests)-1].Outcome = Crashed
		} else if found := goPackage().FindStringSubmatch(line); found != nil {
			r.endGoPackage(found[2], found[1] == "FAIL", tests)
			r.Uncounted = r.Uncounted || (len(tests) == 0 && found[1] == "ok  " && !strings.Contains(found[3], "[no tests to run]"))
			r.Partial = r.Partial || (found[1] == "FAIL" && !finished)
			tests, said, finished = nil, map[string]string{}, false
		}
	}
}

// withoutJSON gives the lines that "go test -json" wraps, a package at a time.
func withoutJSON(lines []string) (plain []string) {
	pending := map[string]string{}
	for _, line := range lines {
		var event struct{ Action, Package, Test, Output string }
		if !strings.HasPrefix(line, `{"Time":`) || json.Unmarshal([]byte(line), &event) != nil {
			plain = append(plain, line)
			continue
		}
		pending[event.Package] += event.Output
		if event.Test == "" && slices.Contains([]string{"pass", "fail", "skip"}, event.Action) {
			plain = append(plain, strings.Split(pending[event.Package], "\n")...)
			delete(pending, event.Package)
		}
	}
	return plain
}

func (r *Run) endGoPackage(name string, failed bool, tests []Test) {
	r.Known = true
	if !failed { // what looks like a failure was printed by a test
		tests = slices.DeleteFunc(tests, Test.Fails)
	} else if !slices.ContainsFunc(tests, Test.Fails) {
		r.Tests = append(r.Tests, Test{ID: name, Outcome: Broken})
	}
	hasChild, hasFailedChild := map[string]bool{}, map[string]bool{}
	for _, test := range tests {
		for parent := path.Dir(test.ID); len(parent) > 1; parent = path.Dir(parent) {
			hasChild[parent] = true
			hasFailedChild[parent] = hasFailedChild[parent] || test.Fails()
		}
	}
	for _, test := range tests {
		test.Group = hasChild[test.ID] && test.Fails() == hasFailedChild[test.ID]
		test.ID = path.Base(goMajor().ReplaceAllString(name, "")) + "." + test.ID
		r.Tests = append(r.Tests, test)
	}
}

var (
	cargoBinary  = text.NewPattern(`^ +(?:Running (?:unittests )?(\S+) \(|Doc-tests )`)
	cargoResult  = text.NewPattern(`^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok$|ignored)(?:, (.*))?`)
	cargoFailure = text.NewPattern(`^---- (.+) stdout ----$`)
	cargoPanic   = text.NewPattern(`panicked at (\S+):(\d+):\d+:\n`)
	cargoBroken  = text.NewPattern("^error: could not compile (`.*?`)")
	cargoWentOn  = text.NewPattern(`^error: \d+ targets? failed`) // only with --no-fail-fast
	docTestLine  = text.NewPattern(` \(line \d+\)`)
)

func (r *Run) readCargo(lines []string) {
	binary := ""
	id := func(name string) string {
		return strings.TrimSpace(binary + " " + docTestLine().ReplaceAllString(name, ""))
	}
	for i, line := range lines {
		if found := cargoBinary().FindStringSubmatch(line); found != nil {
			binary = found[1]
		} else if found := cargoBroken().FindStringSubmatch(line); found != nil {
			r.Tests = append(r.Tests, Test{ID: found[1], Outcome: Broken})
		} else if found := cargoResult().FindStringSubmatch(line); found != nil {
			outcome := map[string]Outcome{"ok": Passed, "ignored": Skipped}[found[2]]
			r.Tests = append(r.Tests, Test{ID: id(found[1]), Outcome: outcome, Message: found[3]})
		} else if found := cargoFailure().FindStringSubmatch(line); found != nil {
			message := block(lines[i+1:], func(next string) bool { return next == "failures:" || cargoFailure().MatchString(next) })
			r.Tests = append(r.Tests, cargoFailed(id(found[1]), message, docTestLine().MatchString(line)))
			r.Partial = r.Partial || !slices.ContainsFunc(lines[i:], cargoWentOn().MatchString)
		}
	}
}

// cargoFailed calls any panic with a place an assertion, since its message may be the test's own. The source line tells.
func cargoFailed(id, message string, inDocument bool) Test {
	test := Test{ID: id, Outcome: Crashed, Message: message}
	found := cargoPanic().FindStringSubmatch(message)
	switch {
	case strings.Contains(message, "Couldn't compile the test"):
		test.Outcome = Broken
	case strings.Contains(message, "test did not panic as expected"), inDocument && strings.Contains(message, "\nassertion "):
		test.Outcome = Failed
	case found != nil && !inDocument:
		test.Outcome, test.File, test.Line = Failed, found[1], number(found[2])
	}
	return test
}

// block joins the lines before the first that ends it.
func block(lines []string, ends func(string) bool) string {
	if end := slices.IndexFunc(lines, ends); end >= 0 {
		lines = lines[:end]
	}
	return strings.Join(lines, "\n")
}

var (
	unittestResult  = text.NewPattern(`^(\w+) \(([\w.]+)\) \.\.\. (ok$|skipped\b) ?(.*)`)
	unittestFailure = text.NewPattern(`^(FAIL|ERROR): (\S+) \(([\w.]*)\)(.*)`)
)

// readUnittest reads the watcher's notes, and from the output the tests of any run that it has not watched.
func (r *Run) readUnittest(lines []string, notes string) {
	noted := map[string]bool{}
	for _, test := range unittestTests(strings.Split(notes, "\n")) {
		r.Tests, noted[test.Name()] = append(r.Tests, test), true
	}
	for _, test := range unittestTests(lines) {
		if !noted[test.Name()] {
			r.Tests = append(r.Tests, test)
		}
	}
	r.Partial = r.Partial || strings.Count(notes, "unittest began\n") > strings.Count(notes, "unittest finished\n")
}

func unittestTests(lines []string) (tests []Test) {
	id := func(name, class string) string { return strings.TrimSuffix(class, "."+name) + "." + name }
	isRule := func(line string) bool {
		return strings.HasPrefix(line, "==========") || unittestRan().MatchString(line)
	}
	for i, line := range lines {
		if found := unittestResult().FindStringSubmatch(line); found != nil {
			outcome := map[string]Outcome{"ok": Passed, "skipped": Skipped}[found[3]]
			tests = append(tests, Test{ID: id(found[1], found[2]), Outcome: outcome, Message: strings.Trim(found[4], `'"`)})
		}
		found := unittestFailure().FindStringSubmatch(line)
		if found == nil || i == 0 || !isRule(lines[i-1]) {
			continue
		}
		test := failure(id(found[2], found[3]), block(lines[i+1:], isRule))
		test.Case, test.Outcome = found[4], map[string]Outcome{"FAIL": Failed, "ERROR": Crashed}[found[1]]
		if strings.Contains(found[3], "_FailedTest") {
			test.Outcome = Broken
		}
		tests = append(tests, test)
	}
	return tests
}
