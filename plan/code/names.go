package code

import (
	"strings"

	"ultraplan/plan/sys/text"
)

// Names lists what source code defines at its outer levels, in the order of the lines.
func Names(source string) (names []string) {
	for line := range strings.Lines(source) {
		if name := DefinedBy(strings.TrimRight(line, "\r\n")); name != "" {
			names = append(names, strings.Clone(name))
		}
	}
	return names
}

const identifier = `([\pL_$][\pL\pN_$]*)`

// openings match a line that starts a definition, in the common languages.
var openings = []text.Pattern{
	text.NewPattern(`^\s*(?:(?:export|default|pub(?:\([a-z]+\))?|public|private|protected|internal|static|final|abstract|sealed|partial|async|unsafe|const|open|override|data|local|declare) )*` +
		`(?:func(?: \([^)]*\))?|function\*?|def|defp|defmodule|fn|fun|sub|class|interface|struct|enum|trait|type|module|record) (?:self\.)?` + identifier + `\s*(?:$|[(\[<{:;=?!]|struct|interface|func|extends|implements|do\b|[\w.\[\]]+$)`),
	// A variable at the top level.
	text.NewPattern(`^(?:export |pub )?(?:const|let|var|static) ` + identifier + `\s*[=:]`),
	// A method with a modifier, or a function of C or its kin.
	text.NewPattern(`^(?:\s+(?:public|private|protected|internal|static|override)|[A-Za-z][\w:]*) [\w<>\[\],.?*&: ]*?` + identifier + `\([^;]*$`),
	// A method of JavaScript or a function of the shell.
	text.NewPattern(`^(?: {0,4}|\t)(?:async |get |set )?` + identifier + `(?:<.*>)?\([^()'"]*\)(?:: [^=]+)? \{$`),
}

var keywords = text.Set("if for while switch catch return function func import require new defined with")

// DefinedBy is the name that a line defines, or "".
func DefinedBy(line string) string {
	// Most lines are deep in a body, and are not worth the patterns' time.
	if indent := len(line) - len(strings.TrimLeft(line, " ")); indent > 4 || strings.HasPrefix(line, "\t\t") || len(line) > 300 {
		return ""
	}
	for _, pattern := range openings {
		if match := pattern().FindStringSubmatch(line); match != nil && !keywords[match[1]] {
			return match[1]
		}
	}
	return ""
}
