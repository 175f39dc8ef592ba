package grant

import (
	"fmt"
	"path"
	"strings"
)

var wholeTool = map[string]string{
	Bash:        "Run any shell command",
	Outside:     "Run any shell command outside the sandbox",
	Reach:       "Reach anything from the sandbox, which can be denied but never allowed",
	Read:        "Read and search any file, anywhere",
	Edit:        "Change or create any file, anywhere",
	"Write":     "Create or overwrite any file, anywhere",
	"Glob":      "List files by name, anywhere",
	"Grep":      "Search inside files, anywhere",
	WebFetch:    "Fetch any web page",
	"WebSearch": "Search the web",
	"Skill":     "Use any skill",
	"Agent":     "Start any subagent",
	"Task":      "Start any subagent",
}

// Explain says in plain words what the rule is about, whichever list it is in:
// "Run `go test`, with any arguments". It quotes the rule, so it is unsafe to print.
func (r Rule) Explain() string {
	if why, _ := r.Repair(); why != "" {
		return "Nothing, as it is written: " + why
	}
	if server, tool, ok := r.server(); ok {
		return explainMCP(server, tool)
	}
	if words, ok := wholeTool[r.Tool]; ok && r.Whole() {
		return words
	}
	switch {
	case r.Whole():
		return "Use the tool " + r.Tool
	case r.Tool == Bash:
		return explainCommand(r.Spec)
	case r.Tool == Outside:
		return explainCommand(r.Spec) + ", outside the sandbox"
	case r.Tool == Reach && strings.HasPrefix(r.Spec, "./"):
		return fmt.Sprintf("Read `%s` from the sandbox", r.Spec[len("./"):])
	case r.Tool == Reach:
		return fmt.Sprintf("Reach `%s` from the sandbox", r.Spec)
	case r.Tool == Format:
		return fmt.Sprintf("Run `%s` on the files that may be edited", r.Spec)
	case r.Tool == Read:
		return "Read " + explainPath(r.Spec)
	case r.Tool == Edit:
		return "Change or create " + explainPath(r.Spec)
	case r.Tool == WebFetch:
		return "Fetch web pages from " + strings.Replace(r.domain(), "*.", "any subdomain of ", 1)
	case r.Tool == "Skill":
		return fmt.Sprintf("Use the skill `%s`", strings.TrimSuffix(r.Spec, ":*"))
	}
	return fmt.Sprintf("Use the tool %s with `%s`", r.Tool, r.Spec)
}

func explainMCP(server, tool string) string {
	switch {
	case tool == "" || tool == "*":
		return fmt.Sprintf("Use every tool of the MCP server `%s`", server)
	case strings.Contains(tool, "*"):
		return fmt.Sprintf("Use the tools named like `%s` of the MCP server `%s`", tool, server)
	}
	return fmt.Sprintf("Use the tool `%s` of the MCP server `%s`", tool, server)
}

func explainCommand(spec string) string {
	pattern := ParseText(spec)
	switch first := pattern.forms[0]; {
	case pattern.Exact():
		return fmt.Sprintf("Run exactly `%s`", pattern.Stem)
	case pattern.Stem != "":
		return fmt.Sprintf("Run `%s`, with any arguments", pattern.Stem)
	case len(first) == 2 && first[1] == "":
		return fmt.Sprintf("Run any command that begins with `%s`, even as part of a longer word", first[0])
	}
	return fmt.Sprintf("Run any command like `%s`, where * stands for any text", spec)
}

func explainPath(spec string) string {
	from, glob := splitAnchor(spec)
	prefix := map[anchor]string{fromDisk: "/", fromHome: "~/"}[from]
	where := map[anchor]string{fromRoot: " in the repository", fromDir: " in the working folder"}[from]
	base, rest := SplitGlob(glob)
	switch {
	case from == fromDir && floats(spec) && !strings.HasPrefix(glob, "**"):
		return fmt.Sprintf("anything named `%s`, at any depth%s", glob, where)
	case rest == "":
		return fmt.Sprintf("`%s`%s", prefix+base, where)
	case !everything(rest):
		return fmt.Sprintf("the files that match `%s`%s", prefix+glob, where)
	case prefix+base == "":
		return "any file" + where
	}
	return fmt.Sprintf("any file under `%s`%s", path.Clean(prefix+base), where)
}

func (r Rule) domain() string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(strings.TrimPrefix(r.Spec, "domain:"))), ".")
}

// Covers reports whether everything that other is about, r is about too. It
// errs towards false, and takes the working folder for the repository's root.
func (r Rule) Covers(other Rule) bool {
	fault, _ := r.Repair()
	othersFault, _ := other.Repair()
	switch {
	case fault != "" || othersFault != "" || !r.coversTool(other):
		return false
	case r.Whole() || other.Whole():
		return r.Whole()
	case r.IsPath():
		nowhere := Places{Root: "/\x01root", Dir: "/\x01root", Home: "/\x01home"}
		return other.IsPath() && nowhere.Pattern(r.Spec, false).covers(nowhere.Pattern(other.Spec, false))
	case r.Tool == WebFetch:
		return ParseText(r.domain()).covers(ParseText(other.domain()))
	}
	return ParseText(r.Spec).covers(ParseText(other.Spec))
}

func (r Rule) coversTool(other Rule) bool {
	if _, tool, ok := other.server(); ok && tool == "" {
		return r.NamesTool(other.Tool + "__\x01")
	}
	return r.NamesTool(strings.ReplaceAll(other.Tool, "*", "\x01"))
}
