package progress

import (
	"slices"

	"ultraplan/agent/execute"
	"ultraplan/agent/workspace"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
	"ultraplan/plan/work"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

var (
	busy    = "work is under way; " + keys.Pause.Key() + " pauses it"
	noRule  = "no rule could cover this call; allow it once, or refuse"
	noAgent = "there is no agent; do the step yourself and tick it"
)

// Actions implements frame.Pane.
func (p *Pane) Actions() []keys.Action {
	switch {
	case p.problem != nil:
		again := func() { p.host.Do(p.workspace.TryAgain, func() {}) }
		return []keys.Action{keys.Start.Do(again).As("try again")}
	case !p.ready():
		return nil
	case p.Typing():
		return p.request.actions()
	case p.now.Request != nil:
		return p.request.actions(p.stopActions()...)
	}
	search := keys.Search.Do(func() {}).Unless(true, "the activity cannot be searched; 'ultraplan log' prints its commands")
	zoom := keys.Zoom.Do(func() { p.zoomed = !p.zoomed })
	if p.zoomed {
		back := keys.Back.Do(func() { p.zoomed = false })
		return slices.Concat([]keys.Action{back, zoom.Hidden(), search}, p.runActions(), p.stopActions(), p.finishingActions(), widget.Moves(p.Area.Height, p.activity.scroll.Move))
	}
	return slices.Concat(p.runActions(), p.stopActions(), p.finishingActions(), p.rowActions(), []keys.Action{zoom, search}, widget.Moves(p.Area.Height, p.checklist.move))
}

func start(e workspace.Execution) error { return e.Start(false) }

func pause(e workspace.Execution) error {
	e.Pause()
	return nil
}

func (p *Pane) stopActions() []keys.Action {
	actions := []keys.Action{p.action(keys.Pause, pause).Unless(!p.now.Busy() && p.now.Proving == "", "nothing is running")}
	if !p.now.Busy() {
		return actions
	}
	if !p.now.LimitedUntil.IsZero() {
		actions[0] = keys.Pause.Do(p.workspace.StopWaiting).As("stop waiting")
	}
	return append(actions, keys.Quit.Do(func() {
		p.host.Confirm("Quit", "Work is under way. Quitting interrupts it, and the next run goes on from the first open step.", "quit", p.host.Quit)
	}).Hidden())
}

func (p *Pane) runActions() []keys.Action {
	s := p.now
	goOn, verify := p.startAction(), p.verifyAction()
	replan := keys.Replan.Do(p.askToReplan).Unless(s.Busy(), busy).Unless(!s.CanReplan, "a bundle has no planning to go back to; edit its plan with 'ultraplan review'")
	report := keys.Report.Do(p.showReport)
	verify.Quiet, replan.Quiet = s.Next > 0 || (s.Passed() && s.Stale == ""), s.Stage != execute.Stuck && s.Stage != execute.Failed
	report.Quiet = s.Stage != execute.Finished && s.Stage != execute.Failed
	goOn.Quiet = s.Stage == execute.Stuck
	return []keys.Action{goOn, p.verifyOutsideAction(), p.fixAction(), report, verify, replan}
}

func (p *Pane) startAction() keys.Action {
	s := p.now
	goOn := p.action(keys.Start, start).Unless(s.Busy(), busy).Unless(s.Next == 0 && !s.Owed, "no step is open").Unless(p.byHand(), noAgent)
	if s.Untouched() {
		return goOn
	}
	return goOn.As("go on")
}

func (p *Pane) fixAction() keys.Action {
	return p.action(keys.Fix, workspace.Execution.Fix).Unless(p.now.Stage != execute.Failed, "no verification has failed").
		Unless(p.byHand(), "there is no agent").Unless(p.now.RoundsLeft == 0, "the agent has had its three rounds")
}

func (p *Pane) verifyAction() keys.Action {
	return p.action(keys.Verify, workspace.Execution.Verify).Unless(p.now.Busy(), busy).
		Unless(len(p.now.Checks.Commands) == 0 && p.now.Next > 0, "the plan names no command to run")
}

func (p *Pane) rowActions() []keys.Action {
	steps, at := p.now.Listed(), p.checklist.cursor
	edit := func(line int) keys.Action {
		return keys.Edit.Do(func() { p.host.Edit(p.now.Folder.Path(track.ListFile), line, nil) }).Hidden()
	}
	if at >= len(steps) {
		item := p.now.Added[at-len(steps)]
		return []keys.Action{
			keys.Toggle.Do(func() { p.tickAdded(item) }), keys.Open.Do(func() { showItem(p.host, item) }).As("details"), edit(item.Line),
		}
	}
	step, isFix := steps[at], at >= len(p.now.Steps)
	const noBox = "this is not a step of the plan"
	tick := keys.Toggle.Do(func() { p.tickStep(step) }).
		Unless(isFix, noBox).Unless(step.State == execute.Running, busy)
	tick.Quiet = !p.byHand()
	return []keys.Action{
		tick,
		keys.Retry.Do(func() { p.askToRetry(step) }).Unless(isFix, noBox).Unless(p.byHand(), noAgent).
			Unless(p.now.Busy(), busy).Unless(step.State == execute.Pending, "this step has not been tried"),
		p.action(keys.Drop.As("skip"), func(e workspace.Execution) error { return e.Skip(step.Number) }).Unless(isFix, noBox).
			Unless(step.State == execute.Done || step.State == execute.Skipped, "this step is "+string(step.State)),
		p.untilAction(step).Unless(isFix, noBox).Unless(p.byHand(), noAgent).Hidden(),
		keys.Undo.Do(func() { p.undo.ask(work.Target{Step: step.Number}) }).As("undo step").
			Unless(p.now.Busy(), busy).Unless(len(step.Files) == 0, "this step has changed no file"),
		keys.Open.Do(func() { p.showStep(step) }).As("details"),
		edit(step.Line),
	}
}

// untilAction has the work stop after a step, or if it is to already, go on.
func (p *Pane) untilAction(step execute.Step) keys.Action {
	until := step.Number
	if until == p.now.Until {
		until = 0
	}
	return p.action(keys.StopAfter, func(e workspace.Execution) error { return e.StopAfter(until) }).Unless(step.State == execute.Done, "this step is done")
}

func (p *Pane) tickStep(step execute.Step) {
	done := flip(p.ticking, step.Line, step.State == execute.Done)
	p.command(func(e workspace.Execution) error { return e.Tick(step.Number, done) })
}

func (p *Pane) tickAdded(item track.Item) {
	item.Done = !flip(p.ticking, item.Line, item.Done)
	p.command(func(e workspace.Execution) error { return e.TickAdded(item) })
}

// sandboxWords say where commands run.
func (p *Pane) sandboxWords() string {
	switch {
	case p.now.Sandbox.VerifiesInside():
		return "on, for commands and the verification"
	case p.now.Sandbox.On:
		return "on for commands; the verification runs outside"
	}
	return "off"
}

func (p *Pane) verifyOutsideAction() keys.Action {
	action := keys.VerifyOutside.Do(p.askToVerifyOutside).Unless(p.now.Busy(), busy).
		Unless(!p.now.Sandbox.VerifiesInside(), "the verification does not run in a sandbox").
		Unless(len(p.now.Checks.Commands) == 0, "the plan names no command to run")
	action.Quiet = !p.now.Verification.Failed() || !p.now.Verification.Sandboxed
	return action
}

func (p *Pane) askToVerifyOutside() {
	body := "It runs the code as the agent left it, with all your files and your network.\n\n"
	for _, command := range p.now.Checks.Commands {
		body += p.Area.Theme.Code.Render(text.Line(command)) + "\n"
	}
	body += "\nThis is for one run of it. A row in the bundle sets it for good."
	p.host.Confirm("Verify outside the sandbox?", body, "run it outside", func() {
		p.command(workspace.Execution.VerifyOutside)
	})
}
