package diff_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ultraplan/plan/diff"
)

func TestHunksTurnOneTextIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() []string {
		items := make([]string, random.IntN(12))
		for i := range items {
			items[i] = string(rune('a' + random.IntN(4)))
		}
		return items
	}
	for range 2000 {
		before, after := draw(), draw()
		hunks := diff.Compare(before, after)
		patched := slices.Clone(before)
		for _, h := range slices.Backward(hunks) {
			patched = slices.Replace(patched, h.Old.Start, h.Old.End, after[h.New.Start:h.New.End]...)
		}
		if !slices.Equal(patched, after) {
			t.Fatalf("%v to %v gave %v by %v", before, after, patched, hunks)
		}
		for old := range before {
			if now, within := diff.Follow(hunks, old); within == nil && after[now] != before[old] {
				t.Fatalf("%v to %v: item %d followed to %d", before, after, old, now)
			}
		}
	}
}

func TestWordsKeepEveryByte(t *testing.T) {
	const text = "naïve  api/limit.go:12\n\t限流"
	words := diff.Words(text)
	if strings.Join(words, "") != text || words[0] != "naïve" {
		t.Errorf("got %q", words)
	}
}
