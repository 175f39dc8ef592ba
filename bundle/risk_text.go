package bundle

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"ultraplan/plan/sys/text"
)

// hiddenIn names the first character of s that a reader would not see, or "".
func hiddenIn(s string) string {
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if text.Hidden(r) {
			return fmt.Sprintf("holds a hidden character, U+%04X", r)
		}
	}
	return ""
}

// twins are the Cyrillic and Greek letters that are drawn like Latin ones.
const twins = "аеорсухіјѕԁһӏԛԝАВЕКМНОРСТХІЈЅοανρικΑΒΕΖΗΙΚΜΝΟΡΤΥΧ"

var (
	letters  = text.NewPattern(`\pL+`)
	punycode = text.NewPattern(`(?i)[/.:]xn--`)
)

// lookAlikeIn names the first character of s that can pass for an ASCII one, or
// "". A word that is plainly in another script is left alone.
func lookAlikeIn(s string) string {
	if punycode().MatchString(s) {
		return "holds a punycode host name, which can stand for look-alike letters"
	}
	for _, r := range s {
		if r > unicode.MaxASCII && passesForASCII(r) {
			return lookAlike(r)
		}
	}
	for _, word := range letters().FindAllString(norm.NFC.String(s), -1) {
		twin := strings.IndexAny(word, twins)
		foreign := strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII && !strings.ContainsRune(twins, r) })
		if twin >= 0 && !foreign {
			return lookAlike([]rune(word[twin:])[0])
		}
	}
	return ""
}

func passesForASCII(r rune) bool {
	folded := norm.NFKC.String(string(r))
	return len(folded) == 1 || strings.ContainsRune("‐‑‒–−∕⁄∗ǀɡ", r)
}

func lookAlike(r rune) string { return fmt.Sprintf("holds a look-alike character, %c (U+%04X)", r, r) }
