package verify

import (
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// This file tells which assertions cannot fail.

var (
	truths     = text.Set("true True 1")
	falsehoods = text.Set("false False 0 None null nil undefined")
	// comparing matches the names of assertions that compare two values, and testing those that take one.
	comparing = text.NewPattern(`(?i)(?:equals?f?|_eq|same|assertIs|^is|^toBe|^eql)$`)
	affirming = text.NewPattern(`(?i)(?:true|truthy|^ok|^assert_?|^debug_assert)$`)
	denying   = text.NewPattern(`(?i)(?:false|falsy|null|nil|none|noerror)$`)
	negated   = text.NewPattern(`(?i)not`)
	// loose matches the assertions that nearly any value satisfies.
	loose = text.NewPattern(`\b(?:toBeDefined|toBeTruthy|anything|NotNil|assertNotNull|assertIsNotNone|isNotNull)\b|` +
		`is not None$|!= (?:None|null)\b|>= 0(?: \))?$`)
	catchesFailure = text.Set("AssertionError Exception BaseException Throwable Error")
)

// whyVoid says why the assertion that the word at i makes cannot fail, or gives "".
func (s *suite) whyVoid(i int, at span, u *unit) string {
	if s.isTrivial(i, at) {
		return "cannot fail"
	}
	_, start := s.dotted(i)
	if open := s.at(start - 1).mate; s.reads(start-1, ")") && s.reads(open-1, "if") && s.isAlways(s.inside(open), false) {
		return "is never reached"
	}
	for inner := i; inner >= u.body.from && inner >= 0; inner = s.at(inner).parent {
		open := s.at(inner).parent
		if !s.reads(open, "{") {
			continue
		}
		header := s.header(open)
		switch first := s.at(header.from).text; {
		case s.returnsBefore(open, inner):
			return "comes after a return"
		case (first == "if" || first == "while" || first == "elif") && s.isAlways(s.condition(header), false):
			return "is never reached"
		case s.swallows(open, header):
			return "has its failure caught"
		}
	}
	return ""
}

// condition is what an "if" tests, after any statement of its own.
func (s *suite) condition(header span) span {
	parts := s.split(span{header.from + 1, header.to}, ";")
	if len(parts) == 0 {
		return span{}
	}
	return parts[len(parts)-1]
}

func (s *suite) returnsBefore(open, end int) bool {
	for i := open + 1; i < end; i = s.past(i) {
		if !s.reads(i, "return") || !s.startsStatement(i) || s.isBodyOfBareIf(i) {
			continue
		}
		bare := s.returnsNothing(i) && s.statementEnd(i) <= end
		terminated := s.lang.semicolons && s.find(i, ";") >= 0 && s.find(i, ";") < end
		if bare || terminated {
			return true
		}
	}
	return false
}

// isBodyOfBareIf reports whether the statement at i hangs on an "if", an "else" or a "case" without braces.
func (s *suite) isBodyOfBareIf(i int) bool {
	inSwitch := s.has(span{s.at(i).parent, i}, "case")
	return inSwitch || s.reads(i-1, "else") || (s.reads(i-1, ")") && s.reads(s.at(i-1).mate-1, "if"))
}

// swallows reports whether a block is a "try" whose handler takes a failed assertion and does nothing about it.
func (s *suite) swallows(open int, header span) bool {
	if s.reads(header.from, "with") {
		return s.has(header, "suppress") && s.catchesAll(header)
	}
	if !s.reads(header.from, "try") {
		return false
	}
	for next := s.past(open); s.reads(next, "catch") || s.reads(next, "except"); {
		body := s.find(next, "{")
		if body < 0 {
			break
		}
		caught := span{next + 1, body}
		if s.lang.name == inJavaScript || caught.from == caught.to || s.catchesAll(caught) {
			// In Java, a failed assertion is an Error and no Exception.
			narrow := s.lang.name == inJava && !s.has(caught, "AssertionError", "Throwable", "Error")
			return !narrow && idleHandler().MatchString(s.plain(s.inside(body)))
		}
		next = s.past(body)
	}
	return false
}

var idleHandler = text.NewPattern(`^(?:|pass|\.\.\.|return|continue|(?:print|console \. \w+|\w+ \. printStackTrace) \(.*\))$`)

func (s *suite) catchesAll(caught span) bool {
	return slices.ContainsFunc(s.values(caught), func(name string) bool { return catchesFailure[name] })
}

// isTrivial reports whether an assertion holds whatever the code does.
func (s *suite) isTrivial(i int, at span) bool {
	if s.reads(i, "assert") && s.lang.semicolons && s.lang.name != inRust {
		parts := s.split(span{i + 1, at.to}, ",", ":")
		if len(parts) == 0 {
			return false
		}
		claim := parts[0]
		isTuple := s.reads(claim.from, "(") && s.past(claim.from) == claim.to && len(s.split(s.inside(claim.from), ",")) > 1 &&
			s.find(claim.from+1, "for") < 0
		return isTuple || s.isAlways(claim, true)
	}
	open := s.find(i, "(")
	if open < 0 || open >= at.to {
		return false
	}
	name, args := s.at(open-1).text, s.split(s.inside(open), ",")
	if name == "!" {
		name = s.at(i).text
	}
	if s.lang.name == inGo && len(args) > 0 && s.plain(args[0]) == "t" {
		args = args[1:]
	}
	if len(args) == 0 {
		return false
	}
	if (name == "expect" && !s.reads(i-1, ".")) || (name == "assertThat" && len(args) == 1) || name == "Expect" {
		return s.isTrivialChain(args[0], span{s.past(open), at.to})
	}
	switch {
	case negated().MatchString(name) && name != "assertNotNull":
		return false
	case comparing().MatchString(name):
		return len(args) > 1 && s.areSame(args[0], args[1])
	case affirming().MatchString(name):
		return s.isAlways(args[0], true) || (s.lang.name == inJava && s.isAlways(args[len(args)-1], true))
	}
	return denying().MatchString(name) && name != "assertNotNull" && s.isAlways(args[0], false)
}

// isTrivialChain judges the form expect(subject).matcher(value).
func (s *suite) isTrivialChain(subject, chain span) bool {
	if chain.from >= chain.to {
		return s.startsStatement(subject.from - 2)
	}
	words := s.plain(chain)
	if strings.Contains(words, ". not .") {
		return false
	}
	open := s.find(chain.from, "(")
	if open >= 0 && open < chain.to && equalling().MatchString(s.at(open-1).text) && s.areSame(subject, s.inside(open)) {
		return true
	}
	return s.isAlways(subject, true) && truthy().MatchString(words)
}

var (
	equalling = text.NewPattern(`^(?:toBe|toEqual|toStrictEqual|equal|eql|isEqualTo|isSameAs)$`)
	truthy    = text.NewPattern(`(?i)true|truthy|defined|\bok\b`)
)

// areSame reports whether two expressions are the same one. With a call in them they may differ
// from one time to the next, and testing that is of use.
func (s *suite) areSame(a, b span) bool {
	return a.from < a.to && s.source(a) == s.source(b) && (!s.has(a, "(") || (!s.has(a, "new") && s.lang.name != inPython))
}

// isAlways reports whether an expression has the same truth whatever the code does.
func (s *suite) isAlways(e span, truth bool) bool {
	for s.reads(e.from, "(") && s.past(e.from) == e.to {
		e = s.inside(e.from)
	}
	for _, level := range []struct {
		operators []string
		decisive  bool
	}{{[]string{"||", "or"}, true}, {[]string{"&&", "and"}, false}} {
		if parts := s.split(e, level.operators...); len(parts) > 1 {
			if truth == level.decisive {
				return slices.ContainsFunc(parts, func(p span) bool { return s.isAlways(p, truth) })
			}
			return !slices.ContainsFunc(parts, func(p span) bool { return !s.isAlways(p, truth) })
		}
	}
	comparisons := []string{"==", "===", "is"}
	if !truth {
		comparisons = []string{"!=", "!=="}
	}
	switch sides := s.split(e, comparisons...); {
	case len(sides) == 2:
		return s.areSame(sides[0], sides[1])
	case e.to-e.from == 1 && truth:
		return truths[s.at(e.from).text]
	case e.to-e.from == 1:
		return falsehoods[s.at(e.from).text]
	case e.to-e.from == 2 && (s.reads(e.from, "!") || s.reads(e.from, "not")):
		return s.isAlways(span{e.from + 1, e.to}, !truth)
	}
	return false
}
