package state

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"ultraplan/plan/disk"
)

// Event is something that happened. Its name and JSON are a stored format: add
// to them, and change neither.
type Event interface {
	apply(s *State, at time.Time)
}

// claimant is an event that counts only if the user's own state folder records it too.
type claimant interface {
	claim() (claim disk.Claim, value string)
}

// Record is an event with its time: one line of the journal.
type Record struct {
	Time  time.Time
	Event Event
}

// Claim is what the user's state folder must hold for the record to count, if
// anything. The time is part of it, so that it vouches for this one record: not for
// one that a clone made in advance, nor for one that a pull adds later.
func (r Record) Claim() (claim disk.Claim, value string, claims bool) {
	event, claims := r.Event.(claimant)
	if !claims {
		return "", "", false
	}
	claim, value = event.claim()
	return claim, value + " at " + r.Time.UTC().Format(time.RFC3339Nano), true
}

// Apply folds one record into a state. States must form a single line of
// descent, since a later one appends to an earlier one's lists.
func Apply(s State, r Record) State {
	r.Event.apply(&s, r.Time)
	s.Updated = r.Time
	return s
}

var (
	decoders = map[string]func([]byte) (Event, error){}
	names    = map[reflect.Type]string{}
)

func name[E Event](name string) {
	names[reflect.TypeFor[E]()] = name
	decoders[name] = func(data []byte) (Event, error) {
		var event E
		err := json.Unmarshal(data, &event)
		return event, err
	}
}

func init() {
	name[Started]("started")
	name[FolderAdded]("folder-added")
	name[Referenced]("referenced")
	name[Grounded]("grounded")
	name[Surveyed]("surveyed")
	name[Fingerprinted]("fingerprinted")
	name[Compared]("compared")
	name[Conversed]("conversed")
	name[Spent]("spent")
	name[Worked]("worked")
	name[Asked]("asked")
	name[Answered]("answered")
	name[Told]("told")
	name[Replied]("replied")
	name[Briefed]("briefed")
	name[Staffed]("staffed")
	name[Launched]("launched")
	name[Found]("found")
	name[LaneEnded]("lane-ended")
	name[LaneRetried]("lane-retried")
	name[Proposed]("proposed")
	name[Chose]("chose")
	name[Imported]("imported")
	name[Lost]("lost")
	name[Revised]("revised")
	name[Looked]("looked")
	name[Commented]("commented")
	name[Bounced]("bounced")
	name[Presented]("presented")
	name[ChangeRequested]("change-requested")
	name[Deepened]("deepened")
	name[Approved]("approved")
	name[ReviewRequested]("review-requested")
	name[Reviewed]("reviewed")
	name[Confirmed]("confirmed")
	name[ExecutionBegan]("execution-began")
	name[ExecutionEnded]("execution-ended")
}

type line struct {
	Time time.Time       `json:"time"`
	Type string          `json:"type"`
	Data json.RawMessage `json:"data"`
}

// MarshalJSON writes the record as the journal holds it.
func (r Record) MarshalJSON() ([]byte, error) {
	data, err := json.Marshal(r.Event)
	if err != nil {
		return nil, err
	}
	return json.Marshal(line{Time: r.Time, Type: names[reflect.TypeOf(r.Event)], Data: data})
}

// UnmarshalJSON reads a line of the journal.
func (r *Record) UnmarshalJSON(data []byte) (err error) {
	var l line
	if err := json.Unmarshal(data, &l); err != nil {
		return err
	}
	decode, known := decoders[l.Type]
	if !known {
		return fmt.Errorf("unknown event %q", l.Type)
	}
	r.Time = l.Time
	r.Event, err = decode(l.Data)
	return err
}
