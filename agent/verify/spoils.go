package verify

import (
	"fmt"
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"slices"
	"strconv"
	"strings"

	"ultraplan/plan/sys/text"
)

// This file makes a hunk do the wrong thing, where the code does not build or run without it.
// No spoil makes a condition true, since that would switch on code which no test reaches.

// maxSpoils bounds those that are tried on a hunk.
const maxSpoils = 3

// spoil is a file with one fault.
type spoil struct {
	what    string // completes "with …"
	content string
}

// spoils takes one of each kind before a second of any.
func (h *hunk) spoils() (chosen []spoil) {
	s := h.in.is
	old := bag{}
	for _, t := range h.in.was.tokens {
		if t.line > h.Old.Start && t.line <= h.Old.End {
			old[t.text]++
		}
	}
	var conditions, statements, tokens []spoil
	tested := 0 // the end of the last condition
	for i, t := range s.tokens {
		condition, isHeader := s.condition(i)
		if isHeader {
			tested = max(tested, condition.to)
		}
		reaches := t.line <= h.New.End && s.at(max(i, tested-1)).line > h.New.Start
		if !reaches || s.lines[t.line-1].inTest || s.lines[t.line-1].meaning == "" {
			continue
		}
		isNew := t.line > h.New.Start && !old.take(t.text)
		switch {
		case isHeader:
			conditions = append(conditions, s.falsified(i, condition)...)
		case i >= tested && s.startsStatement(i):
			statements = append(statements, s.dropped(i)...)
		}
		if isNew && i >= tested {
			tokens = append(tokens, s.altered(i)...)
		}
	}
	slices.Reverse(statements) // the last is likeliest to give the result
	for round := range maxSpoils {
		for _, kind := range [][]spoil{statements, conditions, tokens} {
			chosen = append(chosen, kind[min(round, len(kind)):min(round+1, len(kind))]...)
		}
	}
	return chosen[:min(len(chosen), maxSpoils)]
}

func (s *source) replacing(at span, with, what string) []spoil {
	return []spoil{{
		what:    fmt.Sprintf("%s %s", quoted(s.source(at)), what),
		content: s.text[:s.at(at.from).offset] + with + s.text[s.at(at.to-1).end:],
	}}
}

// condition gives what the word at i tests, if it begins a branch or a loop.
func (s *source) condition(i int) (span, bool) {
	if !s.reads(i, "if", "elif", "while", "for", "case") || s.reads(i-1, ".") {
		return span{}, false
	}
	end := s.find(i, "{")
	switch {
	case s.reads(i, "case") && !s.lang.indented:
		end = s.find(i, ":", "->")
	case s.lang.indented && !s.startsStatement(i):
		return span{}, false
	case s.lang == &javascript || s.lang == &likeJava:
		return span{i + 2, s.past(i+1) - 1}, s.reads(i+1, "(")
	case s.lang == &golang && s.reads(i, "if") && s.find(i, ";") > 0 && s.find(i, ";") < end:
		i = s.find(i, ";")
	}
	return span{i + 1, end}, end > i+1
}

// falsified still works the condition out, so that what it names stays in use.
func (s *source) falsified(word int, condition span) []spoil {
	if s.reads(word, "for", "case") || s.reads(condition.from, "let") || condition.from >= condition.to {
		return nil
	}
	never := " && false"
	if s.lang.indented {
		never = " and False"
	}
	return s.replacing(condition, "("+s.source(condition)+")"+never, "made false")
}

var (
	leaving   = text.Set("return raise throw continue yield del delete defer await")
	declaring = text.Set("func type var const let class def fn pub impl struct enum function export interface static else try with switch match default")
)

