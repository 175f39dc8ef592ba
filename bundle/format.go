package bundle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"ultraplan/plan/sys/text"
)

// The files that say what a bundle is.
const (
	File        = "bundle.json"
	togglesFile = "toggles.json"
)

// maxSize is the limit, in bytes, of bundle.json and of one skill's files.
const maxSize = 10 << 20

// document is bundle.json. A skill or tool with no "enabled" key is on, so
// reading and writing use different types for them.
type document[S, T any] struct {
	Task                  string                     `json:"task"`
	ExpectedOutcome       string                     `json:"expected_outcome"`
	Skills                []S                        `json:"skills"`
	Tools                 []T                        `json:"tools"`
	Permissions           map[string]json.RawMessage `json:"permissions"`
	PlanMarkdown          string                     `json:"plan_markdown"`
	PromptRecommendations string                     `json:"prompt_recommendations"`
}

// Parse reads the text of a bundle.json. Its error gives the line, the JSON path
// and the cause of each fault.
func Parse(source string) (Bundle, error) {
	if err := validate(source); err != nil {
		return Bundle{}, err
	}
	var doc document[json.RawMessage, json.RawMessage]
	if err := json.Unmarshal([]byte(source), &doc); err != nil {
		return Bundle{}, err
	}
	b := Bundle{
		Task: doc.Task, ExpectedOutcome: doc.ExpectedOutcome,
		PlanMarkdown: doc.PlanMarkdown, PromptRecommendations: doc.PromptRecommendations,
	}
	for i, raw := range doc.Skills {
		skill := Skill{Item: Item{Enabled: true}}
		if err := json.Unmarshal(raw, &skill); err != nil {
			return Bundle{}, fmt.Errorf("at /skills/%d: %w", i, err)
		}
		b.Skills = append(b.Skills, skill)
	}
	for i, raw := range doc.Tools {
		tool, err := parseTool(raw)
		if err != nil {
			return Bundle{}, fmt.Errorf("at /tools/%d/command: %w", i, err)
		}
		b.Tools = append(b.Tools, tool)
	}
	return b, b.setPermissions(doc.Permissions)
}

func parseTool(raw json.RawMessage) (Tool, error) {
	read := struct {
		Tool
		Command json.RawMessage `json:"command"`
	}{Tool: Tool{Item: Item{Enabled: true}}}
	if err := json.Unmarshal(raw, &read); err != nil || read.Command == nil {
		return read.Tool, err
	}
	var line string
	err := json.Unmarshal(read.Command, &line)
	if err == nil {
		read.Tool.Command, err = SplitCommand(line)
	} else {
		err = json.Unmarshal(read.Command, &read.Tool.Command)
	}
	return read.Tool, err
}

func (b *Bundle) setPermissions(permissions map[string]json.RawMessage) error {
	for _, list := range lists {
		raw, ok := permissions[string(list)]
		if !ok {
			continue
		}
		var texts []string
		if err := json.Unmarshal(raw, &texts); err != nil {
			return fmt.Errorf("at /permissions/%s: %w", list, err)
		}
		for _, rule := range texts {
			b.Rules = append(b.Rules, Rule{Text: rule, List: list, Enabled: true})
		}
		delete(permissions, string(list))
	}
	for _, key := range slices.Sorted(maps.Keys(permissions)) {
		b.Unapplied = append(b.Unapplied, Setting{key, permissions[key]})
	}
	return nil
}

// published is b as bundle.json holds it: without what the format has no key for.
// A server's URL is such a thing, but stays where the earlier file already had one.
func (b Bundle) published(earlier Bundle) Bundle {
	b = b.Clone()
	for i := range b.Skills {
		b.Skills[i].Dir = ""
	}
	for i, tool := range b.Tools {
		if tool.URL != "" && !slices.ContainsFunc(earlier.Tools, func(t Tool) bool { return t.Name == tool.Name && t.URL != "" }) {
			b.Tools[i].URL = ""
		}
	}
	b.Rules = slices.DeleteFunc(b.Rules, func(rule Rule) bool { return !rule.Enabled })
	for i := range b.Rules {
		b.Rules[i].Why = ""
	}
	slices.SortStableFunc(b.Rules, func(x, y Rule) int { return x.List.strength() - y.List.strength() })
	return b
}

func (b Bundle) document() document[Skill, Tool] {
	rules := b.enabledRules()
	permissions := map[string]json.RawMessage{}
	for _, setting := range b.Unapplied {
		permissions[setting.Key] = setting.Value
	}
	permissions[string(Allow)] = encode(rules.Allow)
	permissions[string(Ask)] = encode(rules.Ask)
	permissions[string(Deny)] = encode(rules.Deny)
	return document[Skill, Tool]{
		Task: b.Task, ExpectedOutcome: b.ExpectedOutcome,
		PlanMarkdown: b.PlanMarkdown, PromptRecommendations: b.PromptRecommendations,
		Skills: append([]Skill{}, b.Skills...), Tools: append([]Tool{}, b.Tools...), Permissions: permissions,
	}
}

// exports are the files that a confirmation writes beside bundle.json.
func (b Bundle) exports() map[string][]byte {
	doc := b.document()
	return map[string][]byte{
		"skills.json":               encode(slices.DeleteFunc(doc.Skills, func(s Skill) bool { return !s.Enabled })),
		"tools.json":                encode(slices.DeleteFunc(doc.Tools, func(t Tool) bool { return !t.Enabled })),
		"permissions.json":          encode(doc.Permissions),
		"plan.md":                   []byte(b.PlanMarkdown),
		"expected-outcome.md":       []byte(b.ExpectedOutcome),
		"prompt-recommendations.md": []byte(b.PromptRecommendations),
	}
}

// encode gives the content of a file of JSON.
func encode[T any](value T) []byte {
	encoded, _ := text.JSON(value) // this package's types hold only strings, booleans and JSON that was parsed
	return []byte(encoded + "\n")
}

// same compares by content, so that the spacing of unapplied JSON does not count.
func same(a, b Bundle) bool { return bytes.Equal(encode(a.document()), encode(b.document())) }
