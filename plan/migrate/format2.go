package migrate

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
)

// Format 2 named the whole tree before and after each call, and took all that differed for the step's.

// oldSpan is a piece of work.
type oldSpan struct {
	Step  int           `json:"step"`
	From  oldCheckpoint `json:"from"`
	To    oldCheckpoint `json:"to"`
	Files []string      `json:"files"`
}

// oldEvent has the fields of every retired event.
type oldEvent struct {
	oldSpan
	Tree    oldCheckpoint  `json:"tree"`
	Reason  string         `json:"reason"`
	What    string         `json:"what"`
	Steps   []int          `json:"steps"`
	Paths   []string       `json:"paths"`
	Ticked  []int          `json:"ticked"`
	Span    oldSpan        `json:"span"`
	Commits []state.Commit `json:"commits"`
	Rest    []oldSpan      `json:"rest"`
	Edit    oldEdit        `json:"edit"`
}

// format2 converts the records of one execution, in order.
type format2 struct {
	*migration
	zips   *zipStore
	origin *state.Origin
	state  state.State
	needed map[checkpoint.ID]bool // the contents to carry over
	open   *oldEvent              // the call that has begun and not ended
	last   checkpoint.Head
}

func (m *migration) fromFormat2() error {
	records, old := m.replayed.Records, *m.replayed.State.Execution.Origin
	start := 0
	for i, record := range records {
		if opened, opens := record.Event.(state.ExecutionOpened); opens && (!opened.Revised || start == 0) {
			start = i
		}
	}
	origin, err := m.open(old, nil)
	if origin == nil || err != nil {
		return err
	}
	f := &format2{migration: m, origin: origin, needed: map[checkpoint.ID]bool{}, zips: openZips(checkpoint.Shelf(m.UserState).Path(old.Store))}
	converted := slices.Clone(records[:start])
	for _, record := range records[start:] {
		replacements, err := f.convert(record)
		if err != nil {
			return err
		}
		for _, replacement := range replacements {
			f.state = state.Apply(f.state, replacement)
		}
		converted = append(converted, replacements...)
	}
	ending, err := f.ending()
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(slices.Collect(maps.Keys(f.needed)), 500) {
		var contents [][]byte
		for _, id := range batch {
			if data, found := f.zips.read(id); found { // the others are borrowed from git
				contents = append(contents, data)
			}
		}
		if err := m.Store.Put(m.ctx, contents...); err != nil {
			return err
		}
	}
	return m.finish(append(converted, stamped(records[len(records)-1].Time.Add(time.Microsecond), ending...)...))
}

func (f *format2) convert(record state.Record) ([]state.Record, error) {
	switch event := record.Event.(type) {
	case state.ExecutionOpened:
		event.ID, event.Place, event.Store, event.Own = f.origin.ID, f.origin.Place, f.origin.Store, f.origin.Own
		event.Task, event.Text = f.origin.Task, f.plans()[event.Plan]
		event.Sandboxed = f.origin.Sandboxed
		return stamped(record.Time, event), nil
	case state.Verified:
		var old oldEvent
		data, err := json.Marshal(record)
		if err == nil {
			err = json.Unmarshal(data, &struct{ Data *oldEvent }{&old})
		}
		if err == nil {
			event.Tree, err = f.checkpoint(old.Tree)
		}
		return stamped(record.Time, event), err
	case state.Retired:
		var old oldEvent
		if err := json.Unmarshal(event.Data, &old); err != nil {
			return nil, err
		}
		events, err := f.replace(event.Name, old)
		return stamped(record.Time, events...), err
	}
	return []state.Record{record}, nil
}

