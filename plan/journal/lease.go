package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"ultraplan/plan/sys/disk"
)

// Names within the state folder.
const (
	lockName     = "lock"
	ownerName    = "owner"
	takeoverName = "takeover"
)

const (
	// takeoverWait is how long the other process gets to stop its agents and save.
	takeoverWait = 15 * time.Second
	// lockWait outlasts a process that only probes the lock, and a child between its fork and its exec.
	lockWait = 300 * time.Millisecond
	lockPoll = 25 * time.Millisecond
)

// IsLeaseFile reports whether a path from a place's folder is one of the lease's files.
func IsLeaseFile(name string) bool {
	inState, is := strings.CutPrefix(name, StateName+"/")
	return is && slices.Contains([]string{lockName, ownerName, takeoverName}, inState)
}

// Busy means that another process has the lease.
type Busy struct{ PID int }

func (b *Busy) Error() string {
	return fmt.Sprintf("another ultraplan (process %d) has this plan open; "+
		"work there, or run ultraplan in a terminal to watch it or take over", b.PID)
}

// Lease is the sole right to change a place. The kernel holds it, so it ends with
// its process however that ends.
type Lease struct{ file *flock.Flock }

// Release gives the lease up.
func (l Lease) Release() { _ = l.file.Close() }

// intact reports whether the lease still keeps others out, which a lock on a deleted file does not.
func (l Lease) intact() bool {
	_, err := os.Lstat(l.file.Path())
	return err == nil && l.file.Locked()
}

// Lease takes the lease. If another process has it, the error is a *Busy.
func (p Place) Lease() (Lease, error) {
	lease, err := p.tryLease()
	for deadline := time.Now().Add(lockWait); errors.As(err, new(*Busy)) && time.Now().Before(deadline); {
		time.Sleep(lockPoll)
		lease, err = p.tryLease()
	}
	if err != nil {
		return Lease{}, err
	}
	folder := p.StateFolder()
	if err := cmp.Or(folder.Remove(takeoverName), folder.WriteUnsynced(ownerName, []byte(strconv.Itoa(os.Getpid())))); err != nil {
		lease.Release()
		return Lease{}, err
	}
	return lease, nil
}

func (p Place) tryLease() (Lease, error) {
	if err := p.Prepare(); err != nil {
		return Lease{}, err
	}
	folder := p.StateFolder()
	// The lock is opened by path, so a link in its place must not be followed.
	if info, err := os.Lstat(folder.Path(lockName)); err == nil && !info.Mode().IsRegular() {
		if err := folder.Remove(lockName); err != nil {
			return Lease{}, err
		}
	}
	file := flock.New(folder.Path(lockName))
	locked, err := file.TryLock()
	if err != nil {
		return Lease{}, disk.Explain(file.Path(), err)
	}
	if !locked {
		return Lease{}, p.busy()
	}
	return Lease{file}, nil
}

func (p Place) busy() *Busy {
	owner, _ := p.StateFolder().Read(ownerName)
	pid, _ := strconv.Atoi(string(owner))
	return &Busy{PID: pid}
}

// Holder returns a *Busy if a process has the lease, and else nil.
func (p Place) Holder() *Busy {
	if !p.StateFolder().Locked(lockName) {
		return nil
	}
	return p.busy()
}

// TakeOver asks the process that has the lease to save and exit, and waits until it has let go.
func (p Place) TakeOver(ctx context.Context) error {
	folder := p.StateFolder()
	if err := folder.WriteUnsynced(takeoverName, nil); err != nil {
		return err
	}
	ticker := time.NewTicker(lockPoll)
	defer ticker.Stop()
	deadline := time.After(takeoverWait)
	for {
		busy := p.Holder()
		if busy == nil {
			return nil
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return errors.Join(ctx.Err(), folder.Remove(takeoverName))
		case <-deadline:
			silent := fmt.Errorf("process %d does not answer, and may be suspended; "+
				"end it with 'kill -9 %[1]d', which loses nothing, and try again", busy.PID)
			return errors.Join(silent, folder.Remove(takeoverName))
		}
	}
}
