package verify

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"ultraplan/plan/sys/text"
)

// This file splits source code into tokens. It knows comments, strings and brackets, and no grammar.

type tokenKind uint8

const (
	symbol tokenKind = iota
	word
	number
	quote // a string, a character or a regular expression
)

type token struct {
	text        string
	kind        tokenKind
	line        int
	offset, end int
	first       bool // on its line
	mate        int  // of a bracket, the index of the other one
	parent      int  // the index of the innermost open bracket, or -1
}

// value is a token's text, less the quotes of a string.
func (t token) value() string {
	if t.kind != quote {
		return t.text
	}
	return strings.Trim(t.text, "\"'`")
}

func (t token) opens() bool {
	return t.kind == symbol && (t.text == "(" || t.text == "[" || t.text == "{")
}

func (t token) closes() bool {
	return t.kind == symbol && (t.text == ")" || t.text == "]" || t.text == "}")
}

const (
	doubleQuoted = `"(?:[^"\\\n]|\\(?s:.))*"`
	singleQuoted = `'(?:[^'\\\n]|\\(?s:.))*'`
	tripleQuoted = `"""(?s:[^\\]|\\.)*?"""`
)

var (
	goQuote     = text.NewPattern(`^(?:` + doubleQuoted + `|` + singleQuoted + "|`[^`]*`)")
	javaQuote   = text.NewPattern(`^(?:` + tripleQuoted + `|` + doubleQuoted + `|` + singleQuoted + `)`)
	pythonQuote = text.NewPattern(`^(?i:[rbfu]{0,2})(?:` + tripleQuoted + `|'''(?s:[^\\]|\\.)*?'''|` +
		doubleQuoted + `|` + singleQuoted + `)`)
	rustQuote = text.NewPattern(`^b?(?s:r###".*?"###|r##".*?"##|r#".*?"#|r"[^"]*"|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.[^']*)')`)
	jsQuote   = text.NewPattern(`^(?:` + doubleQuoted + `|` + singleQuoted +
		"|`(?s:\\\\.|\\$\\{(?:[^{}`]|`[^`]*`|\\{[^{}]*\\})*\\}|[^`\\\\])*`)")
	jsRegexp = text.NewPattern(`^/(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/[a-z]*`)

	operators = strings.Fields("=== !== == != <= >= && || => -> := :: += ...")
	compound  = text.Set("def class if elif else for while try except finally with async")
)

// language is what differs from one to the next.
type language struct {
	quote                         text.Pattern
	indented, semicolons, regexps bool
}

var (
	golang     = language{quote: goQuote}
	python     = language{quote: pythonQuote, indented: true, semicolons: true}
	javascript = language{quote: jsQuote, regexps: true}
	rust       = language{quote: rustQuote, semicolons: true}
	likeJava   = language{quote: javaQuote, semicolons: true}
)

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
	case ".java", ".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".php", ".dart":
		return &likeJava
	}
	return nil
}

// lex gives the tokens, with their brackets paired. Python's blocks get braces, and its lines semicolons.
func lex(code string, lang *language) []token {
	var tokens []token
	line, first := 1, true
	for at := 0; at < len(code); {
		size, kind, skipped := lang.next(code[at:], tokens)
		piece := code[at : at+size]
		if !skipped {
			tokens = append(tokens, token{text: piece, kind: kind, line: line, offset: at, end: at + size, first: first})
		}
		breaks := strings.Count(piece, "\n")
		first = skipped && (first || (breaks > 0 && piece[0] != '\\'))
		line += breaks
		at += size
	}
	if lang.indented {
		tokens = withBraces(code, tokens)
	}
	pair(tokens)
	return tokens
}

// next measures the token, the comment or the space with which rest begins.
func (l *language) next(rest string, before []token) (size int, kind tokenKind, skipped bool) {
	c := rest[0]
	switch {
	case c <= ' ':
		return 1, symbol, true
	case strings.HasPrefix(rest, "\\\n"):
		return 2, symbol, true
	case l.indented && c == '#', !l.indented && strings.HasPrefix(rest, "//"):
		comment, _, _ := strings.Cut(rest, "\n")
		return len(comment), symbol, true
	case !l.indented && strings.HasPrefix(rest, "/*"):
		comment, _, _ := strings.Cut(rest[2:], "*/")
		return min(len(comment)+4, len(rest)), symbol, true
	case c == '/' && l.regexps && expectsValue(before) && !strings.HasPrefix(rest, "/>"):
		if found := jsRegexp().FindString(rest); found != "" {
			return len(found), quote, false
		}
	case strings.ContainsAny(rest[:min(3, len(rest))], "\"'`#"):
		if found := l.quote().FindString(rest); found != "" {
			return len(found), quote, false
		}
	}
	digit := c >= '0' && c <= '9'
	for size < len(rest) && (isWordByte(rest[size]) || (digit && rest[size] == '.')) {
		size++
	}
	if digit {
		return size, number, false
	}
	if size > 0 {
		return size, word, false
	}
	for _, operator := range operators {
		if strings.HasPrefix(rest, operator) {
			return len(operator), symbol, false
		}
	}
	return 1, symbol, false
}

func isWordByte(c byte) bool {
	return c >= utf8.RuneSelf || c == '_' || c == '$' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
}

func expectsValue(before []token) bool {
	if len(before) == 0 {
		return true
	}
	last := before[len(before)-1]
	return (last.kind == symbol && !last.closes() && last.text != "<") || last.text == "return"
}

// withBraces spells out the structure that indentation gives.
func withBraces(code string, tokens []token) (out []token) {
	var indents []int
	depth, indent, header := 0, 0, false
	add := func(text string) {
		last := out[len(out)-1]
		out = append(out, token{text: text, line: last.line, offset: last.end, end: last.end})
	}
	closeBlocks := func(upTo int) {
		if len(out) > 0 && out[len(out)-1].text != "{" {
			add(";")
		}
		for len(indents) > 0 && indents[len(indents)-1] >= upTo {
			indents = indents[:len(indents)-1]
			add("}")
		}
	}
	for _, t := range tokens {
		if t.first && depth == 0 {
			indent = t.offset - strings.LastIndexByte(code[:t.offset], '\n')
			header = compound[t.text]
			closeBlocks(indent)
		}
		switch {
		case t.opens():
			depth++
		case t.closes():
			depth = max(depth-1, 0)
		case t.text == ":" && depth == 0 && header:
			t.text, header = "{", false
			indents = append(indents, indent)
		}
		out = append(out, t)
	}
	closeBlocks(0)
	return out
}

// pair sets each token's parent and mate. A bracket that never closes reaches to the last token.
func pair(tokens []token) {
	open := -1
	for i := range tokens {
		t := &tokens[i]
		t.mate = i
		if t.closes() && open >= 0 {
			t.mate, tokens[open].mate = open, i
			open = tokens[open].parent
		}
		t.parent = open
		if t.opens() {
			t.mate, open = len(tokens)-1, i
		}
	}
}
