package execute

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"ultraplan/agent/job"
	"ultraplan/plan/state"
	"ultraplan/plan/track"
)

type events = []state.Event

var (
	twoSteps = readPlan("## Steps\n1. One\n2. Two\n\n## Verification\n`make test`\n", "Count", nil)

	passing = state.Verified{Results: []state.Result{{Command: "make test"}}}
	failing = state.Verified{Results: []state.Result{{Command: "make test", ExitCode: 2}}}
	began   = state.StepStarted{Step: 1}
	gaveUp  = state.StepEnded{Step: 1, Note: "No room."}
	message = state.ExecutorTold{Text: "Shout"}
	// followUp makes step 3 of the message.
	followUp = state.FollowUpAdded{Step: 3, Text: "Shout"}
)

// snapshotAfter is that of twoSteps, with a mark for each box.
func snapshotAfter(marks string, now moment, recorded events) Snapshot {
	s := state.Apply(state.State{}, state.Record{Event: state.ExecutionOpened{Steps: twoSteps.steps}})
	for _, event := range recorded {
		s = state.Apply(s, state.Record{Event: event})
	}
	list := track.Parse(fmt.Sprintf("- [%c] One\n- [%c] Two\n", marks[0], marks[1]))
	now.list = match(twoSteps.steps, list.Items, unchanged)
	return now.snapshot(twoSteps, s)
}

func TestTheStageAndTheSummary(t *testing.T) {
	const allDone, failure = "2 of 2 steps done; ", "verification failed: make test exited with 2 after 0.0s"
	proof := func(p state.ChangeProof) events { return events{passing, state.ProofEnded{Proof: p}} }
	withCaveat := passing
	withCaveat.Caveats = []state.Caveat{{Kind: state.UnplannedChange}}
	committed := func(verified bool) events {
		return events{passing, state.CommitEnded{Commits: []state.Commit{{ID: "0123456789", Verified: verified}}}}
	}
	for name, c := range map[string]struct {
		marks    string // "xx" if empty
		now      moment
		recorded events

		states, summary string
		complete        bool
	}{
		"untouched":   {marks: "  ", states: "open open: ready", summary: "0 of 2 steps done; not verified"},
		"interrupted": {marks: "  ", recorded: events{began}, states: "interrupted open: ready"},
		"at work":     {marks: "  ", recorded: events{began}, now: moment{activity: activity{busy: true, step: 1}}, states: "running open: working"},
		"blocked":     {marks: "  ", recorded: events{began, gaveUp}, states: "blocked open: blocked"},
		"past a blocked step": {
			marks: "- ", recorded: events{began, gaveUp}, states: "skipped open: ready",
		},
		"due":       {states: "done done: due", summary: allDone + "not verified"},
		"verifying": {now: moment{activity: activity{busy: true, verifying: true}}, states: "done done: verifying"},
		"failed":    {recorded: events{failing}, states: "done done: failed", summary: allDone + failure},
		"verified":  {recorded: events{passing}, states: "done done: finished", summary: allDone + "verified", complete: true},
		"no command": {
			recorded: events{state.Verified{}}, states: "done done: finished", summary: allDone + "not verified: the plan names no command to run", complete: true,
		},
		"with a skipped step": {marks: "x-", recorded: events{passing}, states: "done skipped: finished", summary: "1 of 2 steps done; verified"},
		"with a caveat": {
			recorded: events{withCaveat}, states: "done done: finished", summary: allDone + "verified, with 1 caveat (unplanned-change)", complete: true,
		},
		"proved": {
			recorded: proof(state.ChangeProof{Status: state.Proved}), states: "done done: finished", summary: allDone + "verified, with evidence", complete: true,
		},
		"unproved": {
			recorded: proof(state.ChangeProof{Status: state.Unproved}), states: "done done: finished", summary: allDone + "verified, but with no evidence", complete: true,
		},
		"stale": {
			recorded: events{passing}, now: moment{stale: staleness{changed: "a.go has changed since"}},
			states: "done done: due", summary: allDone + "verified earlier, but stale: a.go has changed since",
		},
		"a failure is never stale": {
			recorded: events{failing}, now: moment{stale: staleness{changed: "a.go has changed since"}}, states: "done done: failed",
		},
		"a message waits":        {recorded: events{passing, message}, states: "done done: ready"},
		"a follow-up is cut off": {recorded: events{passing, message, followUp}, states: "done done: ready"},
		"a question is answered": {
			recorded: events{passing, message, followUp, state.StepEnded{Step: 3, Done: true}}, states: "done done: finished", complete: true,
		},
		"a fix is cut off": {recorded: events{failing, state.FixStarted{Step: 3}}, states: "done done: due"},
		"halted":           {recorded: events{passing}, now: moment{halt: job.HaltOf(errors.New("disk full"))}, states: "done done: finished"},
		"committed":        {recorded: committed(true), states: "done done: finished", summary: allDone + "verified", complete: true},
		"committed otherwise": {
			recorded: committed(false), states: "done done: finished", summary: allDone + "verified; commit 0123456 is not verified", complete: true,
		},
	} {
		s := snapshotAfter(cmp.Or(c.marks, "xx"), c.now, c.recorded)
		if states(s) != c.states || s.Complete() != c.complete {
			t.Errorf("%s: got %q, complete: %v", name, states(s), s.Complete())
		}
		if c.summary != "" && s.Summary() != c.summary {
			t.Errorf("%s: the summary is %q", name, s.Summary())
		}
	}
}

