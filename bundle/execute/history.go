package execute

import (
	"io/fs"
	"slices"
	"time"

	"ultraplan/agent"
	"ultraplan/plan"
	"ultraplan/plan/check"
	"ultraplan/plan/repo"
)

type kind string

const (
	opened      kind = "opened"  // Origin
	started     kind = "started" // Step
	fixing      kind = "fixing"  // Step, which follows the plan's steps and the earlier fixes
	editing     kind = "editing" // Step, Edit without After
	edited      kind = "edited"  // Step, Edit
	ended       kind = "ended"   // Step, Done, Text
	undone      kind = "undone"  // Step
	refused     kind = "refused" // Refusal
	spent       kind = "spent"   // Spent
	triedBefore kind = "tried"   // Verification, with nothing done yet
	verified    kind = "verified"
	outdated    kind = "outdated" // the boxes have changed since the verification, or it is run again
	reported    kind = "reported" // Text, the report's hash
)

// event is a line of the journal.
type event struct {
	Kind         kind          `json:"kind"`
	At           time.Time     `json:"at"`
	Step         int           `json:"step,omitempty"`
	Done         bool          `json:"done,omitempty"`
	Text         string        `json:"text,omitempty"`
	Origin       *origin       `json:"origin,omitempty"`
	Edit         *edit         `json:"edit,omitempty"`
	Refusal      *Refusal      `json:"refusal,omitempty"`
	Spent        *agent.Spent  `json:"spent,omitempty"`
	Verification *Verification `json:"verification,omitempty"`
}

// origin is the working tree before any work.
type origin struct {
	Tree     repo.Fingerprint `json:"tree"`
	Baseline check.Baseline   `json:"baseline"`
	Planned  []plan.Change    `json:"planned"`
	Steps    []string         `json:"steps"`
	Revised  bool             `json:"revised,omitempty"` // Tree is from before an earlier revision's work
}

// edit is one call of an edit tool. After is nil until the call has ended, and for
// good if the program was killed before that.
type edit struct {
	Path    string   `json:"path"` // absolute, and free of symlinks
	Before  version  `json:"before"`
	After   *version `json:"after,omitempty"`
	NewDirs int      `json:"new_dirs,omitempty"` // how many of the file's folders did not exist
}

// version is a file's content by its hash. The zero value is no file.
type version struct {
	Hash string      `json:"hash,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"`
}

// Refusal is a call that was not let through.
type Refusal struct {
	Step   int    `json:"step"`
	Call   string `json:"call"`
	Reason string `json:"reason"`
}

// effort is what the agent has done for one step, over all attempts.
type effort struct {
	started, ended, done bool
	note                 string
	edits                []edit
}

// history is the fold of the journal.
type history struct {
	origin   *origin
	efforts  map[int]effort
	fixes    int // in all
	rounds   int // fixes since the last step or the last pass
	refusals []Refusal
	cost     agent.Spent
	before   *Verification
	verdict  *Verification // nil once anything has changed since
	report   string
}

func fold(events []event) history {
	h := history{efforts: map[int]effort{}}
	for _, e := range events {
		h.apply(e)
	}
	return h
}

func (h *history) apply(e event) {
	switch e.Kind {
	case opened:
		h.origin = e.Origin
	case started, fixing, editing, edited, ended, undone:
		h.applyToStep(e)
	case refused:
		h.refusals = append(h.refusals, *e.Refusal)
	case spent:
		h.cost = agent.Spent{USD: h.cost.USD + e.Spent.USD, Subscription: e.Spent.Subscription}
	case triedBefore:
		h.before = e.Verification
	case verified:
		if h.verdict = e.Verification; h.verdict.Passed() {
			h.rounds = 0
		}
	case outdated:
		h.verdict = nil
	case reported:
		h.report = e.Text
	}
}

func (h *history) applyToStep(e event) {
	step := h.efforts[e.Step]
	h.verdict = nil
	switch e.Kind {
	case started:
		step.started, step.ended, step.done, h.rounds = true, false, false, 0
	case fixing:
		step.started = true
		h.fixes++
		h.rounds++
	case editing:
		step.edits = append(step.edits, *e.Edit)
	case edited:
		if i := slices.IndexFunc(step.edits, func(o edit) bool { return o.After == nil && o.Path == e.Edit.Path && o.Before == e.Edit.Before }); i >= 0 {
			step.edits = slices.Delete(step.edits, i, i+1)
		}
		if *e.Edit.After != e.Edit.Before {
			step.edits = append(step.edits, *e.Edit)
		}
	case ended:
		step.ended, step.done, step.note = true, e.Done, e.Text
	case undone:
		step = effort{}
	}
	h.efforts[e.Step] = step
}

// paths lists the files that were edited, in the order of their first edits.
func (e effort) paths() []string {
	var paths []string
	for _, each := range e.edits {
		if !slices.Contains(paths, each.Path) {
			paths = append(paths, each.Path)
		}
	}
	return paths
}
