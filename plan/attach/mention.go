// Package attach finds the files that a user's text names, keeps copies of those that
// are not the repository's own text, and writes them out for a model. Only text that the
// user submits is searched, never a model's or a file's that came with a clone.
package attach

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ultraplan/plan/sys/text"
)

// mention is a stretch of text that may name a file.
type mention struct {
	name     string // as the text has it
	target   string // without its @, quotes and escapes
	explicit bool   // it begins with @
}

// mentionPattern matches @ and a path, a path from the top or from home, and the name of an image.
var mentionPattern = text.NewPattern(`(?:^|[^\w@/.:~\\-])(@"[^"\n]+"|"~?/[^"\n]+"|'~?/[^'\n]+'|` +
	`(?:@|file://|~?/)(?:\\ |\S)+|[\w.][\w./-]*\.(?i:png|jpe?g|gif|webp)\b)`)

// mentions gives, for each stretch that may name a file, its readings from the longest to the shortest.
func mentions(words string, limit int) (all [][]mention) {
	for _, match := range mentionPattern().FindAllStringSubmatch(words, limit) {
		var readings []mention
		for _, name := range shortenings(match[1]) {
			target, explicit := strings.CutPrefix(name, "@")
			target = unquote(target)
			if strings.Trim(target, "./~") != "" {
				readings = append(readings, mention{name: name, target: target, explicit: explicit})
			}
		}
		if len(readings) > 0 {
			all = append(all, readings)
		}
	}
	return all
}

// shortenings are a word, and the word without what a sentence may have put after it.
func shortenings(word string) []string {
	const closing = ".,;:!?)]}>\"'`*"
	all := []string{word}
	if i := strings.IndexFunc(word, func(r rune) bool { return r >= utf8.RuneSelf }); i > 0 {
		all = append(all, word[:i])
	}
	trimmed := strings.TrimRightFunc(word, func(r rune) bool {
		widePunctuation := r >= utf8.RuneSelf && unicode.IsPunct(r)
		return strings.ContainsRune(closing, r) || widePunctuation
	})
	all = append(all, trimmed, strings.TrimSuffix(trimmed, "'s"))
	slices.SortStableFunc(all, func(a, b string) int { return len(b) - len(a) })
	return slices.Compact(all)
}

var escaped = text.NewPattern(`\\([^\w/.])`)

// unquote undoes the ways in which a terminal or a person spells a path.
func unquote(word string) string {
	if n := len(word); n > 2 && word[0] == word[n-1] && text.HasAnyPrefix(word, `"`, "'") {
		return strings.ReplaceAll(word[1:n-1], `'\''`, `'`)
	}
	if address, err := url.Parse(word); err == nil && address.Scheme == "file" {
		return address.Path
	}
	return escaped().ReplaceAllString(word, "$1")
}

// Spell writes a path as a mention.
func Spell(path string) string {
	if strings.ContainsFunc(path, unicode.IsSpace) {
		return `@"` + path + `"`
	}
	return "@" + path
}

var droppedWord = text.NewPattern(`'(?:'\\''|[^'\n])+'|"[^"\n]+"|(?:\\.|\S)+`)

// Dropped gives the files of a paste that is only absolute paths of files, which is
// what a terminal sends when files are dropped on it. Any other paste has none.
func Dropped(paste string) []string {
	const longest = 16 << 10
	if len(paste) > longest {
		return nil
	}
	byLine := strings.FieldsFunc(strings.TrimSpace(paste), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, paths := range [][]string{droppedWord().FindAllString(paste, -1), byLine} {
		for i, word := range paths {
			paths[i] = asNamed(unquote(word))
		}
		if len(paths) > 0 && !slices.ContainsFunc(paths, isNoFile) {
			return paths
		}
	}
	return nil
}

// asNamed gives a screenshot's name the narrow space of its time back, if a terminal has made that a plain one.
func asNamed(path string) string {
	if isNoFile(path) {
		return strings.NewReplacer(" AM", "\u202fAM", " PM", "\u202fPM").Replace(path)
	}
	return path
}

func isNoFile(path string) bool {
	if !filepath.IsAbs(path) {
		return true
	}
	info, err := os.Stat(path)
	return err != nil || !info.Mode().IsRegular()
}
