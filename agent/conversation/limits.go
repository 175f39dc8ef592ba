package conversation

import (
	"cmp"
	"errors"
	"fmt"

	"ultraplan/agent"
	"ultraplan/plan/sys/text"
)

// The limits on one Run, past which it makes no progress.
const (
	maxRepeats     = 10  // calls in a row, each the same as an earlier one
	maxCutShort    = 4   // answers that end at the limit on their length
	maxRequests    = 200 // unless a budget bounds them
	maxCompactions = 3   // with no call served between them
)

// errCompacted stops a turn before the model acts on a mere summary of its brief.
var errCompacted = errors.New("the conversation was compacted")

// turnLimits follows the events of one Run, and says when it must pause.
type turnLimits struct {
	meter       *Meter
	bounded     bool // the agent reports its use in a unit that the budget bounds
	requests    int
	cutShort    int
	openCalls   int
	sinceCall   int // answers since the last call; an agent may ask again by itself
	repeats     int
	compactions int             // since the last call
	calls       map[string]bool // the hash of each call so far
}

func newTurnLimits(meter *Meter) *turnLimits {
	return &turnLimits{meter: meter, calls: map[string]bool{}}
}

// observe returns a *Pause or errCompacted if the turn must stop at this event.
func (l *turnLimits) observe(event agent.Event) error {
	var stuck error
	goesOn := false
	switch event := event.(type) {
	case agent.Spent:
		l.bounded = l.bounded || l.meter.bounds(event)
	case agent.Responded:
		stuck = l.countResponse(event)
		if event.CutShort {
			return cmp.Or(l.meter.Check(), stuck) // it has made no call that is worth finishing
		}
		goesOn = l.sinceCall > 2
	case agent.ToolStarted:
		l.openCalls++
		l.sinceCall = 0
		stuck = l.countCall(event.Call)
	case agent.ToolEnded:
		l.openCalls--
		l.compactions = 0
	case agent.Held:
		return l.meter.checkTurn(event.BeforeRequest)
	case agent.Compacted:
		return l.countCompaction()
	default:
		return nil
	}
	return cmp.Or(l.meter.checkTurn(goesOn || l.openCalls > 0), stuck)
}

func (l *turnLimits) countResponse(response agent.Responded) error {
	l.requests++
	l.sinceCall++
	if response.CutShort {
		l.cutShort++
	}
	switch {
	case l.cutShort >= maxCutShort:
		return noProgress("%d of its answers were cut short at the limit on their length", l.cutShort)
	case l.requests >= maxRequests && !l.bounded:
		return noProgress("it made %d model requests in one turn, which is the ceiling without a budget", l.requests)
	}
	return nil
}

func (l *turnLimits) countCompaction() error {
	l.compactions++
	if l.compactions >= maxCompactions {
		return noProgress("its brief alone fills the model's context; shorten the plan or the attachments, or choose a larger model")
	}
	return errCompacted
}

func (l *turnLimits) countCall(call agent.Call) error {
	hash := text.Hash(call.Tool + "\x00" + call.Path + "\x00" + call.Command + "\x00" + string(call.Input))
	if !l.calls[hash] {
		l.calls[hash] = true
		l.repeats = 0
		return nil
	}
	l.repeats++
	if l.repeats < maxRepeats {
		return nil
	}
	last := text.Clip(text.Line(call.Tool+" "+cmp.Or(call.Command, call.Query, call.Path)), 120)
	return noProgress("it repeated the same calls %d times in a row, last %s", l.repeats, last)
}

func noProgress(why string, values ...any) *Pause {
	return &Pause{Reason: "the agent makes no progress: " + fmt.Sprintf(why, values...)}
}
