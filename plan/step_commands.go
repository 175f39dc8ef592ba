package plan

import (
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

var (
	// shownCode matches a fence with its language and its content, or a code span with the words of its sentence before it.
	shownCode = text.NewPattern("(?s)```+[ \t]*(\\w*)[^\n]*\n(.*?)```+|`([^`\n]+)`")
	// warnedOf matches the end of a text in which a sentence speaks against what follows.
	warnedOf  = text.NewPattern(`(?i)(\b(not|never|no longer|avoid|without|instead of|rather than|replaces?|removes?|drops?|stop)\b|n't\b)([^.;:\n]|\.\S)*:?\s*$`)
	shellName = text.Set("sh bash zsh shell console")
)

// Commands lists the shell commands that a step names, but for those that it warns of and those with a blank to fill in.
// It is a guess, which may be offered to the user and never runs anything.
func (s Step) Commands() (commands []string) {
	for _, at := range shownCode().FindAllStringSubmatchIndex(s.Body, -1) {
		var named []string
		if isSpan := at[6] >= 0; isSpan {
			named = []string{s.Body[at[6]:at[7]]}
		} else if shellName[s.Body[at[2]:at[3]]] {
			named = strings.Split(strings.ReplaceAll(s.Body[at[4]:at[5]], "\\\n", ""), "\n")
		}
		if warnedOf().MatchString(s.Body[max(0, at[0]-maxCall):at[0]]) {
			continue
		}
		for _, line := range named {
			line = strings.TrimPrefix(strings.TrimSpace(line), "$ ")
			if isCommand(line) && examine(line).parses && !blank().MatchString(line) && !slices.Contains(commands, line) {
				commands = append(commands, line)
			}
		}
	}
	return commands
}

// IsCheck reports whether a command tests, builds or lints, and does nothing else.
func IsCheck(script string) bool { return examine(script).check }
