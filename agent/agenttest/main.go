package agenttest

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"

	"ultraplan/agent/host"
	"ultraplan/agent/process"
	"ultraplan/plan/sys/repo"
)

// A test binary stands in for the program's executable, so it plays the same parts.
func init() {
	process.RunGuard()
	repo.RunGitStandIn()
	host.RunRelay()
}

// Main is for TestMain. It installs the pinned programs, and then runs the tests
// in a network namespace that has only loopback, where the system allows one.
func Main(m interface{ Run() int }) int {
	if short() {
		return m.Run() // nothing that needs a program runs
	}
	for _, program := range []func() (string, error){
		claudeProgram, opencodeProgram, opencode2Program, codexProgram, oldestClaude, oldestOpencode, filesystemProgram, mcpClient,
		sandboxRuntime, pnpmProgram, huskyProgram,
	} {
		if _, err := program(); err != nil && os.Getenv(offline) == "" {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	return Offline(m)
}

// Offline is Main for tests that need none of the pinned programs.
func Offline(m interface{ Run() int }) int {
	if os.Getenv(offline) != "" {
		if !raiseLoopback() {
			return noLoopback
		}
		return m.Run()
	}
	if code, ran := rerunOffline(); ran && code != noLoopback {
		return code
	}
	return m.Run()
}

// noLoopback is the exit code of a rerun whose namespace proved useless.
const noLoopback = 97

// short reports whether this is a test run with -short. The demo is no test.
func short() bool {
	if !testing.Testing() {
		return false
	}
	if !flag.Parsed() {
		flag.Parse()
	}
	return testing.Short()
}

// Lacks skips a test for something that this machine does not have. In CI it fails the test.
func Lacks(t testing.TB, what error) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(what)
	}
	t.Skip(what)
}

// NeedOwnNetwork goes on only in the network namespace that Main or Offline made.
func NeedOwnNetwork(t testing.TB) {
	t.Helper()
	if os.Getenv(offline) == "" {
		Lacks(t, errors.New("the tests could not make a network namespace"))
	}
}
