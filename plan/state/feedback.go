package state

import (
	"slices"
	"time"
)

// This file has the events of what is said about an execution's code.

// ExecutorTold is a message of the user's to the executing agent. It sends the comments with these IDs.
type ExecutorTold struct {
	Text     string   `json:"text"`
	Comments []string `json:"comments,omitempty"`
}

func (e ExecutorTold) apply(s *State, _ time.Time) {
	x := &s.Execution
	x.Unheard = append(x.Unheard, e.Text)
	x.Comments = slices.Clone(x.Comments)
	for _, id := range e.Comments {
		if at := slices.IndexFunc(x.Comments, func(c Comment) bool { return c.ID == id }); at >= 0 {
			x.Comments[at].Sent = true
			x.UnheardOn = slices.Compact(append(slices.Clip(x.UnheardOn), x.Comments[at].Path))
		}
	}
}

// ExecutorHeard means that the agent has been given the waiting messages, within a step.
type ExecutorHeard struct{}

func (ExecutorHeard) apply(s *State, _ time.Time) {
	s.Execution.Unheard, s.Execution.UnheardOn = nil, nil
}

// FollowUpAdded makes a step of the waiting messages, which Text joins. A follow-up
// that changes no file leaves the verification standing.
type FollowUpAdded struct {
	Step int    `json:"step"`
	Text string `json:"text"`
}

func (e FollowUpAdded) apply(s *State, _ time.Time) {
	x := &s.Execution
	x.Extras = append(x.Extras, Extra{Kind: FollowUp, Text: e.Text, Commented: x.UnheardOn})
	x.Unheard, x.UnheardOn, x.Rounds = nil, nil, 0
	s.changeStep(e.Step, func(w *StepWork) { w.Started = true })
}

// CodeCommented saves a comment on the code, or with no Body deletes it.
type CodeCommented Comment

func (e CodeCommented) apply(s *State, _ time.Time) {
	if x := &s.Execution; e.Body == "" {
		x.Comments = WithoutComment(x.Comments, e.ID)
	} else {
		x.Comments = WithComment(x.Comments, Comment(e))
	}
}

// FileSeen marks a file as read while it has some content, or with none takes the mark away.
type FileSeen struct {
	Path    string `json:"path"`
	Content string `json:"content,omitempty"`
}

func (e FileSeen) apply(s *State, _ time.Time) {
	s.Execution.Seen = With(s.Execution.Seen, e.Path, e.Content)
}

// CodeReview is a fresh agent's judgement of the code against the plan.
type CodeReview struct {
	Summary  string    `json:"summary"`
	Comments []Comment `json:"comments,omitempty"`
	By       string    `json:"by,omitempty"` // the reviewer's agent, if it is not the executor's
}

// CodeReviewed adds a review's comments to the user's, in place of an earlier review's unsent ones.
type CodeReviewed CodeReview

func (e CodeReviewed) apply(s *State, _ time.Time) {
	x := &s.Execution
	x.Comments = slices.DeleteFunc(slices.Clone(x.Comments), func(c Comment) bool { return c.Author != "" && !c.Sent })
	x.Comments = append(x.Comments, e.Comments...)
	x.Reviews = append(x.Reviews, CodeReview(e))
}
