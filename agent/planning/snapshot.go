package planning

import (
	"errors"

	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo"
)

// Snapshot is the engine at one moment. Its holder must only read it.
type Snapshot struct {
	state.State
	// Modelless means that the plan began as an outline. Outline itself ends once the user has finished it.
	Modelless bool

	Repo *repo.Repo
	Text string // of plan.md
	// Report is the check of Text, if Checked. It is held back while the lead
	// repairs a plan, since the lead gets the findings first.
	Report  check.Report
	Checked bool
	Problem error    // why plan.md cannot be read now
	Notices []string // only ever added to

	AgentName string // of this run, or "" for none
	Halt      *job.Halt
	Leave     *Leave                          // waits for the user's yes
	Busy      map[string]bool                 // by lane
	Activity  map[string][]conversation.Entry // by lane; never journalled
	Surveying *Progress
	// Answering means that the lead is dealing with a message about the plan that is before the user.
	Answering bool
	// Idle means that nothing more will happen until the user acts.
	Idle bool
	// WindingDown means that it will be, once the program has had its look at the tree, and the process
	// of a reviewer who has given their verdict has ended.
	WindingDown bool
	Watching    bool
}

// Progress counts the files that the survey has read.
type Progress struct{ Done, Total int }

// Working reports whether a planning agent is at work.
func (s Snapshot) Working() bool { return anyBusy(s.Busy) }

// Snapshot returns the engine's present state.
func (e *Engine) Snapshot() Snapshot {
	defer e.lock()()
	s := Snapshot{
		State: e.state, Repo: e.repo, Text: e.file.Text, Problem: e.problem, Notices: e.notices,
		Checked: e.checked == e.state.Current().Hash, Halt: e.halt,
		Busy: e.busyLanes(), Activity: map[string][]conversation.Entry{},
		Watching: e.watching(), Answering: e.answering(),
	}
	if repairing := e.state.Bounces > 0 && s.Busy[state.Lead]; s.Checked && !repairing {
		s.Report = e.report
	}
	s.Outline, s.Modelless = e.outlineUnfinished(), e.state.Outline
	onlyLeadWaits := len(e.jobs) == 1 && e.leadInTurn() && !s.Working()
	s.Idle = len(e.jobs) == 0 || onlyLeadWaits
	s.WindingDown = e.windingDown()
	if errors.Is(e.problem, errSaving) {
		s.Problem, s.Idle = nil, false
	}
	if e.options.Roles != nil {
		s.AgentName = e.options.Roles[state.Lead].Agent.Name()
	}
	if len(e.asks) > 0 {
		s.Leave = &e.asks[0].Leave
	}
	if e.jobs[surveyJob] != nil {
		progress := e.progress
		s.Surveying = &progress
	}
	for lane, log := range e.logs {
		s.Activity[lane] = log.Entries()
	}
	return s
}

func (e *Engine) windingDown() bool {
	beforeUser := (e.state.Final || e.state.NoChange != nil) && !e.state.ReviewWanted && !e.leadIsDue()
	for name := range e.jobs {
		if looking := beforeUser && (name == treeJob || name == gitJob); !looking && name != state.Reviewer {
			return false
		}
	}
	return len(e.jobs) > 0 && !e.working() && len(e.asks) == 0
}
