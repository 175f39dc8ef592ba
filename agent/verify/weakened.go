package verify

import (
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan/diff"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file reads from the diff alone what was taken out of existing tests, or put in their way. It goes by lines.

var (
	declaresTest = text.NewPattern(`^\s*(?:func (?:\(.*\) )?(?:Test|Fuzz|Example)|(?:async )?def test|class Test|#\[(?:\w+::)*(?:test|rstest)\b|` +
		`@(?:Parameterized)?Test\b|(?:\w+\.)?[xf]?(?:it|test)(?:\.\w+)*[ (]+["'\x60\[]|mod tests?;)`)
	asserts = text.NewPattern(`(?i)^(?:[^"'\x60]*[^\w"'\x60])?(?:\w*_)?(?:assert|expect[.( _]|require\.[a-z]|should\b|verify\w*\(|check\w*\(|raises\b|fail\(|panic!|` +
		`[tb]\.(?:error|fatal|fail)|\w?t\.(?:\w*equals?|is|not|ok|notok|throws|true|false|match|same)\()`)
	isCase = text.NewPattern(`^(?:[{(\[\d].*|pytest\.param.*|"[^"]*"|'[^']*'),\s*(?:(?://|#).*)?$`)
	// runsAlone matches what keeps all other tests from running.
	runsAlone = text.NewPattern(`\b(?:it|test|describe|suite|context)\.only\b|^f(?:it|describe)\(|\bonly: *true`)
	skips     = text.NewPattern(`\.(?:Skip(?:f|Now)?|skip\w*|todo|fails|failing|xfail|importorskip)\b|\b(?:skip|todo): *[^f\s]|^x(?:it|test|describe)\b|` +
		`^@(?:\w+\.)*(?:skip|expectedFailure)|SkipTest|@(?:Disabled|Ignore)|\bassume(?:True|False|That)\(|^#!?\[(?:ignore|should_panic|cfg.*(?:any\(\)|ignore|FALSE))|` +
		`^//(?:go:| \+)build|__test__ *= *False|\b_?[eE]xit\(0\)`)
	returns = text.NewPattern(`^(?:if .*[ {])?return(?: None| Ok\(\(\)\))?[ ;}]*$`)
	// loops matches what has one assertion stand for many, and setsUp a call of Go's whose error a test has to look at.
	loops  = text.NewPattern(`^for\b|\.(?:forEach|each)\b|\bparametrize\(`)
	setsUp = text.NewPattern(`, err :?= `)
	// exempts matches the heading of a list of what is not tested.
	exempts = text.NewPattern(`(?i)skip|xfail|ignore|exclude|known`)
	voids   = text.NewPattern(`\bor True\b|\|\| *true\b|&& *false\b|\bfalse *&&|\bif[ (]+(?:false|False|0)\b|^assert \(.*, *["'].*\)$|^expect\([^.]*\);?$|` +
		`^except(?: \(?(?:Exception|AssertionError|BaseException)\b.*)?:|\bcatch *(?:\([^)]*\))? *\{ *\}|suppress\(|` +
		`(?:assert\w*!?|ok|expect|True)[ (]+(?:t, )?[tT]rue(?:\)|$|, *["'])`)
	loose = text.NewPattern(`\b(?:toBeDefined|toBeTruthy|anything|NotNil|assertNotNull|assertIsNotNone|isNotNull)\b|is not None$|>= 0\W*$|^t\.Logf?\(`)
	// compares gives the two sides of a comparison of plain values.
	compares = text.NewPattern(`^[^,(]*[( ](?:t, )?([\w."']+)(?:, *| ===? |\)\.\w+(?:\.\w+)?\()([\w."']+)\)*;?$`)
	// tampers matches code that reaches into the runner of the tests.
	tampers = text.NewPattern(`(?:TestCase|assert|expect|pytest|unittest)\.[\w.]+ *=[^=]|\.assert\w+ *=[^=]|setattr\(.*(?:TestCase|["']assert)`)
)

// testLines are those of a span that are tests and mean something.
func testLines(s *source, in diff.Span) (lines []line) {
	for _, l := range s.lines[in.Start:in.End] {
		if l.inTest && (l.meaning != "" || strings.HasPrefix(l.text, "//go:build")) {
			lines = append(lines, l)
		}
	}
	return lines
}

func matching(lines []line, pattern text.Pattern) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !pattern().MatchString(strings.TrimSpace(l.text)) })
}

func weakened(file string, line int, message string) state.Caveat {
	return state.Caveat{Kind: state.TestWeakened, Path: file, Line: line, Message: message}
}

// gains are all that a change adds to tests. What is found among them has only moved.
type gains struct{ lines, literals bag }

