package progress

import (
	"context"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/execute"
	"ultraplan/plan/comment"
	"ultraplan/plan/diff"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/work"
	"ultraplan/tui/changes"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
)

// This file connects the Changes pane to the run.

// changesBackend is the run, with the half-typed comment kept among its drafts.
type changesBackend struct{ *execute.Run }

func (b changesBackend) Changes(scope work.Scope) (own work.Changes, others []work.File, err error) {
	w := b.Work()
	if own, err = w.Changes(b.Context(), scope); err == nil && scope == (work.Scope{}) {
		others, err = w.Others(b.Context(), own)
	}
	return own, others, err
}

func (b changesBackend) LocateComments(all []comment.Comment, in []work.File) []comment.Placed {
	return b.Work().Locate(b.Context(), all, in)
}

func (b changesBackend) draft() disk.Draft { return b.Draft("comment on the code") }

func (b changesBackend) SaveDraft(c comment.Comment) error { return b.draft().Save(c.Draft()) }

func (b changesBackend) LoadDraft() (comment.Comment, error) {
	return comment.FromDraft(b.draft().Text())
}

// ChangesPane is the run's Changes pane, or nil until the run is open.
func (p *Pane) ChangesPane() *changes.Pane { return p.changes }

// WantsChanges reports whether the work last called the user to the Changes pane, and not to this one.
func (p *Pane) WantsChanges() bool { return p.wantsChanges }

// FollowUps counts the user's follow-ups, each of which calls them to this pane anew.
func (p *Pane) FollowUps() int { return len(p.now.FollowUps()) }

// followWork compares lasting facts, since a whole follow-up may lie between two snapshots.
func (p *Pane) followWork(was execute.Snapshot) {
	s := p.now
	if s.Verification != was.Verification {
		p.nextCaveatAt = 0
	}
	if s.Stale != was.Stale {
		p.handEdits++
	}
	switch {
	case slices.ContainsFunc(s.All(), func(step execute.Step) bool { return step.State == execute.Running }), s.Verification.Failed():
		p.wantsChanges = false
	case s.Verification != nil && (was.Verification == nil || !s.Verification.At.Equal(was.Verification.At)):
		p.wantsChanges = s.Changed()
	case len(s.FollowUps()) > len(was.FollowUps()):
		p.wantsChanges = false
	}
}

// RefreshChanges brings the Changes pane up to date. Its owner calls it after every key and
// message. While the agent works, the files are compared only if they are on show.
func (p *Pane) RefreshChanges(changesOnShow bool) tea.Cmd {
	if p.changes == nil {
		return nil
	}
	cameOnShow := changesOnShow && !p.changesOnShow
	p.changesOnShow = changesOnShow
	if !changesOnShow && p.now.Busy() {
		return nil
	}
	p.now = p.withFeedback(p.now)
	cmd := p.changes.SetContent(p.changesContent())
	if cameOnShow && cmd == nil {
		return p.changes.Reload() // the user may have edited a file meanwhile
	}
	return cmd
}

// withFeedback gives a snapshot the comments and marks that the last key may have saved.
func (p *Pane) withFeedback(s execute.Snapshot) execute.Snapshot {
	w := p.run.Work()
	s.Comments, s.Seen, s.Edition = w.Comments, w.Seen, w.Edition
	return s
}

func (p *Pane) changesContent() changes.Content {
	s := p.now
	content := changes.Content{Edition: s.Edition + p.handEdits, Comments: s.Comments, Seen: s.Seen, Headline: p.headline(), Status: p.changesStatus()}
	content.Caveats = s.Verification.AllCaveats()
	for _, step := range s.All() {
		if len(step.Files) > 0 {
			content.Steps = append(content.Steps, changes.Step{Number: step.Number, Name: step.Name, Title: boxLabel(step)})
		}
	}
	for _, step := range s.FollowUps() {
		if len(step.Files) > 0 {
			content.FollowUp = step.Number
		}
	}
	if p.job.Agent == nil {
		content.NoSending = "there is no agent in this run; " + keys.CopyComments.Key() + " copies the comments"
	}
	return content
}

func (p *Pane) headline() string {
	s := p.now
	words, _ := s.Verification.Brief(s.Stale != "")
	switch {
	case s.CommitNote != "":
		return fmt.Sprintf("committed as %.7s, not verified", s.Commits[len(s.Commits)-1].ID)
	case s.Committed && !s.Verified():
		return fmt.Sprintf("committed as %.7s, which is verified", s.Commits[len(s.Commits)-1].ID)
	case s.Committed:
		return fmt.Sprintf("%s · committed as %.7s", words, s.Commits[len(s.Commits)-1].ID)
	}
	return words
}

