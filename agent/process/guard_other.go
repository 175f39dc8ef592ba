//go:build !linux && !darwin

package process

import (
	"fmt"
	"os"
	"syscall"
)

// OwnSession is for systems that have sessions.
func OwnSession() *syscall.SysProcAttr { return nil }

func guard([]string) int {
	fmt.Fprintln(os.Stderr, "agents run only on Linux and macOS")
	return 1
}
