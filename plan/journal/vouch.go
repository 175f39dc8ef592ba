package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file has the user's state folder vouch for records. It holds a claim for each one of planning, and
// a copy of all those of an execution. The copy follows its checkout through a move, and outlasts git clean.

func copyName(execution string) string { return text.Hash(execution)[:32] + ".jsonl" }

// latestName is the file that names the copy of the last execution at this place.
func (p Place) latestName() string { return "latest-" + repo.PlaceKey(p.Folder.Path("")) }

// owners are the two names under which a place is vouched to have an execution.
func (p Place) owners() []string {
	return []string{p.Folder.Path(""), "place " + repo.PlaceKey(p.Folder.Path(""))}
}

// vouch has the state folder vouch for records that follow an execution's, and gives their lines and format.
func (p Place) vouch(records []state.Record, execution *state.Origin) (format int, lines []byte, err error) {
	copies := map[string][]byte{}
	for _, record := range records {
		line, err := json.Marshal(record)
		if err != nil {
			return 0, nil, err
		}
		line = append(line, '\n')
		lines, format = append(lines, line...), max(format, record.Format())
		if opened, opens := record.Event.(state.ExecutionOpened); opens {
			execution = (*state.Origin)(&opened)
			err = p.adopt(opened.ID)
		}
		if id := record.ExecutionID(execution); id != "" {
			copies[id] = append(copies[id], line...)
		} else if claim, value, claims := record.Claim(); claims {
			err = p.Trust.Record(p.Folder.Path(""), claim, value)
		}
		if err != nil {
			return 0, nil, err
		}
	}
	for id, copied := range copies {
		if err := p.Trust.Executions().Append(copyName(id), copied); err != nil {
			return 0, nil, fmt.Errorf("record the execution in your state folder: %w; XDG_STATE_HOME can name another", err)
		}
	}
	return format, lines, nil
}

// adopt notes that an execution belongs to this place.
func (p Place) adopt(execution string) error {
	for _, owner := range p.owners() {
		if err := p.Trust.Record(owner, disk.Execution, execution); err != nil {
			return err
		}
	}
	return p.Trust.Executions().Write(p.latestName(), []byte(copyName(execution)))
}

// witness answers for one replay of a place's journal.
type witness struct {
	place  Place
	copies map[string]map[string]bool // the lines of each execution that belongs to the place
}

func (p Place) witness() witness { return witness{place: p, copies: map[string]map[string]bool{}} }

func (w witness) believes(record state.Record, after state.State) bool {
	id := record.ExecutionID(after.Execution.Origin)
	if id == "" {
		claim, value, _ := record.Claim()
		holds := func(value string) bool { return w.place.Trust.Holds(w.place.Folder.Path(""), claim, value) }
		return holds(value) || (record.EarlierClaim() != "" && holds(record.EarlierClaim()))
	}
	if w.copies[id] == nil {
		w.copies[id] = w.place.copiedLines(id)
	}
	line, _ := json.Marshal(record) // it was read from JSON
	return w.copies[id][string(line)]
}

func (p Place) copiedLines(execution string) map[string]bool {
	lines := map[string]bool{}
	for _, owner := range p.owners() {
		if !p.Trust.Holds(owner, disk.Execution, execution) {
			continue
		}
		copied, _ := p.Trust.Executions().Read(copyName(execution)) // without it nothing is believed
		for line := range bytes.SplitSeq(copied, []byte("\n")) {
			lines[string(line)] = true
		}
		break
	}
	return lines
}

// VouchFor has the user's state folder vouch, at another place, for each record that it
// vouches for here. That is for a journal which the user has asked to be moved there.
func (p Place) VouchFor(other Place) error {
	replayed, err := p.Replay()
	for _, record := range replayed.Records {
		claim, value, claims := record.Claim()
		if opened, opens := record.Event.(state.ExecutionOpened); opens {
			err = cmp.Or(err, other.adopt(opened.ID))
		} else if claims && !record.IsExecuted() {
			err = cmp.Or(err, other.Trust.Record(other.Folder.Path(""), claim, value))
		}
	}
	return err
}

// Copied folds the state folder's copy of the last execution at this place, for when the journal has been deleted.
func (p Place) Copied() (Replay, error) {
	name, _ := p.Trust.Executions().Read(p.latestName()) // most places have had none
	copied, _ := p.Trust.Executions().Read(string(name))
	return fold(copied, p.witness().believes)
}

// Replace makes the journal hold these records and no others, and vouches for those of executions. It
// needs the lease, and no open Journal.
func (p Place) Replace(records []state.Record) error {
	executed := slices.DeleteFunc(slices.Clone(records), func(record state.Record) bool { return !record.IsExecuted() })
	if _, _, err := p.vouch(executed, nil); err != nil {
		return err
	}
	var lines []byte
	format := 1
	for _, record := range records {
		line, err := json.Marshal(record)
		if err != nil {
			return err
		}
		lines, format = append(append(lines, line...), '\n'), max(format, record.Format())
	}
	return p.write(format, lines)
}

// write makes the journal anew, in one step.
func (p Place) write(format int, lines []byte) error {
	return p.StateFolder().Write(journalName, fmt.Appendf(nil, "{\"format\":%d}\n%s", format, lines))
}
