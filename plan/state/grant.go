package state

import (
	"slices"
	"time"
)

// Granted records the rules that the user has allowed for the rest of the run, through any revision of the plan.
type Granted struct {
	Rules []string `json:"rules"`
}

func (e Granted) apply(s *State, _ time.Time) {
	s.Execution.Granted = slices.Concat(s.Execution.Granted, e.Rules)
}
