package state

import (
	"slices"
	"time"
)

// This file has the events of the interview, the exploration and the design.

// Asked puts a batch of questions to the user.
type Asked struct {
	Questions []Question `json:"questions"`
}

func (e Asked) apply(s *State, _ time.Time) {
	if len(e.Questions) > 0 {
		s.Pending = &Round{Questions: e.Questions}
	}
}

// Answered answers the pending questions.
type Answered struct {
	Answers []Answer `json:"answers"`
}

func (e Answered) apply(s *State, _ time.Time) {
	if s.Pending != nil && len(e.Answers) == len(s.Pending.Questions) {
		s.Rounds = append(s.Rounds, Round{Questions: s.Pending.Questions, Answers: e.Answers})
		s.Pending = nil
	}
}

// Briefed ends the interview. It holds the staff too, so that no crash can part the two.
type Briefed struct {
	Brief Brief   `json:"brief"`
	Staff Staffed `json:"staff"`
}

func (e Briefed) apply(s *State, at time.Time) {
	s.Brief = &e.Brief
	e.Staff.apply(s, at)
}

// Staffed sets the size, the explorers' missions and the designers' perspectives.
// Work that was done for the same mission stands.
type Staffed struct {
	Size         Size     `json:"size"`
	Missions     []string `json:"missions,omitempty"`
	Perspectives []string `json:"perspectives,omitempty"`
}

func (e Staffed) apply(s *State, _ time.Time) {
	s.Size = e.Size
	s.Explorers, s.Designers = staff("explorer", s.Explorers, e.Missions), staff("designer", s.Designers, e.Perspectives)
	if Open(s.Explorers)+Open(s.Designers) > 0 {
		s.reopen()
	}
}

// Launched lets the explorers start.
type Launched struct{}

func (Launched) apply(s *State, _ time.Time) { s.Launched = s.Brief != nil }

// Found records a finding.
type Found Finding

func (e Found) apply(s *State, _ time.Time) { s.Findings = append(s.Findings, Finding(e)) }

// LaneEnded ends an explorer or a designer.
type LaneEnded struct {
	Lane   string     `json:"lane"`
	Status LaneStatus `json:"status"`
	Note   string     `json:"note,omitempty"`
}

func (e LaneEnded) apply(s *State, _ time.Time) {
	s.changeLane(e.Lane, func(l *Lane) {
		if l.Status == Unfinished {
			l.Status, l.Note = e.Status, e.Note
		}
	})
}

// LaneRetried runs an explorer or a designer again.
type LaneRetried struct {
	Lane  string `json:"lane"`
	Reply string `json:"reply,omitempty"`
}

func (e LaneRetried) apply(s *State, _ time.Time) {
	s.changeLane(e.Lane, func(l *Lane) {
		l.Status = Unfinished
		l.Note = ""
		l.Reply = e.Reply
		s.reopen()
	})
}

// Proposed is a designer's approach, which ends its lane and calls for a new choice.
type Proposed struct {
	Lane     string   `json:"lane"`
	Approach Approach `json:"approach"`
}

func (e Proposed) apply(s *State, at time.Time) {
	id := e.Approach.BranchID
	s.Approaches = slices.DeleteFunc(slices.Clone(s.Approaches), func(a Approach) bool { return a.BranchID == id })
	s.Scores = slices.DeleteFunc(slices.Clone(s.Scores), func(e Evaluation) bool { return e.BranchID == id })
	s.Approaches = append(s.Approaches, e.Approach)
	s.Chosen = ""
	s.Why = ""
	LaneEnded{Lane: e.Lane, Status: Finished}.apply(s, at)
}

// Chose picks an approach. The lead gives scores; the user gives none, and the plan is then rewritten.
type Chose struct {
	Scores []Evaluation `json:"scores,omitempty"`
	Chosen string       `json:"chosen"`
	Why    string       `json:"why"`
	// Message tells the lead of the user's choice.
	Message string `json:"message,omitempty"`
}

func (e Chose) apply(s *State, at time.Time) {
	if !slices.ContainsFunc(s.Approaches, func(a Approach) bool { return a.BranchID == e.Chosen }) {
		return
	}
	s.Chosen, s.Why = e.Chosen, e.Why
	if e.Scores != nil {
		s.Scores = e.Scores
	}
	if e.Message != "" {
		ChangeRequested{Text: e.Message}.apply(s, at)
	}
	s.Replanned = false
}

// Imported takes up a decision that was recorded elsewhere.
type Imported struct {
	Decision Decision `json:"decision"`
}

func (e Imported) apply(s *State, _ time.Time) {
	d := e.Decision
	s.Brief = &Brief{Summary: d.Problem, Constraints: d.Constraints, Assumptions: d.Assumptions, SuccessCriteria: d.SuccessCriteria}
	s.Approaches = d.Approaches
	s.Scores = d.Evaluations
	s.Chosen = d.SelectedApproach
	s.Launched = true
	if evaluation, scored := d.Evaluation(s.Chosen); scored {
		s.Why = evaluation.Rationale
	}
	for _, c := range d.Clarifications {
		answer := Answer{Text: c.Answer, Assumed: c.Answer == ""}
		s.Rounds = append(s.Rounds, Round{Questions: []Question{{Question: c.Question}}, Answers: []Answer{answer}})
	}
}
