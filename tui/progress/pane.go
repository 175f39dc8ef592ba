// Package progress shows a plan being carried out, or a task list being ticked.
package progress

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/execute"
	"ultraplan/plan/ask"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/changes"
	"ultraplan/tui/form"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
	"ultraplan/tui/widget"
)

// Pane is the screen of a run: the checklist, the live activity and the agent's requests.
type Pane struct {
	host *shell.Host
	open func() (*execute.Run, error)
	area shell.Area

	job         execute.Job  // of the run
	run         *execute.Run // nil until it is open
	err         error        // why it could not be opened
	now         execute.Snapshot
	onOpen      func()
	afterReplan tea.Cmd

	checklist checklist
	activity  activity
	zoomed    bool          // the activity has the whole pane
	form      *form.Form    // while the request is questions
	prompt    widget.Scroll // of a request for permission
	refusing  bool          // the prompt for a reason is open

	changes                     *changes.Pane // nil until the run is open
	wantsChanges, changesOnShow bool
	nextCaveatAt, caveatsShown  int
	handEdits                   int    // counts the changes to files that the verification's going stale has told of
	preparing                   string // what a dialog waits for
	commitMessage               string // as the user edited it, until it is committed
}

// New makes the pane of the run that open gives, which Init calls in the background.
// Nothing starts until the user says so.
func New(host *shell.Host, open func() (*execute.Run, error)) *Pane {
	return &Pane{host: host, open: open}
}

// Started makes the pane of an open run, and if it is ready starts it as the start
// key would. Going back to planning quits.
func Started(host *shell.Host, run *execute.Run) *Pane {
	p := New(host, func() (*execute.Run, error) { return run, nil })
	p.afterReplan = tea.Quit
	p.onOpen = func() {
		if p.now.Stage == execute.Ready && p.now.Halt == nil && p.job.Agent != nil {
			p.start()
		}
	}
	return p
}

// Working reports whether a step or a verification is under way, even one that waits for the user.
func (p *Pane) Working() bool { return p.now.Busy() }

// Init opens the run.
func (p *Pane) Init() tea.Cmd {
	p.err = nil
	return shell.Go(p.open, func(run *execute.Run, err error) tea.Cmd {
		p.run, p.err = run, err
		if err != nil {
			return nil
		}
		p.job = run.Job()
		signals := run.Changes()
		p.changes = changes.New(p.host, changes.Options{Root: p.job.Dir, Backend: changesBackend{run}, Actions: p.changesActions})
		p.refresh()
		if p.onOpen != nil {
			p.onOpen()
		}
		return tea.Batch(p.changes.Init(), shell.Follow(run.Context(), signals, func() tea.Cmd {
			p.refresh()
			return nil
		}))
	})
}

func (p *Pane) refresh() {
	was := p.now
	p.now = p.run.Snapshot()
	// The cursor goes along with the work, unless the user has moved it away.
	if p.now.Next != was.Next && p.now.Next > 0 && (was.Steps == nil || (p.now.Busy() && p.checklist.cursor == was.Next-1)) {
		p.checklist.cursor = p.now.Next - 1
	}
	p.checklist.set(p.boxes())
	p.followWork(was)
	if p.now.Request != was.Request {
		p.present(p.now.Request)
	}
}

func (p *Pane) present(request *execute.Request) {
	if p.refusing {
		p.host.Dismiss()
	}
	p.form, p.prompt = nil, widget.Scroll{}
	p.refusing = false
	if request == nil || request.Questions == nil {
		return
	}
	draft := p.run.Draft(fmt.Sprint(request.Questions))
	p.form = form.New(request.Questions, form.Options{
		Host:     p.host,
		Draft:    draft.Text(),
		OnChange: func(typed string) { p.host.Fail(draft.Save(typed)) },
		OnSubmit: func(answers []ask.Answer) tea.Cmd {
			p.host.Fail(draft.Save(""))
			p.reply(request, execute.Reply{Answers: answers})
			return nil
		},
	})
}

func (p *Pane) reply(request *execute.Request, reply execute.Reply) {
	p.run.Reply(request, reply)
	p.refresh()
}

// Layout implements shell.Pane.
func (p *Pane) Layout(area shell.Area) tea.Cmd {
	p.area = area
	return nil
}

