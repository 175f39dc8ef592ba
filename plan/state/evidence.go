package state

import (
	"fmt"

	"ultraplan/plan/sys/text"
)

// This file has what the tests of a verification did, and which of them notices each hunk.

// Tests counts the tests of a command. FailedBefore are those among Failed that failed before the work too.
type Tests struct {
	Passed       int `json:"passed"`
	Failed       int `json:"failed"`
	Skipped      int `json:"skipped"`
	FailedBefore int `json:"failed_before"`
}

func (t Tests) String() string {
	words := text.Count(t.Passed, "test") + " passed"
	if t.Skipped > 0 {
		words += fmt.Sprintf(", %d skipped", t.Skipped)
	}
	if t.Failed > t.FailedBefore {
		words += fmt.Sprintf(", %d failed", t.Failed-t.FailedBefore)
	}
	if t.FailedBefore > 0 {
		words += fmt.Sprintf(", %d failed as before", t.FailedBefore)
	}
	return words
}

// HunkStatus says whether a test notices a hunk. It is "" while that is being found out.
type HunkStatus string

// The values of HunkStatus.
const (
	Noticed   HunkStatus = "noticed"   // a named test fails an assertion without it, or with it spoilt
	Unnoticed HunkStatus = "unnoticed" // the verification passes all the same
	Undecided HunkStatus = "undecided"
)

// The reasons of the marks that a later search does not take over.
const (
	NotReached  = "the time ran out before it was tried"
	Unconfirmed = "an assertion failed once, and is being confirmed"
)

// Hunk is a place where the work changed the meaning of the code, with its mark.
type Hunk struct {
	Path string `json:"path"`
	// Line and EndLine are its first and last. If it only Removes lines, both are the one above those.
	Line    int        `json:"line"`
	EndLine int        `json:"end_line"`
	Removes bool       `json:"removes,omitempty"`
	Status  HunkStatus `json:"status"`
	Test    string     `json:"test"` // that notices it
	Reason  string     `json:"reason"`
	Step    int        `json:"step,omitempty"` // that last changed it
	// Content is the id of the file's content, of which the lines are.
	Content string `json:"content,omitempty"`
	// Key is the same for the same hunk in a later version of the work.
	Key string `json:"key,omitempty"`
}

// Place is the path with the line.
func (h Hunk) Place() string { return fmt.Sprintf("%s:%d", h.Path, h.Line) }

// Tried reports whether its mark is final.
func (h Hunk) Tried() bool {
	return h.Status != "" && h.Reason != NotReached && h.Reason != Unconfirmed
}

// Judged is the evidence on one tree.
type Judged struct {
	Tree      Checkpoint
	Sandboxed bool
	Hunks     []Hunk
}

// Tally counts hunks.
type Tally struct{ All, Noticed, Unnoticed, Undecided int }

// TallyOf counts some hunks by their marks.
func TallyOf(hunks []Hunk) Tally {
	count := func(status HunkStatus) int { return len(Marked(hunks, status)) }
	return Tally{len(hunks), count(Noticed), count(Unnoticed), count(Undecided)}
}

// Marked are the hunks with one status.
func Marked(hunks []Hunk, status HunkStatus) (marked []Hunk) {
	for _, h := range hunks {
		if h.Status == status {
			marked = append(marked, h)
		}
	}
	return marked
}

func (t Tally) String() string {
	words := fmt.Sprintf("%d of %s noticed", t.Noticed, text.Count(t.All, "hunk"))
	if t.Unnoticed > 0 {
		words += fmt.Sprintf(", %d unnoticed", t.Unnoticed)
	}
	if t.Undecided > 0 {
		words += fmt.Sprintf(", %d undecided", t.Undecided)
	}
	return words
}
