package state

import "testing"

func TestUsageMakesUpNoPrice(t *testing.T) {
	limit := Usage{USD: 2, Tokens: 1_000_000}
	for want, got := range map[string]string{
		"$0.00":                            Usage{}.String(),
		"$0.50":                            Usage{USD: 0.5, PricedTokens: 34_400}.String(),
		"$0.50 of $2.00, 34k of 1M tokens": Usage{USD: 0.5, PricedTokens: 34_400}.Against(limit),
		"$0.50 ($0.20 paid extra usage)":   Usage{USD: 0.5, ExtraUSD: 0.2}.String(),
		"9999 tokens":                      Usage{Tokens: 9999}.String(),
		"$0.12 + 1.5M tokens":              Usage{USD: 0.12, Tokens: 1_460_000}.String(),
		"34k of 1M tokens":                 Usage{Tokens: 34_400}.Against(limit),
		"$0.50 of $2.00 + 1M of 1M tokens": Usage{USD: 0.5, Tokens: 999_600}.Against(limit),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
