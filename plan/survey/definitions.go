package survey

import (
	"path"
	"strings"
)

// IsCode reports whether a file's name is that of source code that the project itself wrote.
func IsCode(file string) bool {
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		if foreignFolders[folder] {
			return false
		}
	}
	return codeExtensions[path.Ext(file)]
}

// Definitions lists the names that source code defines, in the order of their lines.
func Definitions(source string) (names []string) {
	for line := range strings.Lines(source) {
		if name := definedBy(strings.TrimRight(line, "\r\n")); name != "" && !isComment(line) {
			names = append(names, strings.Clone(name))
		}
	}
	return names
}
