package execute

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheClockNeverCountsWaitingForAPerson(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var expired atomic.Bool
		var c clock
		c.reset(time.Minute, func() { expired.Store(true) })
		defer c.run()()
		time.Sleep(50 * time.Second)
		release := c.hold()
		time.Sleep(24 * time.Hour)
		release()
		time.Sleep(9 * time.Second)
		if expired.Load() {
			t.Fatal("the wait was counted")
		}
		if time.Sleep(2 * time.Second); !expired.Load() {
			t.Fatal("a minute of work did not use up the limit")
		}
	})
}
