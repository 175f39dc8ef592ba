package planning

import (
	"errors"

	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo"
)

// Snapshot is the engine at one moment. It never changes, and its holder must only read it.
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

// Snapshot returns the engine as it was last published. It takes no lock.
func (e *Engine) Snapshot() Snapshot { return e.core.published.snapshot() }

// describe makes the next snapshot, but for its Activity.
func (e *Engine) describe() Snapshot {
	s := Snapshot{
		State: e.core.now(), Repo: e.reach.repo, Text: e.file.text(), Problem: e.file.problem, Notices: e.core.notices,
		AgentName: e.crew.leadAgent(), Halt: e.core.Halt(), Leave: e.reach.wanted(), Busy: e.lanes.busy(),
		Surveying: e.groundwork.surveying(), Answering: e.lead.answering(), Watching: e.core.watching(),
	}
	s.Outline = e.file.outlineUnfinished()
	s.Checked = e.checker.checked == s.Current().Hash
	repairing := s.Bounces > 0 && s.Busy[state.Lead]
	if s.Checked && !repairing {
		s.Report = e.checker.report
	}
	jobs := e.core.Names()
	onlyLeadWaits := len(jobs) == 1 && e.lead.inTurn() && !s.Working()
	s.Idle = len(jobs) == 0 || onlyLeadWaits
	s.WindingDown = !s.Working() && s.Leave == nil && e.onlyClosingJobs(jobs)
	if errors.Is(s.Problem, errSaving) {
		s.Problem, s.Idle = nil, false
	}
	return s
}

// onlyClosingJobs reports whether there are jobs, and none of them leads to more work.
func (e *Engine) onlyClosingJobs(jobs []string) bool {
	s := e.core.now()
	beforeUser := concluded(s) && !s.ReviewWanted && !e.lead.isDue()
	for _, name := range jobs {
		looksAtTree := name == treeJob || name == gitJob
		lastLook := looksAtTree && beforeUser
		if !lastLook && name != state.Reviewer {
			return false
		}
	}
	return len(jobs) > 0
}
