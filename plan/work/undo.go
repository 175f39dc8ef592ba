package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ultraplan/plan/diff"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
)

// UndoLimits says what no undo does.
const UndoLimits = "Your own changes stay, and so do unsure ones that you have not ticked; git is not touched. " +
	"Whatever is overwritten or removed is kept: see 'ultraplan undo --list'."

// Target says what to take back. Exactly one of Step, All, Paths, Hunk and Redo is set.
type Target struct {
	// Step takes with it the steps that one turn did together. With Paths, only what it did to those goes, and it stays done.
	Step int
	All  bool
	// Paths are files, each under both its names if it was renamed. All that the run did to them goes.
	Paths []string
	Hunk  *Hunk
	// Redo takes back the last undo.
	Redo bool
	// With are unsure files to take back too, beyond those that the user has ticked.
	With []string
}

// Hunk is one run of changed lines in a file.
type Hunk struct {
	File File
	diff.Hunk
}

// Restoration is what an undo does to one file.
type Restoration struct {
	File    string
	Deletes bool
	// Collides means that later changes to the same lines go too.
	Collides bool
}

// Verb is "restore" or "delete".
func (r Restoration) Verb() string {
	if r.Deletes {
		return "delete"
	}
	return "restore"
}

// Undo is what an undo would do.
type Undo struct {
	state.Undo
	Redo  bool
	Files []Restoration
	// Unsure are files that changed during the work's commands, and stay as they are.
	Unsure []string
	// Stuck are files that cannot be restored: there is no copy, or something is in their way.
	Stuck []string
	// Lines is the hunk that it drops, if any.
	Lines string

	edition int
}

// Undoer plans undos, and carries them out.
type Undoer struct{ work *Work }

// Undoer gives that of the work.
func (w *Work) Undoer() Undoer { return Undoer{w} }

// Plan says what an undo would do, and changes nothing. It is slow work.
func (ur Undoer) Plan(ctx context.Context, target Target) (*Undo, error) {
	now, err := ur.work.Look(ctx)
	if err != nil {
		return nil, err
	}
	if reason := ur.leftBranch(ctx, now.Head); reason != "" {
		return nil, fmt.Errorf("%s; switch back, or go on here with 'ultraplan execute'", reason)
	}
	u := &Undo{Redo: target.Redo, edition: ur.work.Edition}
	if target.Hunk != nil {
		return u, u.planHunk(ctx, ur.work, *target.Hunk, now)
	}
	taken, err := u.choose(ur.work, target)
	if err != nil {
		return nil, err
	}
	rewound, err := ur.work.rewind(ctx, now, taken, false)
	if err != nil {
		return nil, err
	}
	if target.Paths == nil {
		if err := rewound.checkLaterSteps(cmp.Or(ur.work.Work[target.Step].With, target.Step)); err != nil {
			return nil, err
		}
	}
	changes := u.list(checkpoint.Between(now, rewound.Tree), rewound)
	if target.Redo {
		unsure := setOf(checkpoint.Paths(u.Changes.Unsure))
		u.Changes.Unsure, u.Changes.Own = state.Split(changes, func(c checkpoint.Change) bool { return unsure[c.Path] })
		return u, nil
	}
	u.leave(ur.work.Pieces, taken, changes)
	u.Unsure, err = ur.work.Worth(ctx, now, u.Unsure)
	return u, err
}

// Worth leaves out of some files the litter that git ignores.
func (w *Work) Worth(ctx context.Context, now checkpoint.Tree, files []string) ([]string, error) {
	litter := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !checkpoint.IsLitter(file) })
	ignored, err := w.Store.Ignored(ctx, now, litter)
	return slices.DeleteFunc(files, func(file string) bool { return ignored[file] }), err
}

