package journal

import (
	"time"

	"ultraplan/plan/state"
)

// SetWorking says whether a part of the program is at work, rather than idle or
// waiting for a person. The time in which any part works is recorded as state.Worked.
func (j *Journal) SetWorking(part string, working bool) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	wasWorking := len(j.working) > 0
	if working {
		j.working[part] = true
	} else {
		delete(j.working, part)
	}
	switch isWorking := len(j.working) > 0; {
	case isWorking && !wasWorking:
		j.workingSince.Store(new(time.Now()))
	case wasWorking && !isWorking:
		worked := time.Since(j.WorkingSince())
		// The time that is shown must not drop while the disk takes the record.
		defer j.Signal()
		defer j.workingSince.Store(nil)
		return j.record(state.Worked{Milliseconds: worked.Milliseconds()})
	}
	return nil
}

// WorkingSince is the start of the work that state.Worked does not hold yet, or zero if there is none.
func (j *Journal) WorkingSince() time.Time {
	if since := j.workingSince.Load(); since != nil {
		return *since
	}
	return time.Time{}
}
