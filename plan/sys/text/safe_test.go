package text

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSafe(t *testing.T) {
	for in, want := range map[string]string{
		"café\t計画 ✔\ufe0f\n": "café\t計画 ✔\ufe0f\n",
		"\x1b[2J\a":          "<U+001B>[2J<U+0007>",
		"\u009b31m\x7f":      "<U+009B>31m<U+007F>",
		"over\rwrite\r\n":    "over<U+000D>write\n",
		"a\u202eb\u200bc":    "a<U+202E>b<U+200B>c",
		"\U000e0041\u3164":   "<U+E0041><U+3164>",
		"\x9b":               "\ufffd",
	} {
		if got := Safe(in); got != want {
			t.Errorf("Safe(%q) = %q, want %q", in, got, want)
		}
	}
	if got := Line(" a\n\tb\x1b "); got != "a b<U+001B>" {
		t.Errorf("Line gave %q", got)
	}
}

func FuzzSafe(f *testing.F) {
	f.Add("\x1b]0;x\a\r\r\n\xff\u2028\U000e0041\x7f")
	f.Fuzz(func(t *testing.T, s string) {
		safe := Safe(s)
		if !utf8.ValidString(safe) || strings.ContainsFunc(safe, Hidden) || Safe(safe) != safe {
			t.Errorf("Safe gave %q", safe)
		}
		if line := Line(s); strings.ContainsAny(line, "\n\t") || Line(line) != line {
			t.Errorf("Line gave %q", line)
		}
		s = strings.ToValidUTF8(s, "")
		encoded, _ := json.Marshal(s)
		escaped := EscapeJSON(string(encoded))
		var back string
		if err := json.Unmarshal([]byte(escaped), &back); err != nil || back != s || strings.ContainsFunc(escaped, Hidden) {
			t.Errorf("EscapeJSON gave %q, %v", escaped, err)
		}
	})
}
