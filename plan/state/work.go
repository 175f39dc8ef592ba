package state

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"
)

// This file has what an execution did to the working tree, and the events of that.

// Piece is what changed during one call, or by one undo.
type Piece struct {
	// Step is 0 for the changes of an undo.
	Step int `json:"step"`
	// Own are the run's, for a reason beyond their timing. Unsure are those that came during a command, and have no such reason.
	Own    []Change `json:"own,omitempty"`
	Unsure []Change `json:"unsure,omitempty"`
	// Absent are changes of the run's that an undo found gone, as after git stash. They count again if they come back.
	Absent []Change `json:"absent,omitempty"`
}

// Files lists the files that the run changed in the piece.
func (p Piece) Files() []string { return ChangedFiles(p.Own) }

// IsEmpty reports whether it holds no change at all.
func (p Piece) IsEmpty() bool { return len(p.Own)+len(p.Unsure)+len(p.Absent) == 0 }

// Split parts the changes that are chosen from the others.
func Split(changes []Change, chosen func(Change) bool) (yes, no []Change) {
	for _, c := range changes {
		if chosen(c) {
			yes = append(yes, c)
		} else {
			no = append(no, c)
		}
	}
	return yes, no
}

// Claiming is the piece with the unsure changes of some files as the run's own, and those of the folders that hold them.
func (p Piece) Claiming(files []string) Piece {
	wanted := map[string]bool{}
	for _, file := range files {
		wanted[file] = true
		for dir := path.Dir(file); dir != "." && dir != "/"; dir = path.Dir(dir) {
			wanted[dir+"/"] = true
		}
	}
	claimed, unsure := Split(p.Unsure, func(c Change) bool { return wanted[c.Path] })
	p.Own, p.Unsure = slices.Concat(p.Own, claimed), unsure
	return p
}

// PiecesOf are the pieces of some steps, in the order in which they happened.
func (e Execution) PiecesOf(steps ...int) []Piece {
	return slices.DeleteFunc(slices.Clone(e.Pieces), func(p Piece) bool { return !slices.Contains(steps, p.Step) })
}

// FilesOf lists the files that a step changed, in the order of their first changes.
func (e Execution) FilesOf(step int) []string { return filesIn(e.PiecesOf(step), Piece.Files) }

// UnsureFiles lists the files that changed during some steps' commands, by whose hand is not known. No step means all.
func (e Execution) UnsureFiles(steps ...int) []string {
	pieces := e.Pieces
	if len(steps) > 0 {
		pieces = e.PiecesOf(steps...)
	}
	return filesIn(pieces, func(p Piece) []string { return ChangedFiles(p.Unsure) })
}

func filesIn(pieces []Piece, of func(Piece) []string) (files []string) {
	listed := map[string]bool{}
	for _, piece := range pieces {
		for _, file := range of(piece) {
			if !listed[file] {
				listed[file] = true
				files = append(files, file)
			}
		}
	}
	return files
}

// HasWork reports whether any work that stands has changed a file.
func (e Execution) HasWork() bool { return len(filesIn(e.Pieces, Piece.Files)) > 0 }

// UncommittedFiles lists the files that the run has changed, or an undo has, and that no commit of its own holds.
func (e Execution) UncommittedFiles() []string { return filesIn(e.Uncommitted, Piece.Files) }

// AllCommitted reports whether there are commits, and nothing has been changed since the last.
func (e Execution) AllCommitted() bool { return len(e.Commits) > 0 && !e.ChangedSinceCommit }

// CommitNote follows a summary if the work is committed, and that commit has not passed. Otherwise it is "".
func (e Execution) CommitNote() string {
	if !e.AllCommitted() || e.Commits[len(e.Commits)-1].Verified || e.Commits[len(e.Commits)-1].NoNewFailures {
		return ""
	}
	return fmt.Sprintf("; commit %.7s is not verified", e.Commits[len(e.Commits)-1].ID)
}

// TreeSeen is a look at the tree between two pieces of work.
type TreeSeen struct {
	Tree Checkpoint `json:"tree"`
}

func (e TreeSeen) apply(s *State, _ time.Time) {
	x := &s.Execution
	if x.First.IsZero() {
		x.First = e.Tree
	}
	x.goOnAt(e.Tree)
	x.Edition++
}

