package environ

import (
	"strings"

	"ultraplan/plan/sys/text"
)

var (
	// privateKey finds one in PEM's form, up to its end or that of the text.
	privateKey = text.NewPattern(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END |$)`)
	// keyPart finds a whole line of such a key, or its last, however they are indented, quoted or escaped. Its groups are what surrounds that.
	keyPart = text.NewPattern(`(\\[nr])?(?:[A-Za-z0-9+/]{60,}=*|[A-Za-z0-9+/]{4,}=*((?:(?:\\[nr]|[^A-Za-z]){1,24}|\r?\n.*)-----END ))`)
	// lastKeyLine finds what surrounds the line above a key's END, for a text that begins below its BEGIN.
	lastKeyLine = text.NewPattern(`(?m)(^[^A-Za-z0-9\n]*)[A-Za-z0-9+/]{8,}=*((?:\\[nr]|[ "',+\r])*\n[^A-Za-z\n]*-----END [A-Z ]*PRIVATE KEY)`)
	// loneKeyLine finds, as its second group, a line in the form of a key's, as a diff, a search or a part of a file shows it.
	loneKeyLine = text.NewPattern(`(?m)(^[^A-Za-z\n]*?|[:-]\d+[:-][ \t"']*)([A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?)((?:\\[nr]|[ "',+\r])*$)`)
)

// withoutPrivateKeys masks each line of the private keys in a text. Without its BEGIN, a line of a certificate looks the same.
func withoutPrivateKeys(s string) string {
	if strings.Contains(s, "PRIVATE KEY") {
		s = lastKeyLine().ReplaceAllString(s, "${1}"+Masked+"${2}")
	}
	if !hasLongBase64(s) {
		return s
	}
	s = privateKey().ReplaceAllStringFunc(s, func(key string) string {
		if !hasLongBase64(key) { // it is code that names the markers
			return key
		}
		return keyPart().ReplaceAllString(key, "${1}"+Masked+"${2}")
	})
	return loneKeyLine().ReplaceAllStringFunc(s, func(line string) string {
		parts := loneKeyLine().FindStringSubmatch(line)
		if isHash := parts[2] == strings.ToLower(parts[2]) || parts[2] == strings.ToUpper(parts[2]); isHash {
			return line
		}
		return parts[1] + Masked + parts[3]
	})
}

// hasLongBase64 is a quick look for as many such characters in a row as a key's line has.
func hasLongBase64(s string) bool {
	const alphabet, lineLength = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/", 64
	run := 0
	for i := 0; i < len(s) && run < lineLength; i++ {
		run++
		if strings.IndexByte(alphabet, s[i]) < 0 {
			run = 0
		}
	}
	return run == lineLength
}
