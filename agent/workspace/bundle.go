package workspace

import (
	"context"

	"ultraplan/agent/conversation"
	"ultraplan/agent/discover"
	"ultraplan/agent/planning"
	"ultraplan/bundle"
	"ultraplan/plan/check"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
)

// openBundle is the bundle of one approved text, or of a bundle folder.
type openBundle struct {
	*bundle.Review
	approved planning.Handoff // zero for a bundle folder
}

// Bundle makes or refreshes the bundle of the plan, which must be approved as it
// stands. The same text gives the same Review. The first call for a text is slow.
func (w *Workspace) Bundle() (*bundle.Review, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	opened, err := w.currentBundle()
	if err != nil {
		return nil, err
	}
	return opened.Review, nil
}

// BundledReport is the check of the plan that the last call of Bundle rested on.
func (w *Workspace) BundledReport() check.Report { return w.bundle.Load().approved.Report }

func (w *Workspace) currentBundle() (*openBundle, error) {
	opened := w.bundle.Load()
	if w.Engine == nil {
		return opened, nil
	}
	if opened == nil || w.CheckCleared(opened.approved.PlanHash) != nil {
		approved, err := w.Handoff()
		if err != nil {
			return nil, err
		}
		sandbox := w.firstSandbox(w.consent.Load() != nil)
		review, err := bundle.ForPlan(w.options.Store().Bundle(), w.options.Trust(), w.Snapshot().Repo, planned(approved, sandbox))
		if err != nil {
			return nil, err
		}
		opened = &openBundle{Review: review, approved: approved}
		w.bundle.Store(opened)
	}
	if !opened.Confirmed() {
		if err := w.confirmAsShown(opened.Review); err != nil {
			return nil, err
		}
	}
	return opened, w.NoteConfirmation()
}

// NoteConfirmation records whether the approved plan's bundle is confirmed as it
// stands. A front calls it after anything that may confirm the bundle or change it.
func (w *Workspace) NoteConfirmation() error {
	opened := w.bundle.Load()
	if now := w.journal.State(); opened == nil || !now.Cleared() || now.Approval != opened.approved.PlanHash {
		return nil
	}
	if !opened.Confirmed() {
		return w.BundleConfirmed("")
	}
	return w.BundleConfirmed(opened.Hash())
}

// Discover has the agent search the web for what a task needs, and waits for it. The
// workspace supplies the model and the bounds. Asking again after the budget has
// stopped a search allows the budget once more.
func (w *Workspace) Discover(ctx context.Context, request discover.Request) (bundle.Bundle, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.Context(), cancel)()
	w.searching.Lock()
	defer w.searching.Unlock()
	if w.searchOverBudget {
		w.meter.Extend()
	}
	request.Model, request.PassEnv = w.options.Models.Discovery, w.options.PassEnv
	request.Access, request.Meter, request.Limit = w.options.Access, w.meter, w.options.TimeLimit()
	found, err := discover.Run(ctx, w.options.AgentOf(state.Discovery), request)
	w.searchOverBudget = conversation.IsOverBudget(err)
	return found, err
}

// ForDiscovery is a workspace with no plan and no folder, which can only Discover.
func ForDiscovery(ctx context.Context, options Options) *Workspace {
	unsaved := func(ctx context.Context) (*journal.Journal, error) { return journal.Unsaved(ctx), nil }
	w, _ := newWorkspace(ctx, options, unsaved) // that opening cannot fail
	return w
}

// DiscoveryCost is what all searches have cost, and whether its dollars are only the API equivalent.
func (w *Workspace) DiscoveryCost() (cost state.Usage, subscription bool) {
	now := w.journal.State()
	return now.Costs[state.Discovery], now.Subscription
}
