// Package state holds the events of a plan's life, and the pure fold that makes
// state of them. The fold is also the last guard of the order of things: an event
// that is out of place changes nothing, wherever its journal came from.
package state

import (
	"slices"
	"strings"
	"time"

	"ultraplan/plan/sys/text"
)

// State is everything known about one plan. It is a value: Apply never changes
// what an earlier copy can see.
type State struct {
	Task             string
	Quick            bool
	Adopted          bool   // its plan was written by another tool
	FixedSize        Size   // from --size
	Reference        string // an earlier plan, given as context
	Created, Updated time.Time
	Attachments      []Attachment
	Folders          []string      // also readable
	Agent            string        // the one that last worked on it
	Conversation     string        // the lead's, with that agent
	Opened           []string      // the files that the lead has read in it
	Account          Identified    // of the lead or the executor, whichever started last
	Models           []ModelChosen // the user's changes in mid-plan, one for each role at most

	Stages Stages

	Discarded bool      // its branch was deleted unmerged
	Branching *Branched // nil for a plan that has no worktree of its own
	Readied   bool      // that worktree has got what git does not bring

	Git    *Git
	Survey *Survey
	Tree   *Fingerprint // of the working tree before planning
	Proof  *Proof

	Pending  *Round // questions that wait for the user
	Rounds   []Round
	Brief    *Brief
	Messages []string // to the lead
	Handled  int      // how many of Messages the lead has dealt with
	Reply    string   // the lead's last words
	// LastBatch is the number, from 1, of the last of Messages that is a batch of comments, or 0.
	LastBatch int

	// Settled are the exchanges that the lead is done with, and Unsettled those that follow.
	Settled, Unsettled []Exchange
	NoChange           *NoChange // stands in place of a plan

	Size       Size
	Launched   bool // the user has seen the size and the missions
	Explorers  []Lane
	Designers  []Lane
	Findings   []Finding
	DecisionID string
	Approaches []Approach
	Scores     []Evaluation
	Chosen     string // an approach's BranchID
	Why        string
	// Replanned means that the plan has changed since work began, so the chosen approach no longer holds.
	Replanned bool

	Revisions []Revision
	Seen      int // the revision that the user last looked at
	Comments  []Comment
	Bounces   int  // how often the check has sent this plan back
	Final     bool // the plan is before the user
	WasFinal  bool // it has been, and is being changed
	Outline   bool // it was made without a model

	Approval      string // the hash of the approved text
	ApprovedAt    int    // the revision last approved, even if that is withdrawn
	Overruled     bool
	ReviewWanted  bool
	Reviews       []Review
	FailedReviews int // in a row, since the user last acted

	Confirmation string // the hash of the confirmed bundle
	Executing    bool
	Execution    Execution
	Outcome      *Outcome

	Costs        map[string]Usage // by lane
	RoleCosts    map[Role]Usage
	Subscription bool
	Worked       time.Duration
}

// Survey is what the search without a model found.
type Survey struct {
	Files       []string `json:"files"` // the best first, as path:line
	Total       int      `json:"total"` // files in the repository
	TestCommand string   `json:"test_command,omitempty"`
}

// Proof is the comparison of the working tree before and after planning.
type Proof struct {
	Changed []string `json:"changed"`
}

// String names what changed, without claiming to know who changed it.
func (p Proof) String() string {
	if len(p.Changed) == 0 {
		return "No file outside .ultraplan/ changed during planning."
	}
	const named = 12
	list := text.List(p.Changed, named)
	if len(p.Changed) > named && p.Changed[len(p.Changed)-1] == Unnamed {
		list = strings.Join(p.Changed[:named], ", ") + " and many more"
	}
	return "Changed during planning, by you or by some program: " + list
}

// Round is a batch of questions, with its answers once it has them.
type Round struct {
	Questions []Question `json:"questions"`
	Answers   []Answer   `json:"answers"`
}

