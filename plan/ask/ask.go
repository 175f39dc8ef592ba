// Package ask holds an agent's questions to the user, and the answers.
package ask

import (
	"errors"
	"fmt"
	"strings"

	"ultraplan/plan/state"
)

const maxQuestions, maxOptions = 8, 9

type (
	// Question is stored, so the state declares it.
	Question = state.Question
	// Option is stored, so the state declares it.
	Option = state.Option
	// Answer is stored, so the state declares it.
	Answer = state.Answer
)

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
