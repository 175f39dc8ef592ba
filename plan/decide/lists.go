package decide

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Models fill these lists, in calls and so in old records, with whatever shape
// occurs to them. Each type reads all such shapes and writes only one.

// List is a list of sentences. An item that is not a string is kept as its JSON.
type List []string

// Step is one step of the implementation.
type Step struct {
	Title        string   `json:"title"`
	Description  string   `json:"description"`
	Files        []string `json:"files,omitempty"`
	Dependencies []int    `json:"dependencies,omitempty"` // step numbers, from 1
	Complexity   string   `json:"complexity,omitempty"`
}

// Steps are read from objects or from plain strings.
type Steps []Step

// Risk is what could go wrong, and what is done about it.
type Risk struct {
	Description string `json:"description"`
	Mitigation  string `json:"mitigation"`
}

// Risks are read from objects or from plain strings.
type Risks []Risk

// MarshalJSON writes an empty list as [].
func (l List) MarshalJSON() ([]byte, error) { return json.Marshal(filled([]string(l))) }

// UnmarshalJSON reads an array of any items.
func (l *List) UnmarshalJSON(data []byte) (err error) {
	*l, err = each(data, func(_ int, item json.RawMessage) string { return words(item) })
	return err
}

// UnmarshalJSON reads an array of steps.
func (s *Steps) UnmarshalJSON(data []byte) (err error) {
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

func readStep(number int, item json.RawMessage) Step {
	var fields object
	if json.Unmarshal(item, &fields) != nil {
		return Step{Title: words(item)}
	}
	step := Step{
		Description: fields.text("description", "detail", "details", "info"),
		Files:       fields.list("files"),
		Complexity:  fields.text("complexity"),
	}
	// {"step": 2} numbers a step and does not name it.
	if json.Unmarshal(fields.first("title", "action", "name", "step"), &step.Title) != nil {
		step.Title = untitled(number)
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

func untitled(number int) string { return fmt.Sprintf("Step %d", number) }

func readRisk(_ int, item json.RawMessage) Risk {
	var fields object
	if json.Unmarshal(item, &fields) != nil || fields.first("description", "risk", "title", "name") == nil {
		return Risk{Description: words(item)}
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

func (o object) text(keys ...string) string { return words(o.first(keys...)) }

// list reads an array, or a lone value as a list of one.
func (o object) list(key string) List {
	var list List
	if value := o.first(key); value != nil && json.Unmarshal(value, &list) != nil {
		return List{words(value)}
	}
	return list
}

// words is the text of a string, and the JSON of any other value.
func words(value json.RawMessage) string {
	var s string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &s) == nil {
		return s
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // only an absent value fails, and gives ""
	return compact.String()
}
