package verify

import (
	"path"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

var python = language{
	name:  inPython,
	quote: pythonQuote, indented: true, semicolons: true, declare: declarePython, check: pythonCheck,
	skips: text.NewPattern(`^(?:pytest\.(?:skip|xfail|importorskip)|self\.skipTest|(?:unittest\.)?SkipTest)$`),
	collected: func(file string) bool {
		name := path.Base(file)
		return strings.HasPrefix(name, "test") || strings.HasSuffix(name, "_test.py") || strings.HasSuffix(name, "_tests.py")
	},
}

var pythonMark = text.NewPattern(`(?i)^(?:skip\w*|xfail|expectedFailure)$`)

func declarePython(s *suite) {
	file := group{body: span{0, len(s.tokens)}}
	for i, t := range s.tokens {
		switch {
		case t.text == "def" || t.text == "class":
			s.declarePythonBlock(i)
		case s.reads(i, "pytestmark", "="):
			marks := s.pythonMarks(span{i, s.find(i, ";")})
			s.groups = append(s.groups, group{body: s.around(i), marks: marks})
		case s.reads(i, "__test__", "=", "False"):
			s.groups = append(s.groups, group{body: s.around(i), marks: []mark{s.markAt(span{i, i + 3}, skipped)}})
		case s.reads(i, "parametrize", "("):
			if args := s.split(s.inside(i+1), ","); len(args) > 1 && s.at(args[1].from).opens() {
				s.tables = append(s.tables, s.inside(args[1].from))
			}
		}
	}
	s.groups = append(s.groups, file)
	// Of two functions with one name, Python keeps the later.
	type place struct {
		name   string
		parent int
	}
	defined := map[place]bool{}
	for _, u := range slices.Backward(s.units) {
		at := place{u.name, s.at(u.start).parent}
		u.hidden = defined[at]
		u.isTest = u.isTest && !u.hidden
		defined[at] = true
	}
}

// around is the block that a token is in, or the file.
func (s *suite) around(i int) span {
	if open := s.at(i).parent; open >= 0 {
		return s.inside(open)
	}
	return span{0, len(s.tokens)}
}

func (s *suite) declarePythonBlock(at int) {
	open := s.find(at, "{")
	if open < 0 {
		return
	}
	start := at
	if s.reads(at-1, "async") {
		start--
	}
	decorators := span{start, start}
	for i := start - 2; i > s.at(at).parent && s.reads(decorators.from-1, ";"); i = min(i, s.at(i).mate) - 1 {
		if s.at(i).first && !s.reads(i, "@") && !s.at(i).closes() {
			break
		} else if s.reads(i, "@") && s.at(i).first {
			decorators.from = i
		}
	}
	name, marks := s.at(at+1).text, s.pythonMarks(decorators)
	if s.reads(at, "class") {
		s.groups = append(s.groups, group{name: name, body: s.inside(open), marks: marks})
		return
	}
	isTest := strings.HasPrefix(name, "test") && !s.has(decorators, "fixture") && s.isCollectedIn(s.at(at).parent)
	s.units = append(s.units, &unit{in: s, name: name, start: at + 1, body: s.inside(open), isTest: isTest, marks: marks})
}

// isCollectedIn reports whether a runner finds the functions of a block. A class with a
// base may be a TestCase, and one that is named as a base lends its tests to others.
func (s *suite) isCollectedIn(open int) bool {
	for i := open - 1; i >= 0 && !s.reads(i, ";") && !s.reads(i, "{") && !s.reads(i, "}"); i-- {
		if s.reads(i, "class") {
			name := s.at(i + 1).text
			return strings.HasPrefix(name, "Test") || s.reads(i+2, "(") || strings.Count(s.text, name) > 1
		}
		if s.reads(i, "def") {
			return false
		}
	}
	return true
}

func (s *suite) pythonMarks(within span) (marks []mark) {
	for i := within.from; i < within.to; i++ {
		name := s.at(i).text
		if s.at(i).kind != word || !pythonMark().MatchString(name) || (!s.reads(i-1, ".") && !s.reads(i-1, "@")) {
			continue
		}
		_, start := s.dotted(i)
		effect, args := skipped, []span(nil)
		if s.reads(i+1, "(") {
			args = s.split(s.inside(i+1), ",")
		}
		switch {
		case name == "xfail" || name == "expectedFailure":
			effect = mustFail
		case name != "skip" && (len(args) == 0 || !s.isAlways(args[0], name != "skipUnless")):
			effect = maybeSkipped
		}
		marks = append(marks, s.markAt(span{start, i + 1}, effect))
	}
	return marks
}

func pythonCheck(s *suite, i int) (span, bool) {
	name, _ := s.dotted(i)
	switch {
	case name == "assert":
		// Its message may change freely.
		return span{i, s.statementEnd(i)}, true
	case !s.isCall(i):
		return span{}, false
	}
	return span{i, s.past(i + 1)}, pythonAssertion().MatchString(name)
}

var pythonAssertion = text.NewPattern(`(?:^|\.)assert\w+$|^(?:self\.fail|(?:pytest\.)?(?:raises|warns|fail|deprecated_call))$`)
