package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"ultraplan/agent/conversation"
	"ultraplan/agent/job"
	"ultraplan/agent/workspace"
	"ultraplan/plan/journal"
	"ultraplan/plan/sys/text"
)

func (c *planCommand) planHeadless(ctx context.Context, options workspace.Options, opening workspace.Opening, asJSON bool) error {
	w, err := workspace.Enter(ctx, options, opening)
	if err != nil {
		return err
	}
	defer w.Close()
	if options.Agent == nil {
		c.progress("Working without a model. To have an agent plan, install one that 'ultraplan doctor' lists.")
	}
	now, stopped := c.drive(w)
	if ctx.Err() != nil || w.TakenOver() {
		return stopped
	}
	ending := "The plan is written"
	if now.NoChange != nil {
		ending = "No change is needed"
	} else if stopped != nil {
		ending = stopped.Error()
	}
	defer c.notifyEnd(ctx, now.Task, ending)
	checked, err := w.Checked(ctx)
	if err != nil {
		return err
	}
	report := checked.Report
	path := short(options.Store().PlanPath())
	switch {
	case asJSON:
		result := newStatus(now, options.Store())
		result.Check, result.Markdown = &report, now.Text
		if stopped != nil {
			result.Error = stopped.Error()
		}
		err = c.printJSON(result)
	case now.NoChange != nil:
		c.printf("No change is needed. %s\n", now.NoChange.Evidence)
	case stopped == nil:
		c.printf("%s", now.Text)
	}
	if err := errors.Join(stopped, err); err != nil {
		return err
	}
	for _, assumption := range now.Assumptions() {
		c.progress("Assumed: %s", text.Line(assumption))
	}
	outdatedByItsWork := now.Approved() && now.Execution.HasWork()
	if now.NoChange != nil || outdatedByItsWork {
		c.progress("Next: %s", now.NextCommand())
		return nil
	}
	c.warnOf(path, report)
	c.progress("%s: %s.\nNext: %s", path, report.Summary(), now.NextCommand())
	if !report.OK || (now.Objected() && !now.Cleared()) {
		return errReported
	}
	return nil
}

// drive narrates the planning until it needs a person, and says why it stopped if it is not through.
func (c *console) drive(w *workspace.Workspace) (workspace.Snapshot, error) {
	teller := narrator{console: c, was: w.Snapshot(), told: map[string]int{}}
	teller.was.Notices = nil
	changes := w.Changes()
	for {
		now := w.Snapshot()
		teller.tell(now)
		switch {
		case w.TakenOver():
			return now, journal.ErrTakenOver
		case w.Context().Err() != nil:
			return now, context.Canceled
		case now.Problem != nil:
			return now, badInput(now.Problem)
		case now.Idle && now.Halt != nil:
			return now, haltError(now)
		case now.Idle:
			return now, nil
		}
		select {
		case <-changes:
		case <-w.Context().Done():
		}
	}
}

func haltError(now workspace.Snapshot) error {
	message, next := now.Halt.Message, "Nothing is lost: 'ultraplan --resume' goes on from here."
	switch now.Halt.Kind {
	case job.LoggedOut:
		next += " With --agent none it makes an outline instead."
	case job.OverBudget:
		next = "Nothing is lost: 'ultraplan --resume' with " + widerBound(now.Halt.Err) + " goes on from here."
	case job.Stalled:
		message += "; it said: " + now.Reply
	}
	return fmt.Errorf("%s\n%s", message, next)
}

// narrator prints what has happened between one snapshot and the next.
type narrator struct {
	*console
	was   workspace.Snapshot
	begun bool
	told  map[string]int // the serial of each lane's last printed entry
}

func (n *narrator) tell(now workspace.Snapshot) {
	news := now.Since(n.was)
	for _, notice := range news.Notices {
		n.warn("Note: %s", notice)
	}
	if news.Surveyed {
		n.progress("Surveyed %s.", text.Count(now.Survey.Total, "file"))
	}
	n.activity(now)
	for _, lane := range news.Ended {
		n.progress("  %s: %s. %s", lane.ID, lane.Status, text.Line(lane.Note))
	}
	for _, review := range news.Reviews {
		n.warn("Review: %s%s", review.Verdict, byAgent(review.By))
		for _, issue := range review.Issues {
			n.warn("  issue: %s", text.Line(issue))
		}
		for _, claim := range review.Unverified {
			n.warn("  not verified: %s", text.Line(claim))
		}
	}
	if news.TreeCompared {
		n.progress("%s", now.Proof)
	}
	if now.AgentName != "" && (!n.begun || now.Phase() != n.was.Phase()) {
		sofar := ""
		if !now.Usage().IsZero() {
			sofar = fmt.Sprintf(", %s so far", now.Usage())
		}
		n.progress("Phase: %s%s", now.Phase(), sofar)
	}
	n.was, n.begun = now, true
}

func (n *narrator) activity(now workspace.Snapshot) {
	for _, lane := range slices.Sorted(maps.Keys(now.Activity)) {
		for _, entry := range now.Activity[lane] {
			if entry.Serial <= n.told[lane] || entry.Growing() {
				continue
			}
			n.told[lane] = entry.Serial
			switch entry.Kind {
			case conversation.Called, conversation.Warning:
				n.progress("  %s: %s", lane, text.Line(entry.Call()))
			default:
				n.detail("  %s: %s", lane, text.Line(entry.Text))
			}
		}
	}
}
