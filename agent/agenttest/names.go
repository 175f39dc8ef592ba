package agenttest

import (
	"cmp"
	"encoding/json"
	"strings"

	"ultraplan/agent"
)

// commonTools are Claude Code's names of the tools that are also served or built in under lower-case names.
var commonTools = []string{"Read", "Glob", "Grep", "Edit", "Write", "Bash", "Skill", "TodoWrite", "WebSearch", "WebFetch"}

// commonName is the name in rules of a tool that an agent offers.
func commonName(own string) string {
	name := strings.TrimPrefix(strings.TrimPrefix(own, agent.ServerTool(agent.HostServer, "")), agent.HostServer+"_")
	if name == "shell" { // opencode 2
		return "Bash"
	}
	for _, common := range commonTools {
		if name == strings.ToLower(common) {
			return common
		}
	}
	return name
}

// opencodeArguments respells Claude Code's arguments for opencode's built-in tools.
var opencodeArguments = strings.NewReplacer(
	`"file_path"`, `"filePath"`, `"old_string"`, `"oldString"`, `"new_string"`, `"newString"`,
)

var opencode2Arguments = strings.NewReplacer(
	`"file_path"`, `"path"`, `"filePath"`, `"path"`, `"old_string"`, `"oldString"`, `"new_string"`, `"newString"`,
)

// Respell writes a call as the agent knows it. A tool that is not offered gets the
// name of the agent's built-in, so that it would run if the lock were open.
func (r Request) Respell(call Call) (name string, input json.RawMessage) {
	text, isJSON := call.Input.(string)
	if call.Input == nil {
		text = "{}"
	} else if !isJSON {
		data, err := json.Marshal(call.Input)
		if err != nil {
			panic(err)
		}
		text = string(data)
	}
	name, offered := r.spelling[call.Name]
	switch {
	case offered && (!r.opencode || strings.HasPrefix(name, agent.HostServer+"_")):
	case r.opencode2:
		name, text = cmp.Or(name, strings.Replace(strings.ToLower(call.Name), "bash", "shell", 1)), opencode2Arguments.Replace(text)
	case r.opencode:
		name, text = strings.ToLower(call.Name), opencodeArguments.Replace(text)
	default:
		name = call.Name
	}
	return name, json.RawMessage(text)
}
