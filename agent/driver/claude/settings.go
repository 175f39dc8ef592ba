package claude

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

// settings are always generated: in a found file, hooks and added folders would take effect.
type settings struct {
	Permissions          permissions `json:"permissions"`
	DisableAllHooks      bool        `json:"disableAllHooks"` // the host's own hook is spared
	DisableSkillShell    bool        `json:"disableSkillShellExecution"`
	DisableBundledSkills bool        `json:"disableBundledSkills"`
	AutoMemory           bool        `json:"autoMemoryEnabled"`
}

type permissions struct {
	Allow      []string `json:"allow,omitempty"`
	Ask        []string `json:"ask,omitempty"`
	Deny       []string `json:"deny,omitempty"`
	Additional []string `json:"additionalDirectories,omitempty"`
}

// with encodes the settings together with the user's preferences.
func (s settings) with(preferences map[string]json.RawMessage) []byte {
	all := maps.Clone(preferences)
	_ = json.Unmarshal(encode(s), &all) // it has just been encoded
	return encode(all)
}

const (
	hostRule   = "mcp__" + agent.HostServer
	hostPrefix = hostRule + "__"
)

// builtIns are the tools of its own that the CLI is told to offer. Searching is
// this program's, since the CLI's own shows secret files and misses tracked ones.
// So are the shell, which may be in a sandbox, and the checklist.
func builtIns(spec agent.Spec) []string {
	switch spec.Mode {
	case agent.Plan:
		return []string{"Read"}
	case agent.Discover:
		if !spec.Searches() {
			return nil
		}
		return []string{"WebSearch"}
	}
	tools := []string{"Read", "Edit", "Write"}
	if len(spec.Grant.Skills) > 0 {
		tools = append(tools, "Skill")
	}
	return tools
}

func settingsFor(spec agent.Spec) settings {
	s := settings{DisableAllHooks: true, DisableSkillShell: true, DisableBundledSkills: true}
	switch spec.Mode {
	case agent.Plan:
		s.Permissions = permissions{Allow: []string{hostRule}, Deny: secretRules()}
	case agent.Discover:
		s.Permissions = permissions{
			Allow: []string{"WebSearch", hostRule},
			Deny:  []string{"Read", "Glob", "Grep", "Edit", "Write", "NotebookEdit", "Bash", "WebFetch", "Agent", "Skill"},
		}
	case agent.Execute:
		rules := spec.Rules()
		s.Permissions = permissions{
			Allow: anchored(rules.Allow, spec.Dir), Ask: anchored(rules.Ask, spec.Dir), Deny: anchored(rules.Deny, spec.Dir),
		}
	}
	return s
}

// secretRules hide the secret files from Read and from imports. A negation works
// only in this relative spelling, and only after the rule that it excepts from.
func secretRules() []string {
	var rules []string
	for _, glob := range secret.Names {
		rules = append(rules, "Read(**/"+glob+")")
	}
	for _, name := range secret.Templates {
		rules = append(rules, "Read(!**/"+name+")")
	}
	return rules
}

var (
	oneSlash   = text.NewPattern(`^(Read|Edit)\((/[^/].*)\)$`)
	globQuoter = strings.NewReplacer("[", `\[`, "]", `\]`, "*", `\*`)
)

// anchored ties paths with one leading slash to dir. The CLI would look for them
// beside the settings file.
func anchored(rules []string, dir string) []string {
	rules = slices.Clone(rules)
	for i, rule := range rules {
		if match := oneSlash().FindStringSubmatch(rule); match != nil {
			rules[i] = match[1] + "(/" + globQuoter.Replace(dir) + match[2] + ")"
		}
	}
	return rules
}
