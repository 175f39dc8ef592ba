package planning

import (
	"context"
	"fmt"

	"ultraplan/agent/job"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// core is what every owner needs: the lock, the jobs, the halt, the journal and the notices.
type core struct {
	*job.Core
	journal   *journal.Journal
	published *publisher
	notices   []string
}

// now is the journal's state. It needs no lock.
func (c *core) now() state.State { return c.journal.State() }

// watching reports whether another process has the lease. It needs no lock.
func (c *core) watching() bool { return !c.journal.Saves() }

// record journals events together. Readers see them once the whole change is published.
func (c *core) record(events ...state.Event) error {
	c.published.hold()
	return c.journal.Record(events...)
}

func (c *core) notice(format string, args ...any) {
	notice := fmt.Sprintf(format, args...)
	if len(c.notices) == 0 || c.notices[len(c.notices)-1] != notice {
		c.notices = append(c.notices, notice)
	}
}

// explainReplay tells the user what of the journal could not be used.
func (c *core) explainReplay() {
	replayed := c.journal.Opened
	if damaged := replayed.Damaged; len(damaged) > 0 {
		c.notice("the journal is damaged at line %d, so %s had to be passed over, and an approval from before that must be given again; plan.md is whole",
			damaged[0], text.Count(len(damaged), "line"))
	}
	// A watcher may catch a line that is still being written.
	if replayed.Torn && !c.watching() {
		c.notice("the journal's last line was cut short, as by a crash or a full disk, and has been dropped; all before it stands")
	}
	if replayed.Foreign[disk.Approval] {
		c.notice("this plan's approval was given by another user or in another place, so it does not count here")
	}
	if replayed.Foreign[disk.AddedFolder] {
		c.notice("this plan names a folder that was added by another user or in another place; give --add-dir to let agents read it")
	}
}

// startJob runs work in the background, unless a job of that name is running. End gets
// its results with the lock held. Those of a job that was stopped are dropped.
func startJob[T any](c *core, name string, work func(context.Context) (T, error), end func(T, error) error) {
	var value T
	c.Start(name, func(ctx context.Context) (err error) {
		value, err = work(ctx)
		return err
	}, func(result job.Result) error {
		if result.Stopped != nil {
			return nil
		}
		return end(value, result.Err)
	})
}
