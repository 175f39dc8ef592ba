package verify

import (
	"strings"

	"ultraplan/plan/sys/text"
)

var java = language{
	name:  inJava,
	quote: javaQuote, semicolons: true, declare: declareJava, check: javaCheck,
	skips:     text.NewPattern(`(?:^|\.)(?:assum(?:e|ing)[A-Z]\w*|SkipException|TestAbortedException)$|^(?:Assumptions\.)?abort$`),
	collected: func(string) bool { return true },
}

var (
	javaTestAnnotations = text.Set("Test ParameterizedTest RepeatedTest TestFactory TestTemplate Theory Property")
	javaAssertion       = text.NewPattern(`^(?:assert[A-Z]\w*|verify\w*|fail)$`)
	javaTestClass       = text.NewPattern(`^Test|(?:Tests?|TestCase|IT)$`)
)

func declareJava(s *suite) {
	for open, t := range s.tokens {
		if t.text != "{" || (t.parent >= 0 && !s.reads(t.parent, "{")) {
			continue
		}
		head := span{open, open}
		for i := open - 1; i > t.parent && !s.reads(i, ";") && !s.reads(i, "}"); i = head.from - 1 {
			head.from = min(i, s.at(i).mate)
		}
		marks, isTest, rest := s.javaAnnotations(head)
		if class := s.find(rest, "class", "(", "{"); s.reads(class, "class") {
			s.groups = append(s.groups, group{name: s.at(class + 1).text, body: s.inside(open), marks: marks})
		} else if s.reads(class, "(") && s.at(class-1).kind == word && class-1 > rest && !s.has(span{rest, class}, "new", "else", "=") {
			name := s.at(class - 1).text
			inherits := strings.HasPrefix(name, "test") && s.reads(class-3, "public", "void") && !strings.Contains(s.text, "@Test")
			isTest = (isTest || inherits) && !s.has(span{rest, class}, "private")
			s.units = append(s.units, &unit{in: s, name: name, start: class - 1, body: s.inside(open), isTest: isTest, marks: marks})
		}
	}
}

// javaAnnotations reads those of a declaration. rest is the index after the last.
func (s *suite) javaAnnotations(head span) (marks []mark, isTest bool, rest int) {
	for rest = head.from; s.reads(rest, "@"); {
		start, last := rest, rest+1
		for s.reads(last+1, ".") {
			last += 2
		}
		rest = last + 1
		args := span{}
		if s.reads(rest, "(") {
			args, rest = s.inside(rest), s.past(rest)
		}
		whole := span{start, rest}
		switch name := s.at(last).text; {
		case name == "Disabled", name == "Ignore", strings.Contains(s.plain(args), "enabled = false"):
			marks = append(marks, s.markAt(whole, skipped))
		case strings.HasPrefix(name, "Disabled"), strings.HasPrefix(name, "Enabled"):
			marks = append(marks, s.markAt(whole, maybeSkipped))
		case name == "Test" && s.has(args, "expected", "expectedExceptions"):
			marks = append(marks, s.markAt(whole, mustFail))
		case name == "CsvSource" || name == "ValueSource":
			if open := s.find(args.from, "{"); open >= 0 {
				s.tables = append(s.tables, s.inside(open))
			}
		}
		isTest = isTest || javaTestAnnotations[s.at(last).text]
	}
	return marks, isTest, rest
}

func javaCheck(s *suite, i int) (span, bool) {
	name := s.at(i).text
	if name == "assert" || (s.isCall(i) && javaAssertion().MatchString(name)) {
		return span{i, s.statementEnd(i)}, true
	}
	return span{}, false
}
