package state

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Models fill these lists, in calls and so in old records, with whatever shape
// occurs to them. Each type reads all such shapes and writes only one.

// Sentences is a list. An item that is not a string is kept as its JSON.
type Sentences []string

// DecisionStep is one step of the implementation.
type DecisionStep struct {
	Title        string   `json:"title"`
	Description  string   `json:"description"`
	Files        []string `json:"files,omitempty"`
	Dependencies []int    `json:"dependencies,omitempty"` // step numbers, from 1
	Complexity   string   `json:"complexity,omitempty"`
}

// DecisionSteps are read from objects or from plain strings.
type DecisionSteps []DecisionStep

// Risk is what could go wrong, and what is done about it.
type Risk struct {
	Description string `json:"description"`
	Mitigation  string `json:"mitigation"`
}

// Risks are read from objects or from plain strings.
type Risks []Risk

// MarshalJSON writes an empty list as [].
func (l Sentences) MarshalJSON() ([]byte, error) { return json.Marshal(Filled([]string(l))) }

// UnmarshalJSON reads an array of any items.
func (l *Sentences) UnmarshalJSON(data []byte) (err error) {
	*l, err = each(data, func(_ int, item json.RawMessage) string { return jsonText(item) })
	return err
}

// UnmarshalJSON reads an array of steps.
func (s *DecisionSteps) UnmarshalJSON(data []byte) (err error) {
	*s, err = each(data, readStep)
	return err
}

// UnmarshalJSON reads an array of risks.
func (r *Risks) UnmarshalJSON(data []byte) (err error) {
	*r, err = each(data, readRisk)
	return err
}

func each[E any](array []byte, read func(number int, item json.RawMessage) E) ([]E, error) {
	var items []json.RawMessage
	if err := json.Unmarshal(array, &items); err != nil {
		return nil, err
	}
	var list []E
	for i, item := range items {
		list = append(list, read(i+1, item))
	}
	return list, nil
}

func readStep(number int, item json.RawMessage) DecisionStep {
	var fields object
	if json.Unmarshal(item, &fields) != nil {
		return DecisionStep{Title: jsonText(item)}
	}
	step := DecisionStep{
		Description: fields.text("description", "detail", "details", "info"),
		Files:       fields.list("files"),
		Complexity:  fields.text("complexity"),
	}
	// {"step": 2} numbers a step and does not name it.
	if json.Unmarshal(fields.first("title", "action", "name", "step"), &step.Title) != nil {
		step.Title = UntitledStep(number)
	}
	for _, dependency := range fields.list("dependencies") {
		if n, err := strconv.Atoi(strings.TrimPrefix(strings.ToLower(dependency), "step ")); err == nil {
			step.Dependencies = append(step.Dependencies, n)
		} else {
			step.Description = strings.TrimSpace(step.Description + " (Needs: " + dependency + ")")
		}
	}
	return step
}

// UntitledStep is the title of a step that has none.
func UntitledStep(number int) string { return fmt.Sprintf("Step %d", number) }

func readRisk(_ int, item json.RawMessage) Risk {
	var fields object
	if json.Unmarshal(item, &fields) != nil || fields.first("description", "risk", "title", "name") == nil {
		return Risk{Description: jsonText(item)}
	}
	return Risk{Description: fields.text("description", "risk", "title", "name"), Mitigation: fields.text("mitigation")}
}

type object map[string]json.RawMessage

// first is the value of the first of the keys that is there and not null.
func (o object) first(keys ...string) json.RawMessage {
	for _, key := range keys {
		if value, ok := o[key]; ok && string(value) != "null" {
			return value
		}
	}
	return nil
}

func (o object) text(keys ...string) string { return jsonText(o.first(keys...)) }

// list reads an array, or a lone value as a list of one.
func (o object) list(key string) Sentences {
	var list Sentences
	if value := o.first(key); value != nil && json.Unmarshal(value, &list) != nil {
		return Sentences{jsonText(value)}
	}
	return list
}

// jsonText is the text of a string, and the JSON of any other value.
func jsonText(value json.RawMessage) string {
	var s string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &s) == nil {
		return s
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // only an absent value fails, and gives ""
	return compact.String()
}
