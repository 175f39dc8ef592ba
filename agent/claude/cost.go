package claude

import (
	"context"

	"ultraplan/agent"
)

func (s *session) askCost(ctx context.Context) (float64, error) {
	usage, err := ask[struct {
		Session struct {
			Cost float64 `json:"total_cost_usd"`
		}
	}](ctx, s.link, order{Subtype: "get_usage", SkipBehaviors: true})
	return usage.Session.Cost, err
}

// noteEarlierCost sets aside what a resumed conversation had cost. The CLI counts
// on from there after a clean exit, and from nothing after a crash.
func (s *session) noteEarlierCost(ctx context.Context) error {
	if !s.Resumed() {
		return nil
	}
	cost, _ := s.askCost(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cost = cost
	return ctx.Err()
}

// pollCost keeps the cost current in a long turn, which the CLI prices only at its
// end. For a subscription the question would go to the network, so it is not asked.
func (s *session) pollCost() {
	s.mu.Lock()
	skip := s.subscription
	s.mu.Unlock()
	if skip {
		return
	}
	if total, err := s.askCost(s.feed.Life()); err == nil {
		s.noteCost(total)
	}
}

func (s *session) noteCost(total float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if total > s.cost {
		s.feed.Emit(agent.Spent{USD: total - s.cost, Subscription: s.subscription})
		s.cost = total
	}
}
