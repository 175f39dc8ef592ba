package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/process"
	"ultraplan/agent/toolbox"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// calls sees each call of the agent through: it is judged, run and recorded. It is safe for concurrent use.
type calls struct {
	*core
	judge     *judge
	shell     *shell
	recording *recording
	list      *checklist

	turn    atomic.Pointer[turn] // while it is nil, every call is refused
	running atomic.Int32         // the commands that the agent waits for
}

func (c *calls) begin(t *turn) {
	c.recording.takeUntold() // what changed before is no business of this turn
	c.turn.Store(t)
}

// end stops the calls of a turn, and records what they have changed.
func (c *calls) end(t *turn) error {
	t.endCommands()
	err := c.recording.end(everyCall)
	if end := t.ending.Load(); end != nil {
		err = cmp.Or(err, c.recording.claim(end.ownFiles))
	}
	return err
}

// admit is Grant.Judge: every call but those of host tools waits for it.
func (c *calls) admit(ctx context.Context, call agent.Call) agent.Verdict {
	paused := agent.Verdict{Reason: "The run is being paused."}
	t := c.turn.Load()
	if t == nil {
		return agent.Verdict{Reason: errNoStep.Error()}
	}
	ctx, cancel := endingWith(ctx, t.ctx)
	defer cancel()
	reason, err := c.judge.refusalReason(ctx, call)
	if err != nil {
		return paused
	}
	// The watcher would notice a changed plan too, but perhaps a call too late.
	err = c.intact()
	if err == nil && reason == "" && t.ctx.Err() == nil {
		err = c.recording.begin(t.step, call)
	}
	if err != nil {
		t.cancel(err)
	}
	if t.ctx.Err() != nil {
		return paused
	}
	if reason == "" && call.Command != "" {
		c.log.Explained(call.ID)
	}
	if reason == "" {
		return agent.Verdict{Allow: true}
	}
	refusal := state.Refused{Step: t.step, Call: c.names.describe(call), Reason: reason}
	c.log.Explained(call.ID)
	c.log.Add(conversation.Warning, "Refused "+refusal.Call+": "+reason)
	_ = c.record(refusal) // a failure stops the activity
	return agent.Verdict{Reason: "Refused: " + reason + ". Do not work around this. If the step needs it, finish the step as blocked."}
}

// runCommand is Grant.Shell, for a command that has been admitted. No command can tick a box.
func (c *calls) runCommand(ctx context.Context, command agent.ShellCommand, output io.Writer) (int, error) {
	t := c.turn.Load()
	if t == nil {
		return 0, errNoStep
	}
	return t.runCommand(ctx, func(ctx context.Context) (int, error) {
		ended, err := c.runRecorded(ctx, t, command, output)
		if err == nil && ended.obstacle != "" {
			c.explainObstacle(t, ended, output)
		}
		return ended.code, err
	})
}

func (c *calls) runRecorded(ctx context.Context, t *turn, command agent.ShellCommand, output io.Writer) (ended exit, err error) {
	c.list.hold()
	defer c.list.release()
	c.running.Add(1)
	defer c.running.Add(-1)
	c.status.setDoing(c.name(t.step) + ": running " + c.shell.mask().Text(command.Text))
	run := func(ctx context.Context, output io.Writer) (exit, error) { return c.run(ctx, t, command, output) }
	if path := t.servers.guard(t.commandsCtx, c.shell.box.Load(), command.Server); path != "" {
		stopped := "The servers were stopped, since they could have read " + text.Line(relative(c.repo.Root, path)) + ", which was saved meanwhile."
		c.log.Add(conversation.Warning, stopped)
		fmt.Fprintf(output, "[%s Start them again if you need them.]\n", stopped)
	}
	if command.Server {
		ended, err = t.servers.start(t.commandsCtx, command.Text, output, run)
		if err == nil && ended.code == 0 {
			err = c.recording.beginServer(t.step, command.Text)
		}
	} else {
		whole := process.NewClip(toolbox.MaxKept)
		ended, err = run(ctx, whole)
		fmt.Fprint(output, c.printed.Shorten(whole.String(), err != nil || ended.code != 0))
	}
	// Of several calls with this text, the one that ends is as good as any.
	found := false
	c.recordEnd(t, func(call work.Call) bool {
		ends := !found && call.Command == command.Text
		found = found || ends
		return ends
	})
	t.servers.tellEnded(output)
	c.recording.tellUnsure(output)
	return ended, err
}

