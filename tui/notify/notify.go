// Package notify calls a user who is away from the screen: through their terminal,
// and through a command of their own.
package notify

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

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

// Styles are the values of Settings.Terminal.
var Styles = []string{"auto", "osc9", "osc777", "off"}

// Sequence is what makes the terminal show a note, or "" if that is turned off. A
// terminal that knows no such sequence ignores it.
func (s Settings) Sequence(note Note) string {
	var sequence string
	switch s.style() {
	case "osc9":
		sequence = ansi.Notify(note.line())
	case "osc777":
		body := strings.TrimPrefix(note.line(), "ultraplan: ")
		sequence = ansi.URxvtExt("notify", "ultraplan", strings.ReplaceAll(body, ";", ","))
	default:
		return ""
	}
	// Over SSH, only TERM tells of a tmux on the user's side.
	switch {
	case s.Env.Get("TMUX") != "" || strings.HasPrefix(s.Env.Get("TERM"), "tmux"):
		return ansi.TmuxPassthrough(sequence)
	case s.Env.Get("STY") != "":
		return ansi.ScreenPassthrough(sequence, 0)
	}
	return sequence
}

// style picks one sequence, since a terminal that knows both would show the note twice.
func (s Settings) style() string {
	term := s.Env.Get("TERM")
	switch {
	case s.Terminal != "" && s.Terminal != "auto":
		return s.Terminal
	case term == "linux" || term == "dumb": // the console prints what it does not know
		return "off"
	case strings.HasPrefix(term, "rxvt"), strings.HasPrefix(term, "foot"), len(s.Env.Only("VTE_VERSION", "KONSOLE_VERSION")) > 0:
		return "osc777"
	}
	return "osc9"
}

// Pane is the tmux pane that this program runs in, if any. By default tmux passes no sequence on.
type Pane struct {
	Settings Settings

	once    sync.Once
	restore []string // the arguments that put the pane's option back
}

// Open has tmux pass on this pane's sequences, even while it is out of sight. Only the first call acts.
func (p *Pane) Open() {
	p.once.Do(func() {
		pane := p.Settings.Env.Get("TMUX_PANE")
		if pane == "" {
			return
		}
		const option = "allow-passthrough"
		was, err := p.tmux("show-options", "-p", "-v", "-t", pane, option)
		if err != nil {
			return // before tmux 3.3 there is no such option, and no need for it
		}
		p.restore = []string{"set-option", "-p", "-t", pane, option, was}
		if was == "" {
			p.restore = []string{"set-option", "-p", "-u", "-t", pane, option}
		}
		if _, err := p.tmux("set-option", "-p", "-t", pane, option, "all"); err != nil {
			_, _ = p.tmux("set-option", "-p", "-t", pane, option, "on") // tmux 3.3 knows no more; the bell still rings
		}
	})
}

// Close undoes Open, and keeps a later one from acting.
func (p *Pane) Close() {
	p.once.Do(func() {})
	if p.restore != nil {
		_, _ = p.tmux(p.restore...) // the pane may be gone
	}
}

func (p *Pane) tmux(arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.Settings.Env.LookPath("tmux"), arguments...)
	cmd.Env = p.Settings.Env
	output, err := cmd.Output()
	return strings.TrimSpace(string(output)), err
}
