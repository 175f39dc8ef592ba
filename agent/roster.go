package agent

import (
	"maps"
	"slices"
	"sync"
)

// Roster holds an agent's open sessions, for Agent.Close. The zero value is empty.
type Roster struct {
	mu   sync.Mutex
	open map[Session]bool
}

// Add enters a session, until leave is called.
func (r *Roster) Add(session Session) (leave func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open == nil {
		r.open = map[Session]bool{}
	}
	r.open[session] = true
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, session)
	}
}

// StopAll stops the sessions side by side.
func (r *Roster) StopAll() { r.stop(func(Session) bool { return true }) }

// Release stops the session that holds a conversation, so that it can be resumed.
// One that has just died may still be clearing up.
func (r *Roster) Release(id string) { r.stop(func(s Session) bool { return s.ID() == id }) }

func (r *Roster) stop(chosen func(Session) bool) {
	r.mu.Lock()
	sessions := slices.Collect(maps.Keys(r.open))
	r.mu.Unlock()
	var stopping sync.WaitGroup
	for _, session := range sessions {
		if chosen(session) {
			stopping.Go(session.Stop)
		}
	}
	stopping.Wait()
}

// Discard stops a session whose events nobody reads, and gives the failure that
// had ended it, if any.
func Discard(session Session) (failure *Failure) {
	session.Stop()
	for event := range session.Events() {
		if ended, ok := event.(TurnEnded); ok && ended.Failure != nil {
			failure = ended.Failure
		}
	}
	return failure
}
