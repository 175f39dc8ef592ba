package work

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
)

// pulseEvery is how often a run shows that it is alive while a call is under way.
const pulseEvery = 200 * time.Millisecond

// Call is something that may change files.
type Call struct {
	ID string
	// File is the one that a file tool writes, from the root. Any other call has a Command: the text in which it may name files.
	File, Command string
	// Verifies means that it is the verification.
	Verifies bool
}

// Recorder finds out what calls change. What changes while none is under way is the user's.
// It is safe for concurrent use.
type Recorder struct {
	// Work gives the execution as it stands, and OnPiece hears of each piece that is recorded.
	Work    func() *Work
	OnPiece func(state.Piece)

	mu        sync.Mutex
	open      []Call
	base      checkpoint.Tree // as the open calls found it
	stopPulse func()
	written   map[string]checkpoint.Version // what the file tools left, by path
}

// Begin comes before a call runs. After an error the call must not run.
func (r *Recorder) Begin(ctx context.Context, step int, call Call) (checkpoint.Tree, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w := r.Work()
	if _, err := r.settle(ctx, w); err != nil {
		return r.base, err
	}
	calls := callsOf(step, append(slices.Clip(r.open), call))
	now, err := w.attribution().lookFor(ctx, calls)
	if err != nil {
		return now, err
	}
	if err := w.checkPlace(ctx, now); err != nil {
		return now, err
	}
	if err := r.begin(ctx, w, calls, now); err != nil {
		return now, err
	}
	r.open = append(r.open, call)
	if r.stopPulse == nil {
		r.stopPulse = keepPulse(w.Store, w.Origin.ID)
	}
	return now, nil
}

// End comes after the calls that are over. It gives the tree as they left it.
func (r *Recorder) End(ctx context.Context, over func(Call) bool) (checkpoint.Tree, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	staying := slices.DeleteFunc(slices.Clone(r.open), over)
	if len(staying) == len(r.open) {
		return r.base, nil
	}
	w, before := r.Work(), r.base
	step, err := r.settle(ctx, w)
	r.open = staying
	if len(r.open) == 0 {
		r.rest()
	}
	switch reason := switched(ctx, w.Repo, before.Head, r.base.Head); {
	case err != nil:
		return r.base, err
	case reason != "":
		return r.base, w.noteMove(r.base.Head, reason)
	case len(r.open) > 0:
		return r.base, r.begin(ctx, w, callsOf(step, r.open), r.base)
	}
	return r.base, nil
}

func callsOf(step int, open []Call) state.Calls {
	calls := state.Calls{Step: step}
	for _, call := range open {
		calls.Verifies = call.Verifies
		if call.File != "" {
			calls.Edits = append(calls.Edits, call.File)
		} else {
			calls.Commands = append(calls.Commands, call.Command)
		}
	}
	return calls
}

func (r *Recorder) begin(ctx context.Context, w *Work, calls state.Calls, now checkpoint.Tree) (err error) {
	calls.From, err = w.Store.Save(ctx, now)
	if err != nil {
		return err
	}
	r.base = now
	return w.record(state.CallsBegan(calls))
}

// settle records what the journalled calls have changed so far, and gives their step.
func (r *Recorder) settle(ctx context.Context, w *Work) (step int, err error) {
	if w.Calls == nil {
		return 0, nil
	}
	calls := *w.Calls
	if len(calls.Commands) > 0 {
		w.Store.ScanAllNext()
	}
	now, err := w.attribution().lookFor(ctx, calls)
	if err != nil {
		return calls.Step, err
	}
	changes := checkpoint.Between(r.base, now)
	piece := w.attribution().attribute(calls, changes, now, givenByGit(ctx, w.Repo, r.base.Head, now))
	if calls.Verifies {
		if piece, err = w.attribution().ofVerification(ctx, piece, now); err != nil {
			return calls.Step, err
		}
	}
	r.base = now
	replaced := r.worthKeeping(calls, piece)
	piece = w.attribution().doubtStaged(ctx, piece, calls)
	piece = w.attribution().lessPulled(ctx, piece, calls, now)
	if err := w.attribution().endCalls(ctx, piece, replaced); err != nil {
		return calls.Step, err
	}
	if !piece.IsEmpty() && r.OnPiece != nil {
		r.OnPiece(piece)
	}
	return calls.Step, nil
}

// worthKeeping is the changes of a piece, less those that replace what a file tool wrote. What a
// command left may hold a save of the user's, even where it counts as the run's.
func (r *Recorder) worthKeeping(calls state.Calls, piece state.Piece) []checkpoint.Change {
	_, replaced := state.Split(slices.Concat(piece.Own, piece.Unsure), func(c checkpoint.Change) bool { return r.written[c.Path] == c.Old })
	if r.written == nil {
		r.written = map[string]checkpoint.Version{}
	}
	for _, c := range piece.Own {
		if len(calls.Commands) == 0 {
			r.written[c.Path] = c.New
		}
	}
	return replaced
}

// KeepReplaced keeps the old versions of changes during a step. Step 0 is a verification.
func (w *Work) KeepReplaced(ctx context.Context, step int, changes []checkpoint.Change) error {
	return w.Store.Keep(ctx, checkpoint.NewKept(w.describe(step), w.Repo.Root, changes))
}

func (w *Work) describe(step int) string {
	by := "a verification"
	if step > 0 {
		by = w.Names([]int{step})
	}
	return fmt.Sprintf("%s of “%s”", by, text.Clip(text.Line(w.Origin.Task), 40))
}

// Close ends the pulse of any calls that are still under way. They stay on record as cut short.
func (r *Recorder) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rest()
}

func (r *Recorder) rest() {
	if r.stopPulse != nil {
		r.stopPulse()
		r.stopPulse = nil
	}
}

// keepPulse shows that the run is alive, until stop has returned.
func keepPulse(store *checkpoint.Store, run string) (stop func()) {
	store.Pulse(run)
	ticker, stopped := time.NewTicker(pulseEvery), make(chan struct{})
	var pulsing sync.WaitGroup
	pulsing.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				store.Pulse(run)
			}
		}
	})
	return func() {
		ticker.Stop()
		close(stopped)
		pulsing.Wait()
	}
}

// KeepOutside keeps a file that lies outside the tree, before a file tool overwrites it.
func (w *Work) KeepOutside(ctx context.Context, step int, file string, data []byte, mode fs.FileMode) error {
	if err := w.Store.Put(ctx, data); err != nil {
		return err
	}
	change := checkpoint.Change{Path: filepath.Base(file), Old: checkpoint.Version{ID: checkpoint.Identify(data), Mode: mode}}
	return w.Store.Keep(ctx, checkpoint.NewKept(w.describe(step), filepath.Dir(file), []checkpoint.Change{change}))
}