// choose names an undo, and gives for each piece the part that goes. u.Left gets, for each, the part that stays.
func (u *Undo) choose(w *Work, target Target) (taken []state.Piece, err error) {
	switch {
	case target.Redo && len(w.Undos) == 0:
		return nil, errors.New("there is no undo to take back, or work has been done since")
	case target.Redo:
		u.Undo = w.Undos[len(w.Undos)-1]
		return []state.Piece{{Own: slices.Concat(u.Changes.Own, u.Changes.Unsure)}}, nil
	case target.Paths != nil:
		u.What = "the changes to " + target.Paths[0]
	case target.All:
		u.What = "everything"
		for step := range w.Count() {
			u.Steps = append(u.Steps, step+1)
		}
	case target.Step < 1 || target.Step > w.Count():
		return nil, fmt.Errorf("there is no step %d; they run from 1 to %d", target.Step, w.Count())
	default:
		first := cmp.Or(w.Work[target.Step].With, target.Step)
		for step := first; step <= w.Count(); step++ {
			if step == first || w.Work[step].With == first {
				u.Steps = append(u.Steps, step)
			}
		}
		u.What = w.Names(u.Steps)
	}
	ticked, err := target.ticked(w.Execution)
	for _, piece := range claiming(w.Pieces, ticked) {
		goes := func(c checkpoint.Change) bool {
			if target.Paths == nil {
				return target.All || slices.Contains(u.Steps, piece.Step)
			}
			inStep := target.Step == 0 || target.Step == piece.Step
			return inStep && slices.ContainsFunc(target.Paths, func(path string) bool { return covers(c.Path, path) })
		}
		take, stays := state.Piece{Step: piece.Step}, state.Piece{Step: piece.Step}
		take.Own, stays.Own = state.Split(piece.Own, goes)
		take.Absent, stays.Absent = state.Split(piece.Absent, goes)
		take.Unsure, stays.Unsure = state.Split(piece.Unsure, func(c checkpoint.Change) bool { return goes(c) && !c.New.Exists() })
		take.Absent = append(take.Absent, take.Unsure...) // a deletion is brought back, where nothing has taken its place
		staying, _ := state.Split(stays.Unsure, goes)
		u.Unsure = append(u.Unsure, checkpoint.Paths(staying)...)
		taken, u.Left = append(taken, take), append(u.Left, stays)
	}
	u.Unsure = slices.Compact(slices.Sorted(slices.Values(u.Unsure)))
	return taken, err
}

// ticked lists the unsure files that the user has ticked, or that lie at or below the target's With.
func (target Target) ticked(e state.Execution) (files []string, err error) {
	unsure := e.UnsureFiles()
	for _, path := range target.With {
		if !slices.ContainsFunc(unsure, func(file string) bool { return covers(path, file) }) {
			return nil, BadPath{path, "is not among the unsure files; 'ultraplan diff --stat' lists them"}
		}
	}
	return slices.DeleteFunc(unsure, func(file string) bool {
		return e.Picks[file] != state.In && !slices.ContainsFunc(target.With, func(path string) bool { return covers(path, file) })
	}), nil
}

// BadPath is the error of a path that the user gave.
type BadPath struct{ Path, Problem string }

func (b BadPath) Error() string { return text.Line(b.Path) + " " + b.Problem }

// list describes an undo's changes, and gives those that can be made.
func (u *Undo) list(changes []checkpoint.Change, rewound *rewinder) []checkpoint.Change {
	stuck, changes := state.Split(changes, func(c checkpoint.Change) bool { return c.Old.Unheld || c.New.Unheld })
	u.Stuck = append(checkpoint.Paths(stuck), rewound.blocked...)
	for _, c := range checkpoint.OfFiles(changes) {
		u.Files = append(u.Files, Restoration{File: c.Path, Deletes: !c.New.Exists(), Collides: rewound.collided[c.Path]})
	}
	return changes
}