// Update takes typing for the form, and the wheel.
func (p *Pane) Update(msg tea.Msg) tea.Cmd {
	switch {
	case p.form != nil:
		p.form.Update(msg)
	case p.now.Request != nil:
		p.prompt.Move(widget.Wheel(msg))
	case widget.Wheel(msg) != 0:
		p.activity.scroll.Move(widget.Wheel(msg))
	}
	return nil
}

// Typing implements shell.Pane.
func (p *Pane) Typing() bool { return p.form != nil && p.form.Typing() }

// Title implements shell.Pane.
func (p *Pane) Title() string {
	if p.run == nil {
		return "Execute"
	}
	if p.job.Agent == nil {
		return "Execute by hand"
	}
	return "Execute with " + p.job.Agent.Name()
}

// Status says what the run does, or what it waits for.
func (p *Pane) Status() shell.Status {
	status := p.status()
	status.Task = p.job.Task
	status.Ended = p.now.Stage == execute.Finished || p.now.Stage == execute.Failed
	return status
}

func (p *Pane) status() shell.Status {
	s := p.now
	switch {
	case p.err != nil:
		return shell.Status{Text: "The plan cannot be executed yet; " + keys.StepStart.Key() + " tries again", NeedsUser: true}
	case p.run == nil:
		return shell.Status{Text: "Looking at the working tree", Busy: true, Brief: true}
	case p.form != nil:
		return shell.Status{Text: "The agent has " + text.Count(len(s.Request.Questions), "question") + " for you", NeedsUser: true}
	case s.Request != nil && s.Request.Weakenings != nil:
		return shell.Status{Text: "The fix changes what the verification checks, and waits for your yes", NeedsUser: true}
	case s.Request != nil:
		return shell.Status{Text: "The agent waits for your permission", NeedsUser: true}
	case !s.LimitedUntil.IsZero():
		return Countdown(s.LimitedUntil)
	case p.preparing != "":
		return shell.Status{Text: p.preparing, Busy: true}
	case s.Busy():
		return shell.Status{Text: s.Doing, Busy: true}
	case s.Halt != nil:
		return shell.Status{Text: "Paused: " + s.Halt.Message, NeedsUser: true}
	}
	return shell.Status{Text: p.waitsFor(), NeedsUser: s.Stage != execute.Ready && len(s.Feed) > 0}
}

func (p *Pane) waitsFor() string {
	switch s := p.now; {
	case s.Replanning:
		return "The remaining steps have gone back to planning"
	case s.Stale != "" && s.Stage == execute.Due:
		return p.proofHint() + "; " + keys.StepVerify.Key() + " verifies again"
	case s.Stage == execute.Finished && p.proofHint() != "":
		return p.proofHint()
	case s.Stage == execute.Finished && s.Changed():
		return fmt.Sprintf("%s. %s shows the changes, %s the report", s.Summary(), keys.ShowChanges.Key(), keys.StepReport.Key())
	case s.Next == 0 && s.Owed:
		return "Paused; " + keys.StepStart.Key() + " goes on with your follow-up"
	case s.Stage == execute.Finished:
		return s.Summary() + ". " + keys.StepReport.Key() + " shows the report"
	case s.Stage == execute.Due:
		return "No step is open; " + keys.StepVerify.Key() + " runs the verification"
	case s.Verification.Obstacle() != "":
		return "The verification failed, perhaps for the sandbox; " + keys.StepVerifyOutside.Key() + " runs it outside"
	case s.Stage == execute.Failed && p.job.Agent != nil && s.RoundsLeft > 0:
		return fmt.Sprintf("The verification failed; "+keys.StepFix.Key()+" hands its output to the agent (%s left)", text.Count(s.RoundsLeft, "round"))
	case s.Stage == execute.Failed:
		return "The verification failed; mend it, and " + keys.StepVerify.Key() + " runs it again"
	case p.job.Agent == nil:
		return fmt.Sprintf("No agent: do step %d yourself, and tick it with "+keys.StepTick.Key(), s.Next)
	case s.Stage == execute.Stuck:
		return fmt.Sprintf("Step %d is blocked; retry it with advice, skip it or undo it", s.Next)
	case s.Untouched():
		return "Ready; " + keys.StepStart.Key() + " starts"
	}
	return fmt.Sprintf("Paused; "+keys.StepStart.Key()+" goes on at step %d", p.now.Next)
}
