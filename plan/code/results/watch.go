package results

import (
	_ "embed"
	"strings"
)

// Mark ends a watched command's own output. The runners' reports follow it.
const Mark = "\x1eultraplan-report:"

//go:embed watch.sh
var watcher string

// Watch gives shell text that runs a script as it is written, and has its runners tell of each test.
// The reports come at the end of the output, so they leave a sandbox as that does.
func Watch(script string) string {
	return "set -- '" + strings.ReplaceAll(script, "'", `'\''`) + "'\n" + watcher
}

// Borrowed gives a file of a worktree's main checkout that a watched command has loaded as code, or "".
func Borrowed(output string) string {
	_, reports, _ := strings.Cut(output, Mark)
	_, rest, _ := strings.Cut(reports, "\nborrowed: ")
	file, _, _ := strings.Cut(rest, "\n")
	return file
}
