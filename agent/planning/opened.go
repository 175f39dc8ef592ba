package planning

import (
	"errors"
	"path/filepath"
	"slices"

	"ultraplan/agent"
	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file holds a lead that does without explorers to the files that it has opened itself.

// noteReads gives the observer of the lead's events that records each file that it reads. That needs no lock.
func (l *lead) noteReads() func(agent.Event) {
	reading := map[string]string{} // the path of each open call
	return func(event agent.Event) {
		switch event := event.(type) {
		case agent.ToolStarted:
			if event.Call.Tool == "Read" {
				reading[event.Call.ID] = event.Call.Path
			}
		case agent.ToolEnded:
			path, err := filepath.EvalSymlinks(reading[event.ID])
			wasRead := reading[event.ID] != "" && !event.Failed && err == nil
			if wasRead && !slices.Contains(l.core.now().Opened, path) {
				_ = l.core.journal.Record(state.Opened{Path: path}) // whoever records next meets the same fault
			}
			delete(reading, event.ID)
		}
	}
}

// leadExplores reports whether the task is of a size that has explorers, and the lead stands in for them.
func leadExplores(s state.State) bool { return s.Size == "medium" && len(s.Explorers) == 0 }

// checkOpened refuses changes to text files that the lead could have opened, and has not.
// Those that were attached or handed on count as opened, and so do those of the plan that the user already has.
func checkOpened(s state.State, in *repo.Repo, changes []plan.Change, current string) error {
	var known, unopened []string
	for _, attached := range s.Attachments {
		known = append(known, attached.Path)
	}
	for _, cited := range citedForLead(s) {
		known = append(known, cited.Path)
	}
	for _, change := range plan.Parse(current).Changes {
		if s.WasFinal {
			known = append(known, change.Path)
		}
	}
	for _, change := range changes {
		resolved, _ := in.Resolve(change.Path) // what cannot be resolved cannot be read
		if slices.Contains(known, change.Path) || slices.Contains(s.Opened, resolved) || in.Private(change.Path) {
			continue
		}
		data, _ := in.ReadFile(change.Path) // a new file has nothing to read
		if _, isText := text.Readable(data); isText && len(data) > 0 {
			unopened = append(unopened, change.Path)
		}
	}
	if len(unopened) == 0 {
		return nil
	}
	return errors.New(prompt("unopened.md", unopened))
}
