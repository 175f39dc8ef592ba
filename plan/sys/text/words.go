package text

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Hash identifies exact content.
func Hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])
}

var notInSlug = NewPattern(`[^a-z0-9]+`)

// Slug makes a folder name of a task: at most 60 of a-z, 0-9 and hyphens.
func Slug(task string) string {
	slug := strings.Trim(notInSlug().ReplaceAllString(strings.ToLower(task), "-"), "-")
	slug = strings.TrimRight(slug[:min(len(slug), 60)], "-")
	if slug == "" {
		return "task"
	}
	return slug
}

// Count writes a number with its noun: "1 file", "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Few names the first three of some things on one line that is safe to show, and counts the rest.
func Few(names []string) string { return Line(List(names, 3)) }

// List joins at most so many names with commas, and counts the rest: "a, b and 4 more".
func List(names []string, most int) string {
	if more := len(names) - most; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), more)
	}
	return strings.Join(names, ", ")
}

// Clip cuts s to at most limit bytes, between characters, and marks the cut with an ellipsis.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}

// Set holds the words of a list that is parted by white space.
func Set(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// Distance counts the insertions, deletions, substitutions and swaps of
// neighbours that turn a into b.
func Distance(a, b string) int {
	s, t := []rune(a), []rune(b)
	older := make([]int, len(t)+1)
	old := make([]int, len(t)+1)
	row := make([]int, len(t)+1)
	for j := range old {
		old[j] = j
	}
	for i := range s {
		row[0] = i + 1
		for j := range t {
			cost := 1
			if s[i] == t[j] {
				cost = 0
			}
			row[j+1] = min(old[j+1]+1, row[j]+1, old[j]+cost)
			if swapped := min(i, j) > 0 && s[i] == t[j-1] && s[i-1] == t[j]; swapped {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, old, row = old, row, older
	}
	return old[len(t)]
}

// Size writes a number of bytes for a person: "812 bytes", "12 KB", "1.5 MB".
func Size(bytes int) string {
	switch {
	case bytes < 1<<10:
		return Count(bytes, "byte")
	case bytes < 1<<20:
		return fmt.Sprintf("%d KB", (bytes+1<<9)>>10)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(bytes)/(1<<20)), ".0") + " MB"
}

// HasAnyPrefix reports whether s starts with one of the prefixes.
func HasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// Pattern gives a regular expression that is compiled at its first use, so that
// start-up pays for none. It is safe for concurrent use.
type Pattern func() *regexp.Regexp

// NewPattern is the Pattern of an expression, which must be valid.
func NewPattern(expression string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
