// Package progress shows a plan being carried out, or a task list being ticked.
package progress

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/changes"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/status"
	"ultraplan/tui/widget"
)

// Pane is the screen of a run: the checklist, the live activity and the agent's requests.
type Pane struct {
	subject
	// OnCaveat, which may be nil, is called when a key sends the user to the Changes pane.
	OnCaveat func()

	problem     error // why the run could not be opened
	opening     bool
	afterReplan func() // may be nil

	checklist checklist
	ticking   map[int]bool // by line, what the boxes whose ticks are being saved will be
	activity  activity
	zoomed    bool // the activity has the whole pane

	request request
	commit  committer
	undo    undoer

	changes                     *changes.Pane // nil until a run is open
	wantsChanges, changesOnShow bool
	nextCaveatAt                int
}

// New makes the pane of a workspace's run. It is empty until Show, and starts nothing.
func New(host *frame.Host, w *workspace.Workspace) *Pane {
	p := &Pane{subject: subject{host: host, workspace: w, now: workspace.Run{Setup: &workspace.Setup{}}}, ticking: map[int]bool{}}
	p.request.subject, p.undo.subject = &p.subject, &p.subject
	p.commit = committer{subject: &p.subject, caveatAction: p.caveatAction}
	return p
}

// Show brings the pane up to date. Its owner calls it after every key and message.
func (p *Pane) Show(now workspace.Snapshot, news workspace.News) {
	p.problem, p.opening = now.RunProblem, now.RunIsDue
	if now.Run == nil {
		return
	}
	was := p.now
	p.now = *now.Run
	if news.RunOpened {
		was = workspace.Run{}
		p.begin()
	}
	if !p.host.Pending() {
		clear(p.ticking)
	}
	// The cursor goes along with the work, unless the user has moved it away.
	keptUp := p.now.Busy() && p.checklist.cursor == was.Next-1
	if p.now.Next > 0 && (news.RunOpened || keptUp) {
		p.checklist.cursor = p.now.Next - 1
	}
	p.checklist.set(p.boxes())
	p.followWork(news)
	if p.now.Request != was.Request {
		p.request.present()
	}
}

// begin drops what the pane had of an earlier run.
func (p *Pane) begin() {
	p.checklist, p.activity = checklist{}, activity{}
	p.zoomed, p.wantsChanges = false, false
	p.request.present()
	p.changes = changes.New(p.host, changes.Options{
		Root: p.now.Dir, Backend: p.workspace.Work(), Draft: p.draft("comment on the code"), Actions: p.changesActions,
	})
	p.changes.Init()
}

// StepsPane is this pane, or nil while there is no run to show and none is due.
func (p *Pane) StepsPane() frame.Pane {
	if p.changes == nil && !p.opening && p.problem == nil {
		return nil
	}
	return p
}

// ready reports whether the run on show is the one to command.
func (p *Pane) ready() bool { return p.changes != nil && !p.opening && p.problem == nil }

// Update takes typing for the form, and the wheel.
func (p *Pane) Update(msg tea.Msg) {
	if p.now.Request != nil {
		p.request.update(msg)
	} else if by := widget.Wheel(msg); by != 0 {
		p.activity.scroll.Move(by)
	}
}

// Typing implements frame.Pane.
func (p *Pane) Typing() bool { return p.request.form != nil && p.request.form.Typing() }

// Title implements frame.Pane.
func (p *Pane) Title() string {
	switch {
	case !p.ready():
		return "Execute"
	case p.byHand():
		return "Execute by hand"
	}
	return "Execute with " + p.now.AgentName
}

// Status says what the run does, or what it waits for.
func (p *Pane) Status() frame.Status {
	switch {
	case p.problem != nil:
		return frame.Status{Text: "The plan cannot be executed yet; " + keys.Start.Key() + " tries again", NeedsUser: true}
	case !p.ready():
		return frame.Status{Text: "Looking at the working tree", Busy: true, Brief: true}
	case p.preparing != "" && p.now.Request == nil:
		return frame.Status{Text: p.preparing, Busy: true}
	}
	return status.OfRun(p.now)
}

// subject is what the parts of the pane share: the workspace to command, and its run as last seen.
type subject struct {
	host      *frame.Host
	workspace *workspace.Workspace
	frame.Base
	now       workspace.Run
	preparing string // what a dialog waits for
}

// byHand reports whether the run has no agent.
func (s *subject) byHand() bool { return s.now.AgentName == "" }

// command queues a command of the execution.
func (s *subject) command(give func(workspace.Execution) error) {
	execution := s.workspace.Execution()
	s.host.Command(func() error { return give(execution) })
}

// action is that of a key that only gives such a command.
func (s *subject) action(key keys.Binding, give func(workspace.Execution) error) keys.Action {
	return key.Do(func() { s.command(give) })
}

// draft keeps the text that is being typed for a purpose.
func (s *subject) draft(purpose string) frame.Draft { return s.workspace.Draft(text.Hash(purpose)) }

// ask opens a prompt for the agent, whose half-typed text outlives esc and a crash.
func (s *subject) ask(prompt frame.Prompt) {
	prompt.ForAgent, prompt.Draft = true, s.draft(prompt.Title+prompt.Hint)
	s.host.Ask(prompt)
}

// prepare runs slow work that a dialog needs, one at a time.
func prepare[T any](s *subject, doing string, slow func(context.Context) (T, error), show func(T, error)) {
	if s.preparing != "" {
		return
	}
	s.preparing = doing
	ctx := s.workspace.Context()
	frame.Slow(s.host, func() (T, error) { return slow(ctx) }, func(result T, err error) {
		s.preparing = ""
		show(result, err)
	})
}
