package verify

import (
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

var rust = language{
	name:  inRust,
	quote: rustQuote, semicolons: true, declare: declareRust, check: rustCheck,
	skips:     text.NewPattern(`^skip(?:_if\w*)?$`),
	collected: func(string) bool { return true },
}

var (
	rustTestAttribute = text.NewPattern(`^(?:\w+ :: )*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b|^cfg_attr \(.* test \)$`)
	rustTestOnly      = text.NewPattern(`^cfg \( (?:all \( )?test\b`)
	rustNever         = text.NewPattern(`^cfg \(.*(?:\bany \( \)|\bFALSE\b|\bfalse\b|\bnot \( test \))`)
	rustAssertion     = text.NewPattern(`^(?:(?:debug_|prop_)?assert\w*|panic|unreachable)$`)
)

// item is a declaration of Rust that has attributes.
type item struct {
	whole      span // with its attributes
	attributes []span
	keyword    int // the index of "fn", "mod" or the like
	open       int // the index of its body's brace, or -1
}

// itemAt reads the attributes that begin at i, and what they are on.
func (c *lexed) itemAt(i int) item {
	it := item{whole: span{i, len(c.tokens)}, open: -1}
	for ; c.reads(i, "#", "["); i = c.past(i + 1) {
		it.attributes = append(it.attributes, c.inside(i+1))
	}
	it.keyword = i
	for slices.Contains([]string{"pub", "(", "async", "unsafe", "const"}, c.at(it.keyword).text) {
		it.keyword = c.past(it.keyword)
	}
	switch end := c.find(i, "{", ";"); {
	case end < 0:
		it.whole.to = i
	case c.reads(end, "{") && !c.reads(it.keyword, "use"):
		it.open, it.whole.to = end, c.past(end)
	default:
		it.whole.to = max(c.find(i, ";"), end) + 1
	}
	return it
}

// items are the functions and modules, and all else that has attributes.
func (c *lexed) items() (items []item) {
	for i := 0; i < len(c.tokens); i++ {
		if c.reads(i, "#", "[") || (c.reads(i, "fn") && c.at(i+1).kind == word) || c.reads(i, "mod") {
			it := c.itemAt(i)
			items = append(items, it)
			i = max(i, it.keyword)
		}
	}
	return items
}

func (c *lexed) hasAttribute(it item, pattern text.Pattern) bool {
	return slices.ContainsFunc(it.attributes, func(a span) bool { return pattern().MatchString(c.plain(a)) })
}

func declareRust(s *suite) {
	testCode := []span{}
	if code.IsTest(s.path) {
		testCode = append(testCode, span{0, len(s.tokens)})
	}
	for i := 0; s.reads(i, "#", "!", "["); i = s.past(i + 2) {
		s.groups = append(s.groups, group{body: span{0, len(s.tokens)}, marks: s.rustMarks([]span{s.inside(i + 2)})})
	}
	for _, it := range s.items() {
		name := s.at(it.keyword + 1).text
		isTest := s.hasAttribute(it, rustTestAttribute)
		if s.hasAttribute(it, rustTestOnly) || (s.reads(it.keyword, "mod") && strings.HasPrefix(name, "test")) {
			testCode = append(testCode, it.whole)
		}
		u := &unit{in: s, name: name, start: it.keyword + 1, isTest: isTest, marks: s.rustMarks(it.attributes)}
		switch {
		case s.reads(it.keyword, "mod") && it.open >= 0:
			s.groups = append(s.groups, group{name: name, body: s.inside(it.open), marks: u.marks})
		case s.reads(it.keyword, "mod") && strings.HasPrefix(name, "test"):
			// This line is all that has the tests of another file run.
			u.name, u.isTest = "mod "+name, true
			s.units = append(s.units, u)
		case !s.reads(it.keyword, "fn") || it.open < 0:
		case isTest || slices.ContainsFunc(testCode, func(within span) bool { return within.holds(it.keyword) }):
			u.body = s.inside(it.open)
			s.units = append(s.units, u)
		}
	}
}

func (s *suite) rustMarks(attributes []span) (marks []mark) {
	for _, a := range attributes {
		whole := span{a.from - 2, a.to + 1}
		switch words := s.plain(a); {
		case s.reads(a.from, "ignore"), rustNever().MatchString(words):
			marks = append(marks, s.markAt(whole, skipped))
		case s.reads(a.from, "should_panic"):
			marks = append(marks, s.markAt(whole, mustFail))
		case s.reads(a.from, "cfg") && words != "cfg ( test )", s.reads(a.from, "cfg_attr") && s.has(a, "ignore"):
			marks = append(marks, s.markAt(whole, maybeSkipped))
		}
	}
	return marks
}

func rustCheck(s *suite, i int) (span, bool) {
	if s.reads(i-1, ".") && s.reads(i+1, "(") {
		return span{i, s.past(i + 1)}, s.reads(i, "unwrap_err") || s.reads(i, "expect_err")
	}
	return span{i, s.past(i + 2)}, s.reads(i+1, "!") && rustAssertion().MatchString(s.at(i).text)
}

// rustParts splits a file of Rust into the code that only tests are built with, and the rest.
func rustParts(data []byte) (rest, tests string) {
	c := lexed{text: decoded(data), lang: &rust}
	c.tokens = lex(c.text, c.lang)
	from := 0
	for _, it := range c.items() {
		outermost := c.at(it.whole.from).parent < 0 && it.whole.to > it.whole.from
		if outermost && (c.hasAttribute(it, rustTestOnly) || c.hasAttribute(it, rustTestAttribute)) {
			rest += c.text[from:max(from, c.at(it.whole.from).offset)]
			tests += "\n" + c.source(it.whole) + "\n"
			from = max(from, c.at(it.whole.to-1).end)
		}
	}
	return rest + c.text[from:], tests
}
