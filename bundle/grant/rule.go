package grant

import (
	"cmp"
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

// The tools whose rules have a specifier of their own kind.
const (
	Bash     = "Bash"
	Read     = "Read"
	Edit     = "Edit"
	WebFetch = "WebFetch"
	// Outside lets a command run outside the sandbox: Outside(npm install:*).
	Outside = "Outside"
	// Reach opens the sandbox to a host, a port or a secret file: Reach(localhost:5432), Reach(./.env.test).
	Reach = "Reach"
	// Format lets a formatter rewrite the files that may be edited: Format(gofmt).
	Format = "Format"
)

const mcp = "mcp__"

var (
	readTools  = []string{Read, "Glob", "Grep", "LS", "NotebookRead"}
	editTools  = []string{Edit, "Write", "MultiEdit", "NotebookEdit"}
	knownTools = slices.Concat(readTools, editTools, []string{Bash, WebFetch, "WebSearch", "Skill", "Agent", "Task", "TodoWrite", Outside, Reach, Format})

	toolName = text.NewPattern(`^[\w.:*-]+$`)
	unescape = strings.NewReplacer(`\(`, "(", `\)`, ")", `\\`, `\`)
)

// IsReadTool reports whether a tool reads or searches the path that its call names.
func IsReadTool(tool string) bool { return slices.Contains(readTools, tool) }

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

// Spell makes the rule that ParseRule reads as this tool and specifier.
func Spell(tool, spec string) Rule {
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

// Whole reports whether the rule is about every use of its tool.
func (r Rule) Whole() bool { return r.Spec == "" || r.Spec == "*" }

// IsPath reports whether the specifier is a pattern of paths.
func (r Rule) IsPath() bool { return (r.Tool == Read || r.Tool == Edit) && !r.Whole() }

// Repair gives the first fault for which Claude Code would accept a rule and never apply it, or "", and the rule without
// any of its faults, if there is one. Such an allow rule grants nothing, and such a deny or ask rule means what works.
func (r Rule) Repair() (why string, fixed Rule) {
	why, fixed = r.fault()
	if why != "" && fixed.Raw != "" {
		if more, better := fixed.Repair(); more != "" {
			fixed = better
		}
	}
	return why, fixed
}

func (r Rule) fault() (why string, fixed Rule) {
	known := slices.IndexFunc(knownTools, func(tool string) bool { return strings.EqualFold(tool, r.Tool) })
	switch {
	case known >= 0 && knownTools[known] != r.Tool:
		return "a tool's name must have its exact capitals", Spell(knownTools[known], r.Spec)
	case strings.Contains(r.Tool, "*") && !r.namesServer():
		return "a * in a tool's name grants nothing unless it follows mcp__server__", Rule{}
	case r.Spec == "" && strings.Contains(r.Raw, "("):
		return "its parentheses are empty", Spell(r.Tool, "")
	case r.Whole():
		return "", Rule{}
	case r.Tool == Reach && strings.Contains(r.Spec, "://"):
		return "Reach rules name a host, never a URL", Spell(Reach, cmp.Or(HostOf(r.Spec), "HOST"))
	case r.Tool == Reach && strings.HasPrefix(r.Spec, ".env"):
		return "a file's name starts with ./ here", Spell(Reach, "./"+r.Spec)
	case strings.HasPrefix(r.Tool, mcp), r.Tool == "WebSearch":
		return "this tool takes nothing in parentheses", Spell(r.Tool, "")
	case slices.Contains(editTools[1:], r.Tool):
		return "paths are checked against Edit rules only, which cover every tool that writes", Spell(Edit, r.Spec)
	case slices.Contains(readTools[1:], r.Tool):
		return "paths are checked against Read rules only, which cover searching too", Spell(Read, r.Spec)
	case r.Tool == WebFetch && !strings.HasPrefix(r.Spec, "domain:"):
		return "WebFetch rules match a domain, never a URL", domainRule(r.Spec)
	case r.Tool == Format && !isFormatter(r.Spec):
		return "it names no formatter that this program knows", Rule{}
	case r.Tool == Bash && r.Spec == ":*":
		return "there is no command before the :*", Spell(Bash, "")
	case r.Tool == Bash && strings.Contains(strings.TrimSuffix(r.Spec, ":*"), ":* "):
		return ":* works only at the end of a rule", Spell(Bash, strings.ReplaceAll(r.Spec, ":* ", " * "))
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
	if host := HostOf("http://" + pattern); host != "" {
		return Spell(WebFetch, "domain:"+host)
	}
	return Rule{}
}

// HostOf is the host of a URL as rules name it, or "".
func HostOf(address string) string {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
}

// NamesTool reports whether the rule is about a tool, whatever its specifier.
func (r Rule) NamesTool(tool string) bool {
	switch r.Tool {
	case Read:
		return slices.Contains(readTools, tool)
	case Edit:
		return IsEditTool(tool)
	case "Task", "Agent":
		return tool == "Task" || tool == "Agent"
	}
	if _, name, ok := r.server(); ok && name == "" && strings.HasPrefix(tool, r.Tool+"__") {
		return true
	}
	return ParseWildcard(r.Tool).Matches(tool)
}

// Fits reports whether the specifier takes in a name, or for WebFetch a host.
func (r Rule) Fits(subject string) bool {
	if r.Tool == WebFetch && !r.Whole() {
		return subject != "" && ParseWildcard(r.domain()).Matches(subject)
	}
	return r.Whole() || ParseText(r.Spec).Matches(subject)
}

// ExactRule is for one shell command, as it is written.
func ExactRule(command string) Rule { return Spell(Bash, strings.ReplaceAll(command, "*", `\*`)) }
