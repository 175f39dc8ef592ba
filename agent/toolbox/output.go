package toolbox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"ultraplan/agent"
	"ultraplan/plan/sys/text"
)

// This file shortens what commands print, and keeps the rest for a model that asks.

const (
	// MaxKept is how many bytes of one command's output are kept.
	MaxKept     = 16 << 20
	keptOutputs = 20

	// An output of at most shortOutput bytes is given whole. Of a longer one, this many are given.
	shortOutput = 8 << 10
	passingRoom = 2 << 10
	failingRoom = 8 << 10
	// widestOutput is the length at which a line of it is broken.
	widestOutput = 400
)

// Outputs keeps the latest long outputs. The zero value is ready, and is safe for concurrent use.
type Outputs struct {
	mu   sync.Mutex
	kept []string // by their number less one; the oldest are emptied
}

// Shorten gives what a model is shown of a command's output, which must be masked.
func (o *Outputs) Shorten(output string, failed bool) string {
	if len(output) <= shortOutput {
		return output
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept = append(o.kept, output)
	clear(o.kept[:max(0, len(o.kept)-keptOutputs)])
	room := passingRoom
	if failed {
		room = failingRoom
	}
	return Digest(output, room) + fmt.Sprintf("[This is a part of output %d. `read_output` gives the rest.]\n", len(o.kept))
}

type outputArguments struct {
	Output  int    `json:"output" jsonschema:"its number"`
	Pattern string `json:"pattern,omitempty" jsonschema:"a regular expression, to get only the lines that match"`
	Offset  int    `json:"offset,omitempty" jsonschema:"the first line, counted from 1"`
	Limit   int    `json:"limit,omitempty"`
}

// Tool is `read_output`.
func (o *Outputs) Tool() agent.Tool {
	return agent.NewTool("read_output", "Read an output that was shortened.", func(_ context.Context, a outputArguments) (string, error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		if a.Output < 1 || a.Output > len(o.kept) || o.kept[a.Output-1] == "" {
			return "", fmt.Errorf("there is no output %d: only the last %d that were shortened in this run are kept; run the command again", a.Output, keptOutputs)
		}
		wanted, err := regexp.Compile(a.Pattern)
		if err != nil {
			return "", fmt.Errorf("%w; correct the pattern", err)
		}
		return numbered(outputLines(o.kept[a.Output-1]), a.Offset, cmp.Or(max(a.Limit, 0), defaultLines), wanted.MatchString), nil
	})
}

// outputLines breaks a line that is too long to be shown.
func outputLines(output string) (lines []string) {
	for line := range strings.Lines(output) {
		for part := range slices.Chunk([]byte(line), widestOutput) {
			lines = append(lines, string(part))
		}
	}
	return lines
}

// The lines that test runners and compilers print of a failure, of what may be one, and of a pass.
var (
	failureLine = text.NewPattern(`\bFAIL(ED|URES?)?\b|^\s*(not ok|panic:|fatal error:|Traceback|E {3}|[●✕✗×✖]|\d+\) )|AssertionError|\berror(\[\w+\]| \w+)?:|panicked at|\bERR!`)
	doubtLine   = text.NewPattern(`(?i)fail|error|exception|fatal|warning|expected|not found|cannot|can't|unable|denied|refused|no such|fault\b|killed|\*\*\*|^\s*\S+\.\w+:\d+`)
	passLine    = text.NewPattern(`^\s*(=== (RUN|PAUSE|CONT|NAME)|--- PASS|ok\b|PASS\b|[✓✔])|\bPASSED\b|\.\.\. ok\s*$`)
)

// lineKind is what a line of output tells of.
type lineKind int

const (
	plainKind lineKind = iota
	passKind
	failureKind
	doubtKind
)

// kindOf takes a pass at its word, but for a part of a long line, which may tell of many tests.
func kindOf(line string) lineKind {
	fails := failureLine().MatchString(line)
	switch {
	case passLine().MatchString(line) && (len(line) < widestOutput || !fails):
		return passKind
	case fails:
		return failureKind
	case doubtLine().MatchString(line):
		return doubtKind
	}
	return plainKind
}

// shapeOf is a line without its numbers.
func shapeOf(line string) string { return strings.Join(strings.FieldsFunc(line, unicode.IsDigit), "0") }

// The ranks of lines, the most telling first. One that only stands near a line ranks lower by their distance.
const (
	summaryRank, failureRank, doubtRank, startRank, leftOutRank = -5, 0, 14, 16, 1000
	// maxAlike is how many lines count that differ only in their numbers.
	maxAlike = 3
)

// rankLines ranks an output's end, its failures, its doubtful lines and its start, each with the lines near it.
func rankLines(lines []string) []int {
	ranks := slices.Repeat([]int{leftOutRank}, len(lines))
	mark := func(at, rank, reach int) {
		for i := max(at-reach, 0); i <= min(at+reach, len(lines)-1); i++ {
			ranks[i] = min(ranks[i], rank+max(i-at, at-i))
		}
	}
	kinds, alike := map[string]lineKind{}, map[string]int{}
	var passes []int
	failed := false
	for i, line := range lines {
		shape := shapeOf(line)
		if alike[shape] == 0 {
			kinds[shape] = kindOf(line)
		}
		alike[shape]++
		repeats := 0
		if alike[shape] > maxAlike {
			repeats = 2 * doubtRank
		}
		switch kinds[shape] {
		case passKind:
			passes = append(passes, i)
		case failureKind:
			failed = true
			mark(i, failureRank+repeats, 30)
		case doubtKind:
			mark(i, doubtRank+repeats, 2)
		}
	}
	if !failed {
		for _, i := range oddLines(lines) {
			mark(i, doubtRank, 0)
		}
	}
	mark(len(lines)-1, failureRank, 20)
	for _, i := range passes {
		ranks[i] = leftOutRank
	}
	mark(0, startRank, 4)
	mark(len(lines)-1, summaryRank, 5)
	return ranks
}

// oddLines gives the indexes of the lines whose last word few others end in, if those are few.
func oddLines(lines []string) (odd []int) {
	ending := map[string][]int{}
	for i, line := range lines {
		shape := shapeOf(strings.TrimSpace(line))
		last := shape[strings.LastIndexByte(shape, ' ')+1:]
		ending[last] = append(ending[last], i)
	}
	for _, alike := range ending {
		if len(alike) <= maxAlike {
			odd = append(odd, alike...)
		}
	}
	if len(odd) > len(lines)/20 {
		return nil
	}
	return odd
}

// Digest is about room bytes of an output, if it has more: its summary, and its failures wherever they stand.
func Digest(output string, room int) string {
	if len(output) <= room {
		return output
	}
	const gap = "[lines %d-%d left out]\n"
	lines := outputLines(output)
	ranks := rankLines(lines)
	var best []int
	for i, rank := range ranks {
		if rank < leftOutRank {
			best = append(best, i)
		}
	}
	slices.SortStableFunc(best, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	chosen := map[int]string{}
	for _, i := range best {
		line := shorten(lines[i], widestOutput) + "\n"
		room -= len(line)
		if chosen[i-1] == "" && chosen[i+1] == "" {
			room -= len(gap)
		}
		if room < 0 {
			break
		}
		chosen[i] = line
	}
	var out strings.Builder
	next := 0
	for _, i := range slices.Sorted(maps.Keys(chosen)) {
		if i > next {
			fmt.Fprintf(&out, gap, next+1, i)
		}
		out.WriteString(chosen[i])
		next = i + 1
	}
	return out.String()
}
