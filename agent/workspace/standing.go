package workspace

import (
	"encoding/json"
	"os"
	"slices"
	"sync"
	"time"

	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// This file says in a few words how a plan is getting on, to this process and to others.

// Standing is how a plan is getting on.
type Standing struct {
	Wait
	// PID is the process that has it open, or 0.
	PID int
	// Outlives means that its process goes on without a terminal, and takes visits.
	Outlives bool
	Bounds   Bounds
}

// Standing is how this plan is getting on.
func (w *Workspace) Standing() Standing {
	return Standing{Wait: w.Snapshot().Wait, PID: os.Getpid(), Outlives: w.outlives.Load(), Bounds: w.options.bounds()}
}

// Active reports whether an agent is at work, or waits in its turn.
func (w Wait) Active() bool { return w.Working || w.InTurn }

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

// keepPublished publishes each change until the workspace closes.
func (w *Workspace) keepPublished(changes <-chan struct{}) {
	defer w.publish()
	for {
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
		return Standing{Wait: RecordedWait(journalled)}
	}
	var s Standing
	data, _ := o.Running(root).Read(standingFile) // it may not be written yet
	if json.Unmarshal(data, &s) != nil || s.PID != busy.PID {
		return Standing{PID: max(busy.PID, 1), Wait: RecordedWait(journalled)}
	}
	return s
}

// TakesVisits reports whether the repository's plan is open in a process that goes on without a terminal.
func (o Options) TakesVisits() bool { return o.StandingAt(o.Repo.Root, state.State{}).Outlives }

// Unheeded lists the settings that would not hold in a visit to the repository's plan.
func (o Options) Unheeded() []string {
	return o.UnheededBy(o.StandingAt(o.Repo.Root, state.State{}).Bounds)
}

// Dropped lists, as flags, the settings of the plan's process that a takeover with these options would lose.
func (o Options) Dropped() (flags []string) {
	mine, theirs := o.Settings, o.StandingAt(o.Repo.Root, state.State{}).Bounds
	if o.Agent != nil && slices.Contains(theirs[:], "--agent "+o.Agent.Name()) {
		mine.AgentName = o.Agent.Name()
	}
	for i, own := range mine.bounds() {
		if own == "" && theirs[i] != "" {
			flags = append(flags, theirs[i])
		}
	}
	return flags
}