// leave completes an undo's event. The run's changes that it finds out of the files stay on record as absent.
func (u *Undo) leave(pieces []state.Piece, taken []state.Piece, changes []checkpoint.Change) {
	written, onlyUnsure := setOf(checkpoint.Paths(changes)), map[string]bool{}
	for i, take := range taken {
		deleted := setOf(checkpoint.Paths(take.Unsure))
		for _, c := range checkpoint.OfFiles(slices.Concat(take.Own, take.Absent)) {
			if _, known := onlyUnsure[c.Path]; !known || !deleted[c.Path] {
				onlyUnsure[c.Path] = deleted[c.Path]
			}
			if !written[c.Path] && !deleted[c.Path] {
				u.Left[i].Absent = append(u.Left[i].Absent, c)
			}
		}
		// A tick alone does not make a change the run's.
		unsure := setOf(checkpoint.Paths(pieces[i].Unsure))
		ticked, own := state.Split(u.Left[i].Own, func(c checkpoint.Change) bool { return unsure[c.Path] })
		u.Left[i].Own, u.Left[i].Unsure = own, append(u.Left[i].Unsure, ticked...)
	}
	u.Left = slices.DeleteFunc(u.Left, state.Piece.IsEmpty)
	own := Net(pieces)
	u.Changes.Unsure, u.Changes.Own = state.Split(changes, func(c checkpoint.Change) bool {
		_, isOwn := own[c.Path]
		_, isTaken := onlyUnsure[c.Path]
		return onlyUnsure[c.Path] || (isTaken && !isOwn)
	})
}

// checkLaterSteps refuses to undo a step whose files a later one has built on.
func (r *rewinder) checkLaterSteps(step int) error {
	first := slices.IndexFunc(r.work.Pieces, func(p state.Piece) bool { return p.Step == step })
	if first < 0 || step == 0 {
		return nil
	}
	for _, later := range slices.Backward(r.work.Pieces[first:]) {
		for _, file := range later.Files() {
			if later.Step != step && (r.collided[file] || slices.Contains(r.gone, file)) {
				return fmt.Errorf("%s changed the same lines of %s; undo that first", r.work.Names([]int{later.Step}), file)
			}
		}
	}
	return nil
}

// planHunk takes one hunk out of a file. The work stays on record, as it does when the user takes lines back by hand.
func (u *Undo) planHunk(ctx context.Context, w *Work, hunk Hunk, now checkpoint.Tree) error {
	f := hunk.File
	if !f.Old.Exists() || !f.New.Exists() {
		return errors.New("the hunk is the whole file, so take back the file")
	}
	contents, err := w.Store.Contents(ctx, f.New, now.Get(f.Path))
	if err != nil {
		return err
	}
	without := checkpoint.Content{Data: []byte(f.Without(hunk.Hunk))}
	merged, clean := mergeTexts(contents[f.New.ID], without, contents[now.Get(f.Path).ID])
	if !clean || !now.Get(f.Path).Exists() {
		return fmt.Errorf("these lines of %s have changed since; drop them in the whole change", f.Path)
	}
	change := checkpoint.Change{Path: f.Path, Old: now.Get(f.Path), New: now.Get(f.Path)}
	change.New.ID = checkpoint.Identify(merged)
	u.What = fmt.Sprintf("the change at %s:%d", f.Path, hunk.New.Start+1)
	u.Lines = text.Clip(diff.Files(string(merged), string(contents[change.Old.ID].Data)).Unified(), 2000)
	u.Files, u.Left = []Restoration{{File: f.Path}}, w.Pieces
	if f.Owner == Run {
		u.Changes.Own = []checkpoint.Change{change}
	} else {
		u.Changes.Unsure = []checkpoint.Change{change}
	}
	return w.Store.Put(ctx, merged)
}

// IsRepeat reports whether the last undo has done all that this one would. Were it recorded, a redo would take back only that.
func (ur Undoer) IsRepeat(u *Undo) bool {
	return !u.Redo && len(u.Files) == 0 && len(ur.work.Undos) > 0 && ur.work.Undos[len(ur.work.Undos)-1].What == u.What
}

// Ready fails unless the files and the work are still as an undo was planned on, and all that it needs is at hand.
func (ur Undoer) Ready(ctx context.Context, u *Undo) error {
	changes := slices.Concat(u.Changes.Own, u.Changes.Unsure)
	now, err := ur.work.Store.Glance(ctx, checkpoint.Paths(changes))
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(changes, func(c checkpoint.Change) bool { return !c.IsFolder() && now.Get(c.Path) != c.Old }); at >= 0 {
		return fmt.Errorf("%s has changed just now; try again", text.Line(changes[at].Path))
	}
	if u.edition != ur.work.Edition {
		return errors.New("the work has changed just now; try again")
	}
	return ur.work.Store.Check(ctx, changes)
}

