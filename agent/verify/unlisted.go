package verify

import (
	"slices"

	"ultraplan/plan/sys/text"
)

var listsTracked = text.NewPattern(`\bgit (?:-C \S+ )?(?:ls-files|grep)\b|\bpre-commit run\b`)

// AsksGitForFiles reports whether the commands, or a script that they go through, take their files from git's index.
func (c Change) AsksGitForFiles() bool {
	route := c.route(c.After)
	texts := route.calls
	for _, says := range route.parts {
		texts = append(texts, says.text)
	}
	return slices.ContainsFunc(texts, listsTracked().MatchString)
}