func TestWhichHaltIsShown(t *testing.T) {
	fault, foreignList := job.HaltOf(errors.New("disk full")), job.HaltOf(errors.New("it belongs to another plan"))
	paused := job.HaltOf(job.ErrInterrupted)
	for name, c := range map[string]struct {
		now  moment
		want *job.Halt
	}{
		"a fault":                 {moment{halt: fault, listHalt: foreignList}, fault},
		"the user's own pause":    {moment{halt: paused}, nil},
		"a list behind the pause": {moment{halt: paused, listHalt: foreignList}, foreignList},
		"work that is winding up": {moment{halt: fault, listHalt: foreignList, activity: activity{busy: true}}, nil},
	} {
		if got := snapshotAfter("  ", c.now, nil).Halt; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestWhatAnExtraIsCalled(t *testing.T) {
	on := func(id, path string) state.Event { return state.CodeCommented{ID: id, Path: path, Body: "No."} }
	batch := state.ExecutorTold{Text: "a batch", Comments: []string{"3", "1", "2"}}
	const lookalike = "# Comments on the design\nAre there any?"
	for want, recorded := range map[string]events{
		"interrupted Fix 1":              {state.FixStarted{Step: 3}},
		"blocked Follow-up 1: Shout":     {message, followUp, state.StepEnded{Step: 3}},
		"done Work by hand":              {state.DoneByHand{Step: 3}},
		"interrupted Follow-up 2: Shout": {on("1", "a.go"), batch, followUp, message, state.FollowUpAdded{Step: 4, Text: "Shout"}},
		"interrupted Follow-up 1: Shout": {on("1", "a.go"), batch, state.ExecutorHeard{}, message, followUp},

		"interrupted Follow-up 1: Comments on the whole change, a.go":      {on("1", "a.go"), on("2", "a.go"), on("3", ""), batch, followUp},
		"interrupted Follow-up 1: # Comments on the design Are there any?": {state.FollowUpAdded{Step: 3, Text: lookalike}},
	} {
		extras := snapshotAfter("xx", moment{}, recorded).Extras
		if last := extras[len(extras)-1]; fmt.Sprint(last.State, " ", last.Text) != want {
			t.Errorf("got %s %s, want %s", last.State, last.Text, want)
		}
	}
}

func TestWhenAVerificationWouldShowOldFailures(t *testing.T) {
	for name, c := range map[string]struct {
		marks    string
		recorded events
		want     bool
	}{
		"untouched":    {"  ", nil, true},
		"known":        {"  ", events{state.VerifiedBefore(failing)}, false},
		"a step began": {"  ", events{began}, false},
		"a box ticked": {" x", nil, false},
	} {
		if got := snapshotAfter(c.marks, moment{}, c.recorded).CanTry(); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// A record waits for the disk with any of these locks held.
func TestASnapshotNeedsNoLockAndNeverChanges(t *testing.T) {
	g := newRig(t, greets, creates, done).open()
	var first Snapshot
	g.list.mu.Lock()
	g.jobs.Read(func() { first = g.Snapshot() })
	g.list.mu.Unlock()
	printed := fmt.Sprintf("%+v", first)
	last := g.after(g.Start(false))
	g.is(fmt.Sprintf("%+v", first), printed)
	g.is(reflect.DeepEqual(last.Steps, first.Steps), false)
	g.is(strings.Contains(last.Cost.String(), "$0.75"), true)
}
