package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
)

// UndoTarget says what to take back. Exactly one field is set.
type UndoTarget struct {
	Step int
	All  bool
	// Paths are a file, under both its names if it was renamed. All that was done to it goes.
	Paths []string
	// Redo takes back the last undo.
	Redo bool
}

// Restoration is what an undo does to one file.
type Restoration struct {
	File    string
	Deletes bool
	// KeptAt names a copy of the file as it is now, if later changes to it are lost.
	KeptAt string
}

// Verb is "restore" or "delete".
func (r Restoration) Verb() string {
	if r.Deletes {
		return "delete"
	}
	return "restore"
}

// UndoPlan is what an undo would do.
type UndoPlan struct {
	What  string // such as "step 2"
	Files []Restoration
	// Unrecorded are files that the work changed and that cannot be restored.
	Unrecorded []checkpoint.Omission
	// Left are the files that Undo then found changed, or blocked by something in their way.
	Left []string

	undo    state.Undo
	kept    map[string]checkpoint.ID // by the name of the copy
	format1 []format1Restoration
}

// UndoLimits says what no undo does.
const UndoLimits = "Your own changes, from before and since, stay, and git is not touched. " +
	"Files that git ignores, very large files and those outside the working directory are left as they are."

// PlanUndo says what Undo would do, and changes nothing. It is slow work.
func (r *Run) PlanUndo(ctx context.Context, target UndoTarget) (UndoPlan, error) {
	if r.Snapshot().Busy() {
		return UndoPlan{}, errBusy
	}
	return r.planUndo(ctx, target)
}

func (r *Run) planUndo(ctx context.Context, target UndoTarget) (p UndoPlan, err error) {
	work := r.Work()
	undo, spans, err := work.aim(target)
	if err != nil {
		return p, err
	}
	now, err := r.look()
	if err != nil {
		return p, err
	}
	if reason := work.Store.Switched(ctx, work.Last, now); reason != "" && work.Last.Branch != now.Branch {
		return p, fmt.Errorf("%s; switch back, or verify here first", reason)
	}
	rewound, err := work.Store.Rewind(ctx, now, spans)
	if err == nil && target.Paths != nil {
		rewound.Checkpoint, err = work.Store.Only(now, rewound.Checkpoint, target.Paths)
	}
	if err != nil {
		return p, err
	}
	if err := work.checkLaterSteps(cmp.Or(work.Work[target.Step].With, target.Step), slices.Concat(rewound.Collisions, rewound.Gone)); err != nil {
		return p, err
	}
	changes, err := work.Store.Changes(now, rewound.Checkpoint)
	if err != nil {
		return p, err
	}
	undo.Span = checkpoint.Span{From: now, To: rewound.Checkpoint}
	p = UndoPlan{What: undo.What, undo: undo, kept: map[string]checkpoint.ID{}}
	for _, change := range changes {
		file := Restoration{File: change.Path, Deletes: !change.New.Exists()}
		if slices.Contains(rewound.Collisions, change.Path) && change.Old.Exists() {
			name := fmt.Sprintf("kept/%.8s-%s", change.Old.ID, path.Base(change.Path))
			file.KeptAt, p.kept[name] = r.journal.StateFolder().Path(name), change.Old.ID
		}
		p.Files = append(p.Files, file)
	}
	if !target.Redo && target.Paths == nil {
		r.planFormat1Undo(work, &p)
		p.Unrecorded, err = work.Store.Unrecorded(spans)
	}
	return p, err
}

// aim gives the undo of a target, less its span, and the spans that it takes back.
func (w Work) aim(target UndoTarget) (undo state.Undo, spans []checkpoint.Span, err error) {
	switch {
	case target.Redo && len(w.Undos) == 0:
		return undo, nil, errors.New("there is no undo to take back, or work has been done since")
	case target.Redo:
		undo = w.Undos[len(w.Undos)-1]
		return undo, []checkpoint.Span{undo.Span}, nil
	case target.Paths != nil:
		return state.Undo{What: "the changes to " + target.Paths[0], Paths: target.Paths}, state.Spans(w.Pieces), nil
	case target.All:
		undo.What = "everything"
		for step := range w.Count() {
			undo.Steps = append(undo.Steps, step+1)
		}
	case target.Step < 1 || target.Step > w.Count():
		return undo, nil, fmt.Errorf("there is no step %d; they run from 1 to %d", target.Step, w.Count())
	default:
		// Steps that one turn did together share their changes, and go back together.
		first := cmp.Or(w.Work[target.Step].With, target.Step)
		for step := first; step <= w.Count(); step++ {
			if step == first || w.Work[step].With == first {
				undo.Steps = append(undo.Steps, step)
			}
		}
		undo.What = w.Names(undo.Steps)
	}
	return undo, state.Spans(w.PiecesOf(undo.Steps...)), nil
}

