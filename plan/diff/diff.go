// Package diff compares two revisions of a text, by lines or by words.
package diff

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"ultraplan/plan/sys/text"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// effort bounds one comparison. Past it the answer is still right, but coarser.
const effort = 500 * time.Millisecond

// Span is the items from Start up to End, counted from 0.
type Span struct{ Start, End int }

// Len counts the items.
func (s Span) Len() int { return s.End - s.Start }

// Hunk says that Old was replaced by New. Either may be empty.
type Hunk struct{ Old, New Span }

// Lines splits text into lines, without their line breaks.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

var word = text.NewPattern(`[\pL\pM\pN_]+|[ \t]+|(?s:.)`)

// Words splits text into words, runs of spaces and single other characters.
// Joined, they are the text again.
func Words(text string) []string { return word().FindAllString(text, -1) }

// Compare returns, in order, the hunks that turn before into after.
func Compare(before, after []string) []Hunk {
	symbols := alphabet{}
	a, b := symbols.spell(before), symbols.spell(after)
	if len(symbols) > maxSymbols {
		return []Hunk{{Old: Span{0, len(before)}, New: Span{0, len(after)}}}
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = effort
	var hunks []Hunk
	var inOld, inNew int
	open := false
	for _, run := range differ.DiffMainRunes(a, b, false) {
		n := utf8.RuneCountInString(run.Text)
		if n == 0 {
			continue
		}
		if run.Type != diffmatchpatch.DiffEqual && !open {
			hunks = append(hunks, Hunk{Old: Span{inOld, inOld}, New: Span{inNew, inNew}})
		}
		if run.Type != diffmatchpatch.DiffInsert {
			inOld += n
		}
		if run.Type != diffmatchpatch.DiffDelete {
			inNew += n
		}
		open = run.Type != diffmatchpatch.DiffEqual
		if open {
			last := &hunks[len(hunks)-1]
			last.Old.End, last.New.End = inOld, inNew
		}
	}
	return hunks
}

// alphabet gives each distinct item a rune, since the library compares runes.
// It starts above the surrogates, which would not survive in a string.
type alphabet map[string]rune

const (
	firstSymbol = 0x10000
	maxSymbols  = utf8.MaxRune - firstSymbol
)

func (a alphabet) spell(items []string) []rune {
	runes := make([]rune, len(items))
	for i, item := range items {
		if _, known := a[item]; !known {
			a[item] = rune(firstSymbol + len(a))
		}
		runes[i] = a[item]
	}
	return runes
}

// Follow finds where an old item went. If a hunk holds it, that hunk is returned
// with the place of what replaced it.
func Follow(hunks []Hunk, old int) (now int, within *Hunk) {
	shift := 0
	for i, hunk := range hunks {
		if old < hunk.Old.Start {
			break
		}
		if old < hunk.Old.End {
			return hunk.New.Start, &hunks[i]
		}
		shift = hunk.New.End - hunk.Old.End
	}
	return old + shift, nil
}

// Likest finds the line within a span that shares most words with the one given.
// Their likeness runs from 0, for none, to 1.
func Likest(lines []string, within Span, line string) (at int, likeness float64) {
	words := bareWords(line)
	for i := within.Start; i < within.End; i++ {
		if share := shareInCommon(words, bareWords(lines[i])); share > likeness {
			at, likeness = i, share
		}
	}
	return at, likeness
}

func bareWords(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func shareInCommon(first, second []string) float64 {
	unused := map[string]int{}
	for _, w := range first {
		unused[w]++
	}
	shared := 0
	for _, w := range second {
		if unused[w] > 0 {
			unused[w]--
			shared++
		}
	}
	return float64(2*shared) / float64(max(len(first)+len(second), 1))
}