func (c *calls) run(ctx context.Context, t *turn, command agent.ShellCommand, unmasked io.Writer) (exit, error) {
	mask, confined := c.shell.mask(), c.shell.confines(command)
	if c.names.sandboxed && !confined {
		c.log.Add(conversation.Warning, "Outside the sandbox:")
	}
	watched := c.watch(ByAgent, t.step, mask.Text(command.Text))
	lines := &lineWriter{line: watched.print, redraw: func(line string) { c.log.Redraw(watched.serial, line) }}
	output := mask.Writer(io.MultiWriter(unmasked, lines))
	if confined {
		t.sandboxed.Store(true)
	}
	ended, err := c.shell.runCommand(ctx, command, output)
	output.Close()
	lines.flush()
	watched.end(ended.code, err)
	if confined && err != nil && !errors.Is(err, ctx.Err()) {
		t.cancel(err)
	}
	return ended, err
}

// explainObstacle has the user asked for what a failed command wished of the sandbox, and tells the agent how it stands.
// The command's own time limit does not bound that wait.
func (c *calls) explainObstacle(t *turn, ended exit, output io.Writer) {
	if opened, _ := c.judge.offer(t.commandsCtx, ended.wish); opened { // after an error the turn is over
		fmt.Fprint(output, "\n[The sandbox kept this from what it needed. The user has opened that; run it again.]")
		return
	}
	obstacle := capitalised(ended.obstacle)
	c.log.Add(conversation.Warning, obstacle+". The agent can ask to run it outside; --no-sandbox runs all commands there.")
	fmt.Fprintf(output, "\n[%s. If the step needs that, call Bash again with `outside` set to the reason.]", obstacle)
}

// recordEnd records what the calls that are over have changed. A failure ends the turn.
func (c *calls) recordEnd(t *turn, over func(work.Call) bool) {
	if err := c.recording.end(over); err != nil {
		t.cancel(err)
	}
}

// observe follows the agent's calls as they start and end.
func (c *calls) observe(event agent.Event) {
	t := c.turn.Load()
	if t == nil {
		return
	}
	switch event := event.(type) {
	case agent.ToolStarted:
		if !event.Call.Host && c.running.Load() == 0 {
			c.status.setDoing(c.name(t.step) + ": " + c.names.describe(event.Call))
		}
	case agent.ToolEnded:
		if c.running.Load() == 0 {
			c.status.setDoing(c.name(t.step) + ": thinking")
		}
		c.recordEnd(t, func(call work.Call) bool { return call.ID == event.ID })
	}
}

// callNames words calls for a person.
type callNames struct {
	dir       string // the working directory
	sandboxed bool
}

// subject says what a call is about, and whether the activity shows it. Host tools and commands log their own words.
func (n callNames) subject(call agent.Call) (subject string, shown bool) {
	subject = cmp.Or(call.Command, strings.TrimSpace(call.Query+" "+relative(n.dir, call.Path)), string(call.Input))
	if n.leavesSandbox(call) {
		subject += " (outside the sandbox)"
	}
	return subject, !call.Host && call.Command == ""
}

func (n callNames) leavesSandbox(call agent.Call) bool { return call.Outside != "" && n.sandboxed }

// describe names a call in full.
func (n callNames) describe(call agent.Call) string {
	subject, _ := n.subject(call)
	return strings.TrimSpace(call.Tool + " " + subject)
}
