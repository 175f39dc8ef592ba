package workspace

import (
	"errors"
	"reflect"
	"slices"

	"ultraplan/plan/state"
)

// News is what has happened between two snapshots. It comes from lasting facts, so
// nothing is missed, however much lies between them.
type News struct {
	Notices []string
	Answers []state.Exchange // to the user's messages
	Reviews []state.Review
	Ended   []state.Lane // explorers and designers

	Surveyed          bool
	Asked             bool // the lead has a new round of questions
	Halted            bool
	TreeCompared      bool // with its state before planning
	ApprovalWithdrawn bool
	BundleProblem     error

	// RunOpened means that the run is another one, or the first. All that it holds is then news.
	RunOpened bool
	// Stepping means that a step is under way, or a failed verification calls for one.
	Stepping   bool
	Verified   bool // a verification has ended
	FollowedUp bool // a message has become one more step
}

// Since is the news since an earlier snapshot, which may be the zero value.
func (s Snapshot) Since(was Snapshot) News {
	news := News{
		Notices: added(was.Notices, s.Notices), Answers: added(was.Settled, s.Settled), Reviews: added(was.Reviews, s.Reviews),
		Surveyed:          s.Survey != nil && was.Survey == nil,
		Asked:             s.Asking() != nil && (len(s.Rounds) != len(was.Rounds) || !reflect.DeepEqual(s.Asking(), was.Asking())),
		Halted:            s.Halt != nil && s.Halt != was.Halt,
		TreeCompared:      s.Proof != nil && s.Proof != was.Proof,
		ApprovalWithdrawn: was.Approved() && !s.Approved(),
	}
	if !errors.Is(s.BundleProblem, was.BundleProblem) {
		news.BundleProblem = s.BundleProblem
	}
	for _, lane := range slices.Concat(s.Explorers, s.Designers) {
		before, _ := was.Lane(lane.ID)
		if lane.Status != before.Status && lane.Status != state.Unfinished {
			news.Ended = append(news.Ended, lane)
		}
	}
	if s.Run != nil {
		news.addRun(was.Run, s.Run)
	}
	return news
}

func (n *News) addRun(was, now *Run) {
	if was == nil || was.Setup != now.Setup {
		n.RunOpened = true
		was = &Run{}
	}
	n.Stepping = now.InStep() || now.Verification.Failed()
	n.FollowedUp = len(now.FollowUps()) > len(was.FollowUps())
	if now.Verification != nil {
		n.Verified = was.Verification == nil || !now.Verification.At.Equal(was.Verification.At)
	}
}

// added is the end of a list that is only ever added to.
func added[T any](was, now []T) []T { return now[min(len(was), len(now)):] }
