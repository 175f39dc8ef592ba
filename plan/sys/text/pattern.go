package text

import (
	"regexp"
	"sync"
)

// Pattern gives a regular expression that is compiled at its first use, so that
// start-up pays for none. It is safe for concurrent use.
type Pattern func() *regexp.Regexp

// NewPattern is the Pattern of an expression, which must be valid.
func NewPattern(expression string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
