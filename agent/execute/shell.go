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
	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
	"ultraplan/agent/process"
	"ultraplan/agent/sandbox"
	"ultraplan/agent/toolbox"
	"ultraplan/bundle"
	"ultraplan/plan"
	"ultraplan/plan/code/results"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

// shell runs commands in the working tree, in the sandbox or without one. It is safe for concurrent use.
type shell struct {
	*core
	job     Job
	policy  *permit.Policy
	notes   *notebook
	secrets *environ.Secrets
	opened  time.Time // when the run was

	openings func() []string

	opening sync.Mutex
	box     atomic.Pointer[sandbox.Box] // nil until work first starts
}

// exit is how a program ended.
type exit struct {
	code     int
	obstacle string // a sentence, if it failed and the sandbox looks like the cause
	wish     wish
}

// mask knows the secrets of every secret file that the tree has had at a look, which comes before each command.
func (s *shell) mask() environ.Mask {
	seen, err := s.checkpoints.Last(context.Background())
	if err != nil {
		return s.secrets.Mask()
	}
	return s.secrets.MaskWith(environ.Assigned(s.job.Dir, seen.Named(secret.IsFile)))
}

// policyOptions tell the judge how commands are run here.
func (s *shell) policyOptions() permit.Options {
	options := permit.Options{Runners: s.job.Runners}
	if s.job.Sandbox.On {
		options.Sandbox = &permit.Sandbox{Tree: s.job.Dir, RulesDecide: s.job.Sandbox.RulesDecide, Unsaved: s.unsaved, Protects: s.protects}
	}
	return options
}

func (s *shell) protects(path string) bool {
	box := s.box.Load()
	return box == nil || box.Protects(path)
}

// sandbox gives the run's sandbox, or nil if the job has none. Work must not go on after an error.
func (s *shell) sandbox(ctx context.Context) (*sandbox.Box, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if box := s.box.Load(); box != nil || !s.job.Sandbox.On {
		return box, nil
	}
	box, err := sandbox.Open(ctx, s.sandboxSpec())
	s.box.Store(box)
	return box, withWayOut(err)
}

func (s *shell) sandboxSpec() sandbox.Spec {
	spec := sandbox.Spec{Tree: s.job.Dir, Added: s.job.Added, Readable: s.job.Readable, Policy: s.policy}
	spec.Env = s.job.checkouts.Env(os.Environ())
	spec.Launcher, spec.Openings, spec.Project = s.job.Launcher, s.openings, repo.Identity(s.job.Dir)
	for _, skill := range s.job.Grant.Skills {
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

func (s *shell) close() {
	if box := s.box.Swap(nil); box != nil {
		box.Close()
	}
}

// confines reports whether a command of the agent belongs in the sandbox.
func (s *shell) confines(command agent.ShellCommand) bool {
	return s.job.Sandbox.On && !command.Outside
}

// runCommand runs a command of the agent where it belongs. In the sandbox, any error but that of ctx must pause the run.
func (s *shell) runCommand(ctx context.Context, command agent.ShellCommand, output io.Writer) (exit, error) {
	self, err := os.Executable()
	if err != nil {
		return exit{}, err
	}
	// Real git may run what the repository configures, and its history would show a file that a rule hides.
	git := s.gitStandIn(disk.Resolve(self))
	if s.confines(command) && !s.job.Sandbox.RulesDecide && len(s.policy.Unreadable()) == 0 {
		git = ""
	}
	command.Text, command.Env = s.policy.Serve(command.Text, git), s.job.checkouts.Env(command.Env)
	if s.confines(command) {
		return s.runInBox(ctx, command, output)
	}
	code, err := toolbox.PlainShell(s.job.Dir)(ctx, command, output)
	return exit{code: code}, err
}

// gitStandIn is shell text that calls this executable in git's place.
func (s *shell) gitStandIn(self string) string {
	return bundle.Tool{Command: append([]string{self}, repo.GitStandIn(s.policy.Unreadable())...)}.CommandLine()
}

// runCheck runs a command of the verification, in the environment that the agent's commands have.
func (s *shell) runCheck(ctx context.Context, inside bool, check string, output io.Writer) (exit, error) {
	command := agent.ShellCommand{Text: results.Watch(plan.Script(check)), Env: s.job.Env()}
	if inside {
		return s.runInBox(ctx, command, output)
	}
	code, err := toolbox.PlainShell(s.job.Dir)(ctx, command, output)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("run the verification in %s: %w", s.job.Dir, err)
	}
	return exit{code: code}, err
}

func (s *shell) runInBox(ctx context.Context, command agent.ShellCommand, output io.Writer) (exit, error) {
	box, err := s.sandbox(ctx)
	if err != nil {
		return exit{}, err
	}
	return s.runIn(ctx, box, command, output)
}

func (s *shell) runIn(ctx context.Context, box *sandbox.Box, command agent.ShellCommand, output io.Writer) (exit, error) {
	kept := process.NewClip(maxOutput)
	result, err := box.Run(ctx, boxed(command), io.MultiWriter(output, kept))
	ended := exit{code: result.ExitCode}
	if len(result.Created) > 0 {
		return ended, s.noteCreated(result.Created)
	}
	if err != nil {
		return ended, withWayOut(err)
	}
	printed, _, _ := strings.Cut(s.mask().Text(kept.String()), results.Mark)
	if ended.code == 0 {
		ended.wish = wishOfSkipped(s.job.Dir, printed)
	} else if found, blamed := box.Blame(result, printed); blamed {
		ended.obstacle, ended.wish = found.String(), wishOf(ctx, s.repo, found, printed)
	} else if stashes().MatchString(command.Text) {
		ended.obstacle = sandbox.Obstacle{Need: "to write in .git", Line: "git stash fails there without a word"}.String()
	}
	return ended, nil
}

var stashes = text.NewPattern(`\bgit stash(?: (?:push|pop|apply|-)|\s*(?:$|[;&|\n]))`)

func boxed(command agent.ShellCommand) sandbox.Command {
	return sandbox.Command{Argv: toolbox.ShellArgv(command), Env: command.Env, Server: command.Server}
}

// noteCreated notes that a command made control files, and gives the reason for the pause.
func (s *shell) noteCreated(paths []string) error {
	what := "a command created " + text.Line(text.List(paths, 5)) + ", which other programs may run or obey, or which a rule protects"
	noted := s.notes.addError("Sandbox", capitalised(what))
	return errors.Join(errors.New(what+"; read or delete that before you go on, or execute with --no-sandbox"), noted)
}
