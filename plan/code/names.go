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

var (
	// head is a line up to its parameters or its value. A receiver of Go's and a visibility of Rust's are neither.
	head       = text.NewPattern(`^\s*(?:func \([^)]*\)|pub\(\w+\))?[^(={'"]*`)
	identifier = text.NewPattern(`[\pL_$][\pL\pN_$]*`)
	// afterName tells code from prose that happens to have a keyword.
	afterName = text.NewPattern(`^\s*(?:$|[(\[<{:;=?!]|(?:struct|interface|func|extends|implements|do)\b|[\w.\[\]]*[\w\]]$)`)
	variable  = text.NewPattern(`\b(?:const|let|var|val|static)\s+(?:mut\s+)?\$?$`)
	// notACall is a line with a modifier, or with plain parameters and no call's ending.
	notACall = text.NewPattern(`^\s+(?:public|private|protected|internal|static|override) [^;]*$|^\w[^(]* \W?\w+\([^;'"]*$|^[^(]*\([^()'"]*\)[^(]*\{$`)
	keywords = text.Set("if for while switch catch return function func import require new defined with extends foreach async self pub class")
)

// DefinedBy is the name that a line declares at the outer levels of a file, or "".
func DefinedBy(line string) string {
	// Most lines are deep in a body, and are not worth the patterns' time.
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	isDeep := indent > 4 || strings.HasPrefix(line, "\t\t")
	if isDeep || len(line) > 300 || IsComment(line[indent:]) {
		return ""
	}
	for _, at := range identifier().FindAllStringIndex(head().FindString(line), -1) {
		before, name, after := line[:at[0]], line[at[0]:at[1]], line[at[1]:]
		if !keywords[name] && declares(before, after) && isOuter(before, after) {
			return name
		}
	}
	return ""
}

// isOuter leaves out the declarations of local variables, and what may as well be a call or prose.
func isOuter(before, after string) bool {
	switch {
	case variable().MatchString(before) && !strings.HasPrefix(after, "("):
		return !text.HasAnyPrefix(before, " ", "\t") && text.HasAnyPrefix(strings.TrimSpace(after), "=", ":")
	case afterKeyword().MatchString(before):
		return afterName().MatchString(after)
	}
	return notACall().MatchString(before + "name" + after)
}
