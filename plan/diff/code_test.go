package diff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCodeTurnsOneTextIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (lines []string) {
		for range random.IntN(30) {
			lines = append(lines, fmt.Sprint(random.IntN(25)))
		}
		return lines
	}
	for range 500 {
		before, after := text(), text()
		got := slices.Clone(before)
		for _, h := range slices.Backward(Code(before, after)) {
			got = slices.Replace(got, h.Old.Start, h.Old.End, after[h.New.Start:h.New.End]...)
		}
		if !slices.Equal(got, after) {
			t.Fatalf("%v became %v, not %v", before, got, after)
		}
	}
}

func TestMerge(t *testing.T) {
	for _, c := range []struct {
		base, ours, theirs, want string
		clean                    bool
	}{
		{"a\nb\nc\n", "A\nb\nc\n", "a\nB\nc\n", "A\nB\nc\n", true},
		{"a\nb\n", "a\nB\n", "a\nB\n", "a\nB\n", true},
		{"a\nb\n", "a\n", "a\nx\nb\n", "a\nx\n", true},
		{"a\nb\nc\nd\n", "a\nours\nc\nd\n", "a\ntheirs\nc\nD\n", "a\nours\nc\nD\n", false},
		{"a\n", "a\nours\n", "a\ntheirs\n", "a\nours\n", false},
		{"a\nb\nc\n", "", "a\nb\nx\nc\n", "", false},
		{"a\n", "a", "a\nb\n", "a\nb\n", true},
	} {
		if got, clean := Merge(c.base, c.ours, c.theirs); got != c.want || clean != c.clean {
			t.Errorf("%+q gives %q, %v", []string{c.base, c.ours, c.theirs}, got, clean)
		}
	}
}
