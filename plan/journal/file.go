package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
)

// file is a journal on disk, open for appending under its lease. It is not safe for concurrent use.
type file struct {
	place  Place
	lease  Lease
	open   *os.File
	size   int64 // of the whole lines
	format int   // of the header
}

// openFile takes the lease, replays the journal and repairs what a crash or damage left.
func openFile(place Place) (*file, Replay, error) {
	lease, err := place.Lease()
	if err != nil {
		return nil, Replay{}, err
	}
	f := &file{place: place, lease: lease}
	replayed, err := place.Replay()
	if err == nil {
		f.format = replayed.format
		err = f.repair(replayed)
	}
	if err != nil {
		f.close()
		return nil, Replay{}, err
	}
	return f, replayed, nil
}

// repair opens the journal, rewriting it if need be. A copy keeps one that had damaged lines.
func (f *file) repair(replayed Replay) error {
	if replayed.format > 0 && !replayed.Torn && len(replayed.Damaged) == 0 {
		return f.attach()
	}
	data, err := f.place.StateFolder().Read(journalName)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(replayed.Damaged) > 0 {
		if err := f.place.StateFolder().Write(journalName+".damaged", data); err != nil {
			return err
		}
	}
	return f.replace(repaired(data, replayed.Damaged))
}

// repaired is a journal's records without a torn end, and with a Lost event for
// each damaged line. format is the lowest that has them all.
func repaired(journal []byte, damaged []int) (format int, records []byte) {
	var last state.Record
	number := 0
	format = 1
	for line := range bytes.Lines(journal) {
		number++
		var record state.Record
		if _, isDamaged := slices.BinarySearch(damaged, number); isDamaged {
			line, _ = json.Marshal(state.Record{Time: last.Time, Event: state.Lost{}}) // that time was read from JSON
			records = append(append(records, line...), '\n')
		} else if bytes.HasSuffix(line, []byte("\n")) && record.UnmarshalJSON(line) == nil {
			records = append(records, line...)
			format = max(format, record.Format())
			last = record
		}
	}
	return format, records
}

// replace writes the journal anew, in one step.
func (f *file) replace(format int, records []byte) error {
	if err := f.place.write(format, records); err != nil {
		return err
	}
	f.format = format
	return f.attach()
}

// rewrite replaces the journal with the open file's records, under a header of that format.
func (f *file) rewrite(format int) error {
	data := make([]byte, f.size)
	if _, err := f.open.ReadAt(data, 0); err != nil {
		return disk.Explain(f.place.Path(), err)
	}
	_, records, _ := bytes.Cut(data, []byte("\n"))
	return f.replace(format, records)
}

func (f *file) attach() error {
	return f.place.StateFolder().Do(false, func(root *os.Root) error {
		opened, err := root.OpenFile(journalName, os.O_RDWR, 0)
		if err != nil {
			return disk.Explain(f.place.Path(), err)
		}
		_ = opened.Chmod(0o600) // it holds what commands print; some file systems have no modes
		if f.open != nil {
			_ = f.open.Close() // it was synced after each line
		}
		f.open = opened
		f.size, err = opened.Seek(0, io.SeekEnd)
		return err
	})
}

// append adds records for good, in one write: it returns once the disk has them.
// After an error the journal holds the same records as before.
func (f *file) append(records []state.Record, execution *state.Origin) error {
	format, lines, err := f.place.vouch(records, execution)
	if err != nil {
		return err
	}
	// The header goes up first, so that an earlier release refuses these events rather than take them for damage.
	if format > f.format {
		if err := f.rewrite(format); err != nil {
			return err
		}
	}
	_, err = f.open.WriteAt(lines, f.size)
	if err == nil {
		err = f.open.Sync()
	}
	if err != nil {
		_ = f.open.Truncate(f.size) // failing that, the next line overwrites the torn one
		return disk.Explain(f.place.Path(), err)
	}
	f.size += int64(len(lines))
	return nil
}

// restore puts the journal back, from the open file, if it or its lock was deleted or replaced.
func (f *file) restore() (restored bool, err error) {
	ours, err := f.open.Stat()
	if err != nil {
		return false, err
	}
	if onDisk, err := os.Lstat(f.place.Path()); err == nil && os.SameFile(ours, onDisk) && f.lease.intact() {
		return false, nil
	}
	f.place.StateFolder().AwaitRemoval()
	f.lease.Release()
	lease, err := f.place.Lease()
	if err != nil {
		return false, err
	}
	f.lease = lease
	return true, f.rewrite(f.format)
}

func (f *file) close() {
	if f.open != nil {
		_ = f.open.Close() // it was synced after each line
	}
	f.lease.Release()
}
