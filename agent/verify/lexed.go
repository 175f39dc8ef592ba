package verify

import (
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// lexed is a file's tokens, and the ways to move among them.
type lexed struct {
	path, text string
	lang       *language
	tokens     []token
}

// span is the tokens from one index up to another.
type span struct{ from, to int }

func (s span) holds(i int) bool { return i >= s.from && i < s.to }

// at is a token. Beyond the file it is an empty one.
func (c *lexed) at(i int) token {
	if i < 0 || i >= len(c.tokens) {
		return token{mate: i, parent: -1}
	}
	return c.tokens[i]
}

// reads reports whether the tokens from i on are these.
func (c *lexed) reads(i int, texts ...string) bool {
	for n, want := range texts {
		if c.at(i+n).text != want {
			return false
		}
	}
	return true
}

// past is the index after a token, or after the whole group that it opens.
func (c *lexed) past(i int) int { return max(i, c.at(i).mate) + 1 }

// inside is what lies between a bracket and its mate.
func (c *lexed) inside(open int) span { return span{open + 1, max(c.at(open).mate, open+1)} }

// source is a span as it is written.
func (c *lexed) source(s span) string {
	s.to = min(s.to, len(c.tokens))
	if s.from >= s.to {
		return ""
	}
	return c.text[c.tokens[s.from].offset:c.tokens[s.to-1].end]
}

// plain is a span without what a formatter may change: spaces, the kind of quotes, commas and semicolons.
func (c *lexed) plain(s span) string { return strings.Join(c.values(s), " ") }

func (c *lexed) values(s span) (values []string) {
	for i := s.from; i < s.to; i++ {
		if t := c.at(i); t.text != "," && t.text != ";" {
			values = append(values, t.value())
		}
	}
	return values
}

// literals are the strings and the numbers of a span.
func (c *lexed) literals(s span) (values []string) {
	for i := s.from; i < s.to; i++ {
		if t := c.at(i); t.kind == quote || t.kind == number {
			values = append(values, t.value())
		}
	}
	return values
}

// has reports whether any token of a span is one of the words.
func (c *lexed) has(s span, words ...string) bool {
	for i := s.from; i < s.to; i++ {
		if slices.Contains(words, c.at(i).text) {
			return true
		}
	}
	return false
}

// split parts a span at the separators that lie in none of its brackets.
func (c *lexed) split(s span, separators ...string) (parts []span) {
	from := s.from
	for i := s.from; i < s.to; i = c.past(i) {
		if slices.Contains(separators, c.at(i).text) {
			parts = append(parts, span{from, i})
			from = i + 1
		}
	}
	if from < s.to {
		parts = append(parts, span{from, s.to})
	}
	return parts
}

// find is the first of some tokens from i on that lies in no further bracket, or -1 where the group ends first.
func (c *lexed) find(i int, texts ...string) int {
	for ; i < len(c.tokens) && !c.at(i).closes(); i = c.past(i) {
		if slices.Contains(texts, c.at(i).text) {
			return i
		}
	}
	return -1
}

var continuing = text.Set(". ? : && || + - * == === != !== = => as")

// startsStatement reports whether a statement begins at i.
func (c *lexed) startsStatement(i int) bool {
	last := c.at(i - 1)
	if i == 0 || last.text == ";" || last.text == "{" || (last.text == "}" && c.at(i).first) {
		return true
	}
	return !c.lang.semicolons && c.at(i).first && !continuing[c.at(i).text] && !continuing[last.text] &&
		last.text != "," && !last.opens()
}

// statementEnd is the index after the last token of the statement, or of the argument, that goes on at i.
func (c *lexed) statementEnd(i int) int {
	for i = c.past(i); i < len(c.tokens); i = c.past(i) {
		if t := c.at(i); t.closes() || t.text == ";" || t.text == "," || c.startsStatement(i) {
			break
		}
	}
	return i
}

// header is what stands before a block's brace, from the word that begins it, such as "if".
func (c *lexed) header(open int) span {
	for i := open - 1; i > c.at(open).parent; i = min(i, c.at(i).mate) - 1 {
		t := c.at(i)
		if blockWords[t.text] {
			return span{i, open}
		}
		if (t.text == ";" && c.lang.semicolons) || (t.first && c.startsStatement(i)) {
			break
		}
	}
	return span{open, open}
}

var blockWords = text.Set("if elif else while for try catch except with func function case")

// dotted is the name that ends at i with those before it, as in "pytest.mark.skip", and where it starts.
func (c *lexed) dotted(i int) (name string, start int) {
	name = c.at(i).text
	for c.at(i-1).text == "." && c.at(i-2).kind == word {
		i -= 2
		name = c.at(i).text + "." + name
	}
	return name, i
}

// bag counts how often each thing occurs.
type bag map[string]int

func (b bag) add(things ...string) bag {
	for _, thing := range things {
		b[thing]++
	}
	return b
}

// take removes one of a thing, and reports whether there was one.
func (b bag) take(thing string) bool {
	if b[thing] <= 0 {
		return false
	}
	b[thing]--
	return true
}
