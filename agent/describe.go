package agent

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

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
	case "Skill":
		c.Query = argument("skill")
	default:
		c.Query = cmp.Or(argument("query"), argument("url"))
	}
	return c
}

func locate(path, dir, home string) string {
	path = strings.TrimSpace(path)
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// UsesSSE reports whether the server's URL is, by custom, of the older transport.
func (s Server) UsesSSE() bool { return strings.HasSuffix(s.URL, "/sse") }

var notInToolName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// ServerTool is the name of an MCP server's tool in calls and rules.
func ServerTool(server, tool string) string {
	return notInToolName.ReplaceAllString("mcp__"+server+"__"+tool, "_")
}

// ParseTodos reads the input of an agent's tool for its todo list.
func ParseTodos(input json.RawMessage) (Todos, bool) {
	var list struct {
		Todos []struct{ Content, Status string }
	}
	if json.Unmarshal(input, &list) != nil || list.Todos == nil {
		return Todos{}, false
	}
	var todos Todos
	for _, todo := range list.Todos {
		todos.Items = append(todos.Items, Todo{Text: todo.Content, Status: todo.Status})
	}
	return todos, true
}
