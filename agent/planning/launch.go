package planning

import (
	"context"
	"errors"
	"slices"

	"ultraplan/plan/decide"
	"ultraplan/plan/state"
	"ultraplan/plan/survey"
	"ultraplan/plan/sys/repo"
)

// The program's own jobs.
const (
	gitJob    = "git"
	surveyJob = "survey"
	treeJob   = "tree"
)

// Task is a plan to begin.
type Task struct {
	Text      string
	Quick     bool
	Size      state.Size // empty to let the lead judge
	Reference string     // an earlier plan, as context
	// Plan, if set, is a finished plan to take up, and Decision the record behind it.
	Plan     string
	Decision *decide.Session
}

// Start begins a plan. The store must hold none.
func (e *Engine) Start(task Task) error {
	return e.command(func() error {
		if e.state.Task != "" {
			return errors.New("there is a plan here already; continue it with --resume, or archive it with --fresh")
		}
		events := []state.Event{state.Started{
			Task: task.Text, Quick: task.Quick, Size: task.Size, DecisionID: decide.NewWorkbenchID(), Adopted: task.Plan != "" && task.Decision == nil,
		}}
		if task.Reference != "" {
			events = append(events, state.Referenced{Text: task.Reference})
		}
		if task.Decision != nil {
			events = append(events, state.Imported{Decision: state.Decision(*task.Decision)})
		}
		if err := e.record(events...); err != nil {
			return err
		}
		e.running = true
		if task.Plan == "" {
			return e.redraft()
		}
		if err := e.rewrite(state.ByUser, task.Plan); err != nil {
			return err
		}
		return e.record(state.Presented{})
	})
}

// ErrNoPlan means that the store holds no plan to work on.
var ErrNoPlan = errors.New(`there is no plan here; start one with: ultraplan "your task"`)

// outlineUnfinished reports whether the plan was made without a model, and the user has yet to make it theirs.
func (e *Engine) outlineUnfinished() bool {
	return e.state.Outline && (survey.IsOutline(e.file.Text) || isDraft(e.file.Text) || e.state.Current().Author != state.ByUser)
}

// Continue takes up the work where the plan stands.
func (e *Engine) Continue() error {
	return e.command(func() error {
		if e.state.Task == "" {
			return ErrNoPlan
		}
		e.running = true
		if e.options.Roles == nil {
			return nil
		}
		// What was put before the user only for want of an agent goes on, unless they have finished it.
		if e.outlineUnfinished() && !e.state.Approved() {
			return e.record(state.Deepened{})
		}
		return e.retryFailedLanes()
	})
}

// GoAlone goes on without the agent: with the plan as far as it is written, or else with the outline.
func (e *Engine) GoAlone() error {
	return e.command(func() error {
		e.stopLanes()
		e.dismissLead()
		e.options.Roles, e.halt = nil, nil
		return nil
	})
}

// prepare gathers what the program can learn by itself, and reports whether it has it all.
func (e *Engine) prepare() bool {
	s, r := e.state, e.repo
	ready := true
	if s.Git == nil {
		ready = false
		e.job(gitJob, func(ctx context.Context) func() error {
			git, err := r.Context(ctx)
			return e.goWithout("git's status", err, state.Grounded{Git: git})
		})
	}
	if s.Final && !s.ReviewWanted && s.Handled == len(s.Messages) {
		return ready
	}
	outlineLacksSurvey := e.options.Roles == nil && e.surveyed == nil
	if s.Survey == nil || outlineLacksSurvey {
		ready = false
		e.warm()
		e.job(surveyJob, func(ctx context.Context) func() error {
			result, err := survey.Run(ctx, r, s.Task, func(done, total int) {
				e.mu.Lock()
				defer e.mu.Unlock()
				e.progress = Progress{Done: done, Total: total}
				e.journal.Signal()
			})
			return func() error {
				e.surveyed = &result
				return errors.Join(e.goWithout("the survey", err, summarise(result))(), e.redraft())
			}
		})
	}
	if s.Tree == nil && e.options.Roles != nil && !e.unproved {
		ready = false
		e.fingerprint(func(tree repo.Fingerprint) state.Event { return state.Fingerprinted{Tree: tree} })
	}
	return ready
}

// goWithout ends a job that planning can do without if it fails.
func (e *Engine) goWithout(what string, err error, result state.Event) func() error {
	return func() error {
		if err != nil {
			e.notice("going on without %s: %v", what, err)
		}
		return e.record(result)
	}
}

// prove compares the working tree with the one from before planning.
func (e *Engine) prove() {
	if before := e.state.Tree; before != nil && e.state.Proof == nil && (e.state.Final || e.state.NoChange != nil) && !e.state.Executing && !e.unproved {
		e.fingerprint(func(after repo.Fingerprint) state.Event { return state.Compared{Changed: repo.Changed(*before, after)} })
	}
}

func (e *Engine) fingerprint(result func(repo.Fingerprint) state.Event) {
	r := e.repo
	e.job(treeJob, func(ctx context.Context) func() error {
		tree, err := r.Fingerprint(ctx)
		return func() error {
			if err != nil {
				e.unproved = true
				e.notice("going on without the proof that planning changed no file: %v", err)
				return nil
			}
			return e.record(result(tree))
		}
	})
}

// advanceAlone is the whole flow when there is no agent.
func (e *Engine) advanceAlone() error {
	switch s := e.state; {
	case s.NoChange != nil:
		return nil
	case s.Final && s.ReviewWanted:
		return e.record(state.Reviewed{Hash: s.Current().Hash, Verdict: state.NoVerdict, Issues: []string{"there is no agent to review it"}})
	case s.Final:
		return e.advanceInterview()
	case e.untouched():
		if err := e.rewrite(state.ByProgram, survey.Outline(s.Task, *e.surveyed)); err != nil {
			return err
		}
	}
	return e.record(state.Presented{Outline: !e.state.WasFinal || survey.IsOutline(e.file.Text)})
}

// untouched reports whether only the program has written the plan so far.
func (e *Engine) untouched() bool {
	return !slices.ContainsFunc(e.state.Revisions, func(r state.Revision) bool { return r.Author != state.ByProgram })
}
