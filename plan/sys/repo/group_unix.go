//go:build unix

package repo

import "syscall"

// ownGroup keeps the signals of a terminal that hangs up from a git which does not use it.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
