// Package permit reads Claude Code's permission rules, and judges the calls of
// any agent by them. Where a rule could be read two ways, an allow rule gets the
// narrow reading and a deny rule the wide one.
package permit

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// Rule is a tool's name, with or without a specifier: Bash(go test:*).
type Rule struct {
	Raw  string // as it was written
	Tool string
	Spec string // between the parentheses, with \( \) and \\ undone
}

const (
	bash     = "Bash"
	read     = "Read"
	edit     = "Edit"
	webFetch = "WebFetch"
	mcp      = "mcp__"
)

var (
	readTools  = []string{read, "Glob", "Grep", "LS", "NotebookRead"}
	editTools  = []string{edit, "Write", "MultiEdit", "NotebookEdit"}
	knownTools = slices.Concat(readTools, editTools, []string{bash, webFetch, "WebSearch", "Skill", "Agent", "Task", "TodoWrite", outside, format})

	toolName = text.NewPattern(`^[\w.:*-]+$`)
	unescape = strings.NewReplacer(`\(`, "(", `\)`, ")", `\\`, `\`)
)

// IsEditTool reports whether a tool writes the file that its call names.
func IsEditTool(tool string) bool { return slices.Contains(editTools, tool) }

// ParseRule splits a rule at its first ( and its last ).
func ParseRule(s string) (Rule, error) {
	tool, rest, hasSpec := strings.Cut(strings.TrimSpace(s), "(")
	spec, closed := strings.CutSuffix(rest, ")")
	switch {
	case !toolName().MatchString(tool):
		return Rule{}, fmt.Errorf("rule %q does not begin with a tool's name; write it like Bash(make test:*) or Edit(src/**)", s)
	case hasSpec && !closed:
		return Rule{}, fmt.Errorf("rule %q does not end with the ) that closes its (; add that, or remove what follows it", s)
	}
	return Rule{Raw: s, Tool: tool, Spec: unescape.Replace(spec)}, nil
}

// String gives the rule back as it was written.
func (r Rule) String() string { return r.Raw }

// spell makes the rule that ParseRule reads as this tool and specifier.
func spell(tool, spec string) Rule {
	raw := tool
	if spec != "" {
		escaped := spec
		if unescape.Replace(spec) != spec || strings.HasSuffix(spec, `\`) {
			escaped = strings.ReplaceAll(spec, `\`, `\\`)
		}
		raw += "(" + escaped + ")"
	}
	return Rule{Raw: raw, Tool: tool, Spec: spec}
}

// whole reports whether the rule is about every use of its tool.
func (r Rule) whole() bool { return r.Spec == "" || r.Spec == "*" }

func (r Rule) isPath() bool { return (r.Tool == read || r.Tool == edit) && !r.whole() }

// Ignored reports a rule that Claude Code accepts and never applies, with the
// reason and, if there is one, the spelling that works. A Policy takes such an
// allow rule to grant nothing, and such a deny or ask rule to mean what works.
func (r Rule) Ignored() (why, working string, ignored bool) {
	why, fixed := r.repair()
	return why, fixed.Raw, why != ""
}

// repair gives the first fault of a rule, and the rule without any of its faults.
func (r Rule) repair() (why string, fixed Rule) {
	why, fixed = r.fault()
	if why != "" && fixed.Raw != "" {
		if more, better := fixed.repair(); more != "" {
			fixed = better
		}
	}
	return why, fixed
}

func (r Rule) fault() (why string, fixed Rule) {
	known := slices.IndexFunc(knownTools, func(tool string) bool { return strings.EqualFold(tool, r.Tool) })
	switch {
	case known >= 0 && knownTools[known] != r.Tool:
		return "a tool's name must have its exact capitals", spell(knownTools[known], r.Spec)
	case strings.Contains(r.Tool, "*") && !r.namesServer():
		return "a * in a tool's name grants nothing unless it follows mcp__server__", Rule{}
	case r.Spec == "" && strings.Contains(r.Raw, "("):
		return "its parentheses are empty", spell(r.Tool, "")
	case r.whole():
		return "", Rule{}
	case strings.HasPrefix(r.Tool, mcp), r.Tool == "WebSearch":
		return "this tool takes nothing in parentheses", spell(r.Tool, "")
	case slices.Contains(editTools[1:], r.Tool):
		return "paths are checked against Edit rules only, which cover every tool that writes", spell(edit, r.Spec)
	case slices.Contains(readTools[1:], r.Tool):
		return "paths are checked against Read rules only, which cover searching too", spell(read, r.Spec)
	case r.Tool == webFetch && !strings.HasPrefix(r.Spec, "domain:"):
		return "WebFetch rules match a domain, never a URL", domainRule(r.Spec)
	case r.Tool == format && !isFormatter(r.Spec):
		return "it names no formatter that this program knows", Rule{}
	case r.Tool == bash && r.Spec == ":*":
		return "there is no command before the :*", spell(bash, "")
	case r.Tool == bash && strings.Contains(strings.TrimSuffix(r.Spec, ":*"), ":* "):
		return ":* works only at the end of a rule", spell(bash, strings.ReplaceAll(r.Spec, ":* ", " * "))
	}
	return "", Rule{}
}

func (r Rule) namesServer() bool {
	server, _, ok := r.server()
	return ok && !strings.Contains(server, "*")
}

// server splits the name of an MCP rule. The tool is empty for a whole server.
func (r Rule) server() (server, tool string, ok bool) {
	rest, ok := strings.CutPrefix(r.Tool, mcp)
	server, tool, _ = strings.Cut(rest, "__")
	return server, tool, ok
}

// domainRule respells a URL pattern such as http://127.0.0.1*.
func domainRule(pattern string) Rule {
	if _, rest, ok := strings.Cut(pattern, "://"); ok {
		pattern = rest
	}
	// A star after a dot stands for the rest of an address, as in 10.*, and stays.
	if trimmed := strings.TrimRight(pattern, "*"); !strings.HasSuffix(trimmed, ".") {
		pattern = trimmed
	}
	if host := hostOf("http://" + pattern); host != "" {
		return spell(webFetch, "domain:"+host)
	}
	return Rule{}
}

func hostOf(address string) string {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
}

// namesTool reports whether the rule is about a tool, whatever its specifier.
func (r Rule) namesTool(tool string) bool {
	switch r.Tool {
	case read:
		return slices.Contains(readTools, tool)
	case edit:
		return IsEditTool(tool)
	case "Task", "Agent":
		return tool == "Task" || tool == "Agent"
	}
	if _, name, ok := r.server(); ok && name == "" && strings.HasPrefix(tool, r.Tool+"__") {
		return true
	}
	return parseWildcard(r.Tool).matches(tool)
}
