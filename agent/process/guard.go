package process

import (
	"os"
	"syscall"
)

const (
	// GuardArgument is the first of the arguments that make this executable a guard.
	GuardArgument = "__guard"
	// signalled is added to a signal's number to make an exit code, as shells do.
	signalled = 128
)

// RunGuard never returns if this process was started as a guard. An executable
// that uses this package calls it before anything else.
func RunGuard() {
	if len(os.Args) < 4 || os.Args[1] != GuardArgument {
		return
	}
	code := guard(os.Args[3:])
	if scratch := os.Args[2]; scratch != "" {
		os.RemoveAll(scratch)
	}
	// os.Exit would pause for a second in a build with the race detector.
	syscall.Exit(code)
}
