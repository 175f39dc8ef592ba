package verify

import (
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

var javascript = language{
	name:  inJavaScript,
	quote: jsQuote, regexps: true, declare: declareJavaScript, check: javaScriptCheck,
	skips:     text.NewPattern(`^(?:(?:this|t|ctx|context|testInfo)\.(?:skip|todo)|pending|skip)$`),
	collected: func(string) bool { return true },
}

var (
	// blockName takes apart the names of tests and of their groups, Ginkgo's too.
	blockName = text.NewPattern(`^([xfXFP]?)(it|test|specify|It|describe|context|suite|Describe|Context|When)$`)
	testWords = text.Set("it test specify It")
	modifiers = map[string]effect{
		"skip": skipped, "todo": skipped, "fixme": skipped, "skipIf": maybeSkipped, "runIf": maybeSkipped,
		"only": othersSkipped, "failing": mustFail, "fails": mustFail, "fail": mustFail,
	}
	neutral       = text.Set("each for concurrent serial sequential parallel describe cb")
	jsAssertions  = text.NewPattern(`^(?:assert(?:\.\w+)*|expect(?:TypeOf|Type)?|expect\.soft|(?:deep|strict|notStrict)\w*Equal|t\.assert\.\w+)$`)
	avaAssertions = text.NewPattern(`^\w+\.(?:is|not|true|false|truthy|falsy|ok|notOk|same|equals?|like|regex|match|assert|fail|snapshot|` +
		`\w*(?:Equal|Same|hrows)\w*|rejects|notRegex|error)$`)
)

func declareJavaScript(s *suite) {
	s.handles = map[string]bool{}
	for i, t := range s.tokens {
		switch {
		case t.kind != word:
		case s.reads(i-1, "function") && s.reads(i+1, "("):
			s.declareFunction(i, s.find(i, "{"))
		case s.reads(i-1, "const") && s.reads(i+1, "="):
			if arrow := s.find(i, "=>"); arrow >= 0 && arrow < s.statementEnd(i) && s.reads(arrow+1, "{") {
				s.declareFunction(i, arrow+1)
			}
		case !s.reads(i-1, ".") || s.isHandle(i-2) || s.reads(i-2, "Deno"):
			s.declareBlock(i)
		}
	}
}

func (s *suite) declareFunction(name, open int) {
	if open >= 0 {
		s.units = append(s.units, &unit{in: s, name: s.at(name).text, start: name, body: s.inside(open)})
	}
}

// declareBlock reads a call such as it.skip("name", () => {}), if one begins at i.
func (s *suite) declareBlock(i int) {
	name := blockName().FindStringSubmatch(s.at(i).text)
	if name == nil {
		return
	}
	var marks []mark
	if name[1] != "" {
		effect := skipped
		if strings.EqualFold(name[1], "f") {
			effect = othersSkipped
		}
		marks = append(marks, s.markAt(span{i, i + 1}, effect))
	}
	isTest, open := testWords[name[2]], i+1
	for s.reads(open, ".") {
		modifier := s.at(open + 1).text
		if effect, marking := modifiers[modifier]; marking {
			marks = append(marks, s.markAt(span{i, open + 2}, effect))
		} else if !neutral[modifier] {
			return
		}
		isTest = isTest && modifier != "describe"
		open += 2
		if s.reads(open, "(", "[") && neutral[modifier] {
			s.tables = append(s.tables, s.inside(open+1))
		}
		if s.at(open).kind == quote || (s.reads(open, "(") && s.reads(s.past(open), "(")) {
			open = s.past(open)
		}
	}
	args := s.split(s.inside(open), ",")
	if !s.reads(open, "(") || len(args) == 0 || (len(args) == 1 && s.at(args[0].from).kind != quote) {
		return
	}
	if len(args) == 1 {
		marks = append(marks, s.markAt(span{i, s.past(open)}, skipped))
	}
	title, body := s.plain(args[0]), s.inside(open)
	for _, arg := range args[1:] {
		switch {
		case s.reads(arg.from, "{"):
			marks = append(marks, s.optionMarks(arg.from)...)
		case s.reads(arg.to-1, "}"):
			body = s.inside(s.at(arg.to - 1).mate)
			s.addHandle(arg)
		}
	}
	if isTest {
		s.units = append(s.units, &unit{in: s, name: title, start: open, body: body, isTest: true, marks: marks})
	} else {
		s.groups = append(s.groups, group{name: title, body: body, marks: marks})
	}
}

// addHandle notes the parameter of a test's function, through which tape and its like assert and nest tests.
func (s *suite) addHandle(function span) {
	for i := function.from; i < function.to && !s.reads(i, "{") && !s.reads(i, ")"); i++ {
		if t := s.at(i); t.kind == word && t.text != "async" && t.text != "function" {
			s.handles[t.text] = true
			return
		}
	}
}

func (s *suite) isHandle(i int) bool { return s.reads(i, "t") || s.handles[s.at(i).text] }

// optionMarks reads the options of a test, as in { skip: true }.
func (s *suite) optionMarks(open int) (marks []mark) {
	for _, option := range s.split(s.inside(open), ",") {
		effect, marking := modifiers[s.at(option.from).value()]
		value := span{option.from + 2, option.to}
		if !marking || s.isAlways(value, false) {
			continue
		}
		if effect == skipped && !s.isAlways(value, true) && s.at(value.from).kind != quote {
			effect = maybeSkipped
		}
		marks = append(marks, s.markAt(option, effect))
	}
	return marks
}

func javaScriptCheck(s *suite, i int) (span, bool) {
	name, start := s.dotted(i)
	switch {
	case s.reads(i-1, ".", "should"):
		return span{start, s.statementEnd(i)}, true
	case !s.isCall(i) && (name != "expectTypeOf" || !s.reads(i+1, "<")):
		return span{}, false
	case s.reads(i-1, ".", "expect"):
		// A callback among its arguments has assertions of its own.
		if body := s.find(i+2, "function", "=>"); body >= 0 {
			return span{i, body}, true
		}
		return span{i, s.past(i + 1)}, true
	case slices.Contains([]string{"getByText", "findByText"}, s.at(i).text):
		// Testing Library throws if there is no such text.
		return span{i, s.past(i + 1)}, s.startsStatement(start) || (s.reads(start-1, "await") && s.startsStatement(start-1))
	}
	return span{i, s.statementEnd(i)}, jsAssertions().MatchString(name) || (s.isHandle(start) && avaAssertions().MatchString(name))
}
