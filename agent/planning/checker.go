package planning

import (
	"context"

	"ultraplan/plan/check"
	"ultraplan/plan/follow"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// checker owns the check of the plan against the repository, and the baseline from which drift is told.
type checker struct {
	core  *core
	store store.Store
	file  *planFile
	reach *reach

	report   check.Report
	checked  string // the hash of the text that report is of
	baseline check.Baseline
	rebasing bool // the lead was asked to follow drifted code, so its next plan is the new baseline

	begun    int // checks so far
	outdated int // how many of them a later check or a new baseline has overtaken
}

func (c *checker) recall() { c.baseline = c.store.Baseline() }

// askAgain has the plan checked in the background.
func (c *checker) askAgain() { disk.Signal(c.file.revised) }

// followCode keeps the report true for a screen, as the plan and the code change. It takes the lock.
func (c *checker) followCode(in *repo.Repo) {
	follow.Checks(c.core.Context(), in, c.file.revised, c.checkOrNotice)
}

// followRevisions gives each new text its baseline. With no screen nothing else is
// checked unasked, since whoever needs a report makes a fresh one. It takes the lock.
func (c *checker) followRevisions() {
	for {
		select {
		case <-c.file.revised:
			_, _ = c.checkOrNotice() // the snapshot has both results
		case <-c.core.Context().Done():
			return
		}
	}
}

// checkOrNotice checks the plan, and tells the user if that fails. It takes the lock.
func (c *checker) checkOrNotice() (check.Report, error) {
	report, err := c.check(c.core.Context())
	if err != nil && !c.core.Closing() {
		c.core.Do(func() { c.core.notice("the plan cannot be checked: %v", err) })
	}
	return report, err
}

// check checks the plan as it stands, and keeps the report unless that is out of date by then. It takes the lock.
func (c *checker) check(ctx context.Context) (check.Report, error) {
	var markdown string
	var number int
	c.core.Read(func() {
		c.begun++
		markdown, number = c.file.text(), c.begun
	})
	report, err := c.inspect(ctx, markdown, check.Options{Shape: !isDraft(markdown) && !c.core.now().Adopted})
	if err != nil {
		return check.Report{}, err
	}
	c.core.Update(func() error {
		if markdown != c.file.text() || number <= c.outdated {
			return nil
		}
		c.outdated = number
		c.report, c.checked = report, text.Hash(markdown)
		return c.rebase(report.Baseline)
	})
	return report, nil
}

// inspect checks any text against the plan's baseline, and keeps nothing. It takes the lock.
func (c *checker) inspect(ctx context.Context, markdown string, options check.Options) (check.Report, error) {
	var in *repo.Repo
	c.core.Read(func() { in, options.Baseline = c.reach.forAgents(), c.baseline })
	options.PlanPath = c.store.PlanPath()
	return check.Run(ctx, in, markdown, options)
}

// rebaseIfAsked forgets what the cited lines held, if the lead was asked to follow them.
func (c *checker) rebaseIfAsked() error {
	if !c.rebasing {
		return nil
	}
	c.rebasing, c.outdated = false, c.begun
	c.askAgain()
	return c.rebase(check.Baseline{Commit: c.baseline.Commit})
}

func (c *checker) rebase(baseline check.Baseline) error {
	c.baseline = baseline
	if c.core.watching() || c.file.text() == "" {
		return nil
	}
	return c.store.SaveBaseline(baseline)
}
