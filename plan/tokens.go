package plan

import (
	"net/url"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// A block is read as a phrase: its words in lower case, with one capital letter
// in place of each token. The rules of wording are patterns over phrases, so
// "Add `Sum()` to `cart.go` (line 4)" is matched as "add S to F (L)".
const (
	fileToken   = 'F'
	symbolToken = 'S'
	lineToken   = 'L' // a line number apart from a path
	codeToken   = 'C' // any other code span
)

type token struct {
	extent
	kind   byte
	at     int // its index in the phrase
	ref    Reference
	symbol Symbol
	// target is the link's own reference, where the token is a link's label.
	target *Reference
}

type phrase struct {
	text   string
	tokens []token
	own    bool // the plan is in one of the workbench's formats
}

// window bounds how much of a phrase a rule sees on each side of a token.
const window = 120

func (p phrase) before(t token) string { return p.text[max(0, t.at-window):t.at] }
func (p phrase) after(t token) string  { return p.text[t.at+1 : min(len(p.text), t.at+1+window)] }

var (
	linkTarget = text.NewPattern(`\]\((?:<([^<>\n]+)>|((?:[^\s()]|\([^\s()]*\))+))(?:\s+"[^"\n]*")?\)`)
	scheme     = text.NewPattern(`^(?:[a-zA-Z][-+.\w]*://|mailto:|data:|#)`)
	fileScheme = text.NewPattern(`^(?:file://|mdc:)`)
	word       = text.NewPattern("[^\\s\u00a0`|—→，。、・：；（）「」“”‘’\"]+")
	// latinPath is a path that is run together with words of a language that has no spaces.
	latinPath    = text.NewPattern(`(?:^|[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー])([\w.@-]+(?:/[\w.@\[\]-]+)*\.[A-Za-z]\w*(?::\d+(?:-\d+)?)?)(?:$|[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}])`)
	lineWords    = text.NewPattern(`(?i:(around|about|near|approx\.?|approximately|roughly)[\s\x{a0}]+)?~?(?:\b(?i:lines?)[*:]*[\s\x{a0}]+~?L?|\bL)(\d+(?:\s*(?:[-–—]|to|through)\s*[~L]*\d+)?(?:(?:,|,? and| &)\s*[~L]*\d+(?:[-–—][~L]*\d+)?)*)\b\+?`)
	leadingWords = text.NewPattern(`(?:[\pL\d_./-]+ )+$`)
	// anyName is a file after a fileLabel, whatever else it may look like.
	anyName    = text.NewPattern(`^(\w[\w.+-]*)(?::\d+(?:-\d+)?)?$`)
	fileLabel  = text.NewPattern("^\\W*File\\W*:\\W*$")
	orphan     = text.NewPattern(`^(?::|L)(\d[-–\d,L ]*)\+?$`)
	moreLines  = text.NewPattern(`^((?:, \d+(?:[-–]\d+)?)+)(?:[).;]|, \D| [-—–(]|\s*$)`)
	countNoun  = text.NewPattern(`^(?:%|[ -](?:lines?|chars?|characters|times|cache|px)\b)`)
	notInWords = strings.NewReplacer("*", "", "`", "", "[", "", "]", "", "__", "", "\n", " ", "\t", " ", "\u00a0", " ", "：", ":",
		"（", "(", "）", ")", "–", "—", "->", "→", "=>", "→")
)

// scanner finds the tokens of one block. It blanks what it has read, so that no text is read twice.
type scanner struct {
	start  int
	text   string
	unread []byte
	tokens []token
}

func readPhrase(b *block) phrase {
	s := scanner{start: b.start, text: b.text, unread: []byte(b.text)}
	for _, span := range b.code {
		s.codeSpan(span)
	}
	targets := s.linkTargets()
	s.words()
	s.lineNumbers()
	s.sort()
	s.links(targets)
	return s.phrase()
}

func (s *scanner) sort() {
	slices.SortStableFunc(s.tokens, func(a, b token) int { return a.start - b.start })
}

func (s *scanner) blank(at extent) {
	for i := at.start; i < at.end; i++ {
		s.unread[i-s.start] = ' '
	}
}

func (s *scanner) add(t token) {
	s.tokens = append(s.tokens, t)
	s.blank(t.extent)
}

func (s *scanner) slice(at extent) string { return s.text[at.start-s.start : at.end-s.start] }

func (s *scanner) codeSpan(at extent) {
	code := s.slice(at)
	t := token{extent: at, kind: codeToken}
	ref, isFile := readReference(code, at.start, true)
	symbol, isSymbol := readSymbol(code, at.start)
	first, _, spaced := strings.Cut(code, " ")
	m := orphan().FindStringSubmatchIndex(code)
	isMember := isSymbol && ref.Doubtful && symbol.Owner != "" && symbol.Name != strings.ToLower(symbol.Name) &&
		symbol.Name != strings.ToUpper(symbol.Name) // Cart.Sum
	if name := anyName().FindStringSubmatchIndex(code); name != nil && fileLabel().MatchString(s.text[:min(at.start-s.start, window)]) {
		ref = Reference{Text: code, Start: at.start, End: at.end, Path: code[:name[3]], PathEnd: at.start + name[3]}
		ref.Lines, isFile, isMember = readSpans(code[name[3]:], ref.PathEnd), true, false
	}
	switch {
	case isFile && !isMember:
		t.kind, t.ref = fileToken, ref
		// `a.go`:12 has its line outside the span.
		if rest := s.text[at.end-s.start:]; len(ref.Lines) == 0 && strings.HasPrefix(rest, "`:") {
			if n := len(rest) - 2 - len(strings.TrimLeft(rest[2:], "0123456789-")); n > 0 {
				t.ref.Lines = readSpans(rest[2:2+n], at.end+2)
				t.end += 2 + n
			}
		}
	case m != nil:
		t.kind, t.ref = lineToken, Reference{Text: code, Start: at.start, End: at.end, Lines: readSpans(code[m[2]:m[3]], at.start+m[2])}
	case isSymbol:
		t.kind, t.symbol = symbolToken, symbol
	case spaced && !isCommand(code) && hasExtension(strings.Split(first, ":")[0]):
		// The span is a short phrase about a file, such as `a.go line 4`.
		return
	}
	s.add(t)
}

// linkTargets takes the targets out of the text. Those that are no file have no Path.
func (s *scanner) linkTargets() (targets []token) {
	if !strings.Contains(s.text, "](") {
		return nil
	}
	for _, m := range linkTarget().FindAllSubmatchIndex(s.unread, -1) {
		from, to := max(m[2], m[4]), max(m[3], m[5])
		t := token{extent: extent{s.start + m[0], s.start + m[1]}, kind: fileToken}
		from += len(fileScheme().FindString(s.text[from:to]))
		if written := s.text[from:to]; !scheme().MatchString(written) {
			// Escapes are read as letters first, so that the offsets of lines hold.
			if ref, ok := readReference(strings.ReplaceAll(written, "%", "_"), s.start+from, true); ok {
				ref.Text, ref.Link = written, true
				if decoded, err := url.PathUnescape(written[:ref.PathEnd-ref.Start]); err == nil &&
					strings.Contains(written, "%") {
					ref.Path = strings.TrimPrefix(decoded, "./")
				}
				t.ref = ref
			}
		}
		s.blank(t.extent)
		targets = append(targets, t)
	}
	return targets
}

// links joins each target to a label that cites a file, or else makes it a token itself.
func (s *scanner) links(targets []token) {
	labels := len(s.tokens)
	for _, target := range targets {
		i, _ := slices.BinarySearchFunc(s.tokens[:labels], target.start, func(t token, at int) int { return t.start - at })
		if i > 0 && s.tokens[i-1].kind == fileToken && s.tokens[i-1].end <= target.start &&
			strings.Trim(s.slice(extent{s.tokens[i-1].end, target.start}), "`*") == "" {
			label := &s.tokens[i-1]
			label.end = target.end
			if target.ref.Path == "" {
				label.ref.Doubtful = true // it may be another project's file
			} else {
				label.target = &target.ref
			}
			continue
		}
		if target.ref.Path == "" {
			target.kind = 0
		}
		s.tokens = append(s.tokens, target)
	}
	s.sort()
}

func (s *scanner) words() {
	for _, m := range word().FindAllIndex(s.unread, -1) {
		if !strings.ContainsAny(s.text[m[0]:m[1]], `./\(f`) {
			continue
		}
		from, to := trimWord(s.text, m[0], m[1])
		if w := s.text[from:to]; strings.ContainsFunc(w, inOtherScript) {
			if in := latinPath().FindStringSubmatchIndex(w); in != nil && !strings.Contains(w[:in[2]], "/") {
				from, to = from+in[2], from+in[3]
			}
		}
		if more := moreLines().FindStringSubmatch(s.text[to:min(len(s.text), to+window)]); more != nil &&
			strings.Contains(s.text[from:to], ":") {
			to += len(more[1])
		}
		t := token{extent: extent{s.start + from, s.start + to}}
		written := s.text[from:to]
		if string(s.unread[from:to]) != written {
			continue
		}
		if ref, ok := readReference(written, t.start, false); ok {
			ref.Lead = leadingWords().FindString(s.text[max(0, from-window):from])
			t.kind, t.ref = fileToken, ref
		} else if symbol, ok := readSymbol(written, t.start); ok && strings.HasSuffix(written, "()") {
			t.kind, t.symbol = symbolToken, symbol
		} else {
			continue
		}
		s.add(t)
	}
}

// trimWord drops the punctuation and emphasis around a word, but not the
// brackets within app/(shop)/[id] or the underscores of __init__.py.
func trimWord(text string, from, to int) (int, int) {
	for from < to && to-from <= maxPath {
		w := text[from:to]
		first, last := w[0], w[len(w)-1]
		unclosed := func(open, shut string) int { return strings.Count(w, open) - strings.Count(w, shut) }
		switch {
		case strings.HasSuffix(w, "/..."):
			return from, to
		case strings.IndexByte(".,;:!?'*", last) >= 0, last == ')' && unclosed("(", ")") < 0, last == ']' &&
			unclosed("[", "]") < 0:
			to--
		case first == '*' || first == '\'' ||
			first == '!', first == '(' && unclosed("(", ")") > 0, first == '[' && unclosed("[", "]") > 0:
			from++
		case len(w) > 2 && ((first == '(' && last == ')') || (first == '[' && last == ']') || (first == '_' && last == '_')):
			from, to = from+1, to-1
		default:
			return from, to
		}
	}
	return from, to
}

func (s *scanner) lineNumbers() {
	if !strings.Contains(s.text, "ine") && !strings.Contains(s.text, "L") {
		return
	}
	for _, m := range lineWords().FindAllSubmatchIndex(s.unread, -1) {
		text := s.text[m[0]:m[1]]
		// L1 and L2 are caches, layers or levels.
		isLevel := len(text) == 2
		if isLevel || text != string(s.unread[m[0]:m[1]]) ||
			countNoun().MatchString(s.text[m[1]:min(len(s.text), m[1]+window)]) {
			continue
		}
		t := token{extent: extent{s.start + m[0], s.start + m[1]}, kind: lineToken}
		t.ref = Reference{Text: text, Start: t.start, End: t.end, Lines: readSpans(s.text[m[4]:m[5]], s.start+m[4])}
		for i := range t.ref.Lines {
			t.ref.Lines[i].Approximate = m[2] >= 0 || strings.Contains(text, "~")
		}
		s.add(t)
	}
}

func (s *scanner) phrase() (p phrase) {
	var out []byte
	write := func(words string) {
		for _, c := range []byte(notInWords.Replace(strings.ToLower(words))) {
			if c != ' ' || (len(out) > 0 && out[len(out)-1] != ' ') {
				out = append(out, c)
			}
		}
	}
	next := s.start + len(checkbox().FindString(s.text))
	for _, t := range s.tokens {
		if t.start < next {
			continue
		}
		write(s.slice(extent{next, t.start}))
		next = t.end
		if t.kind != 0 {
			t.at = len(out)
			out = append(out, t.kind)
			p.tokens = append(p.tokens, t)
		}
	}
	write(s.text[next-s.start:])
	p.text = strings.TrimRight(string(out), " ")
	return p
}
