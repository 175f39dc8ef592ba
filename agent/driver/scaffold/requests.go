package scaffold

import (
	"strconv"
	"sync"
)

// Requests matches a program's answers to what was asked of it. The zero value awaits none.
// It is safe for concurrent use.
type Requests[Answer any] struct {
	mu      sync.Mutex
	count   int
	waiting map[string]func(Answer)
}

// Expect gives the ID for a new request, in digits. answered gets its answer, and must not wait.
func (r *Requests[Answer]) Expect(answered func(Answer)) (id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting == nil {
		r.waiting = map[string]func(Answer){}
	}
	r.count++
	id = strconv.Itoa(r.count)
	r.waiting[id] = answered
	return id
}

// Deliver hands over an answer, and reports whether it was awaited.
func (r *Requests[Answer]) Deliver(id string, answer Answer) bool {
	r.mu.Lock()
	answered, awaited := r.waiting[id]
	delete(r.waiting, id)
	r.mu.Unlock()
	if awaited {
		answered(answer)
	}
	return awaited
}
