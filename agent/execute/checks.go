package execute

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"ultraplan/agent/environ"
	"ultraplan/agent/process"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

const (
	maxOutput = 48 << 10 // bytes kept of a command's output: its start and its end
	maxLine   = 2 << 10
)

// checkRunner runs the commands of a verification in one place.
type checkRunner struct {
	start func(ctx context.Context, command string, output io.Writer) (exit, error)
	limit time.Duration // on each command; 0 is none
	mask  func() environ.Mask
	show  func(line string)
}

// run gives the results of the commands, up to the first that fails.
func (c checkRunner) run(ctx context.Context, commands []string) ([]state.Result, error) {
	results := []state.Result{}
	for _, command := range commands {
		result, err := c.runOne(ctx, command)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
		if !result.Passed() {
			break
		}
	}
	return results, nil
}

func (c checkRunner) runOne(ctx context.Context, command string) (state.Result, error) {
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	if c.limit > 0 {
		timer := time.AfterFunc(c.limit, cancel)
		defer timer.Stop()
	}
	kept := process.NewClip(maxOutput)
	lines := &lineWriter{line: func(line string) {
		_, _ = io.WriteString(kept, line+"\n") // a Clip takes anything
		c.show(line)
	}}
	start, output := time.Now(), c.mask().Writer(lines)
	ended, err := c.start(limited, command, output)
	output.Close()
	lines.flush()
	timedOut := errors.Is(err, context.Canceled)
	switch {
	case ctx.Err() != nil:
		return state.Result{}, context.Cause(ctx)
	case err != nil && !timedOut:
		return state.Result{}, err
	}
	return state.Result{
		Command: command, ExitCode: ended.code, TimedOut: timedOut, Obstacle: ended.obstacle,
		Seconds: time.Since(start).Round(time.Millisecond).Seconds(), Output: kept.String(),
	}, nil
}

var styling = text.NewPattern(`\x1b\[[0-9;?]*[A-Za-z]`)

// lineWriter hands on each line as a terminal would be left showing it, without colours.
type lineWriter struct {
	line    func(string)
	partial []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		w.partial = append(w.partial, piece...)
		if len(w.partial) >= maxLine || bytes.HasSuffix(piece, []byte("\n")) {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) == 0 {
		return
	}
	line := strings.TrimRight(string(w.partial), "\r\n")
	w.partial = w.partial[:0]
	w.line(styling().ReplaceAllString(line[strings.LastIndexByte(line, '\r')+1:], ""))
}