// WorktreeReadied comes before the first work in a plan's worktree. What its set-up has made is no part of that work.
type WorktreeReadied struct {
	Tree Checkpoint `json:"tree"`
}

func (e WorktreeReadied) apply(s *State, at time.Time) {
	s.Readied, s.Execution.Began = true, at
	if !s.Execution.HasWork() {
		s.Execution.First = e.Tree
	}
	TreeSeen(e).apply(s, at)
}

// Calls are the calls of one step that are under way, and may change the tree.
type Calls struct {
	Step int `json:"step"`
	// From is the tree before them.
	From Checkpoint `json:"from"`
	// Edits are the files of the file tools among them, and Commands the texts of the others.
	Edits    []string `json:"edits,omitempty"`
	Commands []string `json:"commands,omitempty"`
	Verifies bool     `json:"verifies,omitempty"` // the commands are the verification's
}

// CallsBegan precedes calls, so that what they did can be found after a kill.
type CallsBegan Calls

func (e CallsBegan) apply(s *State, _ time.Time) {
	x := &s.Execution
	x.Calls = (*Calls)(&e)
	x.goOnAt(e.From)
}

// goOnAt takes in a look at the tree. A move of git's that has been put right since is forgotten.
func (e *Execution) goOnAt(tree Checkpoint) {
	if e.MovedTo != nil && *e.MovedTo != tree.Head && e.Last.Head == tree.Head {
		e.Moves = slices.Clip(e.Moves[:len(e.Moves)-1])
	}
	e.Last, e.MovedTo = tree, nil
}

// CallsEnded records what the calls under way have changed, which may be nothing.
type CallsEnded Piece

func (e CallsEnded) apply(s *State, _ time.Time) {
	x, piece := &s.Execution, Piece(e)
	verified := x.Calls != nil && x.Calls.Verifies
	if len(piece.Files()) > 0 && !verified && x.Extra(piece.Step).Kind != Fix {
		x.Message = ""
	}
	x.Calls = nil
	if piece.IsEmpty() {
		return
	}
	x.Pieces = append(slices.Clip(x.Pieces), piece)
	x.Uncommitted = append(slices.Clip(x.Uncommitted), piece)
	x.Edition++
	if len(piece.Files()) > 0 {
		x.Undos, x.ChangedSinceCommit = nil, true
		s.dropVerification()
	}
}

// VerificationWrote names files that a verification created, and that git ignores. They are nobody's change.
type VerificationWrote struct {
	Files []string `json:"files"`
}

func (e VerificationWrote) apply(s *State, _ time.Time) {
	s.Execution.ByProducts = slices.Concat(s.Execution.ByProducts, e.Files)
}

// Claimed is the agent's word that the unsure changes of some files are its own.
type Claimed struct {
	Files []string `json:"files"`
}

func (e Claimed) apply(s *State, _ time.Time) {
	x := &s.Execution
	x.Pieces, x.Uncommitted = slices.Clone(x.Pieces), slices.Clone(x.Uncommitted)
	for _, pieces := range [][]Piece{x.Pieces, x.Uncommitted} {
		for i := range pieces {
			pieces[i] = pieces[i].Claiming(e.Files)
		}
	}
	x.ChangedSinceCommit = true
	x.Edition++
}

// Pick is the user's word on whether a file belongs to the change.
type Pick string

// With no Pick, a file belongs to it as far as the run changed it, unless git ignores it.
const (
	In  Pick = "in" // whole, as it is
	Out Pick = "out"
)

// FilePicked gives a file a Pick, or takes that away. It holds until the file is committed.
type FilePicked struct {
	Path string `json:"path"`
	Pick Pick   `json:"pick,omitempty"`
}

func (e FilePicked) apply(s *State, _ time.Time) {
	x := &s.Execution
	x.Picks = With(x.Picks, e.Path, e.Pick)
	x.ChangedSinceCommit = x.ChangedSinceCommit || e.Pick != Out
	x.Edition++
}

// HeadMoved means that the branch or the files were swapped under the execution,
// which paused. It may go on at either place.
type HeadMoved struct {
	To     Head   `json:"to"`
	Reason string `json:"reason"`
}

func (e HeadMoved) apply(s *State, _ time.Time) {
	x := &s.Execution
	x.MovedTo, x.Accounted = &e.To, len(x.Pieces)
	x.Moves = append(x.Moves, e.Reason)
	x.Edition++
}

