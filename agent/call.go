package agent

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"ultraplan/plan/sys/disk"

	"github.com/bmatcuk/doublestar/v4"
)

// Call is one use of a tool, in Claude Code's spelling whichever agent made it.
type Call struct {
	ID string
	// Tool is Read, Glob, Grep, Edit, Write, Bash, Skill, WebSearch, WebFetch,
	// mcp__server__tool or the like. A host tool has its bare name.
	Tool    string
	Host    bool
	Path    string // absolute: the file, or the folder that is searched
	Command string // Bash
	Outside string // why Command asks to run outside the sandbox; empty if it does not
	Query   string // a search pattern, a URL or a skill's name
	Input   json.RawMessage
}

// Describe fills in what a call touches from its Tool and Input, for an agent
// that works in dir and whose user lives in home.
func (c Call) Describe(dir, home string) Call {
	if c.Host || strings.HasPrefix(c.Tool, "mcp__") {
		return c
	}
	// Keys are matched exactly, as the tools match them. A struct would take
	// "Command" for "command", and so have one text judged and another run.
	var input map[string]json.RawMessage
	_ = json.Unmarshal(c.Input, &input) // input of another shape leaves fields empty, and the tool refuses it
	argument := func(key string) (value string) {
		_ = json.Unmarshal(input[key], &value)
		return value
	}
	switch c.Tool {
	case "Read", "Edit", "Write":
		c.Path = locate(argument("file_path"), dir, home)
	case "Grep":
		c.Path, c.Query = locate(argument("path"), dir, home), argument("pattern")
	case "Glob":
		// The fixed start of a pattern can lead anywhere.
		base, _ := doublestar.SplitPattern(argument("pattern"))
		c.Path, c.Query = locate(base, locate(argument("path"), dir, home), home), argument("pattern")
	case "Bash":
		c.Command = argument("command")
		// The change of folder stands in the command, so that the judge and the user see it.
		if workdir := locate(argument("workdir"), dir, home); workdir != filepath.Clean(dir) {
			c.Command = "cd '" + strings.ReplaceAll(workdir, "'", `'\''`) + "' && (" + c.Command + "\n)"
		}
		c.Outside = argument("outside")
	case "Skill":
		c.Query = argument("skill")
	default:
		c.Query = cmp.Or(argument("query"), argument("url"))
	}
	return c
}

func locate(path, dir, home string) string {
	return disk.Locate(strings.TrimSpace(path), dir, home)
}
