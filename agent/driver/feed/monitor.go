package feed

import (
	"context"
	"sync"
)

// Monitor is a lock under which a condition can be waited for. The zero value is ready.
type Monitor struct {
	sync.Mutex
	changed chan struct{} // nil unless somebody waits
}

// Wake has those who wait test their conditions again. It needs the lock.
func (m *Monitor) Wake() {
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// Change takes the lock, makes a change and wakes those who wait.
func (m *Monitor) Change(change func()) {
	m.Lock()
	defer m.Unlock()
	change()
	m.Wake()
}

// Await takes the lock, and reports whether a condition has come to hold before the end of ctx.
func (m *Monitor) Await(ctx context.Context, holds func() bool) bool {
	m.Lock()
	defer m.Unlock()
	for !holds() {
		if ctx.Err() != nil {
			return false
		}
		if m.changed == nil {
			m.changed = make(chan struct{})
		}
		changed := m.changed
		m.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		m.Lock()
	}
	return true
}
