package migrate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"time"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

// Format 1 kept each plan's execution in a log of its own, with a copy of a file before and after each call of an edit tool.

// logLine is a line of that log.
type logLine struct {
	Kind    string        `json:"kind"`
	Step    int           `json:"step"`
	Done    bool          `json:"done"`
	Text    string        `json:"text"`
	Origin  state.Origin  `json:"origin"`
	Edit    oldEdit       `json:"edit"`
	Refusal state.Refusal `json:"refusal"`
	Spent   struct {
		USD          float64
		Subscription bool
	} `json:"spent"`
	Verification state.Verification `json:"verification"`
}

// oldEdit is one call of an edit tool. After is nil if a kill cut it short.
type oldEdit struct {
	Path    string      `json:"path"` // absolute
	Before  oldVersion  `json:"before"`
	After   *oldVersion `json:"after"`
	NewDirs int         `json:"new_dirs"` // how many of the file's folders did not exist
}

// oldVersion is a content by its hash. The zero value is no file.
type oldVersion struct {
	Hash string      `json:"hash"`
	Mode fs.FileMode `json:"mode"`
}

func (s Source) format1Folder() disk.Folder { return s.StateFolder().Sub("execute") }

// fromFormat1 imports the log of the plan to which task_plan.md belongs, or else that of the bundle's.
func (m *migration) fromFormat1() error {
	folder := m.format1Folder()
	if err := m.moveDrafts(folder.Sub("drafts")); err != nil {
		return err
	}
	list, _ := m.Folder.ReadText(track.ListFile, text.MaxPlan) // without one, nothing is named
	front := track.Parse(list.Text).Front
	_, bundled := m.Bundled()
	for _, plan := range []string{front.Plan, text.Hash(bundled)[:32]} {
		name := text.Hash(plan)[:16] + ".jsonl"
		data, err := folder.Read(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		// A log that is still there after its import was left by a crash.
		if err == nil && m.replayed.State.Execution.Origin == nil {
			err = m.importLog(data, plan, cmp.Or(front.Directory, filepath.Dir(m.Folder.Path(""))))
		}
		if errors.Is(err, errForeign) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w; move the file away to go on from the boxes alone", folder.Path(name), err)
		}
		return cmp.Or(folder.Write(name+".imported", data), folder.Remove(name))
	}
	return nil
}

var errForeign = errors.New("it was not made by this user in this folder")

