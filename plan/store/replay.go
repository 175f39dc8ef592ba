package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"ultraplan/plan/disk"
	"ultraplan/plan/state"
)

// format is the number on the first line of a journal. Raise it, and migrate in
// replay, when an earlier release would misread what this one writes.
const format = 1

type header struct {
	Format int `json:"format"`
}

// Unreadable is the error of a plan.md or a journal that cannot be taken as input.
type Unreadable struct{ Err error }

func (u Unreadable) Error() string { return u.Err.Error() }
func (u Unreadable) Unwrap() error { return u.Err }

// Replay is a journal, folded.
type Replay struct {
	State state.State
	// Damaged are the numbers of the lines that could not be read, and were passed over.
	Damaged []int
	// Torn means that the last line was cut short. It was never acknowledged.
	Torn bool
	// Foreign holds the kinds of claim whose latest record was passed over, since this user never made it.
	Foreign map[disk.Claim]bool
}

// Replay folds the journal. It writes nothing, and no journal is an empty one.
func (s Store) Replay() (Replay, error) {
	return replay(s.Folder, func(claim disk.Claim, value string) bool {
		return s.Trust.Holds(s.Folder.Path(""), claim, value)
	})
}

// Peek folds the journal of a current or archived plan, believing every claim in
// it. That is good enough for a listing, and for nothing else.
func Peek(folder disk.Folder) (state.State, error) {
	replayed, err := replay(folder, func(disk.Claim, string) bool { return true })
	return replayed.State, err
}

func replay(folder disk.Folder, holds func(disk.Claim, string) bool) (Replay, error) {
	data, err := folder.Sub(stateFolder).Read(path.Base(journalFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Replay{}, nil
	}
	if err != nil {
		return Replay{}, Unreadable{err}
	}
	replayed, err := fold(data, holds)
	if err != nil {
		return Replay{}, Unreadable{fmt.Errorf("%s: %w", folder.Path(journalFile), err)}
	}
	return replayed, nil
}

func fold(journal []byte, holds func(disk.Claim, string) bool) (replayed Replay, err error) {
	number := 0
	replayed.Foreign = map[disk.Claim]bool{}
	for line := range bytes.Lines(journal) {
		number++
		var head header
		var record state.Record
		switch {
		case !bytes.HasSuffix(line, []byte("\n")):
			replayed.Torn = true
		case len(bytes.TrimSpace(line)) == 0:
		case number == 1 && json.Unmarshal(line, &head) == nil && head.Format > 0:
			if head.Format > format {
				return Replay{}, fmt.Errorf("it has format %d, and this version reads up to %d; upgrade ultraplan, or archive the plan with --fresh", head.Format, format)
			}
		case record.UnmarshalJSON(line) != nil:
			replayed.Damaged = append(replayed.Damaged, number)
			replayed.add(state.Record{Time: replayed.State.Updated, Event: state.Lost{}}, holds)
		default:
			replayed.add(record, holds)
		}
	}
	return replayed, nil
}

func (r *Replay) add(record state.Record, holds func(disk.Claim, string) bool) {
	if claim, value, claims := record.Claim(); claims {
		if r.Foreign[claim] = !holds(claim, value); r.Foreign[claim] {
			return
		}
	}
	r.State = state.Apply(r.State, record)
}