// replace gives the events that stand for a retired one.
func (f *format2) replace(name string, old oldEvent) ([]state.Event, error) {
	switch name {
	case "checkpointed":
		tree, err := f.checkpoint(old.Tree)
		f.last = old.Tree.Head
		return []state.Event{state.TreeSeen{Tree: tree}}, err
	case "change-began":
		f.open, f.last = &old, old.Tree.Head
	case "changed":
		f.open = nil
		return []state.Event{state.CallsEnded(f.piece(old.oldSpan))}, nil
	case "edit-imported":
		piece, err := f.convertEdit(old.Step, old.Edit)
		return []state.Event{state.CallsEnded(piece)}, err
	case "tree-moved":
		return []state.Event{state.HeadMoved{To: old.To.Head, Reason: old.Reason}}, nil
	case "undone":
		undo := state.UndoBegan{What: old.What, Steps: old.Steps, Ticked: old.Ticked, Changes: f.piece(old.Span), Left: left(f.state, old.Steps, old.Paths)}
		if old.Span.From.Tree == (checkpoint.ID{}) { // it was imported from format 1, and so is over
			return []state.Event{undo, state.UndoEnded{}}, nil
		}
		return []state.Event{undo}, nil
	case "redone":
		return []state.Event{state.RedoBegan(f.piece(old.Span))}, nil
	case "restored":
		return []state.Event{state.UndoEnded{}}, nil
	case "committed":
		ended := state.CommitEnded{Commits: old.Commits, Whole: len(old.Commits) > 0 && len(old.Rest) == 0}
		for _, span := range old.Rest {
			ended.Rest = append(ended.Rest, f.piece(span))
		}
		for _, commit := range old.Commits {
			f.last = checkpoint.Head{Branch: commit.Branch, Commit: commit.ID}
		}
		return []state.Event{ended}, nil
	}
	return nil, nil
}

// left is the work that stands once some steps and some files are taken back.
func left(s state.State, steps []int, paths []string) (pieces []state.Piece) {
	for _, piece := range s.Execution.Pieces {
		_, piece.Own = state.Split(piece.Own, func(c checkpoint.Change) bool { return slices.Contains(paths, c.Path) })
		if !slices.Contains(steps, piece.Step) && !piece.IsEmpty() {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// piece keeps only the names of the files if their copies are gone.
func (f *format2) piece(span oldSpan) state.Piece {
	changes, whole := f.zips.changes(span.From, span.To)
	if !whole {
		changes = nil
		for _, file := range span.Files {
			changes = append(changes, checkpoint.Change{Path: file, Old: checkpoint.Version{Mode: 0o644, Unheld: true}, New: f.now.Get(file)})
		}
	}
	for _, c := range changes {
		f.needed[c.Old.ID], f.needed[c.New.ID] = true, true
	}
	return state.Piece{Step: span.Step, Own: changes}
}

// tree gives a checkpoint's files, and beside them the ignored ones, which it lacked, as they are now.
func (f *format2) tree(old oldCheckpoint) (tree checkpoint.Tree, whole bool, err error) {
	files, whole := f.zips.changes(oldCheckpoint{}, old)
	back := checkpoint.OfFiles(checkpoint.Between(f.now, checkpoint.Tree{}.With(files)))
	ignored, err := f.Store.Ignored(f.ctx, f.now, checkpoint.Paths(back))
	omits := f.zips.omits(old)
	back = slices.DeleteFunc(back, func(c checkpoint.Change) bool { return !c.New.Exists() && (ignored[c.Path] || omits(c.Path)) })
	for _, c := range back {
		f.needed[c.New.ID] = true
	}
	tree = f.now.With(back)
	tree.Head = old.Head
	return tree, whole && old.Tree != checkpoint.ID{}, err
}

// checkpoint is zero if the old one cannot be read.
func (f *format2) checkpoint(old oldCheckpoint) (checkpoint.Checkpoint, error) {
	tree, whole, err := f.tree(old)
	if err != nil || !whole {
		return checkpoint.Checkpoint{}, err
	}
	return f.Store.Save(f.ctx, tree)
}

// ending gives the events that follow the last record. What has changed since a call that a kill cut short is unsure.
func (f *format2) ending() (events []state.Event, err error) {
	if f.open != nil {
		before, whole, err := f.tree(f.open.Tree)
		if err != nil {
			return nil, err
		}
		if whole {
			events = append(events, state.CallsEnded{Step: f.open.Step, Unsure: checkpoint.Between(before, f.now)})
		}
	}
	seen := f.state.Execution.Last
	if seen.IsZero() || f.state.Execution.HasWork() {
		seen, err = f.Store.Save(f.ctx, f.now)
	}
	seen.Head = f.last
	return append(events, state.TreeSeen{Tree: seen}), err
}
