package permit

import (
	"slices"
	"strings"
)

// wildcard is the literal text around the stars of a pattern. A star stands for
// any text, and \* for a star.
type wildcard []string

func parseWildcard(pattern string) wildcard {
	var w wildcard
	for i, piece := range strings.Split(pattern, "*") {
		if i > 0 && strings.HasSuffix(w[len(w)-1], `\`) {
			w[len(w)-1] = strings.TrimSuffix(w[len(w)-1], `\`) + "*" + piece
		} else {
			w = append(w, piece)
		}
	}
	return w
}

func (w wildcard) matches(s string) bool {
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

// textPattern is the specifier of a rule about a command or a name.
type textPattern struct {
	forms []wildcard // it matches what any of them matches
	// stem is the text of an exact rule, or the prefix of one that ends in ":*" or
	// " *". It is empty if there is a star elsewhere.
	stem string
	open bool // arguments may follow the stem
}

func parseText(spec string) textPattern {
	spec = strings.TrimSpace(spec)
	body, open := strings.CutSuffix(spec, ":*")
	if before, ok := strings.CutSuffix(spec, " *"); ok && len(parseWildcard(before)) == 1 {
		body, open = before, true
	}
	body = strings.TrimSpace(body)
	p := textPattern{forms: []wildcard{parseWildcard(body)}, open: open}
	if len(p.forms[0]) == 1 {
		p.stem = p.forms[0][0]
	}
	if open {
		p.forms = append(p.forms, parseWildcard(body+" *"))
	}
	return p
}

func (p textPattern) matches(s string) bool {
	return slices.ContainsFunc(p.forms, func(w wildcard) bool { return w.matches(s) })
}

func (p textPattern) exact() bool { return p.stem != "" && !p.open }

// covers tries the other's forms with a character for each star that only a star can match.
func (p textPattern) covers(other textPattern) bool {
	return !slices.ContainsFunc(other.forms, func(w wildcard) bool { return !p.matches(strings.Join(w, "\x01")) })
}
