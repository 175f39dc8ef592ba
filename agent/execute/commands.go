package execute

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"ultraplan/plan/comment"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
	"ultraplan/plan/work"
)

var errNoAgent = errors.New("there is no agent: do the steps yourself and tick them, and the program verifies")

// write runs a command that may come during an activity, unless the run is closing.
func (r *Run) write(change func() error) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	if r.jobs.Closing() {
		return journal.ErrClosed
	}
	return change()
}

// Start works through the open steps, and then verifies. Without an agent it only
// verifies. With tryFirst it begins by running the verification, if Snapshot.CanTry.
func (r *Run) Start(tryFirst bool) error {
	return r.scheduler.startWork(func(ctx context.Context) error {
		if tryFirst && r.status.snapshot().CanTry() {
			if err := r.sequence.verify(ctx); err != nil {
				return err
			}
		}
		return r.sequence.carryOut(ctx)
	})
}

// StopAfter has the work stop once a step is done, and verify what there is. 0 lets it go on to the end.
func (r *Run) StopAfter(step int) error {
	if step < 0 || step > len(r.plan.steps) {
		return fmt.Errorf("there is no step %d: the plan has %s", step, text.Count(len(r.plan.steps), "step"))
	}
	r.status.change(func(m *moment) { m.until = step })
	return nil
}

// Pause interrupts the step, the verification or the proof under way.
func (r *Run) Pause() { r.scheduler.pause() }

// Verify runs the verification. While a step is open, that counts for nothing, but
// before the first it shows which failures are old.
func (r *Run) Verify() error { return r.scheduler.startWork(r.sequence.verify) }

// VerifyOutside runs the verification, this once outside the sandbox.
func (r *Run) VerifyOutside() error {
	return r.scheduler.startWork(func(ctx context.Context) error { return r.sequence.verifyIn(ctx, false) })
}

// Prove runs the proof, after the verification if that has not passed on the files as they are.
func (r *Run) Prove() error {
	if r.status.snapshot().Next > 0 || len(r.plan.commands) == 0 {
		return errors.New("evidence needs every step done, and a command to verify with")
	}
	return r.scheduler.startWork(r.sequence.prove)
}

// Fix hands the failed verification to the agent, and then verifies again.
func (r *Run) Fix() error {
	switch s := r.status.snapshot(); {
	case r.job.Agent == nil:
		return errNoAgent
	case s.Stage != Failed:
		return errors.New("no verification has failed, so there is nothing to fix")
	case s.RoundsLeft == 0:
		return fmt.Errorf("the agent has had its %d rounds; mend it yourself and verify again, or retry a step", maxRounds)
	}
	return r.scheduler.startWork(r.sequence.fix)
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
	if count := len(r.plan.steps); step < 1 || step > count {
		return fmt.Errorf("there is no step %d: the plan has %s", step, text.Count(count, "step"))
	}
	return r.write(func() error { return r.list.mark(step, to, verb) })
}

// TickAdded flips one of the user's own boxes.
func (r *Run) TickAdded(item track.Item) error {
	return r.write(func() error { return r.list.flip(item) })
}

// Retry opens a step again and goes on from there. The advice, which may be empty,
// goes with the step as a message.
func (r *Run) Retry(step int, advice string) error {
	if r.job.Agent == nil {
		return errNoAgent
	}
	if r.status.snapshot().Busy() {
		return errBusy
	}
	if err := r.Tick(step, false); err != nil {
		return err
	}
	if advice != "" {
		if err := r.write(func() error { return r.inbox.post(state.ExecutorTold{Text: advice}) }); err != nil {
			return err
		}
	}
	return r.scheduler.startWork(func(ctx context.Context) error { return r.sequence.retry(ctx, step) })
}

// Reply answers a request. It has no effect on one that is answered or withdrawn.
func (r *Run) Reply(request *Request, reply Reply) {
	if reply.Allow && reply.Always && r.status.snapshot().Request == request {
		if err := r.judge.grant(request.Suggest, reply.ForGood); err != nil {
			return // that has stopped the activity, and shows as its halt
		}
	}
	r.jobs.Do(func() { r.status.requests.Answer(request, reply) })
}

// Tell gives the agent a message. In mid-step it gets it at once. While a step is
// open it gets it with that step, which starts. After the last step the message is a
// follow-up: one more step, under the same approval and bundle.
func (r *Run) Tell(message string) error { return r.tell(state.ExecutorTold{Text: message}) }

func (r *Run) tell(told state.ExecutorTold) error {
	told.Text = strings.TrimSpace(told.Text)
	switch {
	case r.job.Agent == nil:
		return errors.New("there is no agent to tell; run it again with one")
	case told.Text == "":
		return errors.New("the message is empty; say what should change, or ask a question")
	}
	if err := r.write(func() error { return r.inbox.post(told) }); err != nil {
		return err
	}
	return r.scheduler.deliverMessages()
}

// SaveComment adds a comment on the code, or replaces the one with its ID.
func (r *Run) SaveComment(c comment.Comment) error {
	return r.write(func() error { return r.record(state.CodeCommented(c)) })
}

