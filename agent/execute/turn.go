package execute

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
	"ultraplan/plan/work"
)

// turn is the agent's work on one step. Outside one, every call is refused.
type turn struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	step   int
	ending *ending
	untold []string // the unsure files of which the agent has yet to hear; guarded by Run.mu

	sentBack    atomic.Bool
	commandsCtx context.Context // ends with the agent's turn
	commands    sync.WaitGroup
}

// assign has the agent do a step. prompt is told whether an earlier try has failed.
func (r *Run) assign(ctx context.Context, step int, prompt func(again bool) (string, error)) (ending, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	commandsCtx, endCommands := context.WithCancel(ctx)
	defer endCommands()
	t := &turn{ctx: ctx, cancel: cancel, step: step, commandsCtx: commandsCtx}
	var timing *clock
	r.with(func() {
		r.activity.turn, r.activity.doing = t, "Starting "+r.job.Agent.Name()
		timing = r.activity.clock
		r.cancelIfSkipped()
	})
	defer timing.run()()
	defer r.with(func() { r.activity.turn = nil })
	closed := func() (end *ending) {
		r.with(func() { end = t.ending })
		return end
	}
	// A follow-up that has changed nothing was a question, and words answer it.
	mayAnswer := func() bool {
		w := r.Work()
		return w.Extra(step).Kind == state.FollowUp && w.Calls == nil && len(w.FilesOf(step)) == 0
	}
	tries := 0
	words, err := r.conversation().Run(ctx, conversation.Turn{
		Message: func(fresh bool) (string, error) {
			if err := r.intact(); err != nil {
				return "", err
			}
			tries++
			r.with(func() { r.activity.doing = r.name(step) + ": thinking" })
			message, err := r.message(ctx, fresh, func() (string, error) { return prompt(tries > 1) })
			if err != nil {
				return "", err
			}
			return message + r.hear(t), nil
		},
		Addition: func() string { return r.hear(t) },
		Reminder: func() string {
			if mayAnswer() {
				return ""
			}
			return reminder
		},
		Done: func() bool { return closed() != nil },
	})
	r.with(endCommands)
	t.commands.Wait()
	unended := r.endChange(t, func(work.Call) bool { return true })
	if end := closed(); end != nil {
		unended = cmp.Or(unended, r.claim(end.OwnFiles))
	}
	if err := cmp.Or(err, unended, context.Cause(ctx)); err != nil {
		return ending{}, err
	}
	if closed() == nil && mayAnswer() && words != "" {
		return ending{Status: "done", Note: strings.TrimSpace(words), answer: true}, r.intact()
	}
	silent := &ending{Status: "blocked", Note: strings.TrimSpace("The agent stopped without finishing the step. " + words)}
	return *cmp.Or(closed(), silent), r.intact()
}

// message is a prompt, after the brief if the agent is fresh.
func (r *Run) message(ctx context.Context, fresh bool, prompt func() (string, error)) (string, error) {
	if !fresh {
		return prompt()
	}
	brief, err := r.brief(ctx)
	if err != nil {
		return "", err
	}
	message, err := prompt()
	return brief + "\n" + message, err
}

// conversation is the one with the executing agent. It is never resumed: after a
// restart a fresh agent is briefed from the files.
func (r *Run) conversation() *conversation.Conversation {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.talk == nil {
		spec := r.spec()
		spec.System, spec.Tools = standing, r.tools()
		spec.Grant.Judge, spec.Grant.Shell = r.judge, r.watchedShell
		if r.job.Sandbox.On {
			spec.System += sandboxed
		}
		r.talk = conversation.New(r.ctx, conversation.Options{
			Agent: r.job.Agent, Spec: spec, Role: state.Executor, Lane: state.Executor, Meter: r.job.Meter, Log: r.log, OnEvent: r.observe,
			OnWait:  func(waiting string) { r.inTurn(func(*turn) { r.activity.doing = waiting }) },
			OnLimit: r.holdClock,
		})
	}
	return r.talk
}

// holdClock keeps a wait from counting as the agent's work.
func (r *Run) holdClock() (release func()) {
	release = func() {}
	r.inTurn(func(*turn) { release = r.activity.clock.hold() })
	return release
}

// endConversation stops the agent, so that the next step gets a fresh one.
func (r *Run) endConversation() {
	var talk *conversation.Conversation
	r.with(func() { talk, r.talk = r.talk, nil })
	if talk != nil {
		talk.Close()
	}
}

func (r *Run) spec() agent.Spec {
	grant := r.job.Grant
	grant.Rules = r.rules
	return agent.Spec{
		Mode: agent.Execute, Dir: r.job.Dir, AddDirs: r.job.Added, Access: r.job.Access, Model: r.job.Model,
		PassEnv: r.job.PassEnv, ConfigDir: r.job.Bundle.Path(""), Grant: grant,
	}
}

func (r *Run) observe(event agent.Event) {
	switch event := event.(type) {
	case agent.ToolStarted:
		if _, shown := r.shownSubject(event.Call); shown {
			r.inTurn(func(t *turn) { r.activity.doing = r.name(t.step) + ": " + r.describe(event.Call) })
		}
	case agent.ToolEnded:
		if t := r.inTurn(func(t *turn) { r.activity.doing = r.name(t.step) + ": thinking" }); t != nil {
			_ = r.endChange(t, func(call work.Call) bool { return call.ID == event.ID }) // a failure ends the turn
		}
	}
}

// shownSubject says what a call is about, and whether the activity shows it. The host tools log their own words.
func (r *Run) shownSubject(call agent.Call) (subject string, shown bool) {
	subject = cmp.Or(call.Command, strings.TrimSpace(call.Query+" "+r.short(call.Path)), string(call.Input))
	if call.Dir != "" && call.Dir != r.job.Dir {
		subject += " (in " + call.Dir + ")"
	}
	if call.Outside != "" && r.job.Sandbox.On {
		subject += " (outside the sandbox)"
	}
	return subject, !call.Host
}

// describe names a call for a person, in full.
func (r *Run) describe(call agent.Call) string {
	subject, _ := r.shownSubject(call)
	return strings.TrimSpace(call.Tool + " " + subject)
}

// inTurn is with, if the agent is at work on a step.
func (r *Run) inTurn(change func(*turn)) (found *turn) {
	r.with(func() {
		if r.activity != nil && r.activity.turn != nil {
			found = r.activity.turn
			change(found)
		}
	})
	return found
}
