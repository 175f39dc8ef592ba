// Package bundle holds what an executing agent is given: skills, tools,
// permission rules and three texts. It reads and writes ultra-plan's folder
// format, keeps the user's toggles, names the risks and records a confirmation.
package bundle

import (
	"encoding/json"
	"slices"
	"strings"

	"ultraplan/bundle/grant"
)

// Bundle is a bundle with its switched-off items. Its strings come from files
// and models, so they are unsafe to print. The JSON tags are those of the
// toggles file; format.go has the shape of bundle.json.
type Bundle struct {
	Task                  string    `json:"task"`
	ExpectedOutcome       string    `json:"expected_outcome"`
	PlanMarkdown          string    `json:"plan_markdown"`
	PromptRecommendations string    `json:"prompt_recommendations"`
	Skills                []Skill   `json:"skills"`
	Tools                 []Tool    `json:"tools"`
	Rules                 []Rule    `json:"rules"`
	Unapplied             []Setting `json:"unapplied,omitempty"`
	Sandbox               Sandbox   `json:"sandbox,omitzero"`
	// Runners means that a rule for a test runner is for its ordinary arguments only. It
	// is set where this program wrote such rules.
	Runners bool `json:"runners,omitempty"`
}

// Setting is a key of "permissions" other than the three lists. It is kept, and never applied.
type Setting struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
}

// JSON is the value, spaced in one way however it was written.
func (s Setting) JSON() string { return strings.TrimSpace(string(encode(s.Value))) }

// Item is what a skill and a tool have in common.
type Item struct {
	Name      string `json:"name"`
	SourceURL string `json:"source_url"`
	Install   string `json:"install"` // shown, and never run
	Auth      string `json:"auth,omitempty"`
	Rationale string `json:"rationale"`
	Enabled   bool   `json:"enabled"`
}

// Skill is a set of instructions for the executing agent.
type Skill struct {
	Item
	Origin string `json:"origin"` // one of Origins
	// Dir is the folder of a skill that the user already has. Only their own
	// toggles file can set it, so no bundle makes the program read elsewhere.
	Dir string `json:"dir,omitempty"`
}

// Tool is an MCP server, a command-line program or a library.
type Tool struct {
	Item
	Kind    string   `json:"kind"` // one of Kinds
	Command []string `json:"command,omitempty"`
	URL     string   `json:"url,omitempty"` // of a remote MCP server
}

// MCP is the one kind of tool that the program starts.
const MCP = "mcp"

// The values that the format allows for Skill.Origin and Tool.Kind.
var (
	Origins = []string{"local", "github", "anthropic"}
	Kinds   = []string{MCP, "cli", "lib"}
)

// List is the permission list that holds a rule.
type List string

// The lists, from the weakest to the one that wins.
const (
	Allow List = "allow"
	Ask   List = "ask"
	Deny  List = "deny"
)

var lists = []List{Allow, Ask, Deny}

// Next is the following list, round and round.
func (l List) Next() List { return lists[(l.strength()+1)%len(lists)] }

func (l List) strength() int { return slices.Index(lists, l) }

// Rule is a permission rule in Claude Code's grammar, exactly as it was written.
type Rule struct {
	Text    string `json:"rule"`
	List    List   `json:"list"`
	Enabled bool   `json:"enabled"`
	Why     string `json:"why,omitempty"` // where it came from, if the program added it
}

// Section is a part of a bundle.
type Section int

// The sections.
const (
	Skills Section = iota
	Tools
	Rules
	Texts
	Unapplied
	Sandboxing
)

// Ref names an entry of a bundle. In Texts, Index is a Text.
type Ref struct {
	Section Section
	Index   int
}

// Text is one of a bundle's texts.
type Text int

// The texts.
const (
	Plan Text = iota
	Outcome
	Recommendations
	Task
)

var allTexts = []Text{Plan, Outcome, Recommendations, Task}

func (t Text) String() string {
	return [...]string{"Plan", "Expected outcome", "Recommendations", "Task"}[t]
}

// In is the field of b that holds the text.
func (t Text) In(b *Bundle) *string {
	return [...]*string{&b.PlanMarkdown, &b.ExpectedOutcome, &b.PromptRecommendations, &b.Task}[t]
}

// Clone makes a copy whose entries can be replaced, added and removed freely.
func (b Bundle) Clone() Bundle {
	b.Skills = slices.Clone(b.Skills)
	b.Tools = slices.Clone(b.Tools)
	b.Rules = slices.Clone(b.Rules)
	b.Unapplied = slices.Clone(b.Unapplied)
	return b
}

// enabledRules are the rules that are switched on. No list is nil.
func (b Bundle) enabledRules() grant.Rules {
	in := func(list List) []string {
		texts := []string{}
		for _, rule := range b.Rules {
			if rule.Enabled && rule.List == list {
				texts = append(texts, rule.Text)
			}
		}
		return texts
	}
	return grant.Rules{Allow: in(Allow), Ask: in(Ask), Deny: in(Deny)}
}
