package conversation

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/fake"
)

func limitedForAnHour(s *fake.Session) {
	s.Failure = &agent.Failure{Cause: agent.RateLimited, ResetAt: time.Now().Add(time.Hour)}
}

func TestUsageLimitsAreWaitedOutAndUseUpNoTry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		r := newRig(t, 0, fake.Playing(limitedForAnHour, limitedForAnHour, limitedForAnHour, limitedForAnHour))
		r.options.Meter.WaitForLimits(true)
		_, err := r.Run(t.Context(), work)
		if waited := time.Since(began); err != nil || waited != 4*(time.Hour+resetMargin) || !r.options.Meter.LimitedUntil().IsZero() {
			t.Errorf("after %s: %v", waited, err)
		}
	})
}

func TestAWaitCanBeStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		r := newRig(t, 0, fake.Playing(limitedForAnHour))
		meter := r.options.Meter
		meter.WaitForLimits(true)
		go func() {
			synctest.Wait()
			if left := time.Until(meter.LimitedUntil()); left != time.Hour+resetMargin {
				t.Errorf("the countdown stands at %s", left)
			}
			meter.StopWaiting()
		}()
		_, err := r.Run(t.Context(), work)
		if failure, _ := errors.AsType[*agent.Failure](err); failure == nil || failure.Cause != agent.RateLimited || time.Since(began) > 0 {
			t.Errorf("after %s: %v", time.Since(began), err)
		}
	})
}
