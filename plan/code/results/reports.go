package results

import (
	"encoding/json"
	"encoding/xml"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// This file reads the reports that runners write to files.

// readJest reads jest's JSON, which vitest and the watcher of mocha write too.
func (r *Run) readJest(report string) {
	var all struct {
		WasInterrupted *bool // only jest has it, and calls a skipped test pending
		TestResults    []struct {
			Name, Status, Message string
			AssertionResults      []struct {
				FullName, Status string
				FailureMessages  []string
			}
		}
	}
	if json.Unmarshal([]byte(report), &all) != nil {
		return
	}
	r.Known = true
	for _, file := range all.TestResults {
		explained := false
		// These are what vitest leaves when it bails: a file with no tests, and a test that is still pending.
		r.Partial = r.Partial || (file.Status == "passed" && len(file.AssertionResults) == 0)
		for _, result := range file.AssertionResults {
			test := Test{ID: strings.TrimSpace(file.Name + " " + strings.TrimSpace(result.FullName)), Outcome: Skipped}
			switch result.Status {
			case "passed":
				test.Outcome = Passed
			case "pending":
				r.Partial = r.Partial || all.WasInterrupted == nil
			case "failed":
				test, explained = failure(test.ID, text.Unstyled(strings.Join(result.FailureMessages, "\n"))), true
			}
			r.Tests = append(r.Tests, test)
		}
		if file.Status == "failed" && !explained {
			r.Tests = append(r.Tests, Test{ID: file.Name, Outcome: Broken, Message: file.Message})
		}
	}
}

type junitSuite struct {
	Name   string       `xml:"name,attr"`
	Suites []junitSuite `xml:"testsuite"`
	Cases  []junitCase  `xml:"testcase"`
}

type junitCase struct {
	Class   string       `xml:"classname,attr"`
	Name    string       `xml:"name,attr"`
	Failure *junitDetail `xml:"failure"`
	Error   *junitDetail `xml:"error"`
	Skipped *junitDetail `xml:"skipped"`
}

type junitDetail struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// readJUnit passes over a report of tests that are known already, as the command both printed and wrote them.
// A report does not say whether its runner stopped at a failure. Only pytest's output does, if that is heard.
func (r *Run) readJUnit(report string, known []Test, pytestHeard bool) {
	var suite junitSuite
	start := strings.Index(report, "<testsuite") // past a declaration of another encoding
	if start < 0 || xml.Unmarshal([]byte(strings.ToValidUTF8(report[start:], "?")), &suite) != nil {
		return
	}
	r.Known = true
	tests := suite.tests()
	fails := slices.ContainsFunc(tests, Test.Fails)
	isKnown := len(tests) == 0 || slices.ContainsFunc(known, func(t Test) bool { return lastName(t.ID) == lastName(tests[0].ID) })
	if isKnown && (!fails || slices.ContainsFunc(known, Test.Fails)) {
		return
	}
	r.Tests = append(r.Tests, tests...)
	r.Partial = r.Partial || (fails && !pytestHeard)
}

// lastName is the end of a test's id, which all forms of report have alike.
func lastName(id string) string { return id[strings.LastIndexAny(id, " .")+1:] }

var (
	exception       = text.NewPattern(`Error|Exception`)
	failedAssertion = text.NewPattern(`Assert|Comparison|Expectation`)
)

func (s junitSuite) tests() (tests []Test) {
	for _, inner := range s.Suites {
		tests = append(tests, inner.tests()...)
	}
	for _, c := range s.Cases {
		test := Test{ID: strings.TrimPrefix(c.Class+"."+c.Name, ".")}
		switch {
		case c == junitCase{}: // pytest writes that for a test that it broke off
			continue
		case c.Error != nil && c.Error.Message == "collection failure":
			test.Outcome, test.Message = Broken, c.Error.Text
		case c.Error != nil:
			test.Outcome, test.Message = Crashed, c.Error.Message+"\n"+c.Error.Text
		case c.Failure != nil:
			test = failure(test.ID, c.Failure.Message+"\n"+c.Failure.Text)
			// pytest calls any exception a failure, and gives no type.
			if s.Name != "pytest" && (!exception().MatchString(c.Failure.Type) || failedAssertion().MatchString(c.Failure.Type)) {
				test.Outcome = Failed
			}
		case c.Skipped != nil:
			test.Outcome, test.Message = Skipped, c.Skipped.Message
		}
		tests = append(tests, test)
	}
	return tests
}
