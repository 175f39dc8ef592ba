package verify

import (
	"path"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

// This file reads the tests of one file, in the terms that the languages share.

type languageName uint8

const (
	inGo languageName = iota
	inPython
	inJavaScript
	inRust
	inJava
)

// language is what differs from one to the next.
type language struct {
	name                          languageName
	quote                         text.Pattern
	indented, semicolons, regexps bool
	// collected reports whether the usual runners look for tests in a file.
	collected func(file string) bool
	// declare finds the tests, the other functions, the tables and the marks that are declared on them.
	declare func(*suite)
	// check gives the assertion that the word at an index makes, if it makes one.
	check func(s *suite, i int) (span, bool)
	// skips matches the dotted name of a call that ends a test without failing it.
	skips text.Pattern
}

func languageOf(file string) *language {
	switch path.Ext(file) {
	case ".go":
		return &golang
	case ".py":
		return &python
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return &javascript
	case ".rs":
		return &rust
	case ".java":
		return &java
	}
	return nil
}

// suite is the tests of a file.
type suite struct {
	lexed
	units  []*unit
	groups []group
	tables []span // lists of cases
	// handles are the names that JavaScript tests give to the value which their runner passes them.
	handles map[string]bool
}

// unit is a test, or another function beside the tests.
type unit struct {
	in     *suite
	name   string
	group  string // the names of the classes, modules or blocks around it
	start  int    // the index of its name
	body   span
	isTest bool
	hidden bool // by a later function of its name
	marks  []mark
	checks []check
}

// group is a class, a module, a block of tests or the file. Its marks hold for all that is in it.
type group struct {
	name  string
	body  span
	marks []mark
}

// mark is something that keeps a test from running or from failing.
type mark struct {
	code   string
	line   int
	effect effect
}

type effect uint8

const (
	skipped       effect = iota
	maybeSkipped         // under some condition
	othersSkipped        // as by "only"
	mustFail
)

// check is an assertion, or a case in a table.
type check struct {
	span
	key    string // equal for two that are the same but for their layout
	isCase bool
	// void says why it cannot fail, or is "".
	void string
}

func (u *unit) line() int { return u.in.at(u.start).line }

// readSuite gives an empty suite for a file in none of the languages.
func readSuite(file string, data []byte) *suite {
	s := &suite{lexed: lexed{path: file, lang: languageOf(file)}}
	if s.lang == nil || (s.lang.name != inRust && !code.IsTest(file)) {
		return s
	}
	s.text = decoded(data)
	s.tokens = lex(s.text, s.lang)
	s.lang.declare(s)
	outside := &unit{in: s, name: path.Base(file), body: span{0, len(s.tokens)}}
	s.units = slices.Insert(s.units, 0, outside)
	owners := s.owners()
	s.findChecks(owners)
	s.findSkips(owners)
	for _, u := range s.units[1:] {
		u.isTest = u.isTest && s.lang.collected(file)
		for _, g := range s.groups {
			if g.body.holds(u.start) {
				u.group += g.name + " "
				u.marks = append(u.marks, g.marks...)
			}
		}
	}
	for _, u := range s.units {
		if u.isTest {
			u.marks = append(u.marks, outside.marks...)
		}
	}
	return s
}

// owners gives each token's unit: the test that it is in, or else the innermost function.
func (s *suite) owners() []*unit {
	owners := make([]*unit, len(s.tokens))
	for _, u := range s.units {
		for i := u.body.from; i < min(u.body.to, len(owners)); i++ {
			if owners[i] == nil || !owners[i].isTest || u.isTest {
				owners[i] = u
			}
		}
	}
	return owners
}

func (s *suite) markAt(at span, effect effect) mark {
	return mark{code: s.source(at), line: s.at(at.from).line, effect: effect}
}

// isCall reports whether the word at i is called, and not declared.
func (s *suite) isCall(i int) bool {
	last := s.at(i - 1)
	declared := last.kind == word && !s.at(i).first && !beforeValue[last.text]
	return !declared && (s.reads(i+1, "(") || s.reads(i+1, "!", "("))
}

var (
	beforeValue = text.Set("return await yield raise with else defer go assert not and or in if throw new")
	checkName   = text.NewPattern(`^_?(?:assert|check|verify|expect)(?:$|[_A-Z])`)
	exits       = text.Set("os.Exit sys.exit os._exit process.exit System.exit pytest.exit")
)

// findChecks gives each unit its assertions. A call of a function that asserts is one.
func (s *suite) findChecks(owners []*unit) {
	add := func(i int, at span, isCase bool) {
		found := check{span: at, key: s.plain(at), isCase: isCase}
		if !isCase {
			found.void = s.whyVoid(i, at, owners[i])
		}
		owners[i].checks = append(owners[i].checks, found)
	}
	var calls []int
	for i, t := range s.tokens {
		if t.kind != word || (s.lang.name == inRust && owners[i] == s.units[0]) {
			continue
		}
		if at, ok := s.lang.check(s, i); ok {
			add(i, at, false)
		} else if s.isCall(i) {
			calls = append(calls, i)
		}
	}
	asserting := map[string]bool{}
	for _, u := range s.units {
		asserting[u.name] = asserting[u.name] || (!u.isTest && len(u.checks) > 0)
	}
	for _, i := range calls {
		if name := s.at(i).text; asserting[name] || (checkName().MatchString(name) && s.startsCall(i)) {
			add(i, span{i, s.past(s.find(i, "("))}, false)
		}
	}
	for _, table := range s.tables {
		for _, row := range s.split(table, ",") {
			add(s.caseOwner(table), row, true)
		}
	}
}

// caseOwner is a token of the unit that a table belongs to: the one that it is in, or that it is declared on.
func (s *suite) caseOwner(table span) int {
	for _, u := range s.units {
		if u.isTest && u.start >= table.to && u.body.from < len(s.tokens) && !s.has(span{table.to, u.start}, "{", "}") &&
			s.lang.name != inGo {
			return u.body.from
		}
	}
	return min(table.from, len(s.tokens)-1)
}

// startsCall reports whether the call at i is a statement of its own, on nothing or on the test itself.
func (s *suite) startsCall(i int) bool {
	name, start := s.dotted(i)
	return (start == i || strings.HasPrefix(name, "self.")) && (s.startsStatement(start) || s.reads(start-1, "await"))
}

// findSkips marks the units that skip themselves, that call a function which does, or that end the program.
func (s *suite) findSkips(owners []*unit) {
	for i, t := range s.tokens {
		if t.kind != word {
			continue
		}
		name, start := s.dotted(i)
		u := owners[i]
		switch {
		case s.isCall(i) && (s.lang.skips().MatchString(name) || (exits[name] && s.reads(i+1, "(", "0", ")"))):
			effect := maybeSkipped
			if s.at(start).parent == u.body.from-1 && s.startsStatement(start) && !conditional().MatchString(name) {
				effect = skipped
			}
			u.marks = append(u.marks, s.markAt(span{start, s.past(i + 1)}, effect))
		case t.text == "return" && u.isTest && s.leavesEarly(i, u):
			u.marks = append(u.marks, s.markAt(span{i, i + 1}, maybeSkipped))
		}
	}
	for _, helper := range s.units[1:] {
		if helper.isTest || !slices.ContainsFunc(helper.marks, func(m mark) bool { return helper.line() <= m.line }) {
			continue
		}
		for i, t := range s.tokens {
			if t.text == helper.name && i != helper.start && s.isCall(i) && owners[i] != helper {
				owners[i].marks = append(owners[i].marks, s.markAt(span{i, s.past(i + 1)}, maybeSkipped))
			}
		}
	}
}

var conditional = text.NewPattern(`(?i)if|unless|assum|importorskip`)

// leavesEarly reports whether the return at i is all that an "if" does, before the test has asserted anything.
func (s *suite) leavesEarly(i int, u *unit) bool {
	if !s.returnsNothing(i) || slices.ContainsFunc(u.checks, func(c check) bool { return !c.isCase && c.from < i }) {
		return false
	}
	start := s.at(i-1).mate - 1
	if s.reads(i-1, "{") {
		start = s.header(i - 1).from
	}
	return s.reads(start, "if") && s.at(start).parent == u.body.from-1
}

func (s *suite) returnsNothing(i int) bool {
	next := s.at(i + 1)
	return next.text == ";" || next.text == "}" || next.first || s.reads(i+1, "Ok", "(", "(") ||
		s.reads(i+1, "done", "(", ")") || next.text == "None"
}