// changesStatus has no text while the Execute pane has more to say.
func (p *Pane) changesStatus() shell.Status {
	s := p.now
	if s.Busy() || p.preparing != "" || s.Halt != nil || (s.Stage != execute.Finished && s.Stage != execute.Due) {
		return shell.Status{}
	}
	next := fmt.Sprintf("%s comments, %s commits", keys.Comment.Key(), keys.Commit.Key())
	unsent := comment.Unsent(s.Comments)
	// The pane's title holds the proof too, but only this line tells of a review that failed.
	reviewFailed := s.ReviewFailure != nil && s.Stale == ""
	if hint := p.proofHint(); hint != "" && len(unsent) == 0 && !reviewFailed {
		if s.Stale != "" {
			hint += "; " + keys.Commit.Key() + " verifies the commit"
		}
		return shell.Status{Text: hint, NeedsUser: p.Status().NeedsUser}
	}
	switch {
	case s.Stage == execute.Due && !s.Committed:
		next = keys.StepVerify.Key() + " on the Execute tab verifies"
	case slices.ContainsFunc(unsent, func(c comment.Comment) bool { return c.Author != "" }):
		next = fmt.Sprintf("%s lists the reviewer's comments", keys.ListComments.Key())
	case len(unsent) > 0:
		next = keys.SendComments.Key() + " sends your comments"
	case s.Committed:
		next = "Committed, and not pushed"
	case s.ReviewFailure != nil:
		next = "The review gave no result; " + keys.ReviewCode.Key() + " tries again"
	case len(s.Reviews) > 0 && len(s.Reviews[len(s.Reviews)-1].Comments) == 0:
		next = "The reviewer found no fault; " + keys.Commit.Key() + " commits"
	}
	return shell.Status{Text: s.Summary() + ". " + next, NeedsUser: p.Status().NeedsUser}
}

// changesActions are the run's keys in the Changes pane.
func (p *Pane) changesActions(file *work.File, hunk *diff.Hunk) []keys.Action {
	onFile := func(a keys.Action) keys.Action { return a.Unless(file == nil, "no file has changed") }
	undoing := func(a keys.Action) keys.Action {
		return onFile(a).Unless(p.now.Busy(), busy).Unless(file != nil && file.Owner == work.User, "this is your own change")
	}
	revert := keys.RevertFile.Do(func() tea.Cmd { return p.revert(*file) })
	drop := keys.DropHunk.Do(func() tea.Cmd { return p.dropHunk(work.Hunk{File: *file, Hunk: *hunk}) })
	pick := onFile(keys.TakeIn.Call(func() { p.report(p.run.Pick(*file, file.Toggled())) }))
	if file != nil && !file.In {
		pick = pick.As("take in")
	} else {
		pick = pick.As("leave out")
	}
	pick.Quiet = file == nil || (file.In && file.Owner == work.Run)
	return slices.Concat([]keys.Action{pick}, p.finishingActions(), p.stopActions(), []keys.Action{
		undoing(revert).Hidden(),
		undoing(drop).Unless(hunk == nil, "put the cursor on a changed line").Hidden(),
		keys.StepReport.Do(p.showReport).Hidden(),
	})
}

// finishingActions lead from finished work to a commit, on both panes.
func (p *Pane) finishingActions() []keys.Action {
	s := p.now
	onWork := func(a keys.Action) keys.Action {
		return a.Unless(s.Busy(), busy).Unless(!s.Changed(), "the run has changed no file")
	}
	commit := keys.Commit.Do(func() tea.Cmd { return p.askToCommit(work.Request{Message: p.commitMessage}) }).Unless(s.Busy(), busy).
		Unless(!s.Changed() && len(s.Commits)+len(s.Unsure) == 0, "the run has changed no file")
	commit.Quiet = s.Next > 0 || s.Committed
	redo := keys.Redo.Do(func() tea.Cmd { return p.askToUndo(work.Target{Redo: true}) })
	return append(
		p.proofActions(),
		commit, p.MessageAction(),
		redo.Unless(s.Redo == "", "there is no undo to take back, or work has been done since").Unless(s.Busy(), busy),
		onWork(keys.ReviewCode.Call(func() { p.report(p.run.Review()) })).Unless(p.job.Agent == nil, "there is no agent").Hidden(),
		onWork(keys.UndoAll.Do(func() tea.Cmd { return p.askToUndo(work.Target{All: true}) })).Hidden(),
	)
}

// Begun reports whether the work has started, so that a message is for the executing agent.
func (p *Pane) Begun() bool { return p.run != nil && (p.now.Busy() || !p.now.Untouched()) }

// MessageAction is the key that talks to the executing agent.
func (p *Pane) MessageAction() keys.Action {
	return keys.Message.Call(p.askForMessage).Unless(p.job.Agent == nil, "there is no agent to talk to").
		Unless(!p.Begun(), "no step has been started; "+keys.StepStart.Key()+" starts")
}

func (p *Pane) askForMessage() {
	s := p.now
	hint := "It does this as one more step, under the same approval, and the verification runs again. A question only gets an answer."
	switch {
	case slices.ContainsFunc(s.All(), func(step execute.Step) bool { return step.State == execute.Running }):
		hint = "It gets this at once, in the step that it is doing."
	case s.Next > 0:
		hint = fmt.Sprintf("It gets this with step %d, and the work goes on.", s.Next)
	}
	p.askKeeping(p.run.Draft("message"), shell.Prompt{
		Title: "Message to the executing agent", Hint: hint, Placeholder: "what should change, or a question; @ names a file", ForAgent: true,
		OnSubmit: func(message string) (tea.Cmd, error) {
			defer p.refresh()
			return nil, p.run.Tell(message)
		},
	})
}

// prepare runs slow work that a dialog needs, one at a time.
func prepare[T any](p *Pane, doing string, slow func(context.Context) (T, error), show func(T, error) tea.Cmd) tea.Cmd {
	if p.preparing != "" {
		return nil
	}
	p.preparing = doing
	ctx := p.run.Context()
	return shell.Go(func() (T, error) { return slow(ctx) }, func(result T, err error) tea.Cmd {
		p.preparing = ""
		p.refresh()
		return show(result, err)
	})
}

// boxLabel is a step as a row of the checklist has it.
func boxLabel(step execute.Step) string {
	if step.Kind != "" {
		return step.Text
	}
	return fmt.Sprintf("%d. %s", step.Number, step.Text)
}
