package state

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/sys/text"
)

// This file has the stages of a task that takes several plans.

// Stages are those before and after the one that this plan is for.
type Stages struct {
	Task  string   `json:"task,omitempty"` // the whole, or "" in its first stage
	Done  []string `json:"done,omitempty"`
	Later []string `json:"later,omitempty"`
	// Unfinished are those of Done that the user left as they were, and Dropped those that they took off the list.
	Unfinished []string `json:"unfinished,omitempty"`
	Dropped    []string `json:"dropped,omitempty"`
	// Notes are what was found and decided in those that are done, and Answers what the user said in them.
	Notes   string  `json:"notes,omitempty"`
	Answers []Round `json:"answers,omitempty"`
}

// Label is such as "stage 2 of 5", or "" for a task of one plan.
func (s Stages) Label() string {
	if len(s.Done)+len(s.Later) == 0 {
		return ""
	}
	return fmt.Sprintf("stage %d of %d", len(s.Done)+1, len(s.Done)+1+len(s.Later))
}

// Ending says how a stage of Done ended: "done" or "unfinished".
func (s Stages) Ending(title string) string {
	if slices.Contains(s.Unfinished, title) {
		return "unfinished"
	}
	return "done"
}

// AskAnew gives an answer for each question. Only those that no earlier stage has settled go to ask.
func (s Stages) AskAnew(questions []Question, ask func([]Question) ([]Answer, error)) (answers []Answer, err error) {
	var fresh []Answer
	if open := slices.DeleteFunc(slices.Clone(questions), s.Settles); len(open) > 0 {
		if fresh, err = ask(open); err != nil {
			return nil, err
		}
	}
	for _, question := range questions {
		answer, given := s.answer(question)
		if !given {
			answer, fresh = fresh[0], fresh[1:]
		}
		answers = append(answers, answer)
	}
	return answers, nil
}

// Settles reports whether the user answered a question in an earlier stage.
func (s Stages) Settles(question Question) bool {
	_, given := s.answer(question)
	return given
}

func (s Stages) answer(question Question) (_ Answer, given bool) {
	for _, round := range slices.Backward(s.Answers) {
		for i, asked := range round.Questions {
			if sameWords(asked.Question, question.Question) && !round.Answers[i].Assumed {
				return round.Answers[i], true
			}
		}
	}
	return Answer{}, false
}

var punctuation = text.NewPattern(`[\s\pP\x60]+`)

func sameWords(a, b string) bool {
	return strings.EqualFold(punctuation().ReplaceAllString(a, ""), punctuation().ReplaceAllString(b, ""))
}

// StageTitle is the line that listed this stage, or for the first the title of its plan.
func (s State) StageTitle(ofPlan string) string {
	if len(s.Stages.Done) == 0 {
		return ofPlan
	}
	return text.Line(s.Task)
}

// AllRounds are those of the earlier stages, and then this plan's.
func (s State) AllRounds() []Round { return slices.Concat(s.Stages.Answers, s.Rounds) }

// StandingRounds are AllRounds, less those that were only assumed for a course that was given up.
func (s State) StandingRounds() []Round {
	return slices.DeleteFunc(s.AllRounds(), func(round Round) bool {
		return s.Replanned && !slices.ContainsFunc(round.Answers, func(answer Answer) bool { return !answer.Assumed })
	})
}

// StageBegan makes a plan a later stage of a task.
type StageBegan Stages

func (e StageBegan) apply(s *State, _ time.Time) {
	e.Answers = slices.DeleteFunc(slices.Clone(e.Answers), func(r Round) bool { return len(r.Answers) != len(r.Questions) })
	s.Stages = Stages(e)
}

// StagesAdded lists the stages that have never been listed: last, or with Next right after this one.
type StagesAdded struct {
	Titles []string `json:"titles"`
	Next   bool     `json:"next,omitempty"`
}

func (e StagesAdded) apply(s *State, _ time.Time) {
	var added []string
	for _, title := range e.Titles {
		title = text.Line(title)
		isIt := func(listed string) bool { return sameWords(listed, title) }
		if !slices.ContainsFunc(slices.Concat(s.Stages.Done, s.Stages.Later, s.Stages.Dropped, added, []string{s.Task, ""}), isIt) {
			added = append(added, title)
		}
	}
	if e.Next {
		s.Stages.Later = slices.Concat(added, s.Stages.Later)
	} else {
		s.Stages.Later = slices.Concat(s.Stages.Later, added)
	}
}

// StagesEdited is the user's list of the later stages, in place of the one that they were shown. Any that have come since stay.
type StagesEdited struct {
	Shown []string `json:"shown,omitempty"`
	Later []string `json:"later"`
}

func (e StagesEdited) apply(s *State, _ time.Time) {
	without := func(titles, others []string) []string {
		return slices.DeleteFunc(slices.Clone(titles), func(title string) bool { return slices.Contains(others, title) })
	}
	s.Stages.Later = slices.Concat(e.Later, without(s.Stages.Later, slices.Concat(e.Shown, e.Later)))
	s.Stages.Dropped = slices.Concat(s.Stages.Dropped, without(e.Shown, e.Later))
}

// Discarded means that the plan's branch was deleted unmerged.
type Discarded struct{}

func (Discarded) apply(s *State, _ time.Time) { s.Discarded = true }
