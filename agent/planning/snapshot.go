package planning

import (
	"slices"
	"time"

	"ultraplan/plan/check"
	"ultraplan/plan/repo"
	"ultraplan/plan/state"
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
	Budget    float64
	Halt      *Halt
	Fetch     *FetchRequest      // waits for the user's yes
	Busy      map[string]bool    // by lane
	Activity  map[string][]Entry // by lane; never journalled
	Surveying *Progress
	// Idle means that nothing more will happen until the user acts.
	Idle      bool
	Watching  bool
	TakenOver bool

	busySince time.Time
}

// Progress counts the files that the survey has read.
type Progress struct{ Done, Total int }

// Working reports whether an agent is at work.
func (s Snapshot) Working() bool { return !s.busySince.IsZero() }

// Elapsed is the time that agents have been at work, up to now.
func (s Snapshot) Elapsed() time.Duration {
	if s.Working() {
		return s.Worked + time.Since(s.busySince)
	}
	return s.Worked
}

// Snapshot returns the engine's present state.
func (e *Engine) Snapshot() Snapshot {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := Snapshot{
		State: e.state, Repo: e.repo, Text: e.file.Text, Problem: e.problem, Notices: e.notices,
		Checked: e.checked == e.state.Current().Hash, Budget: e.options.Budget, Halt: e.halt,
		Busy: e.busyLanes(), Activity: map[string][]Entry{}, busySince: e.busySince,
		Watching: e.options.Watch, TakenOver: e.takenOver,
	}
	if repairing := e.state.Bounces > 0 && s.Busy[state.Lead]; s.Checked && !repairing {
		s.Report = e.report
	}
	s.Outline, s.Modelless = e.outlineUnfinished(), e.state.Outline
	s.Idle = !s.Working() && len(e.jobs) == 0
	if e.options.Agent != nil {
		s.AgentName = e.options.Agent.Name()
	}
	if len(e.fetches) > 0 {
		s.Fetch = &e.fetches[0].FetchRequest
	}
	if e.jobs[surveyJob] != nil {
		progress := e.progress
		s.Surveying = &progress
	}
	for lane, entries := range e.activity {
		s.Activity[lane] = slices.Clone(entries)
	}
	return s
}