// Undo is the taking back of some steps, some files or one hunk.
type Undo struct {
	What string `json:"what"` // such as "step 2"
	// Steps are no longer done, and Ticked are those of them whose boxes it opens.
	Steps  []int `json:"steps,omitempty"`
	Ticked []int `json:"ticked,omitempty"`
	// Changes are what it does to the files, and Left the work that then stands.
	Changes Piece   `json:"changes"`
	Left    []Piece `json:"left,omitempty"`

	// The execution's, before it.
	pieces  []Piece
	work    map[int]StepWork
	message string
	commits int
}

// UndoBegan begins an undo. The files are as it says only after UndoEnded.
type UndoBegan Undo

func (e UndoBegan) apply(s *State, _ time.Time) {
	x := &s.Execution
	e.pieces, e.work, e.message = x.Pieces, x.Work, x.Message
	e.commits = len(x.Commits)
	x.Undos = append(slices.Clip(x.Undos), Undo(e))
	x.Pieces, x.Work = e.Left, maps.Clone(x.Work)
	for _, step := range e.Steps {
		delete(x.Work, step)
		x.Message = ""
	}
	s.restore(e.Changes)
}

// RedoBegan begins to take back the last undo, by these changes.
type RedoBegan Piece

func (e RedoBegan) apply(s *State, _ time.Time) {
	x := &s.Execution
	if len(x.Undos) == 0 {
		return
	}
	last := x.Undos[len(x.Undos)-1]
	x.Pieces, x.Work = last.pieces, last.work
	if last.commits == len(x.Commits) { // a commit since has used the message up
		x.Message = last.message
	}
	x.Undos = x.Undos[:len(x.Undos)-1]
	s.restore(Piece(e))
}

func (s *State) restore(changes Piece) {
	s.dropVerification()
	x := &s.Execution
	x.Restoring, x.Accounted = &changes, len(x.Pieces)
	x.Uncommitted = append(slices.Clip(x.Uncommitted), changes)
	x.ChangedSinceCommit = x.ChangedSinceCommit || len(changes.Files()) > 0
}

// UndoEnded means that the files are as the last UndoBegan or RedoBegan says.
type UndoEnded struct{}

func (UndoEnded) apply(s *State, _ time.Time) {
	s.Execution.Restoring = nil
	s.Execution.Edition++
}

// Commit is a commit of the execution's work.
type Commit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
	Branch  string `json:"branch,omitempty"`
	// Verified means that the verification passed on exactly its tree.
	Verified bool `json:"verified"`
	// NoNewFailures means that on exactly its tree only tests failed that had before the work.
	NoNewFailures bool `json:"no_new_failures,omitempty"`
}

// CommitBegan precedes the commits on top of Parent, which is empty in a new repository.
type CommitBegan struct {
	Parent string `json:"parent"`
}

func (e CommitBegan) apply(s *State, _ time.Time) { s.Execution.Committing = &e }

// CommitEnded records commits, if any were made, and the pieces that they do not hold.
type CommitEnded struct {
	Commits []Commit `json:"commits"`
	Rest    []Piece  `json:"rest,omitempty"`
	// Whole means that all was committed that the user wanted to be.
	Whole bool `json:"whole,omitempty"`
}

func (e CommitEnded) apply(s *State, _ time.Time) {
	x := &s.Execution
	x.Commits = slices.Concat(x.Commits, e.Commits)
	x.Uncommitted, x.Committing = e.Rest, nil
	for _, commit := range e.Commits {
		x.Last.Head = Head{Branch: commit.Branch, Commit: commit.ID}
		x.Message = ""
	}
	if e.Whole {
		x.ChangedSinceCommit = false
		x.Picks = maps.Clone(x.Picks)
		maps.DeleteFunc(x.Picks, func(_ string, pick Pick) bool { return pick != Out })
	}
	x.Edition++
}

// TreeVerified is a verification that passed on the tree of a commit, which ID names in the user's repository.
type TreeVerified struct {
	ID           string       `json:"id"`
	Verification Verification `json:"verification"`
}

func (e TreeVerified) apply(s *State, _ time.Time) { s.Execution.CommitTree = &e }

// Retired is an event of an earlier format, which counts only once it has been migrated.
type Retired struct {
	Name string
	Data json.RawMessage
}

func (Retired) apply(*State, time.Time) {}
