package opencode

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan/sys/disk"
)

// Restrictions implements agent.Agent, from the permissions in the user's and the project's config.
func (a *Agent) Restrictions(access agent.Access) (own agent.Restrictions, err error) {
	u, err := a.loadUser(access)
	for _, tools := range u.permissions {
		for _, tool := range []string{"Read", "Edit", "Bash"} {
			inherit(&own.Rules, tool, tools[strings.ToLower(tool)], access.Root)
		}
	}
	return own, err
}

// permission is the file's permissions by tool, in version 1's spelling.
func (c configFile) permission() (tools map[string]json.RawMessage) {
	_ = json.Unmarshal(c.Permission, &tools) // one word for every tool is a default, which the bundle replaces
	for _, rule := range c.Permissions {
		tool := strings.Replace(rule.Action, "shell", "bash", 1)
		tools = merged(tools, map[string]json.RawMessage{tool: encode(map[string]string{rule.Resource: rule.Effect})})
	}
	return tools
}

// inherit adds one tool's patterns that ask or deny. Those that allow make no
// exception from them. A catch-all counts only if it denies, and nothing is allowed.
func inherit(rules *agent.Rules, tool string, permission json.RawMessage, root string) {
	var action string
	actions := map[string]string{}
	if json.Unmarshal(permission, &action) == nil {
		actions["*"] = action
	} else if json.Unmarshal(permission, &actions) != nil {
		return
	}
	if actions["*"] == deny && !slices.Contains(slices.Collect(maps.Values(actions)), allow) {
		rules.Deny = append(rules.Deny, tool)
	}
	delete(actions, "*")
	for _, pattern := range slices.Sorted(maps.Keys(actions)) {
		rule := tool + "(" + pattern + ")"
		if tool != "Bash" {
			rule = tool + "(" + pathRule(pattern, root) + ")"
		}
		switch actions[pattern] {
		case ask:
			rules.Ask = append(rules.Ask, rule)
		case deny:
			rules.Deny = append(rules.Deny, rule)
		}
	}
}

// pathRule respells a pattern of opencode's, in which * also crosses folders.
func pathRule(pattern, root string) string {
	pattern = disk.Tilde(pattern)
	segments := strings.Split(pattern, "/")
	for i, segment := range segments {
		if strings.HasPrefix(segment, "*") && segment != "**" {
			segments[i] = "**/" + segment
		}
	}
	pattern = strings.Join(segments, "/")
	switch {
	case pattern == "~", strings.HasPrefix(pattern, "~/"):
		return pattern
	case filepath.IsAbs(pattern):
		return "/" + pattern
	}
	return "/" + filepath.ToSlash(root) + "/" + pattern
}
