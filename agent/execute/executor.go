package execute

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan/state"
)

// executor is the conversation with the executing agent, a turn for each step. It is never
// resumed: after a restart a fresh agent is briefed from the files. One activity uses it at a time.
type executor struct {
	*core
	options conversation.Options
	calls   *calls
	prompts *prompts
	inbox   *inbox
	list    *checklist

	talk atomic.Pointer[conversation.Conversation] // nil until a step needs the agent
}

// configure holds the agent to its steps: every call is admitted and recorded here.
func (e *executor) configure(job Job, spec agent.Spec, tools []agent.Tool) {
	spec.System, spec.Tools = standingPrompt, tools
	if job.Sandbox.On {
		spec.System += sandboxPrompt
	}
	spec.Grant.Judge, spec.Grant.Shell = e.calls.admit, e.calls.runCommand
	e.options = e.conversing(job.Agent, state.Executor, spec)
	e.options.OnWait = e.status.setDoing
	e.options.OnEvent = func(event agent.Event) {
		e.status.showCost(event)
		e.calls.observe(event)
	}
}

// assign has the agent do a step. prompt is told whether an earlier try has failed.
func (e *executor) assign(ctx context.Context, step int, prompt func(again bool) (string, error)) (ending, error) {
	t := newTurn(ctx, step)
	defer t.cancel(nil)
	e.calls.begin(t)
	defer e.calls.turn.Store(nil)
	e.list.cancelOnSkip(step, t.cancel)
	defer e.list.cancelOnSkip(0, nil)
	e.status.change(func(m *moment) { m.activity.step, m.activity.doing = step, "Starting "+e.options.Agent.Name() })
	defer e.status.change(func(m *moment) { m.activity.step = 0 })
	stopClock := e.clock.run()
	defer stopClock()

	words, errTalk := e.converse(t, prompt)
	errCalls := e.calls.end(t)
	if err := cmp.Or(errTalk, errCalls, context.Cause(t.ctx)); err != nil {
		return ending{}, err
	}
	end := ending{note: strings.TrimSpace("The agent stopped without finishing the step. " + words)}
	switch {
	case t.finished():
		end = *t.ending.Load()
	case e.mayAnswer(step) && words != "":
		end = ending{done: true, note: strings.TrimSpace(words), answer: true}
	}
	end.sandboxed = t.sandboxed.Load()
	return end, e.intact()
}

// converse sees a turn through, and gives the agent's last words.
func (e *executor) converse(t *turn, prompt func(again bool) (string, error)) (string, error) {
	if e.talk.Load() == nil {
		e.talk.Store(conversation.New(e.jobs.Context(), e.options))
	}
	messages := func() string {
		if t.finished() {
			return "" // they wait for the next step
		}
		return e.inbox.take()
	}
	tries, wasFresh := 0, false
	return e.talk.Load().Run(t.ctx, conversation.Turn{
		Message: func(fresh bool) (string, error) {
			tries++
			wasFresh = fresh
			message, err := e.message(t, fresh, func() (string, error) { return prompt(tries > 1) })
			if err != nil {
				return "", err
			}
			return message + messages(), nil
		},
		Cited:    func() []agent.Citation { return e.prompts.cited(t.ctx, t.step, wasFresh) },
		Addition: messages,
		Reminder: func() string {
			if e.mayAnswer(t.step) {
				return ""
			}
			return reminderPrompt
		},
		Done: t.finished,
	})
}

// message is a prompt, after the brief if the agent is fresh.
func (e *executor) message(t *turn, fresh bool, prompt func() (string, error)) (string, error) {
	if err := e.intact(); err != nil {
		return "", err
	}
	e.status.setDoing(e.name(t.step) + ": thinking")
	if !fresh {
		return prompt()
	}
	brief, err := e.prompts.brief(t.ctx)
	if err != nil {
		return "", err
	}
	message, err := prompt()
	return brief + "\n" + message, err
}

// mayAnswer reports whether a step is a follow-up that has changed nothing. That was a question, and words answer it.
func (e *executor) mayAnswer(step int) bool {
	x := e.execution()
	return x.Extra(step).Kind == state.FollowUp && x.Calls == nil && len(x.FilesOf(step)) == 0
}

// wake has a turn under way take the waiting messages.
func (e *executor) wake() {
	if talk := e.talk.Load(); talk != nil {
		talk.Wake()
	}
}

// dismiss stops the agent, so that the next step gets a fresh one.
func (e *executor) dismiss() {
	if talk := e.talk.Swap(nil); talk != nil {
		talk.Close()
	}
}

// spec is that of the executing agent under some rules, less what holds it to a step.
func (j Job) spec(rules agent.Rules) agent.Spec {
	grant := j.Grant
	grant.Rules = rules
	return agent.Spec{
		Mode: agent.Execute, Dir: j.Dir, AddDirs: j.Added, Access: j.Access, Model: j.Model,
		PassEnv: j.PassEnv, ConfigDir: j.Bundle.Path(""), Grant: grant,
	}
}
