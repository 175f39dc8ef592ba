package environ

import (
	"bytes"
	"strings"

	"ultraplan/plan/sys/text"
)

var (
	// privateKey finds one in PEM's form, up to its end or that of the text.
	privateKey = text.NewPattern(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END |$)`)
	longLine   = text.NewPattern(`[A-Za-z0-9+/]{60}`)
	// keyLine finds a whole line of a key, or its last, however they are indented, quoted or escaped. Its groups are what surrounds that.
	keyLine = text.NewPattern(`(\\[nr])?(?:[A-Za-z0-9+/]{60,}=*|[A-Za-z0-9+/]{4,}=*((?:\\[nr]|[^A-Za-z]){1,24}-----END ))`)
)

// withoutPrivateKeys masks each line of the private keys in a text.
func withoutPrivateKeys(s string) string {
	if !strings.Contains(s, "PRIVATE KEY") {
		return s
	}
	return privateKey().ReplaceAllStringFunc(s, func(key string) string {
		if !longLine().MatchString(key) { // it is code that names the markers
			return key
		}
		return keyLine().ReplaceAllString(key, "${1}"+Masked+"${2}")
	})
}

// openKey is where a private key begins that has yet to end in some output, or else the output's length.
func openKey(output []byte) int {
	begins := bytes.LastIndex(output, []byte("-----BEGIN "))
	if rest := output[max(begins, 0):]; begins < 0 || len(rest) > longestSecret || bytes.Contains(rest, []byte("-----END ")) {
		return len(output)
	}
	return begins
}