// dropped keeps the statement at i from having its effect, unless it declares something.
func (s *source) dropped(i int) []spoil {
	first := s.at(i)
	at := span{i, s.statementEnd(i)}
	written := s.source(at)
	follows := func(texts ...string) bool { return s.find(i, texts...) >= 0 && s.find(i, texts...) < at.to }
	isResult := s.lang == &rust && s.reads(at.to, "}") && !follows("=>", ",", ":", "{")
	acts := leaving[first.text] || s.reads(at.to-1, ")", "+", "-", "?") || follows("=", "+=")
	declares := follows(":=") || s.reads(i+1, ":") || (s.at(i+1).kind == word && !leaving[first.text])
	switch {
	case first.kind != word || declaring[first.text] || (first.parent < 0 && !s.lang.indented):
	case first.text == "return" && s.lang == &golang && at.to > i+1:
		return s.zeroed(at)
	case isResult:
		return s.replacing(at, "if false { "+written+" } else { Default::default() }", "giving nothing")
	case !acts || declares:
	case s.lang.indented && s.reads(i+1, "="):
		return s.replacing(at, first.text+" = None", "giving nothing")
	case s.lang.indented && !follows("{"):
		return s.replacing(at, "pass", "dropped")
	case s.lang == &golang || s.lang == &rust:
		return s.replacing(at, "if false { "+written+"; }", "dropped")
	case !s.lang.indented:
		return s.replacing(at, "if (false) { "+written+"; }", "dropped")
	}
	return nil
}

var onlyZeros = text.NewPattern(`^return(?:,? (?:nil|false|0|""))*$`)

// zeroed has a return of Go give zero values. Without it the function might not build.
func (s *source) zeroed(at span) []spoil {
	file, _ := parser.ParseFile(gotoken.NewFileSet(), "", s.text, parser.SkipObjectResolution) // a faulty file has parts
	offset := func(p gotoken.Pos) int { return int(p - file.FileStart) }
	var results *ast.FieldList
	for node := range ast.Preorder(file) {
		holds := offset(node.Pos()) <= s.at(at.from).offset && s.at(at.from).offset < offset(node.End())
		if declared, ok := node.(*ast.FuncDecl); ok && holds {
			results = declared.Type.Results
		} else if literal, ok := node.(*ast.FuncLit); ok && holds {
			results = literal.Type.Results
		}
	}
	never := "if false { " + s.source(at) + " }"
	if results == nil || onlyZeros().MatchString(s.source(at)) {
		return nil
	}
	var zeros []string
	for _, field := range results.List {
		zero := "*new(" + s.text[offset(field.Type.Pos()):min(offset(field.Type.End()), len(s.text))] + ")"
		zeros = append(zeros, slices.Repeat([]string{zero}, max(len(field.Names), 1))...)
	}
	return s.replacing(at, never+"; return "+strings.Join(zeros, ", "), "giving nothing")
}

var opposites = map[string]string{
	"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<=": ">", ">=": "<", "&&": "||", "||": "&&", "and": "or", "or": "and",
	"true": "false", "false": "true", "True": "False", "False": "True", "+": "-", "-": "+", "*": "+", "<": ">=", ">": "<=",
}

// altered flips the operator at i, or changes the literal.
func (s *source) altered(i int) []spoil {
	t := s.at(i)
	with := opposites[t.text]
	isBinary := t.offset > s.at(i-1).end && t.end < s.at(i+1).offset && !t.first
	n, err := strconv.Atoi(t.text)
	switch {
	case t.kind == number && err == nil:
		with = strconv.Itoa(n + 1)
	case t.kind == quote && t.text[0] == '/':
		with = "/(?!)" + t.text[1:]
	case t.kind == quote && (t.text[0] != '\'' || s.lang.indented || s.lang.regexps):
		opening := len(t.text) - len(strings.TrimLeft(t.text, "rbfuRBFU#"))
		if strings.HasPrefix(t.text[opening:], `"""`) || strings.HasPrefix(t.text[opening:], "'''") {
			opening += 2
		}
		with = t.text[:opening+1] + "~" + t.text[opening+1:]
	case with == "", t.kind == symbol && !isBinary:
		return nil
	}
	return s.replacing(span{i, i + 1}, with, "made "+quoted(with))
}
