package opencode

import (
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// In opencode's patterns * matches anything, slashes too, ? matches one character,
// and nothing can be escaped. So an allow rule is kept only if it comes out no
// wider, and an ask or deny rule is widened until it fits.

// translation is a spec's rules on their way to being opencode's permissions.
type translation struct {
	spec     agent.Spec
	home     string
	base     string // the folder from which opencode spells paths
	tools    table
	patterns map[string]table // for the tools that take them
}

// translate starts from asking about everything but reading in the repository.
func translate(spec agent.Spec, home, base string) table {
	t := translation{
		spec: spec, home: home, base: base, tools: table{}.set(ask, "*"),
		patterns: map[string]table{
			"read": table{}.set(allow, "*"), "edit": table{}.set(ask, "*"), "bash": table{}.set(ask, "*"),
			"skill": table{}.set(ask, "*"),
		},
	}
	rules := spec.Rules()
	for _, rule := range parse(rules.Allow) {
		if expressible(rule) {
			t.add(rule, allow)
		}
	}
	t.patterns["bash"] = t.patterns["bash"].set(ask, "*>*") // opencode does not judge where output is sent
	search := allow
	for _, list := range []struct {
		action string
		rules  []string
	}{{ask, rules.Ask}, {deny, rules.Deny}} {
		for _, rule := range parse(list.rules) {
			t.add(rule, list.action)
			if slices.Contains([]string{"Read", "Grep", "Glob"}, rule.Tool) {
				search = ask // its search shows the lines of files that cannot be read
			}
		}
	}
	// These come last, so that no server's wildcard covers them. Subagents and scripts would not inherit the rules.
	all := t.tools.set(search, "grep", "glob").set(allow, "todowrite", "question")
	all = all.set(ask, "external_directory").set(deny, "task", "execute", "webfetch", "websearch")
	for _, tool := range []string{"read", "edit", "bash", "skill"} {
		all = all.with(entry{pattern: tool, nested: t.patterns[tool]})
	}
	return all
}

func parse(rules []string) (parsed []grant.Rule) {
	for _, raw := range rules {
		if rule, err := grant.ParseRule(raw); err == nil {
			parsed = append(parsed, rule)
		}
	}
	return parsed
}

var (
	escaped  = text.NewPattern(`\\[\[\]]`)
	anyDepth = text.NewPattern(`(^|/)\*\*(/\*[^/*]*)?$`)
	class    = text.NewPattern(`\\[\[\]*]|\[[^\]]*\]`)
)

// expressible reports whether an allow rule can be said without allowing more.
func expressible(rule grant.Rule) bool {
	if fault, _ := rule.Repair(); fault != "" {
		return false
	}
	if rule.Tool == "Read" || rule.Tool == "Edit" {
		return !strings.ContainsAny(anyDepth().ReplaceAllString(escaped().ReplaceAllString(rule.Spec, ""), ""), `*?[\`)
	}
	return !strings.ContainsAny(rule.Spec, `?\`)
}

func (t *translation) add(rule grant.Rule, action string) {
	var tools, patterns []string
	switch rule.Tool {
	case "Bash", "Skill":
		tools, patterns = []string{strings.ToLower(rule.Tool)}, []string{rule.Spec}
		if prefix, isPrefix := strings.CutSuffix(rule.Spec, ":*"); isPrefix {
			patterns = []string{prefix + " *"}
		}
	case "Read":
		tools, patterns = []string{"read", "edit"}, t.paths(rule.Spec, action)
		if action == allow {
			return // it would gain nothing, and outside the repository opencode asks anyway
		}
	case "Edit", "Write":
		tools, patterns = []string{"edit"}, t.paths(rule.Spec, action)
	default:
		t.addServer(rule.Tool, action)
	}
	if rule.Spec == "" {
		patterns = []string{"*"}
	}
	for _, tool := range tools {
		t.patterns[tool] = t.patterns[tool].set(action, patterns...)
	}
}

// addServer names an MCP tool server_tool. The wildcard of a server "a" also covers
// a server "a_b", so it is not allowed then.
func (t *translation) addServer(name, action string) {
	name, isServer := strings.CutPrefix(name, "mcp__")
	server, tool, _ := strings.Cut(name, "__")
	if tool == "" {
		tool = "*"
	}
	overlaps := slices.ContainsFunc(t.spec.Grant.Servers, func(other agent.Server) bool {
		return strings.HasPrefix(other.Name, server+"_")
	})
	if isServer && (action != allow || !overlaps || !strings.Contains(tool, "*")) {
		t.tools = t.tools.set(action, server+"_"+tool)
	}
}

// paths spells a rule's path from the base, as a file and as a folder.
func (t *translation) paths(spec, action string) []string {
	floating := strings.HasPrefix(spec, "//**/") ||
		!strings.Contains(strings.TrimSuffix(strings.TrimPrefix(spec, "./"), "/"), "/")
	glob := class().ReplaceAllStringFunc(spec, func(part string) string {
		if part[0] == '\\' {
			return part[1:]
		}
		return "?"
	})
	path := filepath.Join(t.spec.Dir, glob)
	if text.HasAnyPrefix(glob, "//", "~/") {
		path = disk.Locate(glob, t.spec.Dir, t.home)
	}
	pattern, _ := filepath.Rel(t.base, path)
	if floating && action != allow {
		pattern = "**/" + strings.TrimPrefix(strings.TrimPrefix(glob, "//**/"), "./")
	}
	flat := strings.NewReplacer("**/*", "*", "**/", "*", "**", "*")
	pattern = flat.Replace(strings.TrimSuffix(pattern, "/"))
	if action == allow {
		return []string{pattern}
	}
	if strings.HasPrefix(pattern, "../") { // version 2 spells a path outside the repository in full
		return []string{pattern, pattern + "/*", flat.Replace(path), flat.Replace(path) + "/*"}
	}
	return []string{pattern, pattern + "/*"}
}

// worktree is the folder from which version 1 spells paths: git's root, or else the disk's.
func worktree(dir string) string {
	for dir != filepath.Dir(dir) && !disk.Exists(filepath.Join(dir, ".git")) {
		dir = filepath.Dir(dir)
	}
	return dir
}
