package planpane

import (
	"path/filepath"
	"time"

	"ultraplan/plan/check"
	"ultraplan/plan/comment"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/comments"
	"ultraplan/tui/frame"
)

// Options say which plan a pane shows, and through what it acts.
type Options struct {
	Path    string     // of the plan's file, for the title and the editor
	Repo    *repo.Repo // holds the cited code
	Backend Backend
	Draft   frame.Draft // of a comment
	Lead    Lead        // nil where there is never an agent to send to
}

func (o Options) name() string { return filepath.Base(o.Path) }

// Content is all that the pane knows of the plan. The pane only reads its slices.
type Content struct {
	// AnyLength leaves the limit on lines out of the title, for another tool's plan.
	AnyLength bool
	Text      string
	Revision  int        // of Text, counted from 1; 0 while there is no plan
	Revisions []Revision // oldest first
	// Report is the check of exactly this Text. While that is not ready, set
	// Checking: the last report's marks then stay on the lines that did not change.
	Report   check.Report
	Checking bool
	Comments []comment.Comment
	// Seen is the revision that the user last looked at, and Approved the last one
	// that they approved, even if that has been withdrawn since. Either may be 0.
	Seen, Approved int

	Problem  string // shown above the plan, such as why its file cannot be read
	ReadOnly string // why nothing may be changed now, if so
	NoLead   string // why nothing can be sent to the lead now, if so
}

// Revision is one saved version of the plan.
type Revision struct {
	Number int
	Author string // as the history shows it, such as "you" or "agent"
	Time   time.Time
}

// Backend is the only way in which the pane changes anything. After a change, its
// owner calls SetContent. It must be safe for concurrent use, and is never called on the screen's goroutine.
type Backend interface {
	ReadRevision(number int) (string, error)
	// Edit applies edits to the plan's file, unless that no longer holds the text of revision base.
	Edit(base int, edits []text.Edit) error

	comments.Store
	MarkSeen(revision int) error
}

// Lead is the agent that writes the plan. It is called from commands.
type Lead interface {
	// SendComments sends the batch, which is markdown, and marks these comments sent.
	SendComments(ids []string, batch string) error
	// RequestChange asks for a revision.
	RequestChange(request string) error
	// SendDrift asks for the plan to be brought up to date with code that has changed.
	SendDrift(changed []check.Reference) error
}
