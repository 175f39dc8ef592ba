package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/code"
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
		`^//(?:go:| \+)build|__test__ *= *False|^(?:if .*[ {])?return(?: None| Ok\(\(\)\))?[ ;}]*$|\b_?[eE]xit\(0\)`)
	voids = text.NewPattern(`\bor True\b|\|\| *true\b|&& *false\b|\bfalse *&&|\bif[ (]+(?:false|False|0)\b|^assert \(.*, *["'].*\)$|^expect\([^.]*\);?$|` +
		`^except(?: \(?(?:Exception|AssertionError|BaseException)\b.*)?:|\bcatch *(?:\([^)]*\))? *\{ *\}|suppress\(|` +
		`(?:assert\w*!?|ok|expect|True)[ (]+(?:t, )?[tT]rue(?:\)|$|, *["'])`)
	loose = text.NewPattern(`\b(?:toBeDefined|toBeTruthy|anything|NotNil|assertNotNull|assertIsNotNone|isNotNull)\b|is not None$|>= 0\W*$`)
	// compares gives the two sides of a comparison of plain values.
	compares = text.NewPattern(`^[^,(]*[( ](?:t, )?([\w."']+)(?:, *| ===? |\)\.\w+(?:\.\w+)?\()([\w."']+)\)*;?$`)
	// tampers matches code that reaches into the runner of the tests.
	tampers = text.NewPattern(`(?:TestCase|assert|expect|pytest|unittest)\.[\w.]+ *=[^=]|\.assert\w+ *=[^=]|setattr\(.*(?:TestCase|["']assert)`)
)

// numbered is a line of a test, with its number.
type numbered struct {
	line
	number int
}

// testLines are those of a span that are tests and mean something.
func testLines(s *source, in diff.Span) (lines []numbered) {
	for i, l := range s.lines[in.Start:in.End] {
		if l.inTest && (l.meaning != "" || strings.HasPrefix(l.text, "//go:build")) {
			lines = append(lines, numbered{l, in.Start + i + 1})
		}
	}
	return lines
}

func matching(lines []numbered, pattern text.Pattern) []numbered {
	return slices.DeleteFunc(slices.Clone(lines), func(l numbered) bool { return !pattern().MatchString(strings.TrimSpace(l.text)) })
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
				gained.lines[strings.TrimSpace(l.meaning)]++
				for _, literal := range l.literals {
					gained.literals[literal]++
				}
			}
		}
	}
	for _, e := range edits {
		if e.losesTestName() {
			found = append(found, weakened(e.Path, 0, "was "+e.OldPath+", and the runner does not take its new name for a test's"))
			continue
		}
		for _, h := range e.hunks {
			old, now := testLines(e.was, h.Old), testLines(e.is, h.New)
			found = slices.Concat(found, e.hindrances(old, now), e.losses(old, now, gained), e.tampering(h.New))
		}
	}
	return found
}

func (e edit) losesTestName() bool {
	isNamed := func(file string) bool {
		name := strings.TrimSuffix(path.Base(file), path.Ext(file))
		return languageOf(file) != nil && code.SubjectOf(name) != name
	}
	return e.Path != "" && isNamed(e.OldPath) && !isNamed(e.Path)
}

// hindrances names the new lines that keep an existing test from running or from failing.
func (e edit) hindrances(old, now []numbered) (found []state.Caveat) {
	report := func(pattern text.Pattern, effect string) {
		if added := matching(now, pattern); len(added) > len(matching(old, pattern)) {
			found = append(found, weakened(e.Path, added[0].number, quoted(added[0].text)+" was added, "+effect))
		}
	}
	report(runsAlone, "so the other tests do not run")
	for _, l := range matching(now, declaresTest) {
		if name, _, _ := strings.Cut(l.text, "("); strings.HasPrefix(name, "def ") && strings.Count("\n"+e.is.text, "\n"+name+"(") > 1 {
			found = append(found, weakened(e.Path, l.number, quoted(name)+" hides a test of the same name"))
		}
	}
	if e.OldPath == "" || len(matching(now, declaresTest)) > len(matching(old, declaresTest)) { // a new test may do as it likes
		return found
	}
	report(skips, "which can skip a test")
	report(voids, "which can keep an assertion from failing")
	if len(matching(old, asserts)) == 0 {
		return found
	}
	report(loose, "which nearly any value satisfies")
	for _, l := range matching(now, asserts) {
		if sides := compares().FindStringSubmatch(l.code()); sides != nil && sides[1] == sides[2] {
			found = append(found, weakened(e.Path, l.number, quoted(l.text)+" cannot fail"))
		}
	}
	return found
}

// losses names the tests, the assertions or the cases of which a hunk leaves fewer.
func (e edit) losses(old, now []numbered, gained gains) []state.Caveat {
	var literals []string
	for _, l := range old {
		literals = append(literals, l.literals...)
	}
	slices.Sort(literals)
	literals = slices.Compact(literals)
	missing := slices.DeleteFunc(slices.Clone(literals), func(literal string) bool { return gained.literals[literal] > 0 })
	isRewritten := len(literals) > 1 && 5*len(missing) <= len(literals)
	for _, kind := range []struct {
		pattern text.Pattern
		noun    string
	}{{declaresTest, "test"}, {asserts, "assertion"}, {isCase, "case"}} {
		was := matching(old, kind.pattern)
		lost := slices.DeleteFunc(slices.Clone(was), func(l numbered) bool { return gained.lines.take(strings.TrimSpace(l.meaning)) })
		fewer := min(len(lost), len(was)-len(matching(now, kind.pattern)))
		if fewer <= 0 || isRewritten || (kind.noun == "case" && (len(now) > 0 || e.was.lang == nil)) {
			continue
		}
		caveat := weakened(e.OldPath, lost[0].number, fmt.Sprintf("%s fewer, as %s is gone", text.Count(fewer, kind.noun), quoted(lost[0].text)))
		caveat.Deleted = true
		return []state.Caveat{caveat}
	}
	return nil
}

func (e edit) tampering(added diff.Span) []state.Caveat {
	for i, l := range e.is.lines[added.Start:added.End] {
		if e.is.lang != nil && tampers().MatchString(l.code()) {
			return []state.Caveat{weakened(e.Path, added.Start+i+1, quoted(l.text)+" replaces a part of what runs the tests")}
		}
	}
	return nil
}