// Brief is the result of the interview.
type Brief struct {
	Summary         string   `json:"summary"`
	Kind            Kind     `json:"kind"`
	Missions        []string `json:"missions,omitempty"`
	Constraints     []string `json:"constraints,omitempty"`
	Assumptions     []string `json:"assumptions,omitempty"`
	SuccessCriteria []string `json:"success_criteria,omitempty"`
}

// Finding is something that an agent learnt about the code.
type Finding struct {
	Lane  string `json:"lane"`
	Topic string `json:"topic"`
	Text  string `json:"text"`
}

// Author is who made a revision.
type Author string

// The authors. Whatever changes the file from outside counts as the user.
const (
	ByProgram Author = "program"
	ByLead    Author = "lead"
	ByUser    Author = "user"
)

// Revision is one version of plan.md. The store keeps its text under its hash.
type Revision struct {
	Number int
	Hash   string
	Author Author
	Time   time.Time
}

// Verdict is the result of an adversarial review.
type Verdict string

// The verdicts. NoVerdict is that of a reviewer that gave none.
const (
	Pass      Verdict = "PASS"
	Fail      Verdict = "FAIL"
	Partial   Verdict = "PARTIAL"
	NoVerdict Verdict = "NONE"
)

// Clears reports whether a plan with this verdict may go on.
func (v Verdict) Clears() bool { return v == Pass || v == Partial }

// MaxRounds is how often the check or the reviewer may send a plan back unattended.
const MaxRounds = 3

// Review is an adversarial review of one text.
type Review struct {
	Hash       string   `json:"hash"`
	Verdict    Verdict  `json:"verdict"`
	Issues     []string `json:"issues,omitempty"`
	Unverified []string `json:"unverified,omitempty"`
	By         string   `json:"by,omitempty"` // the reviewer's agent, if it is not the author's
}

// Notes are what a review that cleared the plan has to say all the same.
func (r Review) Notes() []string {
	if !r.Verdict.Clears() {
		return nil
	}
	notes := slices.Clone(r.Issues)
	for _, claim := range r.Unverified {
		notes = append(notes, "Not confirmed: "+claim)
	}
	return notes
}

// Outcome is how an execution ended.
type Outcome struct {
	Complete bool   `json:"complete"`
	Summary  string `json:"summary"`
}

// Current is the latest revision, or the zero value before the first.
func (s State) Current() Revision {
	if len(s.Revisions) == 0 {
		return Revision{}
	}
	return s.Revisions[len(s.Revisions)-1]
}

// Approved reports whether the user approved the plan as it stands.
func (s State) Approved() bool { return s.Approval != "" && s.Approval == s.Current().Hash }

// Review is the latest review of the plan as it stands.
func (s State) Review() (Review, bool) {
	for _, review := range slices.Backward(s.Reviews) {
		if review.Hash == s.Current().Hash {
			return review, true
		}
	}
	return Review{}, false
}

// Objected reports whether the plan as it stands was reviewed and did not clear.
func (s State) Objected() bool {
	review, reviewed := s.Review()
	return reviewed && !review.Verdict.Clears()
}

// Cleared reports whether the plan may be executed: it is approved, and no review stands in its way.
func (s State) Cleared() bool {
	blocked := s.Objected() && !s.Overruled
	return s.Approved() && !s.ReviewWanted && !blocked
}

// Asking is the batch of questions that waits for the user, or nil.
func (s State) Asking() *Round {
	if s.Outline {
		return nil
	}
	return s.Pending
}

// Assumptions are the lead's own, and the questions that nobody was there to answer.
func (s State) Assumptions() []string {
	var assumptions []string
	if s.Brief != nil && !s.Replanned { // all of them went with the approach
		assumptions = slices.Clone(s.Brief.Assumptions)
	}
	for _, round := range s.Rounds {
		for i, answer := range round.Answers {
			if answer.Assumed && !s.Replanned {
				assumptions = append(assumptions, round.Questions[i].Question+" ("+answer.String()+")")
			}
		}
	}
	return assumptions
}
