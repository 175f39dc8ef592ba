package planning

import (
	"context"
	"slices"

	"ultraplan/plan/check"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Check checks the plan as it stands, against the repository as it is now.
func (e *Engine) Check(ctx context.Context) (check.Report, error) {
	e.mu.Lock()
	markdown, adopted := e.file.Text, e.state.Adopted
	e.mu.Unlock()
	report, err := e.inspect(ctx, markdown, check.Options{Shape: !isDraft(markdown) && !adopted})
	if err != nil {
		return check.Report{}, err
	}
	e.update(func() error {
		if markdown != e.file.Text {
			return nil
		}
		e.report, e.checked = report, text.Hash(markdown)
		return e.rebase(report.Baseline)
	})
	return report, nil
}

// inspect checks any text against the plan's baseline. It takes the mutex itself.
func (e *Engine) inspect(ctx context.Context, markdown string, options check.Options) (check.Report, error) {
	e.mu.Lock()
	r := e.forAgents()
	options.PlanPath, options.Baseline = e.options.Store.PlanPath(), e.baseline
	e.mu.Unlock()
	return check.Run(ctx, r, markdown, options)
}

func (e *Engine) rebase(baseline check.Baseline) error {
	e.baseline = baseline
	if e.watching() || e.file.Text == "" {
		return nil
	}
	return e.options.Store.SaveBaseline(baseline)
}

// keepChecked checks again whenever the plan or a file that it cites changes.
func (e *Engine) keepChecked() {
	var cited []string
	var drift <-chan struct{}
	stopWatching := func() {}
	defer func() { stopWatching() }()
	for e.ctx.Err() == nil {
		report, err := e.Check(e.ctx)
		if err != nil {
			e.update(func() error {
				e.notice("the plan cannot be checked: %v", err)
				return nil
			})
		}
		if files := report.WatchedFiles(e.options.Repo); !slices.Equal(files, cited) {
			stopWatching()
			ctx, cancel := context.WithCancel(e.ctx)
			cited, stopWatching = files, cancel
			drift = disk.Watch(ctx, files...).Changes
			signal(e.recheck) // for a save that came between the check and the watch
		}
		select {
		case <-e.recheck:
		case <-drift:
		case <-e.ctx.Done():
		}
	}
}
