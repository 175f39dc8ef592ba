package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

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
	s.sweep()
	return j, replayed, nil
}

// mend opens the journal, rewriting it if need be. A copy keeps one that had damaged lines.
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
	return j.replace(mended(data, replayed.Damaged))
}

// mended is a journal without its torn end, and with a Lost event for each damaged line.
func mended(journal []byte, damaged []int) []byte {
	sound := fmt.Appendf(nil, "{\"format\":%d}\n", format)
	var last state.Record
	number := 0
	for line := range bytes.Lines(journal) {
		number++
		var record state.Record
		if _, isDamaged := slices.BinarySearch(damaged, number); isDamaged {
			line, _ = json.Marshal(state.Record{Time: last.Time, Event: state.Lost{}}) // that time was read from JSON
			sound = append(append(sound, line...), '\n')
		} else if bytes.HasSuffix(line, []byte("\n")) && record.UnmarshalJSON(line) == nil {
			sound, last = append(sound, line...), record
		}
	}
	return sound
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

// Append adds records for good, in one write: it returns once the disk has them.
// After an error the journal is as it was.
func (j *Journal) Append(records ...state.Record) error {
	var lines []byte
	for _, record := range records {
		line, err := json.Marshal(record)
		if err != nil {
			return err
		}
		if claim, value, claims := record.Claim(); claims {
			if err := j.store.Trust.Record(j.store.Folder.Path(""), claim, value); err != nil {
				return err
			}
		}
		lines = append(append(lines, line...), '\n')
	}
	_, err := j.file.WriteAt(lines, j.size)
	if err == nil {
		err = j.file.Sync()
	}
	if err != nil {
		_ = j.file.Truncate(j.size) // failing that, the next line overwrites the torn one
		return disk.Explain(j.store.Folder.Path(journalFile), err)
	}
	j.size += int64(len(lines))
	return nil
}

// Restore puts the journal back, from the open file, if it or its lock was deleted or replaced.
func (j *Journal) Restore() (restored bool, err error) {
	ours, err := j.file.Stat()
	if err != nil {
		return false, err
	}
	if onDisk, err := os.Lstat(j.store.Folder.Path(journalFile)); err == nil && os.SameFile(ours, onDisk) && j.lock.stands() {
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
