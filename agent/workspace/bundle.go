package workspace

import (
	"cmp"
	"errors"
	"reflect"
	"sync"
	"sync/atomic"

	"ultraplan/agent/planning"
	"ultraplan/bundle"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
)

// ErrStepRunning keeps the bundle as it is while the run is at work.
var ErrStepRunning = errors.New("a step is running; pause it first")

// BundleState is a bundle at one moment.
type BundleState struct {
	Content   bundle.Bundle
	Hash      string
	Confirmed bool
	Folder    disk.Folder
	Root      string // the repository against which its paths are judged
	Notice    string // on something unusual in the folder, or ""
	// Problem is why the folder cannot be read at present. The rest is as it was last read.
	Problem error

	Risks      []bundle.Risk                // of all that is switched on
	RisksAt    map[bundle.Ref][]bundle.Risk // of each entry, on or off
	Caveats    []string                     // of the executing agent
	Remembered []disk.Fact                  // what the user has chosen for good in the repository

	// Checked is the check of the approved plan from which the bundle was made, or nil for a bundle folder.
	Checked *check.Report

	skills map[skillID]bundle.SkillFiles
}

// Bundle has the commands of a workspace's bundle. Each publishes the state that it leaves.
type Bundle struct {
	owner     *Workspace
	review    *bundle.Review
	approved  *planning.Handoff // nil for a bundle folder
	madeUnder *Consent          // the yes that stood when it was made, or nil

	mu         sync.Mutex // held by a command
	unreadable error
	state      atomic.Pointer[BundleState]
}

// Bundle gives the commands of the bundle that was opened last. There must have been one.
func (w *Workspace) Bundle() *Bundle { return w.bundle.Load() }

// adoptBundle makes a bundle with no planning behind it the workspace's.
func (w *Workspace) adoptBundle(review *bundle.Review) *Bundle {
	b := &Bundle{owner: w, review: review}
	b.publish()
	w.bundle.Store(b)
	return b
}

// isOf reports whether the bundle belongs to the plan as it stands. A bundle folder's always does.
func (b *Bundle) isOf(s state.State) bool {
	return b.approved == nil || (s.Cleared() && s.Approval == b.approved.PlanHash)
}

// predates reports whether a plan's bundle, not yet confirmed, was made before a yes, and so without what that offers.
func (b *Bundle) predates(given *Consent) bool {
	return b.approved != nil && given != nil && given != b.madeUnder && !b.state.Load().Confirmed
}

func (b *Bundle) publish() {
	r := b.review
	s := &BundleState{
		Content: r.Bundle(), Hash: r.Hash(), Confirmed: r.Confirmed(), Folder: r.Folder(), Root: r.Root(),
		Notice: r.Notice(), Problem: b.unreadable, Risks: r.Risks(), Remembered: r.Memory().Facts(),
		RisksAt: map[bundle.Ref][]bundle.Risk{}, skills: map[skillID]bundle.SkillFiles{},
	}
	for _, section := range []bundle.Section{bundle.Sandboxing, bundle.Skills, bundle.Tools, bundle.Rules, bundle.Texts, bundle.Unapplied} {
		for _, entry := range s.Content.Entries(section) {
			s.RisksAt[entry.Ref] = r.RisksAt(entry.Ref)
		}
	}
	for _, skill := range s.Content.Skills {
		s.skills[skillID{skill.Name, skill.Dir}] = r.SkillFiles(skill)
	}
	if executor := b.owner.options.AgentOf(state.Executor); executor != nil {
		given, _ := r.Grant() // the run tells of what cannot be given
		s.Caveats = executor.Caveats(given.Rules)
	}
	if b.approved != nil {
		s.Checked = &b.approved.Report
	}
	b.state.Store(s)
	b.owner.journal.Signal()
}

// skillID is all that decides the files of a skill.
type skillID struct{ name, dir string }

// FilesOf is what the agent would be given for a skill.
func (s *BundleState) FilesOf(skill bundle.Skill) bundle.SkillFiles {
	return s.skills[skillID{skill.Name, skill.Dir}]
}

// command runs a change, publishes the result, and records in the plan whether its bundle is now confirmed.
func (b *Bundle) command(change func() error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	err := change()
	b.publish()
	if b.approved == nil || !b.isOf(b.owner.journal.State()) {
		return err
	}
	confirmation := ""
	if now := b.state.Load(); now.Confirmed {
		confirmation = now.Hash
	}
	return cmp.Or(err, b.owner.engine.BundleConfirmed(confirmation))
}

// whileIdle runs a command that is refused while the run is at work, and once the plan has moved on from this bundle.
func (b *Bundle) whileIdle(change func() error) error {
	switch now := b.owner.Snapshot(); {
	case now.RunIsBusy():
		return ErrStepRunning
	case b != b.owner.Bundle() || !b.isOf(now.State):
		return bundle.ErrChanged
	}
	return b.command(change)
}

// Reload reads the folder again. A failure is also the state's Problem.
func (b *Bundle) Reload() error {
	return b.command(func() error {
		_, b.unreadable = b.review.Reload()
		return b.unreadable
	})
}

// Replace saves an edit of the content that the user was shown. If the bundle is another
// by now, the error is bundle.ErrChanged. Undo will call the edit what.
func (b *Bundle) Replace(what string, shown, edited bundle.Bundle) error {
	return b.whileIdle(func() error {
		if !reflect.DeepEqual(b.review.Bundle(), shown) {
			return bundle.ErrChanged
		}
		return b.review.Edit(what, func(content *bundle.Bundle) { *content = edited })
	})
}

// Undo takes back the last edit, and returns what it was called, or "" if there is none.
func (b *Bundle) Undo() (what string, err error) {
	err = b.whileIdle(func() error {
		what, err = b.review.Undo()
		return err
	})
	return what, err
}

// Confirm confirms the content that has a hash. If the bundle is another by now, the error is bundle.ErrChanged.
func (b *Bundle) Confirm(hash string) error {
	return b.whileIdle(func() error {
		if b.review.Hash() != hash {
			return bundle.ErrChanged
		}
		return b.review.Confirm()
	})
}

// Forget takes a fact out of the repository's memory.
func (b *Bundle) Forget(fact disk.Fact) error {
	return b.command(func() error { return b.review.Memory().Forget(fact.Topic, fact.Text) })
}

// AdoptSandbox puts the flags and the setting in the row of a bundle that is about to be
// confirmed, so that the user is shown, and confirms, what will hold.
func (b *Bundle) AdoptSandbox() error {
	shown := b.state.Load().Content
	edited := shown
	edited.Sandbox = b.owner.options.SandboxOver(shown.Sandbox)
	if edited.Sandbox == shown.Sandbox {
		return nil
	}
	return b.Replace("set the sandbox", shown, edited)
}

// Summary is what a confirmation grants, as text that is safe to show.
type Summary struct {
	Hash    string // of the content that it describes
	Listing string // every entry, on or off
	Grants  string
}

// Summarise describes the bundle as last read, with the sandbox that a run of it would get.
func (b *Bundle) Summarise() Summary {
	b.mu.Lock()
	defer b.mu.Unlock()
	options := b.owner.options
	sandbox := options.SandboxInForce(b.owner.Context(), b.review.Bundle().Sandbox)
	return Summary{Hash: b.review.Hash(), Listing: b.review.Listing(), Grants: b.review.Summary(options.AgentOf(state.Executor), sandbox)}
}
