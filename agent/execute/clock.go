package execute

import (
	"sync"
	"time"
)

// clock measures the agent's work against a limit. It runs only while there are
// more turns under way than waits for a person.
type clock struct {
	mu      sync.Mutex
	limited bool
	left    time.Duration
	expire  func()
	load    int
	since   time.Time
	timer   *time.Timer
}

// reset gives the clock the whole of a limit, which is 0 for none. No turn may be under way.
func (c *clock) reset(limit time.Duration, expire func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limited, c.left, c.expire = limit > 0, limit, expire
}

// run counts time until its result is called.
func (c *clock) run() (stop func()) { return c.shift(1) }

// hold keeps time from counting until its result is called.
func (c *clock) hold() (release func()) { return c.shift(-1) }

// refund gives back time that was counted.
func (c *clock) refund(counted time.Duration) {
	defer c.hold()()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.left += counted
}

func (c *clock) shift(by int) func() {
	c.add(by)
	return func() { c.add(-by) }
}

func (c *clock) add(load int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
		c.timer, c.left = nil, c.left-time.Since(c.since)
	}
	c.load += load
	if c.limited && c.load > 0 {
		c.since, c.timer = time.Now(), time.AfterFunc(c.left, c.expire)
	}
}
