package comment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan/diff"
	"ultraplan/plan/sys/text"
)

// Fate is what became of a comment's lines.
type Fate int

// Lines that only moved are Unchanged.
const (
	Unchanged Fate = iota
	Changed
	Removed
)

// Placed is a comment with its place in a later text.
type Placed struct {
	Comment
	// First and Last are its lines now, counted from 1. Both are 0 if the lines are Removed.
	First, Last int
	Fate        Fate
	// Near is the line before the place where Removed lines stood, or 0.
	Near int
}

// Under is the line below which the comment is shown, or 0.
func (p Placed) Under() int { return max(p.Last, p.Near) }

// Lines names the place: "Line 4" or "Lines 4-6".
func (p Placed) Lines() string {
	if p.Fate == Removed {
		return "Text that is gone"
	}
	if p.Start == 0 && p.First == 0 {
		return "The whole file"
	}
	if p.First == p.Last {
		return fmt.Sprintf("Line %d", p.First)
	}
	return fmt.Sprintf("Lines %d-%d", p.First, p.Last)
}

// ByPlace orders comments by file, and then by line.
func ByPlace(a, b Placed) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.First, b.First))
}

// Locate places comments in text, in the order of their lines. revision reads the
// text that a comment was made on; where it fails, the quote alone is the guide.
func Locate(comments []Comment, text string, revision func(number int) (string, error)) []Placed {
	now := diff.Lines(text)
	trails := map[int]trail{}
	placed := make([]Placed, len(comments))
	for i, c := range comments {
		t, known := trails[c.Revision]
		if !known {
			then, _ := revision(c.Revision) // a lost revision holds no quote, which is handled below
			t = newTrail(diff.Lines(then), now)
			trails[c.Revision] = t
		}
		quote := strings.Split(c.Quote, "\n")
		if standsAt(t.then, quote, c.Start-1) {
			placed[i] = t.follow(c.Start-1, quote)
		} else {
			placed[i] = search(now, c.Start-1, quote)
		}
		placed[i].Comment = c
	}
	slices.SortStableFunc(placed, ByPlace)
	return placed
}

// trail leads from the lines of one revision to those of another.
type trail struct {
	then, now []string
	hunks     []diff.Hunk
	rarity    rarity
}

func newTrail(then, now []string) trail {
	return trail{then: then, now: now, hunks: diff.Compare(then, now), rarity: rarityIn(then)}
}

func (t trail) follow(start int, quote []string) Placed {
	at, _ := diff.Follow(t.hunks, start)
	if standsAt(t.now, quote, at) {
		return place(at, at+len(quote)-1, Unchanged)
	}
	for _, h := range t.hunks { // a move shows as a removal here and an addition there
		for to := max(h.New.Start-len(quote)+1, 0); to < h.New.End; to++ {
			if standsAt(t.now, quote, to) {
				return place(to, to+len(quote)-1, Unchanged)
			}
		}
	}
	if heirs := t.heirs(start, quote); len(heirs) > 0 {
		return place(slices.Min(heirs), slices.Max(heirs), Changed)
	}
	end, replaced := diff.Follow(t.hunks, start+len(quote)-1)
	if replaced != nil {
		end = min(replaced.New.Start+start+len(quote)-replaced.Old.Start, replaced.New.End)
	}
	return Placed{Fate: Removed, Near: min(end, len(t.now))}
}

// heirs are the present lines that the quoted ones became, as they were or reworded.
func (t trail) heirs(start int, quote []string) []int {
	var heirs []int
	for i, line := range quote {
		at, hunk := diff.Follow(t.hunks, start+i)
		found := strings.TrimSpace(line) != ""
		if hunk != nil {
			at, found = t.rarity.rewording(t.now, hunk.New, line)
		}
		if found {
			heirs = append(heirs, at)
		}
	}
	return heirs
}

// search finds a quote without its revision: the copy nearest to where it stood,
// or else the line most like its first.
func search(now []string, start int, quote []string) Placed {
	start = max(min(start, len(now)-1), 0)
	for distance := range len(now) {
		for _, at := range []int{start + distance, start - distance} {
			if standsAt(now, quote, at) {
				return place(at, at+len(quote)-1, Unchanged)
			}
		}
	}
	if at, found := rarityIn(now).rewording(now, diff.Span{End: len(now)}, quote[0]); found {
		return place(at, min(at+len(quote), len(now))-1, Changed)
	}
	return Placed{Fate: Removed}
}

func standsAt(lines, quote []string, at int) bool {
	return at >= 0 && at+len(quote) <= len(lines) && slices.Equal(lines[at:at+len(quote)], quote)
}

// place takes lines counted from 0.
func place(first, last int, fate Fate) Placed {
	return Placed{First: first + 1, Last: last + 1, Fate: fate}
}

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
