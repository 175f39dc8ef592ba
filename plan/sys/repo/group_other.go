//go:build !unix

package repo

import "syscall"

func ownGroup() *syscall.SysProcAttr { return nil }
