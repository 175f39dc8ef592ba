package verify

import (
	"path"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

var golang = language{
	name:  inGo,
	quote: goQuote, declare: declareGo, check: goCheck,
	skips: text.NewPattern(`^(?:\w+\.Skip(?:f|Now)?|Skip|skip(?:If|Unless|On)\w*)$`),
	collected: func(file string) bool {
		return strings.HasSuffix(file, "_test.go") && !goIgnored().MatchString("/"+file) && path.Base(file) != "_test.go"
	},
}

var (
	goIgnored    = text.NewPattern(`/(?:[._]|testdata/)`)
	goTestName   = text.NewPattern(`^(?:Test|Fuzz)(?:$|[^a-z])`)
	goConstraint = text.NewPattern(`(?m)^//(?:go:build| \+build) (.*)$`)
	goOutput     = text.NewPattern(`(?im)^\s*// *(?:unordered )?output:`)
	goTableName  = text.NewPattern(`(?i)(?:tests|cases|table|^tt|^tcs)$`)
	goFailures   = text.Set("Error Errorf Fatal Fatalf Fail FailNow")
	goTesters    = text.NewPattern(`^(?:t|tb|tt|b|f|st|t\d|test)$`)
	goAsserters  = text.Set("assert require is qt must s suite c")
	goAssertion  = text.NewPattern(`^(?:Assert|Check|Equal|Not|No|True|False|Nil|Len|Contains|Empty|Error|Zero|Panics|Deep)`)
)

func declareGo(s *suite) {
	file := group{body: span{0, len(s.tokens)}}
	head := s.text[:s.at(0).offset]
	if found := goConstraint().FindStringSubmatchIndex(head); found != nil {
		m := mark{code: head[found[0]:found[1]], line: 1 + strings.Count(head[:found[0]], "\n"), effect: maybeSkipped}
		if head[found[2]:found[3]] == "ignore" {
			m.effect = skipped
		}
		file.marks = append(file.marks, m)
	}
	for i, t := range s.tokens {
		switch {
		case t.text == "func" && t.parent < 0 && t.first:
			s.declareGoFunction(i)
		case s.reads(i, "struct", "{") && s.reads(i-1, "]") && s.reads(s.past(i+1), "{"):
			s.tables = append(s.tables, s.inside(s.past(i+1)))
		case goTableName().MatchString(t.text) && (s.reads(i+1, ":=", "[") || s.reads(i+1, "=", "[")):
			if open := s.find(i, "{"); open >= 0 && !s.reads(open-1, "struct") {
				s.tables = append(s.tables, s.inside(open))
			}
		case t.kind == word && s.reads(i+1, "(") && s.at(i+2).kind == quote:
			s.declareBlock(i) // Ginkgo's
		}
	}
	s.groups = append(s.groups, file)
}

func (s *suite) declareGoFunction(at int) {
	name := at + 1
	if s.reads(name, "(") {
		name = s.past(name)
	}
	open := s.find(name, "{")
	for s.reads(open-1, "struct") || s.reads(open-1, "interface") {
		open = s.find(s.past(open), "{")
	}
	if open < 0 {
		return
	}
	u := &unit{in: s, name: s.at(name).text, start: name, body: s.inside(open)}
	s.units = append(s.units, u)
	whole := s.source(span{open, s.past(open)})
	u.isTest = goTestName().MatchString(u.name) || (strings.HasPrefix(u.name, "Example") && goOutput().MatchString(whole))
	if u.name == "TestMain" {
		u.isTest = false
		if !s.has(u.body, s.at(name+2).text) {
			u.marks = append(u.marks, s.markAt(span{at, open}, skipped))
		}
	}
	if u.isTest && swallowsPanic().MatchString(s.plain(u.body)) {
		u.marks = append(u.marks, mark{code: "recover()", line: u.line(), effect: maybeSkipped})
	}
}

var swallowsPanic = text.NewPattern(`^defer func \( \) \{ (?:_ = )?recover \( \) \}`)

func goCheck(s *suite, i int) (span, bool) {
	if !s.isCall(i) {
		return span{}, false
	}
	name, on := s.at(i).text, ""
	if s.reads(i-1, ".") {
		on = s.at(i - 2).text
	}
	call := span{i, s.past(i + 1)}
	switch {
	case goFailures[name] && goTesters().MatchString(on):
		// What it asserts is the condition around it. Its words may change freely.
		if header := s.header(s.at(i).parent); s.reads(header.from, "if") {
			return header, true
		}
		return call, true
	case name == "Expect", goAsserters[on] && goAssertion().MatchString(name), on == "assert", on == "require":
		return span{i, s.statementEnd(i)}, true
	}
	passesTest := s.reads(i+2, "t", ",") && !slices.Contains([]string{"func", "Run"}, name)
	_, start := s.dotted(i)
	return call, passesTest && s.startsStatement(start) && !goSetUp().MatchString(name)
}

var goSetUp = text.NewPattern(`(?i)^(?:set|write|make|mk|new|create|init|skip|clean|reset|start|remove)`)
