package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs testdata/script/*.txtar, each in its own folder, with a scratch
// HOME outside that folder and no agent on PATH. Beside testscript's own commands:
//
//	[!] ultraplan ARGS...    run the program
//	exits CODE COMMAND...    run a command, which must end with that exit code
//	commit [SUBJECT]         commit all in the current folder, after git init if need be
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			home, err := os.MkdirTemp("", "ultraplan-home-")
			if err != nil {
				return err
			}
			env.Defer(func() { _ = os.RemoveAll(home) })
			variables, err := cleanEnvironment(home)
			env.Vars = append(env.Vars, variables...)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"ultraplan": scriptProgram, "exits": scriptExits, "commit": scriptCommit,
		},
	})
}

func scriptProgram(ts *testscript.TestScript, mustFail bool, args []string) {
	if code := exitCode(ts, binary, args); (code != 0) != mustFail {
		ts.Fatalf("unexpected exit code %d", code)
	}
}

func scriptExits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE COMMAND...")
	}
	if code := exitCode(ts, args[1], args[2:]); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func exitCode(ts *testscript.TestScript, command string, args []string) int {
	err := ts.Exec(command, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	ts.Check(err)
	return 0
}

func scriptCommit(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) > 1 {
		ts.Fatalf("usage: commit [SUBJECT]")
	}
	subject := append(args, "Start the sample")[0]
	if _, err := os.Stat(ts.MkAbs(".git")); err != nil {
		ts.Check(ts.Exec("git", "init", "-q", "-b", "main"))
	}
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", subject))
}
