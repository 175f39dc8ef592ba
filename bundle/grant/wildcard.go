package grant

import (
	"slices"
	"strings"
)

// Wildcard is the literal text around the stars of a pattern. A star stands for
// any text, and \* for a star.
type Wildcard []string

// ParseWildcard splits a pattern at its stars.
func ParseWildcard(pattern string) Wildcard {
	var w Wildcard
	for i, piece := range strings.Split(pattern, "*") {
		if i > 0 && strings.HasSuffix(w[len(w)-1], `\`) {
			w[len(w)-1] = strings.TrimSuffix(w[len(w)-1], `\`) + "*" + piece
		} else {
			w = append(w, piece)
		}
	}
	return w
}

// Matches reports whether all of s fits.
func (w Wildcard) Matches(s string) bool {
	if len(w) == 1 {
		return s == w[0]
	}
	s, ok := strings.CutPrefix(s, w[0])
	for _, piece := range w[1 : len(w)-1] {
		if ok {
			_, s, ok = strings.Cut(s, piece)
		}
	}
	return ok && strings.HasSuffix(s, w[len(w)-1])
}

// TextPattern is the specifier of a rule about a command or a name.
type TextPattern struct {
	forms []Wildcard // it matches what any of them matches
	// Stem is the text of an exact rule, or the prefix of one that ends in ":*" or
	// " *". It is empty if there is a star elsewhere.
	Stem string
	Open bool // arguments may follow the stem
}

// ParseText reads a specifier.
func ParseText(spec string) TextPattern {
	spec = strings.TrimSpace(spec)
	body, open := strings.CutSuffix(spec, ":*")
	if before, ok := strings.CutSuffix(spec, " *"); ok && len(ParseWildcard(before)) == 1 {
		body, open = before, true
	}
	body = strings.TrimSpace(body)
	p := TextPattern{forms: []Wildcard{ParseWildcard(body)}, Open: open}
	if len(p.forms[0]) == 1 {
		p.Stem = p.forms[0][0]
	}
	if open {
		p.forms = append(p.forms, ParseWildcard(body+" *"))
	}
	return p
}

// Matches reports whether all of s fits.
func (p TextPattern) Matches(s string) bool {
	return slices.ContainsFunc(p.forms, func(w Wildcard) bool { return w.Matches(s) })
}

// Exact reports whether only the stem itself fits.
func (p TextPattern) Exact() bool { return p.Stem != "" && !p.Open }

// covers tries the other's forms with a character for each star that only a star can match.
func (p TextPattern) covers(other TextPattern) bool {
	return !slices.ContainsFunc(other.forms, func(w Wildcard) bool { return !p.Matches(strings.Join(w, "\x01")) })
}
