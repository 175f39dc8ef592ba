package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Format is the highest format of the journal that this version reads. The first
// new event after a release raises it.
const Format = 3

// ErrUnknownEvent is the error of a sound line whose event only a later version knows.
var ErrUnknownEvent = errors.New("unknown event")

// Event is something that happened. Its name and JSON are a stored format: add
// to them, and change neither. kinds.go lists them all.
type Event interface {
	apply(s *State, at time.Time)
}

// Record is an event with its time: one line of the journal.
type Record struct {
	Time  time.Time
	Event Event

	stored json.RawMessage // the event as it was read, whichever version wrote it
}

func (r Record) kind() kind {
	if old, isRetired := r.Event.(Retired); isRetired {
		return kindByName[old.Name]
	}
	return kindByType[reflect.TypeOf(r.Event)]
}

// IsExecuted reports whether the record belongs to an execution.
func (r Record) IsExecuted() bool { return r.kind().executed }

// ExecutionID names the execution to which the record belongs, given the one that it follows. It is "" for a record
// of planning, and for an execution of an earlier format.
func (r Record) ExecutionID(current *Origin) string {
	if opened, opens := r.Event.(ExecutionOpened); opens {
		return opened.ID
	}
	if current == nil || !r.IsExecuted() {
		return ""
	}
	return current.ID
}

// Format is the first format of the journal that can hold the record.
func (r Record) Format() int { return r.kind().format }

func (r Record) data() (json.RawMessage, error) {
	if r.stored != nil {
		return r.stored, nil
	}
	return json.Marshal(r.Event)
}

// Claim is what the user's state folder must hold for the record to count, if anything: the
// hash of the whole event. The time is part of it, so that it vouches for this one record: not
// for one that a clone made in advance, nor for one that a pull adds later.
func (r Record) Claim() (claim disk.Claim, value string, claims bool) {
	k := r.kind()
	if k.claim == "" {
		return "", "", false
	}
	data, _ := r.data() // an event that cannot be encoded is never stored
	return k.claim, r.dated(k.name + " " + text.Hash(string(data))), true
}

func (r Record) dated(value string) string {
	return value + " at " + r.Time.UTC().Format(time.RFC3339Nano)
}

// Apply folds one record into a state. States must form a single line of
// descent, since a later one appends to an earlier one's lists.
func Apply(s State, r Record) State {
	r.Event.apply(&s, r.Time)
	s.Updated = r.Time
	return s
}

// With returns a copy of a map, which may be nil, with one entry set.
func With[K comparable, V any](entries map[K]V, key K, value V) map[K]V {
	copied := map[K]V{}
	maps.Copy(copied, entries)
	copied[key] = value
	return copied
}

// Put returns a copy of a list with an item in place of the first match, or at the end.
func Put[E any](list []E, item E, match func(E) bool) []E {
	list = slices.Clone(list)
	if at := slices.IndexFunc(list, match); at >= 0 {
		list[at] = item
		return list
	}
	return append(list, item)
}

type line struct {
	Time time.Time       `json:"time"`
	Type string          `json:"type"`
	Data json.RawMessage `json:"data"`
}

// MarshalJSON writes the record as the journal holds it.
func (r Record) MarshalJSON() ([]byte, error) {
	data, err := r.data()
	if err != nil {
		return nil, err
	}
	return json.Marshal(line{Time: r.Time, Type: r.kind().name, Data: data})
}

// eventName tells the name of a later version's event from one that damage has garbled.
var eventName = text.NewPattern(`^[a-zA-Z][\w.-]*$`)

// UnmarshalJSON reads a line of the journal.
func (r *Record) UnmarshalJSON(data []byte) error {
	var l line
	if err := json.Unmarshal(data, &l); err != nil {
		return err
	}
	k, known := kindByName[l.Type]
	switch {
	case !known && eventName().MatchString(l.Type):
		return fmt.Errorf("%w %q", ErrUnknownEvent, l.Type)
	case !known:
		return errors.New("the line names no event")
	}
	event, err := k.decode(l.Data)
	*r = Record{Time: l.Time, Event: event, stored: l.Data}
	return err
}
