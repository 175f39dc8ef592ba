package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent"
	"ultraplan/bundle"
	"ultraplan/bundle/execute"
	"ultraplan/plan/state"
	"ultraplan/tui/progress"
	"ultraplan/tui/review"
	"ultraplan/tui/shell"
)

// aftermath mounts the Bundle and Execute tabs as approval and confirmation come and go.
type aftermath struct {
	*bench
	bundle  *review.Pane
	waiting *placeholder
	run     *progress.Pane // nil until a bundle is confirmed

	review    *bundle.Review
	bundleFor string // the approved plan that the Bundle tab has, or is being given
	busySince time.Time
	runFor    string // the confirmation that the Execute tab has, or is being given
}

func newAftermath(b *bench) *aftermath {
	a := &aftermath{bench: b}
	a.waiting = &placeholder{tab: tab{desk: &b.desk}, title: "Execute", words: "Once the plan is approved and its bundle confirmed, it is carried out here, step by step."}
	options := b.app.options
	a.bundle = review.New(b.ctx, b.host, nil, review.Options{
		Agent: options.Flow.Agent, Model: options.DiscoveryModel, PassEnv: options.Flow.PassEnv, PlanIsExport: true,
		Empty:      "Once the plan is approved, you confirm here which skills, tools and permissions its execution gets.",
		OnStanding: a.confirmed,
		OnSpent:    func(spent agent.Spent) tea.Cmd { b.engine.Spend("discovery", spent); return nil },
	})
	return a
}

func (a *aftermath) confirmed(hash string) tea.Cmd {
	if a.now.Cleared() {
		a.did(a.engine.BundleConfirmed(hash))
	}
	return nil
}

func (a *aftermath) busy() bool { return a.run != nil && a.run.Working() }

// guard keeps the bundle as it is while a step runs, and times the step.
func (a *aftermath) guard() {
	reason := ""
	if a.busy() {
		reason = "a step is running; pause it first"
	}
	a.bundle.Lock(reason)
	switch idle := a.busySince.IsZero(); {
	case idle && a.busy():
		a.busySince = time.Now()
	case !idle && !a.busy():
		a.engine.AddTime(a.untimed())
		a.now.Worked += a.untimed()
		a.busySince = time.Time{}
	}
}

// untimed is the work that the engine has not been told of yet.
func (a *aftermath) untimed() time.Duration {
	if a.busySince.IsZero() {
		return 0
	}
	return time.Since(a.busySince)
}

func (a *aftermath) refresh() tea.Cmd {
	approved := ""
	if a.now.Cleared() && !a.now.Watching {
		approved = a.now.Approval
	}
	if approved != a.bundleFor {
		a.bundleFor, a.review, a.runFor = approved, nil, ""
		return tea.Batch(a.bundle.SetReview(nil), a.mountBundle(approved))
	}
	if confirmation := a.now.Confirmation; a.review != nil && confirmation != "" && confirmation != a.runFor {
		a.runFor = confirmation
		return a.mountRun(confirmation)
	}
	return nil
}

func (a *aftermath) mountBundle(approved string) tea.Cmd {
	if approved == "" {
		return nil
	}
	engine, plans := a.engine, a.app.options.Flow.Store
	return shell.Go(func() (*bundle.Review, error) { return bundle.ForApproved(engine, plans) }, func(made *bundle.Review, err error) tea.Cmd {
		if a.bundleFor != approved || !a.did(err) {
			return nil
		}
		a.review = made
		shown, confirmation := a.bundle.SetReview(made), ""
		if a.bundle.Confirmed() {
			confirmation = made.Hash()
		}
		return tea.Batch(shown, a.confirmed(confirmation))
	})
}

func (a *aftermath) mountRun(confirmation string) tea.Cmd {
	engine, options, confirmed := a.engine, a.app.options, a.review
	return shell.Go(func() (execute.Job, error) { return execute.ForPlan(engine, confirmed, options.UserState) }, func(job execute.Job, err error) tea.Cmd {
		if a.runFor != confirmation || !a.did(err) {
			return nil
		}
		job.Model, job.PassEnv, job.Timeout = options.ExecutorModel, options.Flow.PassEnv, options.Timeout
		job.Access = options.Flow.Access
		if a.now.AgentName != "" {
			job.Agent = options.Flow.Agent
		}
		a.close()
		a.run = progress.New(engine.Context(), a.host, job)
		a.tabs[state.Execute] = a.run
		return a.run.Init()
	})
}

func (a *aftermath) close() {
	if a.run != nil {
		a.run.Close()
	}
}
