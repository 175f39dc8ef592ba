package agent

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// This file turns the arguments that models are used to into those of a schema. What
// it cannot place stays as it is, for the schema to refuse.

// synonyms gives our name for an argument of other agents' tools. Ours have no
// dashes, which some model services refuse in a schema.
var synonyms = map[string]string{
	"-i": "ignore_case", "case_insensitive": "ignore_case", "-n": "line_numbers", "-o": "only_matching",
	"-A": "after", "-B": "before", "-C": "context", "include": "glob", "limit": "head_limit",
	"path": "file_path", "file_path": "path", "old_str": "old_string", "new_str": "new_string",
	"old_string": "old", "new_string": "new", "content": "markdown", "plan": "markdown",
	"cmd": "command", "timeout_ms": "timeout", "cwd": "workdir", "name": "skill", "multiple": "multi_select",
	"run_in_background": "server", "start_line": "offset",
}

// switches are arguments, ours or of other agents' tools, that ask for nothing when they are false.
var switches = []string{"outside", "server", "dangerouslyDisableSandbox"}

func respellCall(raw json.RawMessage, schema *jsonschema.Schema) json.RawMessage {
	var arguments map[string]any
	if len(raw) > 0 && json.Unmarshal(raw, &arguments) != nil {
		return raw
	}
	reshape(arguments, schema)
	respelled, _ := json.Marshal(respellObject(arguments, schema)) // it was read from JSON
	return respelled
}

// reshape turns a command that comes as a shell's arguments into its script, and a last line into a count. It drops
// the hints on when a command should answer and at what length, since ours answers at its end and names what it leaves out.
func reshape(arguments map[string]any, schema *jsonschema.Schema) {
	if words, isList := arguments["command"].([]any); isList && len(words) == 3 && (words[1] == "-c" || words[1] == "-lc") {
		if words[0] == "bash" || words[0] == "sh" {
			arguments["command"] = words[2]
		}
	}
	if schema.Properties["command"] != nil {
		delete(arguments, "yield_time_ms")
		delete(arguments, "max_output_tokens")
	}
	first, _ := arguments["start_line"].(float64)
	if last, ends := arguments["end_line"].(float64); ends && last >= max(first, 1) && schema.Properties["limit"] != nil && arguments["offset"] == nil {
		arguments["limit"] = last - max(first, 1) + 1
		delete(arguments, "end_line")
	}
}

// respellObject drops each optional member that is null and each switch that is off, and renames the others.
func respellObject(object map[string]any, schema *jsonschema.Schema) map[string]any {
	respelled := map[string]any{}
	for _, given := range slices.Sorted(maps.Keys(object)) {
		name := ownName(given, schema)
		if object[given] == nil && !slices.Contains(schema.Required, given) {
			continue
		}
		if slices.Contains(switches, name) && (object[given] == false || object[given] == "false") {
			continue
		}
		if name != given && (object[name] != nil || respelled[name] != nil) {
			name = given // two values for one argument
		}
		respelled[name] = respellValue(object[given], schema.Properties[name])
	}
	return respelled
}

// ownName takes filePath for file_path, too.
func ownName(given string, schema *jsonschema.Schema) string {
	for name := range schema.Properties {
		if name == given || strings.EqualFold(strings.ReplaceAll(name, "_", ""), given) {
			return name
		}
	}
	if schema.Properties[synonyms[given]] != nil {
		return synonyms[given]
	}
	return given
}

// respellValue reads JSON that came inside a string, makes a list of a single item, and
// makes an object of the string that is all it requires. It never changes a string that is wanted.
func respellValue(value any, schema *jsonschema.Schema) any {
	if schema == nil || value == nil || schema.Type == "string" {
		return value
	}
	if text, quoted := value.(string); quoted {
		value = unquoted(text, schema)
	}
	if schema.Items != nil {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for i, item := range items {
			items[i] = respellValue(item, schema.Items)
		}
		return items
	}
	if object, isObject := value.(map[string]any); isObject {
		return respellObject(object, schema)
	}
	if text, isText := value.(string); isText && len(schema.Required) == 1 {
		return map[string]any{schema.Required[0]: text}
	}
	return value
}

// unquoted is the value that a string spells, if that is of the kind that a schema wants.
func unquoted(text string, schema *jsonschema.Schema) any {
	source := strings.TrimSpace(text)
	compound := schema.Items != nil || schema.Properties != nil
	if !compound {
		source = strings.ToLower(source)
	} else if !strings.HasPrefix(source, "[") && !strings.HasPrefix(source, "{") {
		return text
	}
	var value any
	if json.Unmarshal([]byte(source), &value) != nil {
		return text
	}
	return value
}
