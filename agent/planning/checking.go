package planning

import (
	"context"

	"ultraplan/plan/check"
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

// checkOrNotice checks the plan, and tells the user if that fails. It takes the mutex itself.
func (e *Engine) checkOrNotice() (check.Report, error) {
	report, err := e.Check(e.ctx)
	if err != nil {
		e.update(func() error {
			e.notice("the plan cannot be checked: %v", err)
			return nil
		})
	}
	return report, err
}
