package text

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Hidden reports whether r would act on a terminal, or be invisible on it.
func Hidden(r rune) bool {
	if r < 0x7f {
		return r < ' ' && r != '\n' && r != '\t'
	}
	// The two selectors that choose between an emoji and its plain form are left alone.
	if r == 0xfe0e || r == 0xfe0f {
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Safe spells out every hidden character, as in <U+001B>. Tabs and newlines stay.
func Safe(s string) string {
	s = strings.ToValidUTF8(strings.ReplaceAll(s, "\r\n", "\n"), "\ufffd")
	if !strings.ContainsFunc(s, Hidden) {
		return s
	}
	var out strings.Builder
	for _, r := range s {
		if Hidden(r) {
			fmt.Fprintf(&out, "<U+%04X>", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line fits text for one row: hidden characters are spelt out, and each run of white space becomes one space.
func Line(s string) string {
	return strings.Join(strings.Fields(Safe(s)), " ")
}

// Command fits a shell's command for one row. It shows where each line ended, since that parts two commands.
func Command(s string) string {
	return Line(strings.NewReplacer("\\\n", " ", "\n", " ⏎ ").Replace(strings.TrimSpace(s)))
}

// EscapeJSON writes each hidden character of a JSON text as a \u escape, which
// leaves its value unchanged.
func EscapeJSON(encoded string) string {
	var out strings.Builder
	for _, r := range encoded {
		if r < ' ' || !Hidden(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// JSON is a value indented by 2, with & < and > as they are, and with no final line break.
func JSON[T any](value T) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n"), err
}

var styling = NewPattern(`\x1b\[[0-9;?]*[A-Za-z]`)

// Unstyled is a program's output without its colours.
func Unstyled(output string) string {
	if !strings.Contains(output, "\x1b") {
		return output
	}
	return styling().ReplaceAllString(output, "")
}
