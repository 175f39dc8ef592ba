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

var dollars = text.NewPattern(`\$(\d+\.(\d+))`)

// total never exceeds the true cost, which the turn's result tells exactly.
func (r costReport) total() float64 {
	match := dollars().FindStringSubmatch(r.Text)
	if match == nil {
		return r.Session.Cost
	}
	rounded, _ := strconv.ParseFloat(match[1], 64)
	return rounded - math.Pow10(-len(match[2]))/2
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
	s.feed.StartCost(earlier.total(), s.login.kind() == subscription)
	return ctx.Err()
}

// onAnswer reports the end of one request. The CLI prices a turn only at its end,
// so it is asked for the cost, which is then reported first.
func (s *session) onAnswer(stopReason string, tokens int64) {
	s.mu.Lock()
	s.unpriced = append(s.unpriced, agent.Responded{CutShort: stopReason == "max_tokens"})
	s.unpricedTokens += tokens
	s.mu.Unlock()
	question := exactCost
	if s.login.kind() == subscription {
		question = roundedCost
	}
	done := s.feed.Expect()
	answered := s.link.order(question)
	go func() {
		defer done()
		report, _ := await[costReport](s.feed.Life(), answered) // without it, the cost comes with the result
		s.reportCost(report.total())
	}()
}

// reportCost emits the cost, and then the answers that it pays for.
func (s *session) reportCost(total float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.feed.NoteCost(total, s.unpricedTokens)
	for _, answer := range s.unpriced {
		s.feed.Emit(answer)
	}
	s.unpriced, s.unpricedTokens = nil, 0
}
