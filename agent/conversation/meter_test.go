package conversation

import (
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/plan/journal"
)

func TestEveryBoundHoldsWithOrWithoutAPrice(t *testing.T) {
	priced, unpriced := agent.Spent{USD: 0.1, PricedTokens: 60_000}, agent.Spent{Tokens: 60_000}
	extra := agent.Spent{USD: 0.1, Extra: true}
	for name, c := range map[string]struct {
		budget Budget
		each   agent.Spent
		reason string // after two requests; empty if there is no pause
	}{
		"tokens with a price":      {Budget{Tokens: 100_000}, priced, "limit of 100k tokens is reached, with 120k"},
		"dollars with no price":    {Budget{USD: 1}, unpriced, "with 120k tokens spent; without --token-limit"},
		"a limit in their place":   {Budget{USD: 1, Tokens: 200_000}, unpriced, ""},
		"extra usage":              {Budget{}, extra, "paid extra usage"},
		"extra usage and a budget": {Budget{USD: 1}, extra, ""},
	} {
		meter := NewMeter(journal.Unsaved(t.Context()), c.budget)
		for range 2 {
			if err := meter.spend("lane", "lead", c.each); err != nil {
				t.Fatal(err)
			}
		}
		paused := meter.Check()
		if IsOverBudget(paused) != (c.reason != "") || (paused != nil && !strings.Contains(paused.Error(), c.reason)) {
			t.Errorf("%s: %v", name, paused)
		}
		meter.Extend()
		if err := meter.spend("lane", "lead", c.each); err != nil || (c.reason != "" && meter.Check() != nil) {
			t.Errorf("%s: going on gave %v, %v", name, err, meter.Check())
		}
	}
}