// Do carries out an undo that is Ready. After a kill, Recover finishes it.
func (ur Undoer) Do(ctx context.Context, u *Undo) error {
	by, event := "the undo of ", state.Event(state.UndoBegan(u.Undo))
	if u.Redo {
		by, event = "the redo of ", state.RedoBegan(u.Changes)
	}
	kept := checkpoint.NewKept(by+u.What, ur.work.Repo.Root, slices.Concat(u.Changes.Own, u.Changes.Unsure))
	if err := ur.work.Store.Keep(ctx, kept); err != nil {
		return err
	}
	if err := ur.work.record(event); err != nil {
		return err
	}
	left, err := ur.write(ctx)
	u.Stuck = append(u.Stuck, left...)
	u.Files = slices.DeleteFunc(u.Files, func(f Restoration) bool { return slices.Contains(left, f.File) })
	return err
}

func (ur Undoer) write(ctx context.Context) (left []string, err error) {
	changes := slices.Concat(ur.work.Restoring.Own, ur.work.Restoring.Unsure)
	left, err = ur.work.Store.Write(context.WithoutCancel(ctx), ur.work.Repo.Root, changes)
	if err != nil {
		return left, err
	}
	return left, ur.work.record(state.UndoEnded{})
}

// endKilled finishes an undo that a kill cut short, unless git has gone to another branch since. It says which, in a sentence.
func (ur Undoer) endKilled(ctx context.Context) (note string, err error) {
	var now checkpoint.Head
	now.Branch, now.Commit, _ = ur.work.Repo.Head(ctx) // as a look has it
	if reason := ur.leftBranch(ctx, now); reason != "" {
		return "An undo was cut short, and stays half done, since " + reason + ". 'ultraplan undo --list' has the files as they were before it.", ur.work.record(state.UndoEnded{})
	}
	left, err := ur.write(ctx)
	switch {
	case errors.Is(err, checkpoint.ErrLost):
		return "An undo was cut short, and cannot be finished: " + err.Error() + ".", ur.work.record(state.UndoEnded{})
	case len(left) > 0:
		return "An undo was cut short, and is finished now, but for what has changed since: " + text.Few(left) + ".", err
	}
	return "An undo was cut short, and is finished now.", err
}

// leftBranch says how git has gone from the work's branch, or gives "".
func (ur Undoer) leftBranch(ctx context.Context, now checkpoint.Head) string {
	if ur.work.Last.Branch == now.Branch {
		return ""
	}
	return switched(ctx, ur.work.Repo, ur.work.Last.Head, now)
}

// Question asks whether to carry the undo out.
func (u *Undo) Question() string {
	if u.Redo {
		return "Bring back " + u.What + "?"
	}
	return "Undo " + u.What + "?"
}

// Result says in a sentence that the undo has been carried out.
func (u *Undo) Result() string {
	verb := "Undid"
	if u.Redo {
		verb = "Brought back"
	}
	return fmt.Sprintf("%s %s, in %s.", verb, u.What, text.Count(len(u.Files), "file"))
}

// Warnings say what the user may not expect of the undo, a sentence each.
func (u *Undo) Warnings() (warnings []string) {
	var collisions []string
	for _, f := range u.Files {
		if f.Collides {
			collisions = append(collisions, f.File)
		}
	}
	note := func(files []string, format string) {
		if len(files) > 0 {
			warnings = append(warnings, fmt.Sprintf(format, text.Few(files)))
		}
	}
	note(collisions, "Changed since, in the same lines, which go too: %s. A copy is kept.")
	note(u.Stuck, "Not restored, since there is no copy or something is in the way: %s.")
	note(u.Unsure, "Left as it is, since it may be your own change: %s.")
	return warnings
}
