package execute

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/agent/permit"
	"ultraplan/agent/process"
	"ultraplan/agent/sandbox"
	"ultraplan/agent/toolbox"
	"ultraplan/bundle"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file runs the agent's commands and the verification's, in the sandbox or without one.

// confinement is a run's sandbox, which opens when work first starts.
type confinement struct {
	opening sync.Mutex
	box     atomic.Pointer[sandbox.Box]
	since   time.Time // when the run opened
}

// policyOptions tell the judge how commands are run here.
func (r *Run) policyOptions() permit.Options {
	options := permit.Options{Served: true, Runners: r.job.Runners}
	if r.job.Sandbox.On {
		options.Sandbox = &permit.Sandbox{Tree: r.job.Dir, Unsaved: r.unsaved, Protects: func(path string) bool {
			box := r.confined.box.Load()
			return box == nil || box.Protects(path)
		}}
		options.Sandbox.RulesDecide = r.job.Sandbox.RulesDecide
	}
	return options
}

// sandbox gives the run's sandbox, or nil if the job has none. Work must not go on after an error.
func (r *Run) sandbox(ctx context.Context) (*sandbox.Box, error) {
	r.confined.opening.Lock()
	defer r.confined.opening.Unlock()
	if box := r.confined.box.Load(); box != nil || !r.job.Sandbox.On {
		return box, nil
	}
	box, err := sandbox.Open(ctx, r.sandboxSpec())
	r.confined.box.Store(box)
	return box, withWayOut(err)
}

func (r *Run) sandboxSpec() sandbox.Spec {
	spec := sandbox.Spec{Tree: r.job.Dir, Added: r.job.Added, Readable: r.job.Readable, Policy: r.policy, Env: os.Environ()}
	for _, skill := range r.job.Grant.Skills {
		spec.Readable = append(slices.Clip(spec.Readable), skill.Dir)
	}
	return spec
}

func withWayOut(err error) error {
	if errors.As(err, new(*sandbox.Unavailable)) {
		return fmt.Errorf("%w. To go on without it, switch it off in the bundle or execute with --no-sandbox", err)
	}
	return err
}

func (r *Run) closeSandbox() {
	if box := r.confined.box.Swap(nil); box != nil {
		box.Close()
	}
}

// shell is the Grant's. It runs what the judge has allowed.
func (r *Run) shell(ctx context.Context, command agent.ShellCommand, unmasked io.Writer) (int, error) {
	output := r.job.Mask().Writer(unmasked)
	defer output.Close()
	if !r.job.Sandbox.On || command.Outside {
		self, err := os.Executable()
		if err != nil {
			return 0, err
		}
		command.Text = r.policy.Serve(command.Text, r.gitStandIn(self))
		return toolbox.PlainShell(r.job.Dir)(ctx, command, output)
	}
	// Real git may run what the repository configures, and its history would show a file that a rule hides.
	git := ""
	if r.job.Sandbox.RulesDecide || len(r.policy.Unreadable()) > 0 {
		git = r.gitStandIn(sandbox.SelfInside)
	}
	command.Text = r.policy.Serve(command.Text, git)
	code, obstacle, err := r.runInside(ctx, toolbox.ShellArgv(command), command.Env, output)
	if obstacle != "" {
		r.log.Add(conversation.Warning, capitalised(obstacle)+". The agent can ask to run it outside; --no-sandbox runs all commands there.")
		fmt.Fprintf(output, "\n[%s. If the step needs that, call Bash again with `outside` set to the reason.]", capitalised(obstacle))
	}
	if err != nil && !errors.Is(err, ctx.Err()) {
		r.inTurn(func(t *turn) { t.cancel(err) })
	}
	return code, err
}

// gitStandIn is shell text that calls this executable in git's place.
func (r *Run) gitStandIn(self string) string {
	return bundle.Tool{Command: append([]string{self}, repo.GitStandIn(r.policy.Unreadable())...)}.CommandLine()
}

// runInside runs a program in the sandbox. obstacle is a sentence, if it failed and the
// sandbox looks like the cause. Any error but that of ctx must pause the run.
func (r *Run) runInside(ctx context.Context, argv, env []string, output io.Writer) (code int, obstacle string, err error) {
	box, err := r.sandbox(ctx)
	if err != nil {
		return 0, "", err
	}
	kept := process.NewClip(maxOutput)
	result, err := box.Run(ctx, sandbox.Command{Argv: argv, Env: env}, io.MultiWriter(output, kept))
	if len(result.Created) > 0 {
		return result.ExitCode, "", r.noteCreated(result.Created)
	}
	if found, blamed := box.Blame(r.job.Mask().Text(kept.String())); blamed && err == nil && result.ExitCode != 0 {
		obstacle = found.String()
	}
	return result.ExitCode, obstacle, withWayOut(err)
}

// noteCreated records that a command made control files, and gives the reason for the pause.
func (r *Run) noteCreated(paths []string) error {
	const most = 5
	names := strings.Join(paths[:min(len(paths), most)], ", ")
	if len(paths) > most {
		names += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	what := "a command created " + text.Line(names) + ", which other programs may run or obey, or which a rule protects"
	noted := r.try(func() error { return r.noteError("Sandbox", capitalised(what), "") })
	return errors.Join(errors.New(what+"; read or delete that before you go on, or execute with --no-sandbox"), noted)
}

// verifier runs one program of the verification, in the environment that the agent's commands have.
func (r *Run) verifier(ctx context.Context, inside bool, argv []string, unmasked io.Writer) (code int, obstacle string, err error) {
	output := r.job.Mask().Writer(unmasked)
	defer output.Close()
	if inside {
		return r.runInside(ctx, argv, r.job.Env(), output)
	}
	code, err = process.Run(ctx, process.Command{Argv: argv, Dir: r.job.Dir, Env: r.job.Env()}, output, output)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("run the verification in %s: %w", r.job.Dir, err)
	}
	return code, "", err
}

// VerifyOutside is Verify, this once outside the sandbox.
func (r *Run) VerifyOutside() error {
	return r.launch(func(ctx context.Context) error {
		r.with(func() { r.activity.outside = true })
		return r.verify(ctx)
	})
}

func capitalised(sentence string) string { return strings.ToUpper(sentence[:1]) + sentence[1:] }
