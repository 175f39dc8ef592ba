package state

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Usage is what agents have spent. An agent reports either dollars or, if it knows no price, tokens.
type Usage struct {
	USD    float64
	Tokens int64
}

// IsZero reports whether nothing has been spent.
func (u Usage) IsZero() bool { return u == Usage{} }

// String is such as "$0.12", "34k tokens" or "$0.12 + 34k tokens". It makes up no price for tokens.
func (u Usage) String() string { return u.Against(Usage{}) }

// Against is String with each part's limit, if it has one.
func (u Usage) Against(limit Usage) string {
	var parts []string
	if u.USD > 0 || u.Tokens == 0 {
		dollars := fmt.Sprintf("$%.2f", u.USD)
		if limit.USD > 0 {
			dollars += fmt.Sprintf(" of $%.2f", limit.USD)
		}
		parts = append(parts, dollars)
	}
	if u.Tokens > 0 {
		tokens := rounded(u.Tokens)
		if limit.Tokens > 0 {
			tokens += " of " + rounded(limit.Tokens)
		}
		parts = append(parts, tokens+" tokens")
	}
	return strings.Join(parts, " + ")
}

func rounded(count int64) string {
	switch {
	case count < 10_000:
		return fmt.Sprint(count)
	case count < 999_500:
		return fmt.Sprintf("%.0fk", float64(count)/1e3)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(count)/1e6), ".0") + "M"
}

// Usage is the total over all lanes.
func (s State) Usage() (total Usage) {
	// Sorting keeps the sum the same from one replay to the next.
	for _, lane := range slices.Sorted(maps.Keys(s.Costs)) {
		total.USD += s.Costs[lane].USD
		total.Tokens += s.Costs[lane].Tokens
	}
	return total
}