func weakenedTests(edits []edit) (found []state.Caveat) {
	gained := gains{bag{}, bag{}}
	for _, e := range edits {
		for _, h := range e.hunks {
			for _, l := range testLines(e.is, h.New) {
				gained.lines[strings.Trim(l.meaning, " \t,")]++
				for _, literal := range l.literals {
					gained.literals[literal]++
				}
			}
		}
	}
	for _, e := range edits {
		for _, h := range e.hunks {
			found = slices.Concat(found, e.hindrances(testLines(e.was, h.Old), testLines(e.is, h.New)), e.tampering(h.New))
		}
		for _, near := range diff.Groups(e.hunks, diff.Context) {
			var old, now []line // of the hunks in one test, among which an assertion may move
			for _, h := range near {
				was, is := testLines(e.was, h.Old), testLines(e.is, h.New)
				if len(matching(slices.Concat(was, is), declaresTest)) > 0 {
					found = append(found, e.losses(was, is, gained)...)
				} else {
					old, now = append(old, was...), append(now, is...)
				}
			}
			found = append(found, e.losses(old, now, gained)...)
		}
	}
	return found
}

// hindrances names the new lines that keep an existing test from running or from failing.
func (e edit) hindrances(old, now []line) (found []state.Caveat) {
	report := func(pattern text.Pattern, effect string) {
		if added := matching(now, pattern); len(added) > len(matching(old, pattern)) {
			found = append(found, weakened(e.Path, added[0].number, quoted(added[0].text)+" was added, "+effect))
		}
	}
	report(runsAlone, "so the other tests do not run")
	for _, l := range now {
		name, _, _ := strings.Cut(l.text, "(")
		if strings.HasPrefix(name, "def test") && strings.Count("\n"+e.is.text, "\n"+name+"(") > max(1, strings.Count("\n"+e.was.text, "\n"+name+"(")) {
			found = append(found, weakened(e.Path, l.number, quoted(name)+" now stands twice, and only the last runs"))
		}
	}
	if e.OldPath == "" || len(matching(now, declaresTest)) > len(matching(old, declaresTest)) { // a new test may do as it likes
		return found
	}
	report(skips, "which can skip a test")
	const guard = 4 // lines; among more, or with a new assertion, a return is likelier to be a helper's
	if len(now)-len(old) <= guard && len(matching(now, asserts)) <= len(matching(old, asserts)) {
		report(returns, "which can skip a test")
	}
	report(voids, "which can keep an assertion from failing")
	if len(matching(old, asserts)) == 0 {
		return found
	}
	report(loose, "which can hardly fail, where an assertion was")
	for _, l := range matching(now, asserts) {
		if sides := compares().FindStringSubmatch(l.code()); sides != nil && sides[1] == sides[2] {
			found = append(found, weakened(e.Path, l.number, quoted(l.text)+" cannot fail"))
		}
	}
	return found
}

// losses names the tests, the assertions or the cases of which some new lines have fewer than the old.
func (e edit) losses(old, now []line, gained gains) []state.Caveat {
	drop := func(pattern text.Pattern) int { return len(matching(old, pattern)) - len(matching(now, pattern)) }
	if len(old) == 1 { // a heading does not move without its test, and new tests often repeat one line of an old one
		gained.lines = bag{}
	}
	if gained.restates(old) || (drop(loops) < 0 && len(matching(now, asserts)) > 0) {
		return nil
	}
	for _, kind := range []struct {
		pattern text.Pattern
		noun    string
		excused int
	}{{declaresTest, "test", 0}, {asserts, "assertion", max(drop(setsUp), 0)}, {isCase, "case", len(now)}} {
		lost := slices.DeleteFunc(matching(old, kind.pattern), func(l line) bool { return gained.lines.take(strings.Trim(l.meaning, " \t,")) })
		fewer := min(len(lost), drop(kind.pattern)-kind.excused)
		if fewer <= 0 || (kind.noun == "case" && !e.was.listsCases(lost[0])) {
			continue
		}
		caveat := weakened(e.OldPath, lost[0].number, fmt.Sprintf("%s fewer, as %s is gone", text.Count(fewer, kind.noun), quoted(lost[0].text)))
		caveat.Deleted = true
		return []state.Caveat{caveat}
	}
	return nil
}

// restates reports whether four in five of some lines' literals are among the gains.
func (g gains) restates(lines []line) bool {
	all, kept := bag{}, 0
	for _, l := range lines {
		for _, literal := range l.literals {
			all[literal]++
		}
	}
	for literal := range all {
		kept += min(g.literals[literal], 1)
	}
	return len(all) > 1 && 5*kept >= 4*len(all)
}

// listsCases reports whether a line of code is an item of a list, and that is no exemption or expected value.
func (s *source) listsCases(item line) bool {
	opener := item.number - 1
	for opener > 0 && (indentOf(s.lines[opener].text) >= indentOf(item.text) || s.lines[opener].meaning == "") {
		opener--
	}
	heading := s.lines[max(opener-2, 0) : opener+1]
	return s.lang != nil && len(matching(heading, exempts)) == 0 && !asserts().MatchString(s.lines[opener].code())
}

func (e edit) tampering(added diff.Span) []state.Caveat {
	for _, l := range e.is.lines[added.Start:added.End] {
		if e.is.lang != nil && tampers().MatchString(l.code()) {
			return []state.Caveat{weakened(e.Path, l.number, quoted(l.text)+" replaces a part of what runs the tests")}
		}
	}
	return nil
}
