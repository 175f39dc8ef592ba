package planning

import (
	"ultraplan/plan/state"
	"ultraplan/plan/survey"
)

// workName stands for planning in the journal's count of working time.
const workName = "planning"

// settle ends each change: it starts the work that the state calls for, and publishes the snapshot.
func (e *Engine) settle() {
	if e.running && !e.core.Closing() {
		e.core.HaltOn(e.advance())
		e.core.HaltOn(e.core.journal.SetWorking(workName, e.lanes.working()))
	}
	e.core.published.publish(e.describe())
}

// advance starts whatever the state calls for.
func (e *Engine) advance() error {
	if e.core.Halt() != nil || e.file.problem != nil {
		return nil
	}
	if ready := e.groundwork.prepare(); !ready {
		return nil
	}
	if e.crew.absent() {
		return e.advanceAlone()
	}
	if err := e.interview.advance(); err != nil {
		return err
	}
	e.groundwork.prove()
	if err := e.exploration.advance(); err != nil {
		return err
	}
	if err := e.designs.advance(); err != nil {
		return err
	}
	e.validation.advance()
	e.lead.advance()
	return nil
}

// advanceAlone is the whole flow when there is no agent.
func (e *Engine) advanceAlone() error {
	s := e.core.now()
	switch {
	case s.NoChange != nil:
		return nil
	case s.Final && s.ReviewWanted:
		return e.core.record(state.Reviewed{Hash: s.Current().Hash, Verdict: state.NoVerdict, Issues: []string{"there is no agent to review it"}})
	case s.Final:
		return e.interview.advance()
	case untouched(s):
		if err := e.groundwork.writeOutline(); err != nil {
			return err
		}
	}
	return e.core.record(state.Presented{Outline: !s.WasFinal || survey.IsOutline(e.file.text())})
}

// stopAgents ends every turn, and keeps the lead's conversation open.
func (e *Engine) stopAgents() {
	e.lanes.stopAll()
	e.lead.interrupt()
}

// dismissAgents ends every turn, the lead's process and any halt.
func (e *Engine) dismissAgents() {
	e.lanes.stopAll()
	e.lead.dismiss()
	e.core.ClearHalt()
}
