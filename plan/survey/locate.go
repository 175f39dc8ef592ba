package survey

import (
	"path"
	"strings"

	"ultraplan/plan/code"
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
	for _, s := range q.sections(lines, code.IsCodeExtension(path.Ext(f.path))) {
		score = max(score, s.worth(q, 0))
		// The words in a file's name lead to the file; the others lead to the place in it.
		if worth := s.worth(q, 0) + 3*s.worth(q, f.inName); worth > most || (most == 0 && best.symbol == "") {
			best, most = s, worth
		}
	}
	hit = Hit{Path: f.path, Line: best.line, Symbol: best.symbol, MatchLine: best.matchLine, Words: q.words(best.terms | f.inName | f.inFolder)}
	if hit.Symbol == "" {
		hit.Line = max(hit.MatchLine, 1)
	}
	return hit, score
}

func (q *query) sections(lines []string, isCode bool) []section {
	sections := []section{{line: 1}}
	placed := 0 // comments wait for the line below them, which may start a section
	for i, line := range lines {
		if isCode && leadsIn(line) && i < len(lines)-1 {
			continue
		}
		if isCode {
			if symbol := code.DefinedBy(line); symbol != "" {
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

// leadsIn reports whether a line is a comment or an annotation, which belongs to what follows it.
func leadsIn(line string) bool {
	return text.HasAnyPrefix(strings.TrimSpace(line), "//", "/*", "#", "*", "@")
}
