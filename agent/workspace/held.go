package workspace

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// Held are the plans that one process has open, one for each worktree at most. They go on
// working whichever is on show. It is safe for concurrent use.
type Held struct {
	ctx    context.Context
	cancel context.CancelFunc
	hooks  Hooks

	opening sync.Mutex // held while a plan is opened or closed, which is slow

	mu       sync.Mutex
	open     map[string]*Workspace   // by root
	shown    map[string]int          // by root, on how many screens
	seen     map[*Workspace]Standing // as of the last call of OnUnseen that was due
	outlives bool
}

// Hooks are called from any goroutine.
type Hooks struct {
	OnOpen func(*Workspace)
	// OnUnseen is called when a plan that no screen shows comes to wait for the user, or its work ends.
	OnUnseen func(now Snapshot, standing Standing)
}

// NewHeld holds plans until Close or the end of ctx.
func NewHeld(ctx context.Context, hooks Hooks) *Held {
	h := &Held{hooks: hooks, open: map[string]*Workspace{}, shown: map[string]int{}, seen: map[*Workspace]Standing{}}
	h.ctx, h.cancel = context.WithCancel(ctx)
	return h
}

// Enter opens a plan, sets it going and holds it. An opening that only continues a plan that is held gives that one. It is slow.
func (h *Held) Enter(options Options, opening Opening) (*Workspace, error) {
	h.opening.Lock()
	defer h.opening.Unlock()
	if w := h.At(options.Repo.Root); w != nil && opening.Continues() {
		return w, nil
	}
	h.release(options.Repo.Root)
	w, err := Enter(h.ctx, options, opening)
	if err == nil {
		h.Adopt(w)
	}
	return w, err
}

// Adopt holds a plan that is open.
func (h *Held) Adopt(w *Workspace) {
	changes, now := w.Changes(), w.Standing()
	h.mu.Lock()
	h.open[w.options.Repo.Root], h.seen[w] = w, now
	w.setOutlives(h.outlives)
	h.mu.Unlock()
	go h.follow(w, changes, now)
	h.hooks.OnOpen(w)
}

// follow tells of each time that a plan comes to rest unseen.
func (h *Held) follow(w *Workspace, changes <-chan struct{}, was Standing) {
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.seen, w)
	}()
	for {
		select {
		case <-w.Context().Done():
			return
		case <-changes:
		}
		now := w.Standing()
		cameToRest := was.Working && !now.Working && w.Context().Err() == nil
		if cameToRest && !h.isShown(w.options.Repo.Root) {
			w.publish() // the user's command may ask for the status
			h.hooks.OnUnseen(w.Snapshot(), now)
		}
		was = now
		h.mu.Lock()
		h.seen[w] = now
		h.mu.Unlock()
		time.Sleep(publishEvery)
	}
}

// Unfinished reports whether any plan is at work or waits for the user, or has yet to be told of.
func (h *Held) Unfinished() bool {
	unfinished := func(s Standing) bool { return s.Working || s.NeedsUser }
	return slices.ContainsFunc(h.All(), func(w *Workspace) bool {
		now := w.Standing()
		h.mu.Lock()
		defer h.mu.Unlock()
		return unfinished(now) || unfinished(h.seen[w])
	})
}

// At is the plan that is held at a root, or nil.
func (h *Held) At(root string) *Workspace {
	h.mu.Lock()
	defer h.mu.Unlock()
	if w := h.open[root]; w != nil && w.Context().Err() == nil {
		return w
	}
	return nil
}

// All are the plans that are held, in the order of their roots.
func (h *Held) All() (all []*Workspace) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, root := range slices.Sorted(maps.Keys(h.open)) {
		if w := h.open[root]; w.Context().Err() == nil {
			all = append(all, w)
		}
	}
	return all
}

// Active are the plans in which an agent is at work, or waits in its turn.
func (h *Held) Active() []*Workspace {
	return slices.DeleteFunc(h.All(), func(w *Workspace) bool { return !w.Standing().Active() })
}

// Show counts the plan at a root as being on a screen, until hide is called. It need not be open yet.
func (h *Held) Show(root string) (hide func()) {
	count := func(by int) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.shown[root] += by
	}
	count(1)
	return sync.OnceFunc(func() { count(-1) })
}

func (h *Held) isShown(root string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.shown[root] > 0
}

// SetOutlives says whether the plans go on if the terminal is lost.
func (h *Held) SetOutlives(outlives bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.outlives = outlives
	for _, w := range h.open {
		w.setOutlives(outlives)
	}
}

// Outlives reports what SetOutlives has set.
func (h *Held) Outlives() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.outlives
}

// Release closes the plan at a root, if one is held. It is slow.
func (h *Held) Release(root string) {
	h.opening.Lock()
	defer h.opening.Unlock()
	h.release(root)
}

func (h *Held) release(root string) {
	h.mu.Lock()
	w := h.open[root]
	delete(h.open, root)
	h.mu.Unlock()
	if w != nil {
		w.Close()
	}
}

// Close closes every plan, side by side. It may be called twice.
func (h *Held) Close() {
	h.cancel()
	h.opening.Lock()
	defer h.opening.Unlock()
	h.mu.Lock()
	roots := slices.Collect(maps.Keys(h.open))
	h.mu.Unlock()
	var closing sync.WaitGroup
	for _, root := range roots {
		closing.Go(func() { h.release(root) })
	}
	closing.Wait()
}