// DeleteComment deletes a comment on the code.
func (r *Run) DeleteComment(id string) error { return r.SaveComment(comment.Comment{ID: id}) }

// MarkSeen notes the content of a file that the user has read. "" takes the mark away.
func (r *Run) MarkSeen(path, content string) error {
	return r.write(func() error { return r.record(state.FileSeen{Path: path, Content: content}) })
}

// CommentBatch gives the unsent comments as markdown, at the lines that they have now. It is slow work.
func (r *Run) CommentBatch() (string, error) {
	told, err := commentBatch(r.Context(), r.work())
	return told.Text, err
}

// SendComments tells the agent the unsent comments, which then count as sent.
func (r *Run) SendComments() error {
	told, err := commentBatch(r.Context(), r.work())
	if err != nil {
		return err
	}
	return r.tell(told)
}

// Review has a fresh agent, which can only read, compare the code with the plan. What it finds becomes
// comments, for the user to send on or to delete. A review that fails leaves the work as complete as it was.
func (r *Run) Review() error {
	if r.job.Agent == nil {
		return errors.New("a review needs an agent; run it again with one")
	}
	return r.scheduler.startReview()
}

// ReviewAfterwards has a review follow the work that is started next.
func (r *Run) ReviewAfterwards() { r.scheduler.reviewAfterwards() }

// ReplanMessage tells the lead how far the work has come, with the user's reason for planning the rest anew, which may be empty.
func (r *Run) ReplanMessage(reason string) (string, error) {
	if r.status.snapshot().Busy() {
		return "", errBusy
	}
	return r.prompts.replan(reason)
}

// MarkReplanning notes that the steps that remain have gone back to planning, and why. A run that is closing loses only those notes.
func (r *Run) MarkReplanning(reason string) {
	_ = r.write(func() error {
		err := r.list.addUpdate("Went back to planning", false)
		if reason != "" {
			err = errors.Join(err, r.list.notes.addFinding("Changes of course", "The user said: "+reason))
		}
		r.status.change(func(m *moment) {
			m.replanning = true
			r.jobs.ClearHalt()
			r.jobs.HaltOn(err)
		})
		return nil
	})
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
	if err := r.scheduler.begin(); err != nil {
		return nil, nil, err
	}
	request, err := r.prompts.native(ctx)
	if err != nil {
		return nil, nil, err
	}
	spec := r.job.spec(r.judge.rules)
	spec.Grant.Sandboxed = false // the agent runs its own commands
	return r.job.Agent.Native(ctx, spec, request)
}

// PlanUndo says what an undo would do, and changes nothing. It is slow work.
func (r *Run) PlanUndo(ctx context.Context, target work.Target) (*work.Undo, error) {
	if r.status.snapshot().Busy() {
		return nil, errBusy
	}
	return r.work().Undoer().Plan(ctx, target)
}

// Undo carries out an undo as it was planned, and opens the boxes of the steps that it takes back. It waits until that is done.
func (r *Run) Undo(u *work.Undo) error {
	return r.scheduler.runErrand("Restoring the files", func(ctx context.Context) error {
		r.scheduler.prover.giveWay(ctx)
		restored, err := r.undoer.undo(ctx, u)
		if restored {
			r.executor.dismiss() // the agent remembers files that are no longer so
			r.jobs.Do(r.jobs.ClearHalt)
		}
		return err
	})
}

// Pick takes a file into the commit, or out of it.
func (r *Run) Pick(file work.File, pick state.Pick) error { return r.work().Pick(file, pick) }

// Propose works out a commit of the run's changes, and changes nothing. It is slow work.
func (r *Run) Propose(ctx context.Context, request work.Request) (Proposal, error) {
	if r.status.snapshot().Busy() {
		return Proposal{}, errBusy
	}
	return r.committer.propose(ctx, request)
}

// VerifyProposal runs the verification on the tree of a commit, and waits for that.
func (r *Run) VerifyProposal(p Proposal) error {
	return r.scheduler.runErrand("Verifying the commit", func(ctx context.Context) error { return r.work().Committer().Verify(ctx, p.Check, r.committer.verify) })
}

// Commit makes the commits of a proposal, and waits for that. It never pushes.
func (r *Run) Commit(p Proposal) (made []work.Commit, err error) {
	err = r.scheduler.runErrand("Committing", func(ctx context.Context) (err error) {
		made, err = r.committer.commit(ctx, p)
		return err
	})
	return made, err
}

// Merge merges the worktree's branch into another, and waits for that. It says how exactly the merged tree stands.
func (r *Run) Merge(ctx context.Context, base string, squash bool) (merged work.Merged, standing string, err error) {
	err = r.scheduler.runErrand("Merging", func(errand context.Context) (err error) {
		ctx, cancel := endingWith(errand, ctx)
		defer cancel()
		r.scheduler.prover.giveWay(ctx)
		merged, standing, err = r.committer.merge(ctx, base, squash)
		return err
	})
	return merged, standing, err
}
