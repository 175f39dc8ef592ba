package execute

import (
	"cmp"
	"sync/atomic"

	"ultraplan/agent/toolbox"
	"ultraplan/plan/state"
)

// printed keeps what commands have printed, for the agent to ask for. It is safe for concurrent use.
type printed struct {
	toolbox.Outputs
	lastCheck atomic.Pointer[checkOutput]
}

// checkOutput is the output of a command of the verification, as its result has it and whole.
type checkOutput struct{ recorded, whole string }

func (p *printed) noteCheck(recorded, whole string) { p.lastCheck.Store(&checkOutput{recorded, whole}) }

// ofCheck shortens the output of a command that failed. Of one that ran before the latest, the recorded part is all that is kept.
func (p *printed) ofCheck(failed state.Result) string {
	if last := cmp.Or(p.lastCheck.Load(), &checkOutput{}); last.recorded == failed.Output {
		return p.Shorten(last.whole, true)
	}
	return p.Shorten(failed.Output, true)
}
