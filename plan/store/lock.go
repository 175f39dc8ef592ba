package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"ultraplan/plan/disk"
)

const (
	lockFile     = "state/lock"
	ownerFile    = "state/owner"
	takeoverFile = "state/takeover"
	// takeoverWait is how long the other process gets to stop its agents and save.
	takeoverWait = 15 * time.Second
	// lockWait outlasts a process that only probes the lock, and a child between its fork and its exec.
	lockWait = 300 * time.Millisecond
	lockPoll = 25 * time.Millisecond
)

// Busy means that another process has the plan open.
type Busy struct{ PID int }

func (b *Busy) Error() string {
	return fmt.Sprintf("another ultraplan (process %d) has this plan open; work there, or run ultraplan in a terminal to watch it or take over", b.PID)
}

// lock is held by the kernel, so it ends with its process however that ends.
type lock struct{ file *flock.Flock }

func (l *lock) release() { _ = l.file.Close() }

// stands reports whether the lock still keeps others out, which one on a deleted file does not.
func (l *lock) stands() bool {
	_, err := os.Lstat(l.file.Path())
	return err == nil && l.file.Locked()
}

func (s Store) lock() (*lock, error) {
	held, err := s.tryLock()
	for deadline := time.Now().Add(lockWait); errors.As(err, new(*Busy)) && time.Now().Before(deadline); {
		time.Sleep(lockPoll)
		held, err = s.tryLock()
	}
	if err != nil {
		return nil, err
	}
	err = cmp.Or(s.Folder.Remove(takeoverFile), s.Folder.WriteUnsynced(ownerFile, []byte(strconv.Itoa(os.Getpid()))), s.gather())
	if err != nil {
		held.release()
		return nil, err
	}
	return held, nil
}

// Prepare makes the state folder, which git ignores.
func (s Store) Prepare() error {
	if s.Folder.Sub(stateFolder).Exists(".gitignore") {
		return nil
	}
	return s.Folder.Sub(stateFolder).WriteUnsynced(".gitignore", []byte("*\n"))
}

func (s Store) tryLock() (*lock, error) {
	if err := s.Prepare(); err != nil {
		return nil, err
	}
	// The lock is opened by path, so a link in its place must not be followed.
	if info, err := os.Lstat(s.Folder.Path(lockFile)); err == nil && !info.Mode().IsRegular() {
		if err := s.Folder.Remove(lockFile); err != nil {
			return nil, err
		}
	}
	file := flock.New(s.Folder.Path(lockFile))
	locked, err := file.TryLock()
	if err != nil {
		return nil, disk.Explain(file.Path(), err)
	}
	if !locked {
		owner, _ := s.Folder.Read(ownerFile)
		pid, _ := strconv.Atoi(string(owner))
		return nil, &Busy{PID: pid}
	}
	return &lock{file}, nil
}

// Holder returns a *Busy if another process has the plan open, and else nil.
func (s Store) Holder() *Busy {
	if _, err := os.Lstat(s.Folder.Path(lockFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	held, err := s.tryLock()
	if err == nil {
		held.release()
	}
	busy, _ := errors.AsType[*Busy](err)
	return busy
}

// TakeOver asks the process that has the plan to save and exit, and waits until it has let go.
func (s Store) TakeOver(ctx context.Context) error {
	if err := s.Folder.WriteUnsynced(takeoverFile, nil); err != nil {
		return err
	}
	ticker := time.NewTicker(lockPoll)
	defer ticker.Stop()
	deadline := time.After(takeoverWait)
	for {
		busy := s.Holder()
		if busy == nil {
			return nil
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return errors.Join(ctx.Err(), s.Folder.Remove(takeoverFile))
		case <-deadline:
			return errors.Join(fmt.Errorf("process %d does not answer, and may be suspended; end it with 'kill -9 %d', which loses nothing, and try again", busy.PID, busy.PID),
				s.Folder.Remove(takeoverFile))
		}
	}
}

// TakeoverPath is the file that appears when another process wants the plan.
func (s Store) TakeoverPath() string { return s.Folder.Path(takeoverFile) }

// Wanted reports whether another process has asked to take over.
func (s Store) Wanted() bool { return s.Folder.Exists(takeoverFile) }
