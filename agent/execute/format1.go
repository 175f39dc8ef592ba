package execute

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"ultraplan/agent"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Format 1 kept each plan's execution in a log of its own, in state/execute/. This
// file takes such a log into the journal, once.

// format1Event is a line of that log.
type format1Event struct {
	Kind         string             `json:"kind"`
	Step         int                `json:"step"`
	Done         bool               `json:"done"`
	Text         string             `json:"text"`
	Origin       state.Origin       `json:"origin"`
	Edit         state.Edit         `json:"edit"`
	Refusal      state.Refusal      `json:"refusal"`
	Spent        agent.Spent        `json:"spent"`
	Verification state.Verification `json:"verification"`
}

// importFormat1 imports the log of this plan, or else of the revision before it.
// foreign reports lines that this user's state folder does not vouch for.
func (r *Run) importFormat1() (foreign bool, err error) {
	folder := r.journal.StateFolder().Sub("execute")
	if err := r.moveFormat1Drafts(folder.Sub("drafts")); err != nil {
		return false, err
	}
	for _, plan := range []string{r.planID(), r.listedPlan()} {
		name := text.Hash(plan)[:16] + ".jsonl"
		// A log that is still there after an import was cut short by a crash, and is imported again.
		if opened := r.history.Origin; opened != nil && opened.Plan != plan || !folder.Exists(name) {
			continue
		}
		data, err := folder.Read(name)
		if err != nil {
			return false, err
		}
		lines, foreign := r.believedFormat1Lines(data, plan)
		events, err := r.convertFormat1(lines, plan)
		if err != nil {
			return false, fmt.Errorf("%s: %w; move the file away to go on from the boxes alone", folder.Path(name), err)
		}
		if err := r.record(events...); err != nil {
			return false, err
		}
		if err := folder.Write(name+".imported", data); err != nil {
			return false, err
		}
		return foreign, folder.Remove(name)
	}
	return false, nil
}

// believedFormat1Lines are those up to the last whose hash, chained over all before it, stands in the user's record.
func (r *Run) believedFormat1Lines(data []byte, plan string) (lines [][]byte, foreign bool) {
	chains := []string{text.Hash("execution 1\n" + plan + r.job.Dir)}
	for line := range bytes.Lines(data) {
		if bytes.HasSuffix(line, []byte("\n")) {
			chains = append(chains, text.Hash(chains[len(lines)]+string(line)))
			lines = append(lines, line)
		}
	}
	believed := len(lines)
	for believed > 0 && !r.journal.Trust.Holds(r.journal.StateFolder().Path(""), disk.Authorship, chains[believed]) {
		believed--
	}
	return lines[:believed], believed < len(lines)
}

func (r *Run) convertFormat1(lines [][]byte, plan string) (events []state.Event, err error) {
	now := r.journal.State()
	// The workbench's journal has the cost already, unless a takeover lost some. A bundle folder's has none.
	unrecorded := state.Spent{Lane: state.Executor, USD: -now.Costs[state.Executor].USD}
	all := make([]format1Event, len(lines))
	for i, line := range lines {
		if err := json.Unmarshal(line, &all[i]); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	tree, err := r.look()
	if err != nil {
		return nil, err
	}
	for i, old := range all {
		old.Origin.Plan, old.Origin.Dir = plan, r.job.Dir
		old.Origin.Store, old.Origin.Own = r.storeName, r.ownPaths()
		ends := func(later format1Event) bool {
			return later.Kind == "edited" && later.Edit.Path == old.Edit.Path && later.Edit.Before == old.Edit.Before
		}
		if old.Kind == "edited" || old.Kind == "editing" && !slices.ContainsFunc(all[i:], ends) {
			event, err := r.convertEdit(old.Step, old.Edit, tree)
			if err != nil {
				return nil, err
			}
			events = append(events, event)
		} else if event := old.converted(); event != nil {
			events = append(events, event)
		} else if old.Kind == "spent" {
			unrecorded.USD += old.Spent.USD
			unrecorded.Subscription = old.Spent.Subscription
		}
	}
	if len(events) > 0 {
		events = append(events, state.Checkpointed{Tree: tree})
	}
	if unrecorded.USD > 1e-9 {
		events = append(events, unrecorded)
	}
	// The steps' events withdraw the outcome, which in truth came after them.
	if now.Outcome != nil && len(events) > 0 {
		events = append(events, state.ExecutionEnded{Hash: now.Approval, Outcome: *now.Outcome})
	}
	return events, nil
}

func (e format1Event) converted() state.Event {
	return map[string]state.Event{
		"opened":   state.ExecutionOpened(e.Origin),
		"started":  state.StepStarted{Step: e.Step},
		"fixing":   state.FixStarted{Step: e.Step},
		"ended":    state.StepEnded{Step: e.Step, Done: e.Done, Note: e.Text},
		"undone":   state.Undone{Steps: []int{e.Step}},
		"refused":  state.Refused(e.Refusal),
		"tried":    state.VerifiedBefore(e.Verification),
		"verified": state.Verified(e.Verification),
		"outdated": state.VerificationOutdated{},
		"reported": state.Reported{Hash: e.Text},
	}[e.Kind]
}

func (r *Run) moveFormat1Drafts(drafts disk.Folder) error {
	entries, err := drafts.List()
	for _, entry := range entries {
		old := disk.Draft{Folder: drafts, Name: entry.Name()}
		if err := r.journal.Draft(entry.Name()).Save(old.Text()); err != nil {
			return err
		}
		err = errors.Join(err, old.Save(""))
	}
	return err
}
