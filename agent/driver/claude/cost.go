package claude

import (
	"context"
	"math"
	"strconv"

	"ultraplan/agent"
	"ultraplan/plan/sys/text"
)

// costReport is the answer to either of the orders that tell the cost.
type costReport struct {
	Text    string
	Session struct {
		Cost float64 `json:"total_cost_usd"`
	}
}

var dollars = text.NewPattern(`\$(\d+(?:\.(\d+))?)`)

// dollarsIn is the first sum in a text, or 0.
func dollarsIn(words string) (sum float64) {
	if match := dollars().FindStringSubmatch(words); match != nil {
		sum, _ = strconv.ParseFloat(match[1], 64)
	}
	return sum
}

// total never exceeds the true cost, which the turn's result tells exactly.
func (r costReport) total() float64 {
	match := dollars().FindStringSubmatch(r.Text)
	if match == nil {
		return r.Session.Cost
	}
	return dollarsIn(r.Text) - math.Pow10(-len(match[2]))/2
}

var (
	exactCost = order{Subtype: "get_usage", SkipBehaviors: true}
	// roundedCost is for a subscription, where exactCost would go to the network.
	roundedCost = order{Subtype: "get_session_cost"}
)

// noteEarlierCost sets aside what a resumed conversation had cost. The CLI counts
// on from there after a clean exit, and from nothing after a crash.
func (s *session) noteEarlierCost(ctx context.Context) error {
	var earlier costReport
	if s.Resumed() {
		earlier, _ = ask[costReport](ctx, s.link, exactCost)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cost = earlier.total()
	return ctx.Err()
}

// onAnswer reports the end of one request. The CLI prices a turn only at its end,
// so it is asked for the cost, which is then reported first.
func (s *session) onAnswer(stopReason string, used usage) {
	s.mu.Lock()
	s.unpriced = append(s.unpriced, agent.Responded{CutShort: stopReason == "max_tokens"})
	s.owed.PricedTokens += used.Input + used.CacheWrite + used.Output
	s.owed.CachedTokens += used.CacheRead
	s.mu.Unlock()
	question := exactCost
	if s.login.kind() == subscription {
		question = roundedCost
	}
	done := s.Feed.Expect()
	answered := s.link.order(question)
	go func() {
		defer done()
		report, _ := await[costReport](s.Feed.Life(), answered) // without it, the cost comes with the result
		s.reportCost(report.total())
	}()
}

// reportCost emits the cost, and then the answers that it pays for.
func (s *session) reportCost(total float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	const rounding = 1e-9 // of sums that were added up in different orders
	spent := s.owed
	spent.Subscription = s.login.kind() == subscription && !spent.Extra
	if total > s.cost+rounding {
		spent.USD, s.cost = total-s.cost, total
	}
	if spent.USD > 0 || spent.PricedTokens > 0 {
		s.Feed.Report(spent)
	}
	for _, answer := range s.unpriced {
		s.Feed.Emit(answer)
	}
	s.unpriced, s.owed = nil, agent.Spent{Extra: spent.Extra}
}
