package frame

import (
	"os"
	"time"

	"golang.org/x/sys/windows"
)

func dropNext(console *os.File, _ time.Duration) bool {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(console.Fd())) // it fails only once the console is gone
	return false
}
