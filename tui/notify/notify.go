// Package notify calls a user who is away from the screen: through their terminal,
// and through a command of their own.
package notify

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"ultraplan/agent/environ"
	"ultraplan/agent/process"
	"ultraplan/plan/sys/text"
)

// Event is why the user is called.
type Event string

// The events.
const (
	Needed Event = "needed" // the work waits for the user
	Ended  Event = "ended"  // the work is over, well or not
)

// Note is one call. Its strings may hold anything.
type Note struct {
	Event   Event
	Subject string // the plan's task
	Text    string
}

// line is the note as one safe line. It starts with a word, so nothing can take it for an option or a code.
func (n Note) line() string {
	line := "ultraplan: " + text.Clip(text.Line(n.Text), 200)
	if n.Subject != "" {
		line += " (" + text.Clip(text.Line(n.Subject), 60) + ")"
	}
	return line
}

// Settings are the user's.
type Settings struct {
	Command  string // a line for the shell, or empty
	Terminal string // one of Styles, or empty for auto
	Env      environ.Env
}

// commandTime is how long the user's command may take.
const commandTime = 15 * time.Second

// RunCommand runs the user's command, if there is one, in their home. The note is never
// part of what the shell reads: it is $1, the input and $ULTRAPLAN_MESSAGE. A command that
// is only a program's name gets it as its argument.
func (s Settings) RunCommand(ctx context.Context, note Note) error {
	script := strings.TrimSpace(s.Command)
	if script == "" {
		return nil
	}
	if !strings.ContainsAny(script, " \t\n<>|;&") {
		script += ` "$1"`
	}
	ctx, cancel := context.WithTimeout(ctx, commandTime)
	defer cancel()
	complaint := process.NewClip(400)
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", script, "notify", note.line())
	cmd.Dir = s.Env.Home()
	cmd.Env = s.Env.With("ULTRAPLAN_EVENT="+string(note.Event), "ULTRAPLAN_MESSAGE="+note.line())
	cmd.Stdin = strings.NewReader(note.line() + "\n")
	cmd.Stderr = complaint
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	if err == nil || (cmd.ProcessState != nil && cmd.ProcessState.Success()) {
		return nil // what it left running, such as a sound, is its own affair
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("it was stopped after %s", commandTime)
	}
	cause := strings.TrimSuffix(err.Error()+": "+text.Line(complaint.String()), ": ")
	return fmt.Errorf("the notify command failed: %s; correct the setting notify", cause)
}
