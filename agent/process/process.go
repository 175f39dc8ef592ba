// Package process runs programs that cannot outlive this one.
//
// Each runs under a guard: this executable again, holding one end of a pipe. When
// the pipe closes, which even kill -9 brings about, the guard ends the program and
// everything that it started.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Command describes a program to run.
type Command struct {
	Argv []string // the first is the program's absolute path
	Dir  string
	Env  []string
	// Scratch is a folder to delete once the program has ended, or empty.
	Scratch string
	// Wrapper, if set, is run in place of this executable, with the guard's arguments
	// after its own. It must pass them and its open files on to this executable.
	Wrapper []string
}

// Process is a running program.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	lifeline *os.File
	stderr   *Clip
	done     chan struct{}
	code     int
}

// Start runs a program with pipes for its input and output. The caller must Stop it.
func Start(command Command) (*Process, error) {
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	p := &Process{Stdout: stdout, stderr: NewClip(4 << 10)}
	if err := p.start(command, true, childStdout, p.stderr); err != nil {
		stdout.Close()
		return nil, err
	}
	return p, nil
}

// Run runs a program with no input until it exits or ctx ends, and gives its exit code.
func Run(ctx context.Context, command Command, stdout, stderr io.Writer) (int, error) {
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	var p Process
	if err := p.start(command, false, stdout, stderr); err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, func() { p.lifeline.Close() })()
	<-p.done
	return p.code, ctx.Err()
}

// Output is what a short-lived program prints, whatever its exit code. If it fails
// and prints nothing, the error quotes its complaint.
func Output(ctx context.Context, command Command) (string, error) {
	stdout, stderr := NewClip(1<<20), NewClip(4<<10)
	code, err := Run(ctx, command, stdout, stderr)
	printed := strings.TrimSpace(stdout.String())
	if err == nil && code != 0 && printed == "" {
		err = errors.New(ending(code, stderr))
	}
	return printed, err
}

// start gives the program a pipe for its input, or else the null device: rg would search an empty pipe.
func (p *Process) start(command Command, withInput bool, stdout, stderr io.Writer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	guardEnd, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer guardEnd.Close()
	if len(command.Wrapper) == 0 {
		command.Wrapper = []string{self}
	}
	argv := slices.Concat(command.Wrapper, []string{GuardArgument, command.Scratch}, command.Argv)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = command.Dir, command.Env
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	cmd.ExtraFiles = []*os.File{guardEnd}
	cmd.SysProcAttr = OwnSession()
	cmd.WaitDelay = time.Second
	if withInput {
		p.Stdin, err = cmd.StdinPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		lifeline.Close()
		return err
	}
	p.lifeline, p.done = lifeline, make(chan struct{})
	go func() {
		_ = cmd.Wait() // the exit code tells it all
		p.code = cmd.ProcessState.ExitCode()
		lifeline.Close()
		close(p.done)
	}()
	return nil
}

// Done is closed when the program and all that it started have ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Stop closes the program's input, gives it the grace period to leave by itself,
// and then ends it. It returns when nothing is left, and may be called again.
func (p *Process) Stop(grace time.Duration) {
	p.Stdin.Close()
	select {
	case <-p.done:
	case <-time.After(grace):
		p.lifeline.Close()
		<-p.done
	}
	p.Stdout.Close()
}

// Ending stops the program and says how it ended: its exit code and last complaint.
func (p *Process) Ending() string {
	p.Stop(time.Second)
	return ending(p.code, p.stderr)
}

func ending(code int, stderr *Clip) string {
	how := fmt.Sprintf("exit code %d", code)
	if code > signalled {
		how = fmt.Sprintf("signal %d", code-signalled)
	}
	// A stack trace follows its message, so the last line is the second choice.
	var complaint string
	for line := range strings.Lines(stderr.String()) {
		text := strings.TrimSpace(line)
		if text != "" && (namesError(text) || !namesError(complaint)) {
			complaint = text
		}
	}
	if complaint == "" {
		return how
	}
	return how + ": " + complaint
}

func namesError(line string) bool {
	return strings.Contains(strings.ToLower(line), "error") && !strings.HasPrefix(line, "at ")
}
