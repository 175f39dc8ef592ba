package progress

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent/execute"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
	"ultraplan/plan/work"
	"ultraplan/tui/keys"
	"ultraplan/tui/shell"
	"ultraplan/tui/widget"
)

var (
	busy    = "work is under way; " + keys.StepPause.Key() + " pauses it"
	noRule  = "no rule could cover this call; allow it once, or refuse"
	noAgent = "there is no agent; do the step yourself and tick it"
)

// Actions implements shell.Pane.
func (p *Pane) Actions() []keys.Action {
	switch {
	case p.err != nil:
		return []keys.Action{keys.StepStart.Do(p.Init).As("try again")}
	case p.run == nil:
		return nil
	case p.Typing():
		return p.form.Actions()
	case p.form != nil:
		return append(p.form.Actions(), p.stopActions()...)
	case p.now.Request != nil:
		return slices.Concat(p.permitActions(), p.stopActions(), widget.Moves(p.area.Height, p.prompt.Move))
	}
	zoom := keys.StepActivity.Call(func() { p.zoomed = !p.zoomed })
	if p.zoomed {
		back := keys.Back.Call(func() { p.zoomed = false })
		return slices.Concat([]keys.Action{back, zoom.Hidden()}, p.runActions(), p.stopActions(), p.finishingActions(), widget.Moves(p.area.Height, p.activity.scroll.Move))
	}
	return slices.Concat(p.runActions(), p.stopActions(), p.finishingActions(), p.rowActions(), []keys.Action{zoom}, widget.Moves(p.area.Height, p.checklist.move))
}

// report shows a command's result at once, without waiting for the change to come round.
func (p *Pane) report(err error) {
	p.host.Fail(err)
	p.refresh()
}

// slowly runs a command that may wait for a process, and after its success then, which may be nil.
func (p *Pane) slowly(command func() error, then tea.Cmd) tea.Cmd {
	return shell.Go(func() (struct{}, error) { return struct{}{}, command() }, func(_ struct{}, err error) tea.Cmd {
		p.report(err)
		if err != nil {
			return nil
		}
		return then
	})
}

func (p *Pane) stopActions() []keys.Action {
	actions := []keys.Action{keys.StepPause.Call(p.run.Pause).Unless(!p.now.Busy(), "nothing is running")}
	if !p.now.Busy() {
		return actions
	}
	if !p.now.LimitedUntil.IsZero() {
		actions = append(actions, keys.StopWaiting.Call(p.job.Meter.StopWaiting))
	}
	return append(actions, keys.Quit.Call(func() {
		p.host.Confirm("Quit", "Work is under way. Quitting interrupts it, and the next run goes on from the first open step.", "quit", func() tea.Cmd { return tea.Quit })
	}).Hidden())
}

func (p *Pane) runActions() []keys.Action {
	s := p.now
	start := keys.StepStart.Call(p.start).Unless(s.Busy(), busy).Unless(s.Next == 0 && !s.Owed, "no step is open").Unless(p.job.Agent == nil, noAgent)
	if !s.Untouched() {
		start = start.As("go on")
	}
	verify := keys.StepVerify.Call(func() { p.report(p.run.Verify()) }).Unless(s.Busy(), busy).
		Unless(len(s.Checks.Commands) == 0 && s.Next > 0, "the plan names no command")
	replan := keys.StepReplan.Call(p.askToReplan).Unless(s.Busy(), busy).Unless(p.job.Replan == nil, "a bundle has no planning to go back to; edit its plan with 'ultraplan review'")
	report := keys.StepReport.Do(p.showReport)
	verify.Quiet, replan.Quiet = s.Next > 0, s.Stage != execute.Stuck && s.Stage != execute.Failed
	report.Quiet = s.Stage != execute.Finished && s.Stage != execute.Failed
	start.Quiet = s.Stage == execute.Stuck
	return []keys.Action{
		start, p.verifyOutsideAction(),
		keys.StepFix.Call(func() { p.report(p.run.Fix()) }).Unless(s.Stage != execute.Failed, "no verification has failed").
			Unless(p.job.Agent == nil, "there is no agent").Unless(s.RoundsLeft == 0, "the agent has had its three rounds"),
		report, verify, replan,
	}
}

func (p *Pane) start() { p.report(p.run.Start(false)) }

func (p *Pane) rowActions() []keys.Action {
	steps, at := p.steps(), p.checklist.cursor
	edit := func(line int) keys.Action {
		return keys.StepEdit.Do(func() tea.Cmd { return p.host.Edit(p.job.Folder().Path(track.ListFile), line, nil) }).Hidden()
	}
	if at >= len(steps) {
		item := p.now.Added[at-len(steps)]
		return []keys.Action{
			keys.StepTick.Call(func() { p.report(p.run.TickAdded(item)) }), keys.StepOpen.Call(func() { showItem(p.host, item) }), edit(item.Line),
		}
	}
	step, isFix := steps[at], at >= len(p.now.Steps)
	const noBox = "this is not a step of the plan"
	tick := keys.StepTick.Call(func() { p.report(p.run.Tick(step.Number, step.State != execute.Done)) }).
		Unless(isFix, noBox).Unless(step.State == execute.Running, busy)
	tick.Quiet = p.job.Agent != nil
	return []keys.Action{
		tick,
		keys.StepRetry.Call(func() { p.askToRetry(step) }).Unless(isFix, noBox).Unless(p.job.Agent == nil, noAgent).
			Unless(p.now.Busy(), busy).Unless(step.State == execute.Pending, "this step has not been tried"),
		keys.StepSkip.Call(func() { p.report(p.run.Skip(step.Number)) }).Unless(isFix, noBox).
			Unless(step.State == execute.Done || step.State == execute.Skipped, "this step is "+string(step.State)),
		keys.StepUndo.Do(func() tea.Cmd { return p.askToUndo(work.Target{Step: step.Number}) }).
			Unless(p.now.Busy(), busy).Unless(len(step.Files) == 0, "this step has changed no file"),
		keys.StepOpen.Do(func() tea.Cmd { return p.showStep(step) }),
		edit(step.Line),
	}
}

func (p *Pane) permitActions() []keys.Action {
	request := p.now.Request
	if request.Weakenings != nil {
		return p.weakeningActions()
	}
	return []keys.Action{
		keys.PermitOnce.Call(func() { p.reply(request, execute.Reply{Allow: true}) }),
		keys.PermitAlways.Call(func() { p.reply(request, execute.Reply{Allow: true, Always: true}) }).
			Unless(len(request.Suggest) == 0, noRule),
		keys.PermitForGood.Call(func() { p.reply(request, execute.Reply{Allow: true, Always: true, ForGood: true}) }).
			Unless(len(request.Suggest) == 0, noRule),
		keys.PermitRefuse.Call(func() {
			p.refusing = true
			p.ask(shell.Prompt{
				Title: "Refuse the call", Hint: text.Line(request.Call), Placeholder: "why, or what to do instead (optional)",
				OnSubmit: func(reason string) (tea.Cmd, error) {
					p.reply(request, execute.Reply{Reason: reason})
					return nil, nil
				},
			})
		}),
	}
}
