// Package progress shows a plan being carried out, or a task list being ticked.
package progress

import (
	"context"
	"fmt"
	"sync"

	tea "charm.land/bubbletea/v2"

	"ultraplan/bundle/execute"
	"ultraplan/plan/ask"
	"ultraplan/plan/text"
	"ultraplan/tui/form"
	"ultraplan/tui/shell"
	"ultraplan/tui/widget"
)

// Pane is the screen of a run: the checklist, the live activity and the agent's requests.
type Pane struct {
	host *shell.Host
	job  execute.Job
	open func() (*execute.Run, error)
	area shell.Area

	opened      func() (*execute.Run, error) // waits for the latest call of open; nil before Init and after Close
	run         *execute.Run                 // nil until it is open
	err         error                        // why it could not be opened
	now         execute.Snapshot
	onOpen      func()
	afterReplan tea.Cmd

	checklist checklist
	activity  activity
	zoomed    bool          // the activity has the whole pane
	form      *form.Form    // while the request is questions
	prompt    widget.Scroll // of a request for permission
	refusing  bool          // the prompt for a reason is open
}

// New makes the pane of a job, which its Init opens in the background. Nothing
// starts until the user says so. The owner must Close it, before making another
// for the same folder too.
func New(ctx context.Context, host *shell.Host, job execute.Job) *Pane {
	return &Pane{host: host, job: job, open: func() (*execute.Run, error) { return execute.Open(ctx, job) }}
}

// Started makes the pane of an open run, and if it is ready starts it as the start
// key would. Going back to planning quits. The run stays its caller's to close.
func Started(host *shell.Host, job execute.Job, run *execute.Run) *Pane {
	p := &Pane{host: host, job: job, open: func() (*execute.Run, error) { return run, nil }, afterReplan: tea.Quit}
	p.onOpen = func() {
		if p.now.Stage == execute.Ready && p.now.Halt == nil && job.Agent != nil {
			p.start()
		}
	}
	return p
}

// Close stops any work and waits for its processes.
func (p *Pane) Close() {
	if p.opened == nil {
		return
	}
	if run, err := p.opened(); err == nil {
		run.Close()
	}
	p.opened = nil
}

// Working reports whether a step or a verification is under way, even one that waits for the user.
func (p *Pane) Working() bool { return p.now.Busy() }

// Init opens the run.
func (p *Pane) Init() tea.Cmd {
	p.opened, p.err = sync.OnceValues(p.open), nil
	return shell.Go(p.opened, func(run *execute.Run, err error) tea.Cmd {
		if p.run, p.err = run, err; err != nil {
			return nil
		}
		p.refresh()
		if p.onOpen != nil {
			p.onOpen()
		}
		// Closing the run closes its channel.
		return shell.Follow(context.Background(), run.Changes(), func() tea.Cmd { p.refresh(); return nil })
	})
}

func (p *Pane) refresh() {
	was := p.now
	p.now = p.run.Snapshot()
	// The cursor goes along with the work, unless the user has moved it away.
	if p.now.Next != was.Next && p.now.Next > 0 && (was.Steps == nil || p.now.Busy() && p.checklist.cursor == was.Next-1) {
		p.checklist.cursor = p.now.Next - 1
	}
	p.checklist.set(p.boxes())
	if p.now.Request != was.Request {
		p.present(p.now.Request)
	}
}

func (p *Pane) present(request *execute.Request) {
	if p.refusing {
		p.host.Dismiss()
	}
	p.form, p.prompt, p.refusing = nil, widget.Scroll{}, false
	if request == nil || request.Questions == nil {
		return
	}
	purpose := fmt.Sprint(request.Questions)
	p.form = form.New(request.Questions, form.Options{
		Draft:    p.run.Draft(purpose),
		OnChange: func(draft string) { p.host.Fail(p.run.KeepDraft(purpose, draft)) },
		OnSubmit: func(answers []ask.Answer) tea.Cmd {
			p.host.Fail(p.run.KeepDraft(purpose, ""))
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
	if p.job.Agent == nil {
		return "Execute by hand"
	}
	return "Execute with " + p.job.Agent.Name()
}

// Status says what the run does, or what it waits for.
func (p *Pane) Status() shell.Status {
	s := p.now
	switch {
	case p.err != nil:
		return shell.Status{Text: "The plan cannot be executed yet; x tries again", NeedsUser: true}
	case p.run == nil:
		return shell.Status{Text: "Looking at the working tree", Busy: true}
	case p.form != nil:
		return shell.Status{Text: "The agent has " + text.Count(len(s.Request.Questions), "question") + " for you", NeedsUser: true}
	case s.Request != nil:
		return shell.Status{Text: "The agent waits for your permission", NeedsUser: true}
	case s.Busy():
		return shell.Status{Text: s.Doing, Busy: true}
	case s.Halt != nil:
		return shell.Status{Text: "Paused: " + s.Halt.Error(), NeedsUser: true}
	}
	return shell.Status{Text: p.waitsFor(), NeedsUser: s.Stage != execute.Ready && len(s.Feed) > 0}
}

func (p *Pane) waitsFor() string {
	switch s := p.now; {
	case s.Replanning:
		return "The remaining steps have gone back to planning"
	case s.Stage == execute.Finished:
		return s.Summary() + ". o shows the report"
	case s.Stage == execute.Due:
		return "No step is open; v runs the verification"
	case s.Stage == execute.Failed && p.job.Agent != nil && s.RoundsLeft > 0:
		return fmt.Sprintf("The verification failed; f hands its output to the agent (%s left)", text.Count(s.RoundsLeft, "round"))
	case s.Stage == execute.Failed:
		return "The verification failed; mend it, and v runs it again"
	case p.job.Agent == nil:
		return fmt.Sprintf("No agent: do step %d yourself, and tick it with space", s.Next)
	case s.Stage == execute.Stuck:
		return fmt.Sprintf("Step %d is blocked; retry it with advice, skip it or undo it", s.Next)
	case s.Untouched():
		return "Ready; x starts"
	}
	return fmt.Sprintf("Paused; x goes on at step %d", p.now.Next)
}
