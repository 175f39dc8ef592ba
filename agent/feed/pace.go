package feed

import (
	"context"
	"time"
)

// readerPatience is how long an agent is held for a reader that has stopped reading.
const readerPatience = 5 * time.Second

// Expect announces events that a driver has yet to ask its agent for. AwaitReader
// waits until done is called, once they are emitted.
func (f *Feed) Expect() (done func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unread++
	return f.markRead
}

func (f *Feed) markRead() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unread--
	f.changed.Broadcast()
}

// AwaitReader returns when the reader has received every event so far, and so has
// handled all but the last, or when ctx ends. A driver calls it before it lets its
// agent go on, so that a reader who interrupts at a cost is never outrun.
func (f *Feed) AwaitReader(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, readerPatience)
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.changed.Broadcast()
	})()
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.unread > 0 && ctx.Err() == nil {
		f.changed.Wait()
	}
}
