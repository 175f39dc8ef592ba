package results

import (
	"maps"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

var (
	bookkeeping  = text.NewPattern(`^(?:=== PAUSE |PASS$|-* ?generated xml file: .*/ultraplan\.|(?:Test results|JSON report) written to:? .*/ultraplan\.)`)
	goTestSpeaks = text.NewPattern(`^=== (?:RUN|CONT|NAME) +(\S*)`)
	goTestEnds   = text.NewPattern(`^\s*--- (PASS|FAIL|SKIP): (\S+)`)
)

// Unwatched takes out of a command's output what only watching brings about, such as the logs of Go's tests that pass.
type Unwatched struct {
	// Print gets the lines that remain.
	Print func(line string)

	speaker string
	logs    map[string][]string // of the tests that have not ended
}

// Line takes the output's next line.
func (u *Unwatched) Line(line string) {
	speaks, ends := goTestSpeaks().FindStringSubmatch(line), goTestEnds().FindStringSubmatch(line)
	switch {
	case bookkeeping().MatchString(line):
	case speaks != nil:
		u.speaker = speaks[1]
	case ends != nil:
		if ends[1] != "PASS" {
			u.Print(line)
			u.printLog(ends[2])
		}
		u.speaker = ""
		delete(u.logs, ends[2])
	case u.speaker != "" && strings.HasPrefix(line, "    "):
		if u.logs == nil {
			u.logs = map[string][]string{}
		}
		u.logs[u.speaker] = append(u.logs[u.speaker], line)
	default:
		u.Print(line)
	}
}

func (u *Unwatched) printLog(test string) {
	for _, line := range u.logs[test] {
		u.Print(line)
	}
}

// Flush prints the logs of the tests that never ended.
func (u *Unwatched) Flush() {
	for _, test := range slices.Sorted(maps.Keys(u.logs)) {
		u.printLog(test)
	}
	clear(u.logs)
}
