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

// NoteCost takes the conversation's cost so far, and reports any rise as Spent,
// in a turn or not.
func (f *Feed) NoteCost(total float64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if total > f.cost+rounding {
		f.push(agent.Spent{USD: total - f.cost, Subscription: f.subscription})
		f.cost = total
	}
}

// NoteTokens reports the tokens of one request as Spent, in a turn or not.
func (f *Feed) NoteTokens(tokens int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if tokens > 0 {
		f.push(agent.Spent{Tokens: tokens})
	}
}
