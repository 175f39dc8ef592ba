package survey

import (
	"path"
	"strings"

	"ultraplan/plan/sys/text"
)

// section is a definition with its comment and body, or what precedes the first.
type section struct {
	symbol    string
	line      int
	terms     termSet
	matchLine int
	match     termSet // the terms on matchLine
}

func (s *section) add(q *query, line int, terms termSet) {
	s.terms |= terms
	if q.worth(terms) > q.worth(s.match) {
		s.matchLine, s.match = line, terms
	}
}

// worth scores a section, leaving some terms aside.
func (s section) worth(q *query, aside termSet) float64 {
	worth := inSymbol*q.worth(q.termsIn(s.symbol)&^aside) + inSection*q.worth(s.terms&^aside) + inOneLine*q.worth(s.match&^aside)
	if s.symbol == "" {
		return worth * 0.8 // imports and a file's heading name much, and are seldom the place
	}
	return worth
}

// locate finds where in a file the task's words come together, and scores that.
func (q *query) locate(f *file, content string) (hit Hit, score float64) {
	lines := strings.Split(strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\r", "\n"), "\n")
	best, most := section{line: 1}, 0.0
	for _, s := range q.sections(lines, codeExtensions[path.Ext(f.path)]) {
		score = max(score, s.worth(q, 0))
		// The words in a file's name lead to the file; the others lead to the place in it.
		if worth := s.worth(q, 0) + 3*s.worth(q, f.inName); worth > most || most == 0 && best.symbol == "" {
			best, most = s, worth
		}
	}
	hit = Hit{Path: f.path, Line: best.line, Symbol: best.symbol, MatchLine: best.matchLine, Words: q.words(best.terms | f.inName | f.inFolder)}
	if hit.Symbol == "" {
		hit.Line = max(hit.MatchLine, 1)
	}
	return hit, score
}

func (q *query) sections(lines []string, code bool) []section {
	sections := []section{{line: 1}}
	placed := 0 // comments wait for the line below them, which may start a section
	for i, line := range lines {
		if code && isComment(line) && i < len(lines)-1 {
			continue
		}
		if code {
			if symbol := definedBy(line); symbol != "" {
				sections = append(sections, section{symbol: symbol, line: i + 1})
			}
		}
		for ; placed <= i; placed++ {
			if terms := q.termsIn(lines[placed]); terms != 0 {
				sections[len(sections)-1].add(q, placed+1, terms)
			}
		}
	}
	return sections
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "/*") || line != "" && strings.ContainsAny(line[:1], "#*@")
}

const identifier = `([\pL_$][\pL\pN_$]*)`

// definitions match a line that starts one, in the common languages.
var definitions = []text.Pattern{
	text.NewPattern(`^\s*(?:(?:export|default|pub(?:\([a-z]+\))?|public|private|protected|internal|static|final|abstract|sealed|partial|async|unsafe|const|open|override|data|local|declare) )*` +
		`(?:func(?: \([^)]*\))?|function\*?|def|defp|defmodule|fn|fun|sub|class|interface|struct|enum|trait|type|module|record) (?:self\.)?` + identifier + `\s*(?:$|[(\[<{:;=?!]|struct|interface|func|extends|implements|do\b|[\w.\[\]]+$)`),
	// A variable at the top level.
	text.NewPattern(`^(?:export |pub )?(?:const|let|var|static) ` + identifier + `\s*[=:]`),
	// A method with a modifier, or a function of C or its kin.
	text.NewPattern(`^(?:\s+(?:public|private|protected|internal|static|override)|[A-Za-z][\w:]*) [\w<>\[\],.?*&: ]*?` + identifier + `\([^;]*$`),
	// A method of JavaScript or a function of the shell.
	text.NewPattern(`^(?: {0,4}|\t)(?:async |get |set )?` + identifier + `(?:<.*>)?\([^()'"]*\)(?:: [^=]+)? \{$`),
}

var keywords = text.Set("if for while switch catch return function func import require new defined with")

// definedBy is the name that a line defines, or "".
func definedBy(line string) string {
	// Most lines are deep in a body, and are not worth the patterns' time.
	if indent := len(line) - len(strings.TrimLeft(line, " ")); indent > 4 || strings.HasPrefix(line, "\t\t") || len(line) > 300 {
		return ""
	}
	for _, pattern := range definitions {
		if match := pattern().FindStringSubmatch(line); match != nil && !keywords[match[1]] {
			return match[1]
		}
	}
	return ""
}
