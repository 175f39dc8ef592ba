package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
)

// header is the first line. Its format is the lowest that has every event below it.
type header struct {
	Format int `json:"format"`
}

// Unreadable is the error of a stored file that cannot be taken as input.
type Unreadable = disk.Unreadable

// Replay is a journal, folded.
type Replay struct {
	State state.State
	// Records are those that count.
	Records []state.Record
	// Damaged are the numbers of the lines that could not be read, and were passed over.
	Damaged []int
	// Torn means that the last line was cut short. It was never acknowledged.
	Torn bool
	// Foreign holds the kinds of claim whose latest record was passed over, since this user never made it.
	Foreign map[disk.Claim]bool

	format  int             // of the header, or 0 if there is none
	counted map[string]bool // the claims that have vouched for a record
}

// believes reports whether the user's state folder vouches for a record that follows a state.
type believes func(record state.Record, after state.State) bool

// Replay folds the journal. It writes nothing, and no journal is an empty one.
func (p Place) Replay() (Replay, error) { return p.replay(p.witness().believes) }

// Format is the one in the journal's header, or 0. It reads no further.
func (p Place) Format() int {
	var head header
	_ = p.StateFolder().Do(false, func(root *os.Root) error { // whoever opens the journal reports a failure
		file, err := root.OpenFile(journalName, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		return json.NewDecoder(io.LimitReader(file, 64)).Decode(&head)
	})
	return head.Format
}

// Peek folds the journal in a folder, believing every claim in it. That is good
// enough for a listing, and for nothing else.
func Peek(folder disk.Folder) (state.State, error) {
	replayed, err := Place{Folder: folder}.replay(func(state.Record, state.State) bool { return true })
	return replayed.State, err
}

func (p Place) replay(believed believes) (Replay, error) {
	data, err := p.StateFolder().Read(journalName)
	if errors.Is(err, fs.ErrNotExist) {
		return Replay{}, nil
	}
	if err != nil {
		return Replay{}, Unreadable{Err: err}
	}
	replayed, err := fold(data, believed)
	if err != nil {
		return Replay{}, Unreadable{Err: fmt.Errorf("%s: %w; upgrade ultraplan, or archive the plan with --fresh", p.Path(), err)}
	}
	return replayed, nil
}

// fold fails only on a journal that a later version wrote.
func fold(journal []byte, believed believes) (Replay, error) {
	replayed := Replay{Foreign: map[disk.Claim]bool{}, counted: map[string]bool{}}
	number := 0
	for line := range bytes.Lines(journal) {
		number++
		var head header
		switch {
		case !bytes.HasSuffix(line, []byte("\n")):
			replayed.Torn = true
		case len(bytes.TrimSpace(line)) == 0:
		case number == 1 && json.Unmarshal(line, &head) == nil && head.Format > 0:
			if head.Format > state.Format {
				return Replay{}, fmt.Errorf("it has format %d, and this version reads up to %d", head.Format, state.Format)
			}
			replayed.format = head.Format
		default:
			if err := replayed.addLine(number, line, believed); err != nil {
				return Replay{}, err
			}
		}
	}
	return replayed, nil
}

func (r *Replay) addLine(number int, line []byte, believed believes) error {
	var record state.Record
	switch err := record.UnmarshalJSON(line); {
	case errors.Is(err, state.ErrUnknownEvent):
		return fmt.Errorf("it has a newer format than this version reads: line %d has the %w", number, err)
	case err != nil:
		r.Damaged = append(r.Damaged, number)
		record = state.Record{Time: r.State.Updated, Event: state.Lost{}}
	}
	if claim, value, claims := record.Claim(); claims {
		// A claim counts once, or a copy of an old line could bring back what was withdrawn.
		// An earlier claim is the same for all spellings of its line.
		key := string(claim) + cmp.Or(record.EarlierClaim(), value)
		r.Foreign[claim] = r.counted[key] || !believed(record, r.State)
		if r.Foreign[claim] {
			return nil
		}
		r.counted[key] = true
	}
	r.Records = append(r.Records, record)
	r.State = state.Apply(r.State, record)
	return nil
}