// believedLines are those up to the last whose hash, chained over all before it, stands in the user's record.
func (m *migration) believedLines(data []byte, plan, dir string) (lines []logLine, err error) {
	chain, believed := text.Hash("execution 1\n"+plan+dir), 0
	raw := slices.Collect(bytes.Lines(data))
	for i, line := range raw {
		chain = text.Hash(chain + string(line))
		if m.Trust.Holds(m.StateFolder().Path(""), disk.Authorship, chain) {
			believed = i + 1
		}
	}
	lines = make([]logLine, believed)
	for i := range lines {
		if err := json.Unmarshal(raw[i], &lines[i]); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return lines, nil
}

func (m *migration) importLog(data []byte, plan, dir string) error {
	lines, err := m.believedLines(data, plan, dir)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(lines, func(line logLine) bool { return line.Kind == "opened" })
	if at < 0 {
		return errForeign
	}
	var edited []string
	for _, line := range lines {
		if within, inside := disk.Within(dir, line.Edit.Path); inside {
			edited = append(edited, filepath.ToSlash(within))
		}
	}
	lines[at].Origin.Plan, lines[at].Origin.Dir, lines[at].Origin.Revised = plan, dir, false
	origin, err := m.open(lines[at].Origin, edited)
	if origin == nil || err != nil {
		return cmp.Or(err, errForeign)
	}
	events, err := m.convertLines(lines[at+1:], origin)
	if err != nil {
		return err
	}
	// The steps' events withdraw the outcome, which in truth came after them.
	if now := m.replayed.State; now.Outcome != nil {
		events = append(events, state.ExecutionEnded{Hash: now.Approval, Outcome: *now.Outcome})
	}
	records := stamped(time.Now().UTC(), events...)
	for _, record := range records {
		if claim, value, claims := record.Claim(); claims && !record.IsExecuted() {
			err = cmp.Or(err, m.Trust.Record(m.Folder.Path(""), claim, value))
		}
	}
	if err != nil {
		return err
	}
	return m.finish(append(m.replayed.Records, records...))
}

func (m *migration) convertLines(lines []logLine, origin *state.Origin) (events []state.Event, err error) {
	var folded state.State
	add := func(event state.Event) {
		events, folded = append(events, event), state.Apply(folded, state.Record{Event: event})
	}
	add(state.ExecutionOpened(*origin))
	// The workbench's journal has the cost already, unless a takeover lost some. A bundle folder's has none.
	unrecorded := state.Spent{Lane: state.Executor, USD: -m.replayed.State.Costs[state.Executor].USD}
	lastStep, lastWork := 0, 0
	for i, line := range lines {
		ended := slices.ContainsFunc(lines[i+1:], func(later logLine) bool {
			return later.Kind == "edited" && later.Edit.Path == line.Edit.Path && later.Edit.Before == line.Edit.Before
		})
		switch event := line.converted(); {
		case line.Kind == "edited", line.Kind == "editing" && !ended:
			piece, err := m.convertEdit(line.Step, line.Edit)
			if err != nil {
				return nil, err
			}
			add(state.CallsEnded(piece))
		case line.Kind == "undone":
			add(state.UndoBegan{What: fmt.Sprint("step ", line.Step), Steps: []int{line.Step}, Left: left(folded, []int{line.Step}, nil)})
			add(state.UndoEnded{})
		case line.Kind == "spent":
			unrecorded.USD += line.Spent.USD
			unrecorded.Subscription = line.Spent.Subscription
		case event != nil:
			add(event)
		}
		if line.Kind == "started" {
			lastStep, lastWork = line.Step, len(events)
		}
	}
	if unrecorded.USD > 1e-9 {
		add(unrecorded)
	}
	m.Execution = folded.Execution
	byCommands, err := m.byCommands(lastStep)
	if err != nil {
		return nil, err
	}
	if lastStep > 0 {
		events = slices.Insert(events, lastWork, state.Event(state.CallsEnded(byCommands)))
		m.Pieces = append(m.Pieces, byCommands)
	}
	before, err := m.WithUnsure().Without(m.ctx, m.now, m.WithUnsure().Pieces)
	if err != nil {
		return nil, err
	}
	first, errFirst := m.Store.Save(m.ctx, before)
	last, errLast := m.Store.Save(m.ctx, m.now)
	return append(events, state.TreeSeen{Tree: first}, state.TreeSeen{Tree: last}), cmp.Or(errFirst, errLast)
}

func (l logLine) converted() state.Event {
	return map[string]state.Event{
		"started":  state.StepStarted{Step: l.Step},
		"fixing":   state.FixStarted{Step: l.Step},
		"ended":    state.StepEnded{Step: l.Step, Done: l.Done, Note: l.Text},
		"refused":  state.Refused(l.Refusal),
		"tried":    state.VerifiedBefore(l.Verification),
		"verified": state.Verified(l.Verification),
		"outdated": state.VerificationOutdated{},
		"reported": state.Reported{Hash: l.Text},
	}[l.Kind]
}

// byCommands gives what commands, of which format 1 kept nothing, may have done: the planned files that no edit
// touched, and that differ from the commit. A deletion or a creation that the plan asks for is the run's.
func (m *migration) byCommands(step int) (piece state.Piece, err error) {
	piece.Step = step
	if m.now.Commit == "" {
		return piece, nil
	}
	blobs, err := m.Repo.History().Between(m.ctx, "", m.now.Commit)
	committed := map[string]repo.Entry{}
	for _, blob := range blobs {
		committed[blob.Path] = blob.New
	}
	edited := m.UncommittedFiles()
	for _, planned := range m.Origin.Planned {
		now := m.now.Get(planned.Path)
		c := checkpoint.Change{Path: planned.Path, Old: checkpoint.VersionOf(planned.Path, committed[m.Repo.Prefix()+planned.Path], now), New: now}
		switch {
		case c.Old == c.New, slices.Contains(edited, c.Path):
		case planned.Deleted && !c.New.Exists(), planned.New && !c.Old.Exists():
			piece.Own = append(piece.Own, c)
		default:
			piece.Unsure = append(piece.Unsure, c)
		}
	}
	return piece, err
}

// convertEdit gives the piece for an edit. One that a kill cut short counts as having made the file what it is
// now. What a file outside the tree held is kept, for undo --restore.
func (m *migration) convertEdit(step int, edit oldEdit) (piece state.Piece, err error) {
	piece.Step = step
	c := checkpoint.Change{}
	var before []byte
	if c.Old, before, err = m.importVersion(edit.Before); err != nil {
		return piece, err
	}
	within, inside := disk.Within(m.Repo.Root, edit.Path)
	if !inside && c.Old.HasContent() {
		return piece, m.KeepOutside(m.ctx, step, edit.Path, before, c.Old.Mode)
	} else if !inside {
		return piece, nil
	}
	c.Path = filepath.ToSlash(within)
	c.New = m.now.Get(c.Path)
	if edit.After != nil {
		c.New, _, err = m.importVersion(*edit.After)
	}
	piece.Own = []checkpoint.Change{c}
	for dir := path.Dir(c.Path); len(piece.Own) <= edit.NewDirs && dir != "."; dir = path.Dir(dir) {
		piece.Own = append(piece.Own, checkpoint.Change{Path: dir + "/", New: checkpoint.Version{Mode: fs.ModeDir | 0o755}})
	}
	return piece, err
}

// importVersion gives an unheld version for a copy that is missing or has been altered.
func (m *migration) importVersion(old oldVersion) (checkpoint.Version, []byte, error) {
	if old.Hash == "" {
		return checkpoint.Version{}, nil, nil
	}
	data, err := m.format1Folder().Sub("versions").Read(path.Base(old.Hash))
	if err != nil || text.Hash(string(data)) != old.Hash {
		return checkpoint.Version{Mode: old.Mode, Unheld: true}, nil, nil
	}
	return checkpoint.Version{ID: checkpoint.Identify(data), Mode: old.Mode}, data, m.Store.Put(m.ctx, data)
}

func (m *migration) moveDrafts(drafts disk.Folder) error {
	entries, err := drafts.List()
	for _, entry := range entries {
		old := disk.Draft{Folder: drafts, Name: entry.Name()}
		if err := m.Draft(entry.Name()).Save(old.Text()); err != nil {
			return err
		}
		err = errors.Join(err, old.Save(""))
	}
	return err
}
