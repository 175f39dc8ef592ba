package conversation

import (
	"context"
	"fmt"
	"time"

	"ultraplan/agent"
)

const (
	maxCrashes = 3
	// longestWait is the longest pause between two tries. A rate limit that ends later is a usage limit.
	longestWait = time.Minute
	// outagePatience is how long a service is waited for, since nobody may be there to try again.
	outagePatience = 30 * time.Minute
)

// FirstWait is the wait after a first passing failure. Each further wait is twice as long.
var FirstWait = 2 * time.Second

// retries decides, for one Run, what follows each failure.
type retries struct {
	*Conversation
	crashes    int
	rejections int
	setAside   string // the conversation that a new one has replaced
	outage     outage
}

// outage is a series of failures of the service with no answer between them.
type outage struct {
	began time.Time
	wait  time.Duration // the latest
}

func isOutage(failure *agent.Failure) bool {
	return failure.Cause == agent.Unavailable || failure.Cause == agent.RateLimited
}

// prepare reports whether another try may succeed, once it has waited as long as that takes.
func (r *retries) prepare(ctx context.Context, failure *agent.Failure) bool {
	switch {
	case isUsageLimit(failure):
		r.outage = outage{}
		return r.waitOut(ctx, failure)
	case isOutage(failure):
		return r.afterOutage(ctx, failure)
	case failure.Cause == agent.Rejected:
		return r.afterRejection(failure)
	case failure.Cause == agent.Crashed:
		r.crashes++
		if r.crashes >= maxCrashes {
			return false
		}
		return r.pause(ctx, failure.Message, FirstWait<<(r.crashes-1), fmt.Sprintf("try %d of %d", r.crashes+1, maxCrashes))
	}
	return false
}

func (r *retries) afterOutage(ctx context.Context, failure *agent.Failure) bool {
	cause := "Still no answer"
	if r.outage.began.IsZero() {
		r.outage.began, cause = time.Now(), failure.Message
	}
	end := r.outage.began.Add(outagePatience)
	if !time.Now().Before(end) {
		return false
	}
	r.options.Meter.outages.Add(1)
	defer r.options.Meter.journal.Signal()
	defer r.options.Meter.outages.Add(-1)
	r.outage.wait = min(max(2*r.outage.wait, FirstWait), longestWait)
	return r.pause(ctx, cause, max(r.outage.wait, time.Until(failure.ResetAt)), "the next try, and giving up at "+Clock(end))
}

// InOutage reports whether a conversation of the meter waits for its service to answer again.
func (m *Meter) InOutage() bool { return m.outages.Load() > 0 }

// afterRejection takes a second rejection as a sign that the conversation itself is at fault.
// If a new one is rejected too, it was not, and is the one to resume later.
func (r *retries) afterRejection(failure *agent.Failure) bool {
	r.rejections++
	switch {
	case r.rejections == 1 && r.resume != "":
		return true
	case r.rejections <= 2:
		r.rejections = 2
		r.setAside, r.resume = r.resume, ""
		r.options.Log.Add(Warning, fmt.Sprintf("%v. A new conversation is briefed from the files.", failure))
		return true
	}
	if r.setAside != "" && r.options.OnStart != nil {
		r.resume = r.setAside
		_ = r.options.OnStart(r.resume, agent.Account{}) // the new conversation serves too, and the failure is the news
	}
	return false
}

// pause waits before a try, and reports whether ctx has lasted. It does not begin a wait that ctx cannot outlast.
func (r *retries) pause(ctx context.Context, cause string, wait time.Duration, before string) bool {
	if deadline, bounded := ctx.Deadline(); bounded && time.Until(deadline) < wait {
		return false
	}
	waiting := fmt.Sprintf("Waiting %s before %s", wait.Round(time.Second), before)
	r.options.Log.Add(Warning, cause+". "+waiting+".")
	if r.options.OnWait != nil {
		r.options.OnWait(waiting)
	}
	if r.options.OnLimit != nil {
		defer r.options.OnLimit()()
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
