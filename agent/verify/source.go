package verify

import (
	"path"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/diff"
	"ultraplan/plan/sys/text"
)

// source is one version of a file. In a language that is not known it has lines, and no tokens.
type source struct {
	text   string
	lang   *language
	tokens []token
	lines  []line
}

type line struct {
	text   string // with its break
	number int
	// meaning is the line without comments, imports and whatever a formatter may change.
	meaning  string
	literals []string
	inTest   bool
	imports  string // the text, if it is an import
}

// span is the tokens from one index up to another.
type span struct{ from, to int }

func readSource(file string, data []byte, isTest bool) *source {
	s := &source{text: decoded(data), lang: languageOf(file)}
	for i, written := range diff.Exact(s.text) {
		l := line{text: written, number: i + 1, inTest: isTest}
		if trimmed := strings.TrimSpace(written); s.lang == nil && !code.IsComment(trimmed) {
			l.meaning, l.literals = trimmed, plainLiteral().FindAllString(trimmed, -1)
		}
		if l.meaning != "" && text.HasAnyPrefix(path.Ext(file), ".yml", ".yaml") {
			l.meaning = written[:indentOf(written)] + l.meaning
		}
		s.lines = append(s.lines, l)
	}
	if s.lang == nil {
		return s
	}
	s.tokens = lex(s.text, s.lang)
	for i := 0; i < len(s.tokens); i++ {
		t := s.tokens[i]
		starts := t.first && s.startsStatement(i)
		switch {
		case starts && s.lang.indented && t.kind == quote && s.reads(i+1, ";"): // a string that documents
		case starts && importing().MatchString(strings.TrimSpace(s.lines[t.line-1].text)):
			i = s.statementEnd(i) - 1
			for n := t.line - 1; n < s.at(i).line; n++ {
				s.lines[n].imports = s.lines[n].text
			}
		default:
			s.noteMeaning(i)
		}
	}
	if s.lang == &rust {
		s.markRustTests()
	}
	return s
}

var (
	plainLiteral = text.NewPattern(doubleQuoted + `|` + singleQuoted + `|\d+`)
	importing    = text.NewPattern(`^(?:import\b[^(.]|import \(|package \w|from [\w.]+ import|(?:pub(?:\(\w+\))? )?(?:use [\w{:\\]|mod \w+;)|using [\w.]+;|` +
		`(?:const|let|var) [\w{}, :]+= *require\([^)]*\)[.\w]*;?\s*$|["']use strict)`)
)

func (s *source) noteMeaning(i int) {
	t := s.tokens[i]
	isTrailing := t.text == "," && s.at(i+1).closes() && s.at(i+1).first
	if t.offset == t.end || isTrailing || t.text == ";" {
		return
	}
	l := &s.lines[t.line-1]
	if s.lang.indented && t.first && s.startsStatement(i) {
		l.meaning = l.text[:indentOf(l.text)]
	}
	if t.kind == quote || t.kind == number {
		l.literals = append(l.literals, t.value())
	}
	if strings.HasSuffix(t.text, "'") {
		t.text = strings.ReplaceAll(t.text, "'", `"`)
	}
	for n, piece := range strings.Split(t.text, "\n") {
		if t.line+n <= len(s.lines) {
			s.lines[t.line-1+n].meaning += piece
		}
	}
}

var rustTestOnly = text.NewPattern(`^#\[(?:(?:\w+::)*test\b|cfg\((?:all\()?test\b)`)

// markRustTests finds the items that only tests are built with.
func (s *source) markRustTests() {
	for i, t := range s.tokens {
		if t.text != "#" || !rustTestOnly().MatchString(s.source(span{i, s.past(i + 1)})) {
			continue
		}
		end := s.at(s.at(s.find(i, "{", ";")).mate)
		for n := t.line; n <= end.line; n++ {
			s.lines[n-1].inTest = true
		}
	}
}

