package state

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Usage is what agents have spent.
type Usage struct {
	USD          float64
	ExtraUSD     float64 // the part of USD that a subscription bills as extra usage
	Tokens       int64   // those that have no price
	PricedTokens int64   // those that USD covers
	CachedTokens int64   // read from the cache; the other two leave these out
}

// AllTokens is what a limit on tokens counts.
func (u Usage) AllTokens() int64 { return u.Tokens + u.PricedTokens }

// Processed is such as "34k": all the tokens of the requests and their answers, cached or not.
func (u Usage) Processed() string { return rounded(u.AllTokens() + u.CachedTokens) }

// CachedPercent is the share of those that came from the cache.
func (u Usage) CachedPercent() int64 {
	return 100 * u.CachedTokens / max(u.AllTokens()+u.CachedTokens, 1)
}

// Plus is the sum of two.
func (u Usage) Plus(more Usage) Usage {
	return Usage{
		USD: u.USD + more.USD, ExtraUSD: u.ExtraUSD + more.ExtraUSD,
		Tokens: u.Tokens + more.Tokens, PricedTokens: u.PricedTokens + more.PricedTokens, CachedTokens: u.CachedTokens + more.CachedTokens,
	}
}

// IsZero reports whether nothing has been spent.
func (u Usage) IsZero() bool { return u == Usage{} }

// String is such as "$0.12", "34k tokens" or "$0.12 + 34k tokens". It makes up no price for tokens.
func (u Usage) String() string { return u.Against(Usage{}) }

// Against writes each part with its limit, if it has one: "$0.12 of $5.00".
func (u Usage) Against(limit Usage) string {
	var parts []string
	if u.USD > 0 || u.Tokens == 0 {
		dollars := fmt.Sprintf("$%.2f", u.USD)
		if limit.USD > 0 {
			dollars += fmt.Sprintf(" of $%.2f", limit.USD)
		}
		if u.ExtraUSD > 0 {
			dollars += fmt.Sprintf(" ($%.2f paid extra usage)", u.ExtraUSD)
		}
		parts = append(parts, dollars)
	}
	switch {
	case limit.Tokens > 0 && u.AllTokens() > 0:
		parts = append(parts, rounded(u.AllTokens())+" of "+rounded(limit.Tokens)+" tokens")
	case u.Tokens > 0:
		parts = append(parts, rounded(u.Tokens)+" tokens")
	}
	if u.PricedTokens > 0 && limit.Tokens > 0 {
		return strings.Join(parts, ", ") // the two overlap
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
		total = total.Plus(s.Costs[lane])
	}
	return total
}
