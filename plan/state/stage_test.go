package state

import "testing"

func TestWhatWasAssumedForACourseThatWasGivenUpIsDropped(t *testing.T) {
	round := func(assumed bool) Round {
		return Round{Questions: []Question{{Question: "Which store?"}}, Answers: []Answer{{Assumed: assumed}}}
	}
	s := State{Rounds: []Round{round(true), round(false)}, Replanned: true}
	if len(s.StandingRounds()) != 1 || len(s.Assumptions()) != 0 {
		t.Errorf("the rounds %v and the assumptions %q stand", s.StandingRounds(), s.Assumptions())
	}
}
