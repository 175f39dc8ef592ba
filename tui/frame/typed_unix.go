//go:build unix

package frame

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// dropNext discards the input that comes within some time, and reports whether more may follow.
func dropNext(terminal *os.File, within time.Duration) bool {
	var readable unix.FdSet
	descriptor, limit := int(terminal.Fd()), unix.NsecToTimeval(within.Nanoseconds())
	readable.Set(descriptor)
	ready, err := unix.Select(descriptor+1, &readable, nil, nil, &limit)
	if ready <= 0 {
		return errors.Is(err, unix.EINTR)
	}
	count, _ := unix.Read(descriptor, make([]byte, 4096)) // a terminal that is gone gives nothing
	return count > 0
}
