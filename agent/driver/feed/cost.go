package feed

import "ultraplan/agent"

// rounding is the error of sums that were added up in different orders.
const rounding = 1e-9

// StartCost sets what the conversation had cost before this session, and whether
// it runs on a subscription.
func (f *Feed) StartCost(earlier float64, subscription bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cost = earlier
	f.subscription = subscription
}

// NoteExtraUsage says whether the costs from here on are billed beyond the subscription.
func (f *Feed) NoteExtraUsage(billed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.extra = billed
}

// NoteCost takes the conversation's cost so far, and the tokens that it has come to cover
// since the last call. It reports any rise as Spent, in a turn or not.
func (f *Feed) NoteCost(total float64, tokens int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	spent := agent.Spent{PricedTokens: tokens, Subscription: f.subscription && !f.extra, Extra: f.extra}
	if total > f.cost+rounding {
		spent.USD = total - f.cost
		f.cost = total
	}
	if spent.USD > 0 || tokens > 0 {
		f.push(spent)
	}
}

// NoteTokens reports the tokens of one request that has no price as Spent, in a turn or not.
func (f *Feed) NoteTokens(tokens int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if tokens > 0 {
		f.push(agent.Spent{Tokens: tokens})
	}
}
