// Package ask holds an agent's questions to the user, and the answers.
package ask

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxQuestions, maxOptions = 8, 9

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
	return len(a.Chosen) > 0 || strings.TrimSpace(a.Text) != "" || a.Delegated || a.Assumed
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

// Assume answers for an absent user, with the first option where there is one.
func Assume(questions []Question) []Answer {
	answers := make([]Answer, len(questions))
	for i, question := range questions {
		answers[i].Assumed = true
		if len(question.Options) > 0 {
			answers[i].Chosen = []string{question.Options[0].Label}
		}
	}
	return answers
}

// Transcript writes questions with their answers, for a model.
func Transcript(questions []Question, answers []Answer) string {
	var out strings.Builder
	for i, answer := range answers[:min(len(answers), len(questions))] {
		fmt.Fprintf(&out, "Q: %s\nA: %s", questions[i].Question, answer)
		if answer.Delegated || answer.Assumed {
			out.WriteString(" (use your judgement, and state the choice as an assumption)")
		}
		out.WriteString("\n")
	}
	return out.String()
}

// Validate reports what a model must change in a batch of questions.
func Validate(questions []Question) error {
	if len(questions) == 0 || len(questions) > maxQuestions {
		return fmt.Errorf("you sent %d questions; send 1 to %d, the most important first", len(questions), maxQuestions)
	}
	for _, question := range questions {
		if strings.TrimSpace(question.Question) == "" {
			return errors.New("a question is empty; write it out in `question`")
		}
		if len(question.Options) > maxOptions {
			return fmt.Errorf("%q has %d options; keep at most %d", question.Question, len(question.Options), maxOptions)
		}
		seen := map[string]bool{"": true}
		for _, option := range question.Options {
			label := strings.TrimSpace(option.Label)
			if seen[label] {
				return fmt.Errorf("%q has an empty or repeated option; give each its own label", question.Question)
			}
			seen[label] = true
		}
	}
	return nil
}
