package state

import (
	"slices"
	"strings"
)

// Question is one question of a batch. Free text is always a possible answer.
type Question struct {
	Question    string   `json:"question" jsonschema:"the whole question, with what you found that makes it matter"`
	Header      string   `json:"header,omitempty" jsonschema:"a label of one or two words"`
	Options     []Option `json:"options,omitempty" jsonschema:"likely answers, the one you recommend first; leave out for an open question"`
	MultiSelect bool     `json:"multi_select,omitempty" jsonschema:"true if several options can be chosen together"`
}

// Option is a suggested answer.
type Option struct {
	Label       string `json:"label" jsonschema:"a few words"`
	Description string `json:"description,omitempty" jsonschema:"what choosing it would mean"`
}

// Answer is the reply to one question.
type Answer struct {
	Chosen    []string `json:"chosen,omitempty"` // labels of options
	Text      string   `json:"text,omitempty"`
	Delegated bool     `json:"delegated,omitempty"` // "you decide"
	Assumed   bool     `json:"assumed,omitempty"`   // nobody was there to ask
}

// Given reports whether the answer says anything.
func (a Answer) Given() bool {
	says := len(a.Chosen) > 0 || strings.TrimSpace(a.Text) != ""
	return says || a.Delegated || a.Assumed
}

func (a Answer) String() string {
	parts := slices.Clone(a.Chosen)
	if text := strings.TrimSpace(a.Text); text != "" {
		parts = append(parts, text)
	}
	said := strings.Join(parts, "; ")
	switch {
	case a.Assumed && said == "":
		return "not asked; left to the agent's judgement"
	case a.Assumed:
		return "not asked; assumed: " + said
	case a.Delegated:
		return "you decide"
	}
	return said
}
