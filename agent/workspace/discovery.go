package workspace

import (
	"context"

	"ultraplan/agent/conversation"
	"ultraplan/agent/discover"
	"ultraplan/bundle"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
)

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

// OpenToDiscover gives a workspace with no plan and no folder, which can only Discover.
func OpenToDiscover(ctx context.Context, options Options) *Workspace {
	unsaved := func(ctx context.Context) (*journal.Journal, error) { return journal.Unsaved(ctx), nil }
	w, _ := newWorkspace(ctx, options, unsaved) // that opening cannot fail
	return w
}

// DiscoveryCost is what all searches have cost, and whether its dollars are only the API equivalent.
func (w *Workspace) DiscoveryCost() (cost state.Usage, subscription bool) {
	now := w.journal.State()
	return now.Costs[state.Discovery], now.Subscription
}
