package text

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
)

// TOMLFault gives the line and the plain cause of an error from decoding source, or 0 if it names no place.
func TOMLFault(source string, err error) (line int, cause string) {
	invalid, placed := errors.AsType[*toml.DecodeError](err)
	if !placed {
		return 0, ""
	}
	line, column := invalid.Position()
	cause = strings.TrimPrefix(invalid.Error(), "toml: ")
	if strings.HasPrefix(cause, "cannot ") { // the library goes on to name Go types
		return line, "this setting takes another kind of value"
	}
	if lines := strings.Split(source, "\n"); line <= len(lines) && column > 0 && column <= len(lines[line-1]) {
		switch at := []rune(lines[line-1][column-1:])[0]; {
		case at > unicode.MaxASCII && unicode.IsSpace(at):
			cause = fmt.Sprintf("a no-break or other special space (U+%04X) stands where a plain one belongs", at)
		case at > unicode.MaxASCII:
			cause = fmt.Sprintf("%s (U+%04X) stands where a plain character belongs", Line(string(at)), at)
		}
	}
	return line, cause
}