// checkLaterSteps refuses to undo a step whose files a later one has built on.
func (w Work) checkLaterSteps(step int, files []string) error {
	first := slices.IndexFunc(w.Pieces, func(p state.Piece) bool { return p.Step == step })
	if first < 0 {
		return nil
	}
	for _, later := range slices.Backward(w.Pieces[first:]) {
		for _, file := range files {
			if later.Step != step && slices.Contains(later.Files, file) {
				return fmt.Errorf("%s changed the same lines of %s; undo that first", w.Names([]int{later.Step}), file)
			}
		}
	}
	return nil
}

// Undo restores files from the checkpoints, and opens the boxes of the steps that it
// takes back. It waits until that is done. After a kill, the next Open finishes it.
func (r *Run) Undo(target UndoTarget) (done UndoPlan, err error) {
	err = r.exclusively("Restoring the files", func(ctx context.Context) error {
		if done, err = r.planUndo(ctx, target); err != nil {
			return fmt.Errorf("nothing was undone: %w", err)
		}
		if earlier := r.Work().Undos; !target.Redo && len(done.Files) == 0 && len(earlier) > 0 && earlier[len(earlier)-1].What == done.What {
			return nil // were a repeat recorded, a redo would take back only that
		}
		if err := r.keepCopies(ctx, done); err != nil {
			return err
		}
		if err := r.try(func() error { return r.beginUndo(done.undo, target.Redo) }); err != nil {
			return err
		}
		done.Left, err = r.restore(done.undo.Span)
		if err := errors.Join(err, r.undoFormat1(done.format1)); err != nil {
			return err
		}
		r.with(func() { r.halt = nil })
		r.log.Add(conversation.Success, done.Result(target.Redo))
		r.endConversation() // the agent remembers files that are no longer so
		return nil
	})
	return done, err
}

// Question asks whether to carry the plan out.
func (p UndoPlan) Question(redo bool) string {
	if redo {
		return "Bring back " + p.What + "?"
	}
	return "Undo " + p.What + "?"
}

// Result says in a sentence that the plan has been carried out.
func (p UndoPlan) Result(redo bool) string {
	verb := "Undid"
	if redo {
		verb = "Brought back"
	}
	return fmt.Sprintf("%s %s: %s restored.", verb, p.What, text.Count(len(p.Files)-len(p.Left), "file"))
}

func (r *Run) keepCopies(ctx context.Context, p UndoPlan) error {
	for name, id := range p.kept {
		data, err := r.checkpoints.Content(ctx, id)
		if err == nil {
			err = r.journal.StateFolder().Write(name, data)
		}
		if err != nil {
			return err
		}
		r.log.Add(conversation.Warning, "A file had later changes in the same lines; that version is kept as "+
			r.short(r.journal.StateFolder().Path(name))+".")
	}
	return nil
}

// beginUndo journals an undo and sets its boxes, in the order that leaves a box open after a crash.
func (r *Run) beginUndo(undo state.Undo, redo bool) error {
	if redo {
		err := r.record(state.Redone{Span: undo.Span})
		for _, step := range undo.Ticked {
			err = errors.Join(err, r.mark(step, Done, "Brought back"))
		}
		return err
	}
	for _, step := range undo.Steps {
		if step > len(r.steps) || !r.boxes()[step-1].Done && !r.history.Work[step].Started {
			continue
		}
		if r.boxes()[step-1].Done {
			undo.Ticked = append(undo.Ticked, step)
		}
		if err := r.mark(step, Pending, "Undid"); err != nil {
			return err
		}
	}
	if len(undo.Ticked) == 0 {
		if err := r.addStatus("Undid "+text.Line(undo.What), false); err != nil {
			return err
		}
	}
	return r.record(state.Undone(undo))
}

// restore writes the files of an undo that is journalled.
func (r *Run) restore(span checkpoint.Span) (left []string, err error) {
	left, err = r.checkpoints.Restore(context.WithoutCancel(r.ctx), span.From, span.To)
	if err != nil {
		return left, err
	}
	if len(left) > 0 {
		r.log.Add(conversation.Warning, "Left as they are, since they changed meanwhile or something is in their way: "+strings.Join(left, ", "))
	}
	return left, r.try(func() error { return r.record(state.Restored{}) })
}
