// Package journal is the one log of a plan, for planning and execution alike, and
// the lease that lets one process add to it. State is the fold of the log.
package journal

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
)

// ErrTakenOver is the cause of a journal's Context once another process has asked for the lease.
var ErrTakenOver = errors.New("another ultraplan took this plan over; go on there")

// ErrClosed refuses a command or a record that comes after Close.
var ErrClosed = errors.New("the plan has been closed; run ultraplan again to go on")

// Journal is an open journal with its state. It is safe for concurrent use, and only its
// methods that write ever wait for the disk.
type Journal struct {
	Place
	// Opened is what the opening found.
	Opened Replay

	ctx    context.Context
	cancel context.CancelCauseFunc

	// These are replaced with mu held, and read without it.
	state        atomic.Pointer[state.State]
	workingSince atomic.Pointer[time.Time] // nil while nothing works

	mu           sync.Mutex
	file         *file // nil if records are not saved
	closed       bool
	restorations int
	observers    []func()
	working      map[string]bool

	readersMu sync.Mutex
	readers   []chan struct{}
}

func newJournal(ctx context.Context, place Place, replayed Replay) *Journal {
	replayed.Records = nil
	j := &Journal{Place: place, Opened: replayed, working: map[string]bool{}}
	j.state.Store(&replayed.State)
	j.ctx, j.cancel = context.WithCancelCause(ctx)
	return j
}

// Open takes the lease and replays the journal. If another process has the lease, the error is a *Busy.
func (p Place) Open(ctx context.Context) (*Journal, error) {
	f, replayed, err := openFile(p)
	if err != nil {
		return nil, err
	}
	j := newJournal(ctx, p, replayed)
	j.file = f
	requests := disk.Watch(j.ctx, p.StateFolder().Path(takeoverName)).Changes
	go func() {
		for open := true; open; _, open = <-requests {
			if p.StateFolder().Exists(takeoverName) {
				j.cancel(ErrTakenOver)
			}
		}
	}()
	return j, nil
}

// Read replays the journal without the lease. What is then recorded is folded and never saved.
func (p Place) Read(ctx context.Context) (*Journal, error) {
	replayed, err := p.Replay()
	if err != nil {
		return nil, err
	}
	return newJournal(ctx, p, replayed), nil
}

// Unsaved is an empty journal with no place, for work whose events need not outlive the process.
func Unsaved(ctx context.Context) *Journal { return newJournal(ctx, Place{}, Replay{}) }

// Saves reports whether the journal was opened with the lease.
func (j *Journal) Saves() bool { return j.file != nil }

// Reread replays a journal from Read again, and drops what was recorded in memory.
func (j *Journal) Reread() error {
	replayed, err := j.Replay()
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.state.Store(new(replayed.State))
	return nil
}

// Context bounds all work under the lease. It ends with a takeover, after which the
// work must record its last events and the owner must call Close.
func (j *Journal) Context() context.Context { return j.ctx }

// TakenOver reports whether another process has asked for the lease.
func (j *Journal) TakenOver() bool { return errors.Is(context.Cause(j.ctx), ErrTakenOver) }

// State is the fold of all that the disk has taken.
func (j *Journal) State() state.State { return *j.state.Load() }

// Record saves events together, and applies them. Those that the disk refuses are not applied.
func (j *Journal) Record(events ...state.Event) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.record(events...)
}

func (j *Journal) record(events ...state.Event) error {
	if j.closed {
		return ErrClosed
	}
	records := make([]state.Record, len(events))
	var last time.Time
	for i, event := range events {
		// A claim counts once, so like events need distinct times even on a coarse clock.
		last = slices.MaxFunc([]time.Time{time.Now().UTC(), last.Add(1)}, time.Time.Compare)
		records[i] = state.Record{Time: last, Event: event}
	}
	if j.file != nil {
		if err := j.restore(); err != nil {
			return err
		}
		if err := j.file.append(records, j.State().Execution.Origin); err != nil {
			return err
		}
	}
	folded := j.State()
	for _, record := range records {
		folded = state.Apply(folded, record)
	}
	j.state.Store(&folded)
	for _, observe := range j.observers {
		observe()
	}
	j.Signal()
	return nil
}

// OnRecord has observe called after each record, before the readers of Changes hear of it. It must not write to the journal.
func (j *Journal) OnRecord(observe func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.observers = append(j.observers, observe)
}

// Restore puts the journal and the lease back if they were deleted or replaced. It
// returns how often that has happened, here or in Record, since the opening.
func (j *Journal) Restore() (times int, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file != nil && !j.closed {
		err = j.restore()
	}
	return j.restorations, err
}

func (j *Journal) restore() error {
	restored, err := j.file.restore()
	if restored {
		j.restorations++
	}
	return err
}

// Close ends the Context and gives up the lease. It may be called twice.
func (j *Journal) Close() {
	j.cancel(nil)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file != nil && !j.closed {
		j.file.close()
	}
	j.closed = true
}

// Changes receives after each Record and each Signal, for as long as ctx lasts. It is never closed.
func (j *Journal) Changes(ctx context.Context) <-chan struct{} {
	reader := make(chan struct{}, 1)
	j.readersMu.Lock()
	defer j.readersMu.Unlock()
	j.readers = append(j.readers, reader)
	context.AfterFunc(ctx, func() {
		j.readersMu.Lock()
		defer j.readersMu.Unlock()
		j.readers = slices.DeleteFunc(j.readers, func(c chan struct{}) bool { return c == reader })
	})
	return reader
}

// Signal tells the readers of Changes of something that is shown and not recorded. It never waits.
func (j *Journal) Signal() {
	j.readersMu.Lock()
	defer j.readersMu.Unlock()
	for _, reader := range j.readers {
		disk.Signal(reader)
	}
}

// SetWorking says whether a part of the program is at work, rather than idle or
// waiting for a person. The time in which any part works is recorded as state.Worked.
func (j *Journal) SetWorking(part string, working bool) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	wasWorking := len(j.working) > 0
	if working {
		j.working[part] = true
	} else {
		delete(j.working, part)
	}
	switch isWorking := len(j.working) > 0; {
	case isWorking && !wasWorking:
		j.workingSince.Store(new(time.Now()))
	case wasWorking && !isWorking:
		worked := time.Since(j.WorkingSince())
		// The time that is shown must not drop while the disk takes the record.
		defer j.Signal()
		defer j.workingSince.Store(nil)
		return j.record(state.Worked{Milliseconds: worked.Milliseconds()})
	}
	return nil
}

// WorkingSince is the start of the work that state.Worked does not hold yet, or zero if there is none.
func (j *Journal) WorkingSince() time.Time {
	if since := j.workingSince.Load(); since != nil {
		return *since
	}
	return time.Time{}
}
