package planning

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/decide"
	"ultraplan/plan/follow"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/survey"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

// planFile owns plan.md, and keeps the journal's revisions in step with it.
type planFile struct {
	core    *core
	store   store.Store
	onDisk  *follow.File
	revised chan struct{} // receives after a new revision

	content      text.File     // as last read
	problem      error         // why it cannot be read now
	problemEnded chan struct{} // closed when problem changes
	restorations int           // of the journal, that have been dealt with
}

func newPlanFile(c *core, plans store.Store) *planFile {
	return &planFile{
		core: c, store: plans, onDisk: follow.NewFile(plans.Folder, store.PlanFile),
		revised: make(chan struct{}, 1), problemEnded: make(chan struct{}),
	}
}

func (f *planFile) text() string { return f.content.Text }

// ErrWatching refuses a change by a process that does not have the lease.
var ErrWatching = errors.New("you are only watching this plan; take it over to change it")

// command takes the lock and runs what a person or an agent asks for, on plan.md as it is this moment.
func (f *planFile) command(change func() error) error {
	if f.core.watching() {
		return ErrWatching
	}
	return f.core.Command(func() error {
		if err := f.sync(); err != nil {
			return err
		}
		return change()
	})
}

// recall takes the file to hold the latest revision.
func (f *planFile) recall() {
	f.content = text.File{}
	if kept, err := f.core.journal.Versions().Load(f.core.now().Current().Hash); err == nil {
		f.content, _ = text.Decode([]byte(kept)) // it was decoded before it was kept
	}
}

// revise takes in the file's content, as a new revision if its text is new.
func (f *planFile) revise(content text.File, author state.Author) error {
	if hash := text.Hash(content.Text); hash != f.core.now().Current().Hash {
		if !f.core.watching() {
			if _, err := f.core.journal.Versions().Keep(content.Text); err != nil {
				return err
			}
		}
		grows := author == state.ByProgram && isDraft(f.text()) && isDraft(content.Text)
		if err := f.core.record(state.Revised{Hash: hash, Author: author, Replaces: grows}); err != nil {
			return err
		}
		disk.Signal(f.revised)
	}
	f.content = content
	return nil
}

// write changes plan.md, keeping its encoding. The file goes first: after a crash
// between the two, the journal catches up from it.
func (f *planFile) write(author state.Author, edits ...text.Edit) error {
	if f.problem != nil {
		return f.problem
	}
	content, err := f.onDisk.Edit(f.content, edits, func(edited text.File) error {
		return f.store.Announce(f.nextRevision(), edited.Text, author)
	})
	if err != nil {
		return err
	}
	return f.revise(content, author)
}

func (f *planFile) rewrite(author state.Author, markdown string) error {
	return f.write(author, text.Edit{End: len(f.text()), New: markdown})
}

func (f *planFile) nextRevision() int { return len(f.core.now().Revisions) + 1 }

// readRevision returns the text of a revision, counted from 1. It needs no lock.
func (f *planFile) readRevision(number int) (string, error) {
	s := f.core.published.snapshot()
	switch {
	case number < 1 || number > len(s.Revisions):
		return "", fmt.Errorf("there is no revision %d", number)
	case number == len(s.Revisions):
		return s.Text, nil
	}
	return f.core.journal.Versions().Load(s.Revisions[number-1].Hash)
}

// adopt makes a plan of a bare plan.md, whoever wrote it.
func (f *planFile) adopt() error {
	if f.core.now().Task != "" || isBlank(f.text()) {
		return nil
	}
	doc := plan.Parse(f.text())
	started := state.Started{Task: cmp.Or(doc.Title, doc.Goal, "Finish the plan in plan.md"), Quick: doc.Format == plan.Quick, DecisionID: decide.NewWorkbenchID()}
	if isDraft(f.text()) || len(doc.Steps)+len(doc.Changes) == 0 {
		return f.core.record(started)
	}
	return f.core.record(state.Presented{Outline: survey.IsOutline(f.text())}, started)
}

// reopenIfUnticked takes a finished plan back to execution if a step's box has been opened since.
// The journal cannot tell: the boxes belong to task_plan.md, which an editor may change while no run is open.
func (f *planFile) reopenIfUnticked() error {
	if s := f.core.now(); s.Phase() != state.Done || s.NoChange != nil {
		return nil
	}
	file, err := f.store.Folder.ReadText(track.ListFile, text.MaxPlan)
	if err != nil {
		return nil // without a list, no box is open
	}
	list, steps := track.Parse(file.Text), max(len(plan.Parse(f.text()).Steps), 1)
	if list.Complete() || list.Done() >= steps {
		return nil
	}
	return f.core.record(state.ExecutionBegan{})
}

// outlineUnfinished reports whether the plan was made without a model, and the user has yet to make it theirs.
func (f *planFile) outlineUnfinished() bool {
	s := f.core.now()
	if !s.Outline {
		return false
	}
	return s.Current().Author != state.ByUser || survey.IsOutline(f.text()) || isDraft(f.text())
}

// untouched reports whether only the program has written the plan so far.
func untouched(s state.State) bool {
	return !slices.ContainsFunc(s.Revisions, func(r state.Revision) bool { return r.Author != state.ByProgram })
}

// editedSince reports whether the user has changed the plan after a revision.
func editedSince(s state.State, revision int) bool {
	return slices.ContainsFunc(s.Revisions[revision:], func(r state.Revision) bool { return r.Author == state.ByUser })
}

func isBlank(words string) bool { return strings.TrimSpace(words) == "" }

func withoutBlanks(list []string) []string { return slices.DeleteFunc(slices.Clone(list), isBlank) }
