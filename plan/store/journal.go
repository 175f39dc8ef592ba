package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"ultraplan/plan/disk"
	"ultraplan/plan/state"
)

// Journal is the right to add to a plan's history. It holds the lock, and is not
// safe for concurrent use.
type Journal struct {
	store Store
	lock  *lock
	file  *os.File
	size  int64 // of the whole lines in file
}

// Open takes the lock, replays the journal and readies it for appending. If
// another process has the plan, the error is a *Busy.
func (s Store) Open() (*Journal, Replay, error) {
	held, err := s.lock()
	if err != nil {
		return nil, Replay{}, err
	}
	j := &Journal{store: s, lock: held}
	replayed, err := s.Replay()
	if err == nil {
		err = j.mend(replayed)
	}
	if err != nil {
		j.Close()
		return nil, Replay{}, err
	}
	return j, replayed, nil
}

// mend opens the journal, without its torn end and its damaged lines. A copy keeps the latter.
func (j *Journal) mend(replayed Replay) error {
	data, err := j.store.Folder.Read(journalFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(data) > 0 && !replayed.Torn && len(replayed.Damaged) == 0 {
		return j.attach()
	}
	if len(replayed.Damaged) > 0 {
		if err := j.store.Folder.Write(journalFile+".damaged", data); err != nil {
			return err
		}
	}
	head := fmt.Appendf(nil, "{\"format\":%d}\n", format)
	sound := bytes.Clone(head)
	for line := range bytes.Lines(data) {
		if bytes.HasSuffix(line, []byte("\n")) && new(state.Record).UnmarshalJSON(line) == nil {
			sound = append(sound, line...)
		}
	}
	return j.replace(sound)
}

func (j *Journal) replace(data []byte) error {
	if err := j.store.Folder.Write(journalFile, data); err != nil {
		return err
	}
	return j.attach()
}

func (j *Journal) attach() error {
	return j.store.Folder.Do(false, func(root *os.Root) error {
		file, err := root.OpenFile(journalFile, os.O_RDWR, 0)
		if err != nil {
			return disk.Explain(j.store.Folder.Path(journalFile), err)
		}
		if j.file != nil {
			_ = j.file.Close() // it was synced after each line
		}
		j.file = file
		j.size, err = file.Seek(0, io.SeekEnd)
		return err
	})
}

// Append adds a record for good: it returns once the disk has it. After an error
// the journal is as it was.
func (j *Journal) Append(record state.Record) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if claimant, claims := record.Event.(state.Claimant); claims {
		claim, value := claimant.Claim()
		if err := j.store.Trust.Record(j.store.Folder.Path(""), claim, value); err != nil {
			return err
		}
	}
	if _, err = j.file.WriteAt(append(line, '\n'), j.size); err == nil {
		err = j.file.Sync()
	}
	if err != nil {
		_ = j.file.Truncate(j.size) // failing that, the next line overwrites the torn one
		return disk.Explain(j.store.Folder.Path(journalFile), err)
	}
	j.size += int64(len(line)) + 1
	return nil
}

// Restore puts the journal back, from the open file, if it was deleted or replaced on disk.
func (j *Journal) Restore() (restored bool, err error) {
	ours, err := j.file.Stat()
	if err != nil {
		return false, err
	}
	if onDisk, err := os.Lstat(j.store.Folder.Path(journalFile)); err == nil && os.SameFile(ours, onDisk) {
		return false, nil
	}
	data := make([]byte, j.size)
	if _, err := j.file.ReadAt(data, 0); err != nil {
		return false, err
	}
	j.lock.release()
	held, err := j.store.lock()
	if err != nil {
		return false, err
	}
	j.lock = held
	return true, j.replace(data)
}

// Close gives up the lock.
func (j *Journal) Close() {
	if j.file != nil {
		_ = j.file.Close() // it was synced after each line
	}
	j.lock.release()
}
