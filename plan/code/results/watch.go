package results

import (
	_ "embed"
	"strings"

	"ultraplan/plan/sys/text"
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

var bookkeeping = text.NewPattern(`^(?:=== (?:RUN|PAUSE|CONT|NAME) |\s*--- PASS: |PASS$|-* ?generated xml file: .*/ultraplan\.|` +
	`(?:Test results|JSON report) written to:? .*/ultraplan\.)`)

// IsBookkeeping reports whether a line of output is one that only watching brings about.
func IsBookkeeping(line string) bool { return bookkeeping().MatchString(line) }
