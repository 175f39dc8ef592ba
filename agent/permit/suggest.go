package permit

import (
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/bundle/grant"
	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

var (
	subcommand = text.NewPattern(`^[a-z][a-z0-9_-]*$`)
	plainWord  = text.NewPattern(`^[\w./@+][\w./@+:-]*$`)
	sweeping   = text.NewPattern(`^(sed|eval|source|\.|trap|alias|export|ssh|curl|wget|find|rm|mv|dd|shred|chmod|chown|kill|pkill|killall)$`)
	// These are only as narrow as the word after them.
	dispatcher = text.NewPattern(`^(go|git|npm|pnpm|yarn|cargo|docker|kubectl|gh|uv|pip3?|poetry|bundle|dotnet)$|^\w+ (run|exec|x|dlx|tool|compose)$`)
)

// suggest gives the rule that would allow a command and its like: its program
// with its subcommand, or the exact command where a prefix would be too wide.
func (s *script) suggest(c command) []string {
	rule := grant.ExactRule(c.String())
	if prefix, ok := c.prefix(); ok && !s.unusual(c) {
		rule = grant.Spell(grant.Bash, prefix+":*")
	}
	if _, ok := inForce(rule.Raw, Allow); !ok || rule.Whole() {
		return nil
	}
	if !c.args[0].known || !c.allowedBy(entry{Rule: rule, text: grant.ParseText(rule.Spec)}) {
		return nil
	}
	return []string{rule.Raw}
}

// unbounded reports whether a prefix for a program would allow any code at all, or any damage.
func unbounded(program string) bool {
	return code.IsInterpreter(program) || takesScript(program) || sweeping().MatchString(program)
}

func (c command) prefix() (string, bool) {
	_, launches := code.ReadLaunch([]string{c.program()})
	prefix := c.args[0].value
	tooWide := launches || unbounded(c.program())
	if tooWide || len(c.variables) > 0 || !plainWord().MatchString(prefix) {
		return "", false
	}
	for _, next := range c.args[1:] {
		if !dispatcher().MatchString(prefix) || !next.known || !plainWord().MatchString(next.value) {
			break
		}
		if (unbounded(next.value) && strings.Contains(prefix, " ")) || takesScript(next.value) {
			break
		}
		prefix += " " + next.value
	}
	return prefix, !dispatcher().MatchString(prefix)
}

// CommandRules gives the least that lets a shell command run: an exact rule for
// each of its commands, or one for its whole text where those would not do.
func CommandRules(shellCommand string) []string {
	whole := strings.TrimSpace(shellCommand)
	if whole == "" {
		return nil
	}
	nowhere := NewPolicy(agent.Rules{}, Places{})
	var rules []string
	for _, command := range nowhere.try(whole).unruled {
		if rule := grant.ExactRule(command).Raw; !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	nowhere.Add(rules...)
	if len(rules) == 0 || nowhere.try(whole).decision.Effect != Allow {
		return []string{grant.ExactRule(whole).Raw}
	}
	return rules
}