// compare matches the lines of code first, so that no blank line or comment draws a hunk across a bracket.
func compare(was, is *source) []diff.Hunk {
	old, oldCode, oldAt := was.texts()
	now, newCode, newAt := is.texts()
	var hunks []diff.Hunk
	var from [2]int
	upTo := func(oldEnd, newEnd int) {
		for _, h := range diff.Compare(old[from[0]:oldEnd], now[from[1]:newEnd]) {
			hunks = append(hunks, diff.Hunk{
				Old: diff.Span{Start: from[0] + h.Old.Start, End: from[0] + h.Old.End},
				New: diff.Span{Start: from[1] + h.New.Start, End: from[1] + h.New.End},
			})
		}
		from = [2]int{oldEnd + 1, newEnd + 1}
	}
	i, j := 0, 0
	for _, h := range append(diff.Code(oldCode, newCode), diff.Hunk{Old: diff.Span{Start: len(oldCode)}}) {
		for ; i < h.Old.Start; i, j = i+1, j+1 {
			upTo(oldAt[i], newAt[j])
		}
		i, j = h.Old.End, h.New.End
	}
	upTo(len(old), len(now))
	return hunks
}

// texts gives all the lines without their breaks, and those that mean something with their indexes.
func (s *source) texts() (all, meant []string, at []int) {
	for i, l := range s.lines {
		all = append(all, strings.TrimRight(l.text, "\r\n"))
		if l.meaning != "" {
			meant, at = append(meant, all[i]), append(at, i)
		}
	}
	return all, meant, at
}

// written is the text of the lines that are tests, or of those that are not.
func (s *source) written(inTest bool) string {
	var out strings.Builder
	for _, l := range s.lines {
		if l.inTest == inTest {
			out.WriteString(l.text)
		}
	}
	return out.String()
}

// at is a token. Beyond the file it is an empty one.
func (s *source) at(i int) token {
	if i < 0 || i >= len(s.tokens) {
		return token{mate: i, parent: -1}
	}
	return s.tokens[i]
}

// reads reports whether the token at i is one of these.
func (s *source) reads(i int, texts ...string) bool { return slices.Contains(texts, s.at(i).text) }

// past is the index after a token, or after the whole group that it opens.
func (s *source) past(i int) int { return max(i, s.at(i).mate) + 1 }

// source is a span as it is written.
func (s *source) source(of span) string {
	of.to = min(of.to, len(s.tokens))
	if of.from >= of.to {
		return ""
	}
	return s.text[s.tokens[of.from].offset:s.tokens[of.to-1].end]
}

// find is the first of some tokens from i on that lies in no further bracket, or -1 where the group ends first.
func (s *source) find(i int, texts ...string) int {
	for ; i < len(s.tokens) && !s.at(i).closes(); i = s.past(i) {
		if s.reads(i, texts...) {
			return i
		}
	}
	return -1
}

var continuing = text.Set(". ? : && || + - * == === != !== = := => as")

// startsStatement reports whether a statement begins at i.
func (s *source) startsStatement(i int) bool {
	t, last := s.at(i), s.at(i-1)
	if s.reads(t.parent, "(", "[") || (s.lang.indented && s.at(t.parent).text == "{" && s.text[s.at(t.parent).offset] == '{') {
		return false
	}
	if i == 0 || last.text == ";" || last.text == "{" || (last.text == "}" && t.first) {
		return true
	}
	afterIncrement := s.reads(i-2, last.text) && s.reads(i-1, "+", "-")
	goesOn := continuing[t.text] || last.text == "," || (continuing[last.text] && last.text != ":" && !afterIncrement)
	return !s.lang.semicolons && t.first && !goesOn
}

// statementEnd is the index after the last token of the statement that begins at i, short of its semicolon.
func (s *source) statementEnd(i int) int {
	for i = s.past(i); i < len(s.tokens); i = s.past(i) {
		if t := s.at(i); t.closes() || t.text == ";" || s.startsStatement(i) {
			break
		}
	}
	return i
}
