//go:build !linux

package sandbox

import (
	"errors"
	"io/fs"
	"time"
)

// confine has nothing to add to the launcher.
func confine(order) error { return nil }

func closesSockets() bool { return false }

func changeTime(info fs.FileInfo) time.Time { return info.ModTime() }

func canList(string) bool { return true }

func whiteout(string) error { return errors.ErrUnsupported }

// BornSince knows of no file when it was created.
func BornSince(string, time.Time) bool { return false }
