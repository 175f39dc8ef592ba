package state

import (
	"maps"
	"slices"
	"time"

	"ultraplan/plan/sys/checkpoint"
)

// This file has what an execution did to the working tree, and the events of that.

// Piece is what some tool calls of one step changed.
type Piece struct {
	// Step is 0 for the changes of an undo.
	Step int `json:"step"`
	checkpoint.Span
	Files []string `json:"files,omitempty"` // from the working directory
}

// Spans are the pieces' spans.
func Spans(pieces []Piece) []checkpoint.Span {
	spans := make([]checkpoint.Span, len(pieces))
	for i, piece := range pieces {
		spans[i] = piece.Span
	}
	return spans
}

// PiecesOf are the pieces of some steps, in the order in which they happened.
func (e Execution) PiecesOf(steps ...int) []Piece {
	return slices.DeleteFunc(slices.Clone(e.Pieces), func(p Piece) bool { return !slices.Contains(steps, p.Step) })
}

// FilesOf lists the files that a step changed, in the order of their first changes.
func (e Execution) FilesOf(step int) (files []string) {
	listed := map[string]bool{}
	for _, piece := range e.Pieces {
		if piece.Step != step {
			continue
		}
		for _, file := range piece.Files {
			if !listed[file] {
				listed[file] = true
				files = append(files, file)
			}
		}
	}
	return files
}

// Checkpointed is a look at the tree between two pieces of work. What differs from
// the last one is not the execution's.
type Checkpointed struct {
	Tree checkpoint.Checkpoint `json:"tree"`
}

func (e Checkpointed) apply(s *State, _ time.Time) {
	x := &s.Execution
	if x.First.IsZero() {
		x.First = e.Tree
	}
	x.Last, x.MovedTo = e.Tree, nil
	x.Edition++
}

// ChangeBegan records the tree before a call that may change it.
type ChangeBegan struct {
	Step int                   `json:"step"`
	Tree checkpoint.Checkpoint `json:"tree"`
}

func (e ChangeBegan) apply(s *State, _ time.Time) {
	s.Execution.Changing = &Piece{Step: e.Step, Span: checkpoint.Span{From: e.Tree}}
	s.Execution.Last, s.Execution.MovedTo = e.Tree, nil
}

// Changed is a finished piece of work, which may have changed nothing.
type Changed Piece

func (e Changed) apply(s *State, _ time.Time) {
	x := &s.Execution
	x.Changing, x.Last = nil, e.To
	if e.From.Tree == e.To.Tree && e.From.Omitted == e.To.Omitted {
		return
	}
	x.Pieces = append(x.Pieces, Piece(e))
	x.Uncommitted = append(x.Uncommitted, Piece(e))
	if len(e.Files) > 0 {
		x.Undos = nil
		x.Edition++
		s.dropVerification()
	}
}

// TreeMoved means that the branch or the files were swapped under the execution,
// which paused. It may go on at either place.
type TreeMoved struct {
	From   checkpoint.Checkpoint `json:"from"`
	To     checkpoint.Checkpoint `json:"to"`
	Reason string                `json:"reason"`
}

func (e TreeMoved) apply(s *State, _ time.Time) {
	x := &s.Execution
	x.Last, x.MovedTo = e.From, &e.To
	x.Moves = append(x.Moves, e.Reason)
	x.Edition++
}

// Undo is the taking back of some steps, or of all that was done to some files.
type Undo struct {
	What  string   `json:"what"` // such as "step 2"
	Steps []int    `json:"steps,omitempty"`
	Paths []string `json:"paths,omitempty"`
	// Ticked are the steps whose boxes it opens.
	Ticked []int `json:"ticked,omitempty"`
	// Span leads from the tree that it found to the one that it makes.
	Span checkpoint.Span `json:"span,omitzero"`

	// The execution's, before it.
	pieces []Piece
	work   map[int]StepWork
}

// Undone begins an undo. The files are as it says only after Restored.
type Undone Undo

func (e Undone) apply(s *State, _ time.Time) {
	x := &s.Execution
	e.pieces, e.work = x.Pieces, x.Work
	x.Undos = append(slices.Clip(x.Undos), Undo(e))
	x.Pieces = nil
	for _, piece := range e.pieces {
		if slices.Contains(e.Steps, piece.Step) {
			continue
		}
		piece.Except = slices.Concat(piece.Except, e.Paths)
		piece.Files = slices.DeleteFunc(slices.Clone(piece.Files), func(file string) bool { return slices.Contains(e.Paths, file) })
		x.Pieces = append(x.Pieces, piece)
	}
	x.Work = maps.Clone(x.Work)
	for _, step := range e.Steps {
		delete(x.Work, step)
	}
	s.restore(e.Span)
}

// Redone begins to take back the last undo.
type Redone struct {
	Span checkpoint.Span `json:"span"`
}

func (e Redone) apply(s *State, _ time.Time) {
	x := &s.Execution
	if len(x.Undos) == 0 {
		return
	}
	last := x.Undos[len(x.Undos)-1]
	x.Pieces, x.Work = slices.Clip(last.pieces), last.work
	x.Undos = x.Undos[:len(x.Undos)-1]
	s.restore(e.Span)
}

func (s *State) restore(span checkpoint.Span) {
	s.dropVerification()
	if x := &s.Execution; span.From.IsZero() { // an undo of format 1, which is over
		x.Undos = nil
	} else {
		x.Restoring, x.Last = &span, span.To
		x.Uncommitted = append(x.Uncommitted, Piece{Span: span})
	}
}

// Restored means that the files are as the last Undone or Redone says.
type Restored struct{}

func (Restored) apply(s *State, _ time.Time) {
	s.Execution.Restoring = nil
	s.Execution.Edition++
}

// Commit is a commit of the execution's work.
type Commit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
	Branch  string `json:"branch,omitempty"`
}

// CommitBegan precedes the commits on top of Parent, which is empty in a new repository.
type CommitBegan struct {
	Parent string `json:"parent"`
}

func (e CommitBegan) apply(s *State, _ time.Time) { s.Execution.Committing = &e }

// Committed records commits, if any were made, and the pieces that they do not hold.
type Committed struct {
	Commits []Commit `json:"commits"`
	Rest    []Piece  `json:"rest,omitempty"`
}

func (e Committed) apply(s *State, _ time.Time) {
	x := &s.Execution
	x.Commits = append(x.Commits, e.Commits...)
	x.Uncommitted, x.Committing = e.Rest, nil
	for _, commit := range e.Commits {
		x.Last.Branch, x.Last.Commit = commit.Branch, commit.ID
	}
}
