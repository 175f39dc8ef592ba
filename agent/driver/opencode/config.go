package opencode

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan/sys/disk"
)

// forever is the longest time limit, in milliseconds, that opencode's timers can hold: 24 days.
const forever = 1<<31 - 1

// config is an opencode.json. Merged over the user's own, it cannot take their
// rules away; but an agent's rules come last, and nobody else knows this one's name.
type config struct {
	DefaultAgent string                  `json:"default_agent,omitempty"`
	Agents       map[string]agentConfig  `json:"agent"`
	Servers      map[string]serverConfig `json:"mcp"`
	Instructions []string                `json:"instructions,omitempty"`
	Skills       struct {
		Paths []string `json:"paths"`
	} `json:"skills,omitzero"`
	Share     string `json:"share"`
	Snapshot  bool   `json:"snapshot"`
	LSP       bool   `json:"lsp"`
	Formatter bool   `json:"formatter"`
	Output    struct {
		Lines int `json:"max_lines"`
		Bytes int `json:"max_bytes"`
	} `json:"tool_output,omitzero"`
	Experimental struct {
		ToolTimeout    int               `json:"mcp_timeout"`
		ContinueOnDeny bool              `json:"continue_loop_on_deny"`
		Policies       []json.RawMessage `json:"policies,omitempty"` // their place before 2.2
	} `json:"experimental"`

	// Only version 2 takes these.
	Plugins  []json.RawMessage `json:"plugins,omitempty"`
	Policies []json.RawMessage `json:"policies,omitempty"`
	Warming  *bool             `json:"warming,omitempty"`
}

type agentConfig struct {
	Mode       string `json:"mode,omitempty"`
	Model      string `json:"model,omitempty"`
	Prompt     string `json:"prompt,omitempty"`
	Permission table  `json:"permission,omitempty"`
	Disable    bool   `json:"disable,omitempty"`
}

type serverConfig struct {
	Type     string   `json:"type,omitempty"`
	Command  []string `json:"command,omitempty"`
	URL      string   `json:"url,omitempty"`
	Enabled  bool     `json:"enabled"`
	CodeMode *bool    `json:"codemode,omitempty"`
}

// baseConfig switches off what would cost a request, run a program or share a conversation.
func baseConfig() config {
	c := config{Share: "disabled", Servers: map[string]serverConfig{}, Agents: map[string]agentConfig{"title": {Disable: true}}}
	c.Experimental.ToolTimeout, c.Experimental.ContinueOnDeny = forever, true
	return c
}

// newConfig has one agent.
func newConfig(name string, permission table) config {
	c := baseConfig()
	c.DefaultAgent = name
	c.Agents[name] = agentConfig{Mode: "primary", Permission: permission}
	return c
}

// switchOff keeps version 1 from starting these MCP servers.
func (c *config) switchOff(servers []string) {
	for _, server := range servers {
		c.Servers[server] = serverConfig{}
	}
}

// onlyServers are the policies that keep version 2 from starting any other MCP server.
func onlyServers(servers ...agent.Server) []json.RawMessage {
	policies := []json.RawMessage{encode(v2Rule{Action: "integration.use", Resource: "mcp:*", Effect: deny})}
	for _, server := range servers {
		policies = append(policies, encode(v2Rule{Action: "integration.use", Resource: "mcp:" + server.Name, Effect: allow}))
	}
	return policies
}

// inert keeps opencode from expanding a reference to a file or a variable that
// stands in a string. It looks for them before it decodes the JSON.
var inert = strings.NewReplacer("{env:", `\u007benv:`, "{file:", `\u007bfile:`)

func (c config) encode() []byte {
	data, _ := json.MarshalIndent(c, "", "  ") // its types cannot fail
	return []byte(inert.Replace(string(data)) + "\n")
}

// encodeOver lays the config over settings of the user's or the project's, whose references are meant to be expanded.
func (c config) encodeOver(settings map[string]json.RawMessage) []byte {
	var under config
	_ = json.Unmarshal(encode(settings), &under) // a value of the wrong type is skipped
	c.Plugins = append(under.Plugins, c.Plugins...)
	if c.Policies != nil {
		c.Policies = slices.Concat(under.Experimental.Policies, under.Policies, c.Policies)
		c.Experimental.Policies = c.Policies
	}
	var own map[string]json.RawMessage
	_ = json.Unmarshal(c.encode(), &own) // it has just been encoded
	return encode(merged(settings, own))
}

// record saves the config in the bundle folder.
func (c config) record(spec agent.Spec) error {
	return spec.Record(recordName(spec.Mode, spec.ConfigDir), c.encode())
}

// recordName leaves the name opencode.json to the project, if dir is a project's root.
func recordName(mode agent.Mode, dir string) string {
	switch {
	case mode == agent.Plan:
		return ""
	case mode == agent.Discover:
		return "preflight-config.json"
	case disk.Exists(filepath.Join(dir, ".git")):
		return "execute-config.json"
	}
	return "opencode.json"
}

// The actions of a permission.
const (
	allow = "allow"
	ask   = "ask"
	deny  = "deny"
)

// table is a JSON object of permissions. Its order matters: the last match wins.
type table []entry

type entry struct {
	pattern string
	action  string
	nested  table // in place of an action
}

// with appends an entry, dropping an earlier one whose place it would otherwise take.
func (t table) with(e entry) table {
	return append(slices.DeleteFunc(t, func(earlier entry) bool { return earlier.pattern == e.pattern }), e)
}

func (t table) set(action string, patterns ...string) table {
	for _, pattern := range patterns {
		t = t.with(entry{pattern: pattern, action: action})
	}
	return t
}

func (t table) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(t))
	for i, e := range t {
		key, _ := json.Marshal(e.pattern)
		value, _ := json.Marshal(e.action)
		if e.nested != nil {
			value, _ = e.nested.MarshalJSON()
		}
		members[i] = slices.Concat(key, []byte(":"), value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}
