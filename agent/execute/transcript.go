package execute

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Runner is who ran a command.
type Runner string

// The values of Runner.
const (
	ByAgent        Runner = "agent"
	ByVerification Runner = "verification"
	BySetUp        Runner = "set-up"
)

// Command is one that ran in an execution, with its secrets masked. Its texts are not safe to show.
type Command struct {
	By      Runner    `json:"by"`
	Step    int       `json:"step,omitempty"`
	Command string    `json:"command"`
	Time    time.Time `json:"time"`
	// ExitCode is nil if it still runs, or was stopped.
	ExitCode *int    `json:"exit_code"`
	Seconds  float64 `json:"seconds"`
	Output   string  `json:"output"`
}

// transcriptLine is a line of a transcript's file: a command's start, a line of its output, or its end.
type transcriptLine struct {
	Of      int64    `json:"of"` // the command's start, in nanoseconds
	Began   *Command `json:"began,omitempty"`
	Printed string   `json:"printed,omitempty"`
	Exit    *int     `json:"exit,omitempty"`
	Seconds float64  `json:"seconds,omitempty"`
}

const (
	// keptLines is how many lines are kept at each end of a command's output.
	keptLines = 5000
	// transcriptLife is how long a transcript is kept after its last command.
	transcriptLife = 90 * 24 * time.Hour
)

// transcripts lie in the user's state folder, where neither git clean nor a clone reaches them.
func transcripts(userState disk.Folder) disk.Folder { return userState.Sub("commands") }

func transcriptName(of *state.Origin) string { return text.Hash(of.ID)[:32] + ".jsonl" }

// ReadCommands gives the commands of an execution, in the order in which they began.
func ReadCommands(userState disk.Folder, of *state.Origin) (all []Command, _ error) {
	data, err := transcripts(userState).Read(transcriptName(of))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	index, outputs := map[int64]int{}, map[int][]string{}
	for raw := range bytes.Lines(data) {
		var line transcriptLine
		if json.Unmarshal(raw, &line) != nil {
			continue // a kill cut it short
		}
		if line.Began != nil {
			index[line.Of], all = len(all), append(all, *line.Began)
		}
		switch at, known := index[line.Of]; {
		case known && line.Printed != "":
			outputs[at] = append(outputs[at], line.Printed)
		case known:
			all[at].ExitCode, all[at].Seconds = line.Exit, line.Seconds
		}
	}
	for at, lines := range outputs {
		all[at].Output = strings.Join(lines, "")
	}
	return all, err
}

// watchedCommand shows a command in the activity as it runs, and keeps it in the transcript. It is safe for
// concurrent use, and a nil one does nothing.
type watchedCommand struct {
	log    *conversation.Log
	serial int
	began  time.Time

	mu    sync.Mutex
	file  *os.File // nil if the transcript cannot be written
	count int
	last  []string // lines past the first keptLines
}

// watch begins the record of a command, whose text and lines must be masked. A transcript that cannot be written stops no work.
func (c *core) watch(by Runner, step int, command string) *watchedCommand {
	w := &watchedCommand{log: c.log, serial: c.log.BeginCommand(command), began: time.Now()}
	err := transcripts(c.userState).Do(true, func(root *os.Root) (err error) {
		w.file, err = root.OpenFile(transcriptName(c.execution().Origin), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		return err
	})
	if err != nil {
		c.log.Add(conversation.Warning, "This command's output cannot be kept: "+err.Error())
	}
	w.write(transcriptLine{Began: &Command{By: by, Step: step, Command: command, Time: w.began.UTC()}})
	return w
}

// watching gives watch for the commands that belong to no step.
func (c *core) watching(by Runner) func(command string) *watchedCommand {
	return func(command string) *watchedCommand { return c.watch(by, 0, command) }
}

// write starts on a new line, after whatever a kill has left.
func (w *watchedCommand) write(line transcriptLine) {
	if w.file == nil {
		return
	}
	line.Of = w.began.UnixNano()
	encoded, _ := json.Marshal(line) // its fields all have an encoding
	if _, err := w.file.Write(append([]byte("\n"), encoded...)); err != nil {
		w.log.Add(conversation.Warning, "The rest of this command's output cannot be kept: "+err.Error())
		w.file.Close()
		w.file = nil
	}
}

func (w *watchedCommand) print(line string) {
	if w == nil {
		return
	}
	w.log.Print(w.serial, line)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.count++
	if w.count <= keptLines {
		w.write(transcriptLine{Printed: line + "\n"})
		return
	}
	if len(w.last) == 2*keptLines {
		w.last = slices.Delete(w.last, 0, keptLines)
	}
	w.last = append(w.last, line+"\n")
}

// end takes the exit code, unless there is an error.
func (w *watchedCommand) end(code int, err error) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	last := w.last[max(len(w.last)-keptLines, 0):]
	if missing := w.count - keptLines - len(last); missing > 0 {
		w.write(transcriptLine{Printed: fmt.Sprintf("[%s left out]\n", text.Count(missing, "line"))})
	}
	w.write(transcriptLine{Printed: strings.Join(last, "")})
	took := time.Since(w.began).Round(time.Millisecond)
	ended, fault := transcriptLine{Exit: &code, Seconds: took.Seconds()}, ""
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		ended.Exit, fault = nil, "stopped at its time limit"
	case errors.Is(err, context.Canceled):
		ended.Exit, fault = nil, conversation.Stopped
	case err != nil:
		ended.Exit, fault = nil, err.Error()
	case code != 0:
		fault = fmt.Sprint("exit code ", code)
	}
	w.write(ended)
	w.file.Close()
	w.log.EndCommand(w.serial, fault, took)
}
