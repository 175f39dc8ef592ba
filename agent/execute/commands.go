package execute

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

var errNoAgent = errors.New("there is no agent: do the steps yourself and tick them, and the program verifies")

// Start works through the open steps, and then verifies. Without an agent it only
// verifies. With tryFirst it begins by running the verification, if Snapshot.CanTry.
func (r *Run) Start(tryFirst bool) error {
	tryFirst = tryFirst && r.Snapshot().CanTry()
	return r.launch(func(ctx context.Context) error {
		if tryFirst {
			if err := r.verify(ctx); err != nil {
				return err
			}
		}
		return r.work(ctx)
	})
}

// Pause interrupts the step or the verification under way.
func (r *Run) Pause() {
	r.with(func() {
		if r.activity != nil {
			r.activity.doing = "Pausing"
			r.activity.cancel(errPaused)
		}
	})
}

// Verify runs the verification. While a step is open, that counts for nothing, but
// before the first it shows which failures are old.
func (r *Run) Verify() error { return r.launch(r.verify) }

// Fix hands the failed verification to the agent, and then verifies again.
func (r *Run) Fix() error {
	switch s := r.Snapshot(); {
	case r.job.Agent == nil:
		return errNoAgent
	case s.Stage != Failed:
		return errors.New("no verification has failed, so there is nothing to fix")
	case s.RoundsLeft == 0:
		return fmt.Errorf("the agent has had its %d rounds; mend it yourself and verify again, or retry a step", maxRounds)
	}
	return r.launch(r.fix)
}

// Tick makes a step done or open.
func (r *Run) Tick(step int, done bool) error {
	if done {
		return r.markByHand(step, Done, "Ticked")
	}
	return r.markByHand(step, Pending, "Reopened")
}

// Skip sets a step aside, interrupting it if it is running. It stays unfinished.
func (r *Run) Skip(step int) error { return r.markByHand(step, Skipped, "Skipped") }

func (r *Run) markByHand(step int, to State, verb string) error {
	return r.command(func() error {
		if step < 1 || step > len(r.steps) {
			return fmt.Errorf("there is no step %d: the plan has %s", step, text.Count(len(r.steps), "step"))
		}
		return r.mark(step, to, verb)
	})
}

// TickAdded flips one of the user's own boxes.
func (r *Run) TickAdded(item track.Item) error {
	return r.command(func() error {
		return r.editList(func(list *track.List, _ []track.Item) []text.Edit {
			if now, err := list.Item(item.Number); err == nil && now.Text == item.Text {
				return []text.Edit{list.Tick(now, !item.Done)}
			}
			return nil
		})
	})
}

// Retry opens a step again and goes on from there. The advice, which may be empty,
// goes with the step as a message.
func (r *Run) Retry(step int, advice string) error {
	if r.job.Agent == nil {
		return errNoAgent
	}
	if r.Snapshot().Busy() {
		return errBusy
	}
	if err := r.markByHand(step, Pending, "Reopened"); err != nil {
		return err
	}
	if advice != "" {
		if err := r.command(func() error { return r.record(state.ExecutorTold{Text: advice}) }); err != nil {
			return err
		}
	}
	return r.launch(func(ctx context.Context) error {
		if done, err := r.runStep(ctx, step); !done {
			return err
		}
		return r.work(ctx)
	})
}

// Replan takes the steps that remain back to planning, with the user's reason, which may be empty.
func (r *Run) Replan(reason string) error {
	s := r.Snapshot()
	switch {
	case r.job.Replan == nil:
		return errors.New("a bundle has no planning to go back to; edit its plan with 'ultraplan review'")
	case s.Busy():
		return errBusy
	}
	git, _ := r.repo.Context(r.ctx) // the lead can do without it
	message, err := render("replan.md", struct {
		Snapshot
		Git    repo.Context
		Reason string
	}{s, git, strings.TrimSpace(reason)})
	if err != nil {
		return err
	}
	if err := r.job.Replan(message); err != nil {
		return err
	}
	// The owner may have closed the run by now, and loses only a status update by that.
	_ = r.command(func() error {
		r.replanning = true
		r.halt = r.addStatus("Went back to planning", false)
		return nil
	})
	return nil
}

// Native prepares the agent's own interface, with the same bundle and the whole
// plan. The agent then holds the rules and asks, and nothing is tracked.
func (r *Run) Native(ctx context.Context) (cmd *exec.Cmd, cleanup func(), err error) {
	if r.job.Agent == nil {
		return nil, nil, errNoAgent
	}
	if r.job.Sandbox.On {
		return nil, nil, errors.New("the agent's own interface runs its commands outside the sandbox; add --no-sandbox to allow that")
	}
	if err := r.begin(); err != nil {
		return nil, nil, err
	}
	brief, err := r.brief(ctx)
	if err != nil {
		return nil, nil, err
	}
	request, err := render("native.md", r.Snapshot())
	if err != nil {
		return nil, nil, err
	}
	spec := r.spec()
	spec.Grant.Sandboxed = false // the agent runs its own commands
	return r.job.Agent.Native(ctx, spec, brief+"\n"+request)
}
