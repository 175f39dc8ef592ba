package workspace

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"ultraplan/agent/execute"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// This file says in a few words how a plan is getting on, to this process and to others.

// Standing is how a plan is getting on.
type Standing struct {
	// PID is the process that has it open, or 0.
	PID     int
	Working bool
	// Waits is what it needs of the user, such as "approval", or "".
	Waits string
	// InTurn means that an agent is waiting for that, in the middle of its turn.
	InTurn bool
	// Outlives means that its process goes on without a terminal, and takes visits.
	Outlives bool
}

// Standing is cheap, and never waits for a bundle or a run to open.
func (w *Workspace) Standing() Standing {
	now := w.Snapshot()
	s := Standing{PID: os.Getpid(), Outlives: w.outlives.Load(), InTurn: now.Leave != nil || now.Asking() != nil}
	run := w.current.Load()
	given := w.standingConsent()
	switch {
	case now.Problem != nil:
		s.Waits = "plan.md cannot be read"
	case now.Leave != nil:
		s.Waits = "leave to read outside"
	case now.Asking() == nil && ((!now.Idle && !now.WindingDown) || (given != nil && given.Bundle != "" && !w.needsConfirming.Load())):
		s.Working = true
	case now.Halt != nil:
		s.Waits = "paused: " + now.Halt.Message
	case run != nil && now.Phase() >= state.Execute:
		execution := run.Snapshot()
		s.Waits, s.InTurn = runWaits(execution), execution.Request != nil
		s.Working = execution.Busy() && s.Waits == ""
	default:
		s.Waits = Waits(now.State)
		if s.Waits == "" && now.Phase() == state.Execute {
			s.Waits = "a start"
		}
	}
	return s
}

// Words say it in a few. done means that no work is left.
func (s Standing) Words(done bool) string {
	switch {
	case strings.HasPrefix(s.Waits, "paused"):
		return s.Waits
	case s.Waits != "":
		return "waits: " + s.Waits
	case s.Working:
		return "working"
	case done:
		return "done"
	case s.PID != 0:
		return "open"
	}
	return "stopped"
}

// Waits is what a plan needs of the user, as far as its journal tells.
func Waits(s state.State) string {
	switch phase := s.Phase(); {
	case s.Asking() != nil:
		return text.Count(len(s.Asking().Questions), "question")
	case phase == state.Explore && !s.Launched:
		return "a look at the missions"
	case phase == state.Validate && s.NoChange != nil:
		return "no change is needed"
	case phase == state.Validate && !s.ReviewWanted:
		return "approval"
	case phase == state.Bundle:
		return "confirmation"
	case phase == state.Execute && s.Execution.Verification.Failed():
		return "the verification failed"
	}
	return ""
}

func runWaits(s execute.Snapshot) string {
	switch {
	case s.Request != nil && s.Request.Questions != nil:
		return text.Count(len(s.Request.Questions), "question")
	case s.Request != nil:
		return "permission"
	case s.Busy(), s.Complete():
		return ""
	case s.Halt != nil:
		return "paused: " + s.Halt.Message
	case s.Stage == execute.Stuck:
		return fmt.Sprintf("step %d is blocked", s.Next)
	case s.Stage == execute.Failed:
		return "the verification failed"
	case s.Stage == execute.Due:
		return "a verification"
	case s.Stage == execute.Finished:
		return "a step was skipped"
	}
	return "a start"
}

// Running is the folder, in the user's own state, of the process that has the plan at a root.
// It holds the standing and the visits, so that no clone can bring either.
func (o Options) Running(root string) disk.Folder {
	return o.UserState.Sub("running").Sub(text.Hash(root)[:24])
}

const (
	standingFile = "standing.json"
	// publishEvery is the least time between two looks at a plan whose agent streams.
	publishEvery = 100 * time.Millisecond
)

// published is the standing as other processes last got it.
type published struct {
	sync.Mutex
	Standing
}

// publish puts the standing where other processes find it, or takes it away if the workspace is closing.
func (w *Workspace) publish() {
	w.published.Lock()
	defer w.published.Unlock()
	var now Standing
	if w.Context().Err() == nil {
		now = w.Standing()
	}
	if w.options.Watch || now == w.published.Standing {
		return
	}
	w.published.Standing = now
	folder := w.options.Running(w.options.Repo.Root)
	if now.PID == 0 {
		_ = folder.Remove(standingFile) // a standing counts only while the lease is held
		return
	}
	data, _ := json.Marshal(now)                 // it has only plain fields
	_ = folder.WriteUnsynced(standingFile, data) // other processes then know only that the plan is open
}

// setOutlives returns once other processes can know it: the user may open the plan elsewhere the next moment.
func (w *Workspace) setOutlives(outlives bool) {
	w.outlives.Store(outlives)
	w.publish()
	w.journal.Signal()
}

// keepPublished publishes each change until the workspace closes. It also carries a yes on to the first step.
func (w *Workspace) keepPublished(changes <-chan struct{}) {
	defer w.publish()
	for {
		w.carryOn()
		w.publish()
		select {
		case <-w.Context().Done():
			return
		case <-time.After(publishEvery):
		}
		select {
		case <-w.Context().Done():
			return
		case <-changes:
		}
	}
}

// StandingAt is that of the plan at a root, whose journal folds to a state, whichever process has it.
func (o Options) StandingAt(root string, journalled state.State) Standing {
	busy := store.At(root, o.Trust()).Holder()
	if busy == nil {
		return Standing{Waits: Waits(journalled)}
	}
	var s Standing
	data, _ := o.Running(root).Read(standingFile) // an earlier release writes none
	if json.Unmarshal(data, &s) != nil || s.PID != busy.PID {
		return Standing{PID: max(busy.PID, 1), Waits: Waits(journalled)}
	}
	return s
}

// TakesVisits reports whether the repository's plan is open in a process that goes on without a terminal.
func (o Options) TakesVisits() bool { return o.StandingAt(o.Repo.Root, state.State{}).Outlives }
