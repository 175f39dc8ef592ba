package codex

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ultraplan/agent"
	"ultraplan/plan/sys/text"
)

// maxSpellings bounds the commands that one pattern's alternatives may stand for.
const maxSpellings = 1000

// Restrictions implements agent.Agent, from the rules, the sandbox_mode and the
// permission profiles of the company, the user and the project.
func (a *Agent) Restrictions(access agent.Access) (own agent.Restrictions, err error) {
	u, err := a.loadUser(access)
	configs := slices.Concat(u.project, []configFile{u.configFile}, u.company)
	own.Deny = profileBans(configs, access)
	for _, config := range configs {
		if config.demandsSandbox() {
			own.SandboxDemand = config.path
		}
		for _, rule := range config.Rules.Prefixes {
			if !addPrefix(rule.words(), rule.Decision, &own.Rules) {
				err = cmp.Or[error](err, program.Misconfigured(config.path, "a prefix rule cannot be held"))
			}
		}
		dir := filepath.Join(filepath.Dir(config.path), "rules")
		entries, _ := os.ReadDir(dir) // most have none
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".rules" {
				err = cmp.Or(err, readRules(filepath.Join(dir, entry.Name()), &own.Rules))
			}
		}
	}
	return own, err
}

func (c configFile) demandsSandbox() bool {
	confined := c.Profile != "" && c.Profile != ":danger-full-access"
	return confined || c.Sandbox == "read-only" || c.Sandbox == "workspace-write"
}

// requiredRule is a prefix rule as a company's requirements spell it.
type requiredRule struct {
	Decision string
	Pattern  []struct {
		Token string
		AnyOf []any `toml:"any_of"`
	}
}

func (r requiredRule) words() (pattern []any) {
	for _, word := range r.Pattern {
		if word.Token != "" {
			word.AnyOf = append(word.AnyOf, word.Token)
		}
		pattern = append(pattern, word.AnyOf)
	}
	return pattern
}

func readRules(path string, into *agent.Rules) error {
	saved, err := text.ReadFile(path, maxConfig)
	if err == nil {
		err = parseRules(saved.Text, into)
	}
	if err != nil {
		return &agent.Failure{Cause: agent.Refused, Message: fmt.Sprintf(
			"the rules of Codex in %s cannot be held (%s); mend that file or move it away", path, strings.TrimPrefix(err.Error(), path+": "),
		)}
	}
	return nil
}

// ruleToken matches a string, a comment, the start of a rule or a parenthesis.
var ruleToken = text.NewPattern(`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|#.*|\bprefix_rule\s*\(|[()]`)

// parseRules adds each prefix_rule that asks or forbids. The files are Starlark, and
// arguments that are written out read as a TOML inline table. Any others are an error,
// since a ban would be lost.
func parseRules(source string, into *agent.Rules) error {
	start, depth := 0, 0
	for _, at := range ruleToken().FindAllStringIndex(source, -1) {
		switch token := source[at[0]:at[1]]; {
		case depth == 0 && strings.HasPrefix(token, "prefix_rule"):
			start, depth = at[1], 1
		case depth > 0 && strings.HasSuffix(token, "(") && token[0] != '#':
			depth++
		case depth > 1 && token == ")":
			depth--
		case depth == 1 && token == ")":
			depth = 0
			if !addRule(source[start:at[0]], into) {
				return fmt.Errorf("line %d: write pattern= and decision= out as strings, for at most %d commands",
					1+strings.Count(source[:start], "\n"), maxSpellings)
			}
		}
	}
	if depth > 0 {
		return fmt.Errorf("line %d: the rule is not closed", 1+strings.Count(source[:start], "\n"))
	}
	return nil
}

var mayRestrict = text.NewPattern(`decision|prompt|forbidden`)

// addRule reports whether it understood the arguments of a prefix_rule.
func addRule(arguments string, into *agent.Rules) bool {
	var call struct {
		Rule struct {
			Pattern  []any // each a word, or a list of alternatives
			Decision string
		}
	}
	if toml.Unmarshal([]byte("rule = {"+arguments+"}"), &call) != nil {
		return !mayRestrict().MatchString(arguments)
	}
	return addPrefix(call.Rule.Pattern, call.Rule.Decision, into)
}

// addPrefix reports whether it understood a rule.
func addPrefix(pattern []any, decision string, into *agent.Rules) bool {
	list := map[string]*[]string{"prompt": &into.Ask, "forbidden": &into.Deny}[decision]
	if list == nil {
		return decision == "allow" || decision == ""
	}
	commands := spellings(pattern)
	for _, command := range commands {
		*list = append(*list, "Bash("+strings.TrimPrefix(command, " ")+":*)")
	}
	return len(commands) > 0
}

// spellings are the commands that a pattern stands for, each after a space, or none if there are too many.
func spellings(pattern []any) []string {
	if len(pattern) == 0 {
		return nil
	}
	commands := []string{""}
	for _, word := range pattern {
		alternatives, several := word.([]any)
		if !several {
			alternatives = []any{word}
		}
		if len(commands)*len(alternatives) > maxSpellings {
			return nil
		}
		var longer []string
		for _, command := range commands {
			for _, alternative := range alternatives {
				longer = append(longer, fmt.Sprint(command, " ", alternative))
			}
		}
		commands = longer
	}
	return commands
}
