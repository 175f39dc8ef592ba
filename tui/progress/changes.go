package progress

import (
	"fmt"
	"slices"

	"ultraplan/agent/execute"
	"ultraplan/agent/workspace"
	"ultraplan/plan/diff"
	"ultraplan/plan/work"
	"ultraplan/tui/changes"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/status"
)

// This file connects the Changes pane to the run.

// ChangesPane is the run's Changes pane, or nil until the run is open.
func (p *Pane) ChangesPane() frame.Pane {
	if p.changes == nil {
		return nil
	}
	return p.changes
}

// WantsChanges reports whether the work last called the user to the Changes pane, and not to this one.
func (p *Pane) WantsChanges() bool { return p.wantsChanges }

// followWork notes to which of the two panes the work calls the user.
func (p *Pane) followWork(news workspace.News) {
	if news.Verified {
		p.nextCaveatAt = 0
	}
	switch {
	case news.Stepping:
		p.wantsChanges = false
	case news.Verified:
		p.wantsChanges = p.now.Changed()
	case news.FollowedUp:
		p.wantsChanges = false
	}
}

// RefreshChanges brings the Changes pane up to date. Its owner calls it after every key and
// message. While the agent works, the files are compared only if they are on show.
func (p *Pane) RefreshChanges(changesOnShow bool) {
	if p.changes == nil {
		return
	}
	cameOnShow := changesOnShow && !p.changesOnShow
	p.changesOnShow = changesOnShow
	if !changesOnShow && p.now.Busy() {
		return
	}
	p.changes.SetContent(p.changesContent(), cameOnShow) // the user may have edited a file meanwhile
}

func (p *Pane) changesContent() changes.Content {
	s := p.now
	content := changes.Content{Edition: s.Edition, Stale: s.Stale, Comments: s.Comments, Seen: s.Seen, Headline: p.headline()}
	content.Status = status.OfChanges(s)
	if p.preparing != "" {
		content.Status = p.Status()
	}
	content.Caveats, content.Evidence = s.Verification.AllCaveats(), s.Evidence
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
	if p.byHand() {
		content.NoSending = "there is no agent in this run; " + keys.CopyBatch.Key() + " copies the comments"
	}
	return content
}

func (p *Pane) headline() string {
	s := p.now
	words, _ := s.Brief()
	switch {
	case s.CommitNote != "":
		return fmt.Sprintf("committed as %.7s, not verified", s.Commits[len(s.Commits)-1].ID)
	case s.Committed && !s.Passed() && s.Commits[len(s.Commits)-1].NoNewFailures:
		return fmt.Sprintf("committed as %.7s, with no new failures", s.Commits[len(s.Commits)-1].ID)
	case s.Committed && !s.Passed():
		return fmt.Sprintf("committed as %.7s, which is verified", s.Commits[len(s.Commits)-1].ID)
	case s.Committed:
		return fmt.Sprintf("%s · committed as %.7s", words, s.Commits[len(s.Commits)-1].ID)
	}
	return words
}

// changesActions are the run's keys in the Changes pane.
func (p *Pane) changesActions(file *work.File, hunk *diff.Hunk) []keys.Action {
	onFile := func(a keys.Action) keys.Action { return a.Unless(file == nil, "no file has changed") }
	undoing := func(a keys.Action) keys.Action {
		return onFile(a).Unless(p.now.Busy(), busy).Unless(file != nil && file.Owner == work.User, "this is your own change")
	}
	revert := keys.Undo.Do(func() { p.undo.revert(*file) }).As("undo file")
	drop := keys.Drop.Do(func() { p.undo.dropHunk(work.Hunk{File: *file, Hunk: *hunk}) }).As("drop hunk")
	pick := onFile(keys.TakeIn.Do(func() { p.pick(*file) }))
	if file != nil && !file.In {
		pick = pick.As("take in")
	} else {
		pick = pick.As("leave out")
	}
	pick.Quiet = file == nil || (file.In && file.Owner == work.Run)
	return slices.Concat([]keys.Action{pick}, p.finishingActions(), p.stopActions(), []keys.Action{
		undoing(revert).Hidden(),
		undoing(drop).Unless(hunk == nil, "put the cursor on a changed line").Hidden(),
		keys.Report.Do(p.showReport).Hidden(), p.verifyAction().Hidden(), p.startAction().Hidden(), p.fixAction().Hidden(),
	})
}

func (p *Pane) pick(file work.File) {
	done := p.workspace.Work()
	p.host.Command(func() error { return done.Pick(file, file.Toggled()) })
}

// finishingActions lead from finished work to a commit, on both panes.
func (p *Pane) finishingActions() []keys.Action {
	s := p.now
	onWork := func(a keys.Action) keys.Action {
		return a.Unless(s.Busy(), busy).Unless(!s.Changed(), "the run has changed no file")
	}
	commit := keys.Commit.Do(func() { p.commit.propose(work.Request{Message: p.commit.message}) }).Unless(s.Busy(), busy).
		Unless(!s.Changed() && len(s.Commits)+len(s.Unsure) == 0, "the run has changed no file")
	commit.Quiet = (s.Next > 0 && !s.Stopped) || s.Committed || s.InGit
	redo := keys.Redo.Do(func() { p.undo.ask(work.Target{Redo: true}) })
	return append(
		append([]keys.Action{commit}, p.proofActions()...),
		p.MessageAction(),
		redo.Unless(s.Redo == "", "there is no undo to take back, or work has been done since").Unless(s.Busy(), busy),
		onWork(p.action(keys.Review, workspace.Execution.Review)).Unless(p.byHand(), "there is no agent").Hidden(),
		onWork(keys.UndoAll.Do(func() { p.undo.ask(work.Target{All: true}) })).Hidden(),
	)
}

// MessageAction is the key that talks to the executing agent.
func (p *Pane) MessageAction() keys.Action {
	return keys.Message.Do(p.askForMessage).Unless(p.byHand(), "there is no agent to talk to").
		Unless(!p.now.Begun(), "no step has been started; "+keys.Start.Key()+" starts")
}

func (p *Pane) askForMessage() {
	s := p.now
	hint := "It does this as one more step, under the same approval, and the verification runs again. A question only gets an answer."
	switch {
	case s.InStep():
		hint = "It gets this at once, in the step that it is doing."
	case s.Next > 0:
		hint = fmt.Sprintf("It gets this with step %d, and the work goes on.", s.Next)
	}
	p.host.Ask(frame.Prompt{
		Title: "Message to the executing agent", Hint: hint, Placeholder: "what should change, or a question; @ names a file", ForAgent: true,
		Draft: p.draft("message"), Send: p.workspace.Execution().Tell,
	})
}

// boxLabel is a step as a row of the checklist has it.
func boxLabel(step execute.Step) string {
	if step.Kind != "" {
		return step.Text
	}
	return fmt.Sprintf("%d. %s", step.Number, step.Text)
}
