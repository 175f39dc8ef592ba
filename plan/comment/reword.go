package comment

import (
	"slices"
	"strings"

	"ultraplan/plan/diff"
	"ultraplan/plan/sys/text"
)

// alike is the likeness from which a new line counts as a rewording of an old one.
const alike = 0.5

// word matches a word or a whole path, and after it any line numbers, which a revision often changes.
var word = text.NewPattern(`([\pL\pN_]+(?:/[\pL\pN_./-]*[\pL\pN_]|\.[a-z]{1,4}\b)?)(?::\d+(?:-\d+)?)?`)

// wordsOf gives each word of a line once, in order of the alphabet.
func wordsOf(line string) (words []string) {
	for _, match := range word().FindAllStringSubmatch(strings.ToLower(line), -1) {
		words = append(words, match[1])
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// rarity counts the lines of a text that hold each word. A word that many hold, such
// as a label, says little about which line is which.
type rarity map[string]int

func rarityIn(lines []string) rarity {
	counts := rarity{}
	for _, line := range lines {
		for _, w := range wordsOf(line) {
			counts[w]++
		}
	}
	return counts
}

// rewording finds the line within a span that an old line has become, if any.
func (r rarity) rewording(lines []string, within diff.Span, old string) (at int, found bool) {
	words, best := wordsOf(old), 0.0
	for i := within.Start; i < within.End; i++ {
		if likeness := r.likeness(words, wordsOf(lines[i])); likeness > best {
			at, best = i, likeness
		}
	}
	return at, best >= alike
}

// likeness runs from 0, for no word in common, to 1.
func (r rarity) likeness(first, second []string) float64 {
	var shared, all float64
	for _, w := range slices.Concat(first, second) {
		weight := 1 / float64(max(r[w], 1))
		all += weight
		if slices.Contains(first, w) && slices.Contains(second, w) {
			shared += weight
		}
	}
	if all == 0 {
		return 0
	}
	return shared / all
}
