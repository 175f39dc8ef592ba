package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"ultraplan/agent/planning"
	"ultraplan/plan/decide"
	"ultraplan/plan/earlier"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/work"
)

// Opening says which plan to work on. The zero value continues the current one.
type Opening struct {
	Task        *planning.Task // begin this, and archive the current plan
	Archived    string         // bring this back from the archive, in place of the current plan
	TakeOver    bool           // first ask another process that has the plan to let go
	Attachments []state.Attachment
	Branched    *state.Branched // the plan has just been given this worktree
	Consent     *Consent        // a yes that was given in the process that hands the plan over
	Execute     *Order          // what its execution is to do at once
}

// Continues reports whether the opening keeps the current plan.
func (o Opening) Continues() bool { return o.Task == nil && o.Archived == "" }

// Open opens the repository's plan, if there is one, and starts no agent. If another
// process has it, the error is a *journal.Busy.
func Open(ctx context.Context, options Options) (*Workspace, error) {
	plans := options.Store()
	open := plans.Open
	if options.Watch {
		open = plans.Read
	} else if _, err := plans.Plan(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, journal.Unreadable{Err: err} // before anything is written
	}
	if err := upgrade(ctx, plans.Folder, options.UserState); err != nil {
		return nil, err
	}
	w, err := newWorkspace(ctx, options, open)
	if err != nil {
		return nil, err
	}
	engine, err := planning.Open(planning.Options{
		Store: plans, Journal: w.journal, Meter: w.meter, Repo: options.Repo, Headless: options.Headless, ReviewFirst: !options.Headless,
		Roles: options.Roles(), PassEnv: options.PassEnv, Access: options.Access,
	})
	if err != nil {
		w.Close()
		return nil, err
	}
	w.engine = engine
	if err := w.keepNamedModel(); err != nil {
		w.Close()
		return nil, err
	}
	if !options.Watch {
		forOthers, forItself := w.Changes(), w.Changes()
		w.followers.Go(func() { w.keepPublished(forOthers) })
		w.followers.Go(func() { w.keepUp(forItself) })
	}
	w.closeWithLease()
	return w, nil
}

// Enter opens a plan and sets it going.
func Enter(ctx context.Context, options Options, opening Opening) (*Workspace, error) {
	if options.Watch {
		return Open(ctx, options)
	}
	if err := replaceCurrent(ctx, options, opening); err != nil {
		return nil, err
	}
	w, err := Open(ctx, options)
	if err != nil {
		return nil, err
	}
	if opening.Archived != "" {
		err = w.journal.Record(reopening(options.Store(), w.journal.State())...)
	}
	if err == nil {
		err = w.begin(opening)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Workspace) begin(opening Opening) error {
	if err := w.Attach(opening.Attachments); err != nil {
		return err
	}
	if opening.Branched != nil {
		if err := w.journal.Record(*opening.Branched); err != nil {
			return err
		}
	}
	if opening.Task != nil {
		if err := w.engine.Start(*opening.Task); err != nil {
			return err
		}
		return w.keepNamedModel()
	}
	w.consent.Store(opening.Consent)
	if err := w.engine.Continue(); err != nil || opening.Execute == nil {
		return err
	}
	if err := w.OpenRun(); err != nil {
		return err
	}
	return opening.Execute.Give(w.Execution())
}

// Handover is the opening by which another process goes on from where this workspace stands now.
func (w *Workspace) Handover() Opening {
	opening := Opening{Consent: w.consent.Load()}
	if now := w.Snapshot(); now.RunIsBusy() && !now.Run.WorkOnly {
		opening.Execute = &Order{Until: now.Run.Until}
	}
	return opening
}

// replaceCurrent takes over, archives and unarchives, as far as the opening calls for each.
func replaceCurrent(ctx context.Context, options Options, opening Opening) error {
	plans := options.Store()
	if opening.TakeOver {
		if err := plans.TakeOver(ctx); err != nil {
			return err
		}
	}
	if !opening.Continues() && plans.HasPlan() {
		// A plan that cannot be read is archived all the same, under a plain name.
		current, _ := Glance(ctx, options)
		if _, err := plans.Archive(cmp.Or(current.Task, "plan"), time.Now()); err != nil {
			return err
		}
	}
	if opening.Archived != "" {
		return plans.Unarchive(opening.Archived)
	}
	return nil
}

// Glance reads where the current plan stands, unchecked. It starts nothing, and writes nothing to the repository but a migration.
func Glance(ctx context.Context, options Options) (Snapshot, error) {
	_ = upgrade(ctx, options.Store().Folder, options.UserState) // opening the plan reports a failure
	now, err := planning.Look(ctx, options.Store(), options.Repo)
	return Snapshot{Snapshot: now, Planned: true, Wait: RecordedWait(now.State)}, err
}

// Look reads where the current plan stands, and compares the files with those that were verified, which is slow.
func Look(ctx context.Context, options Options) (Snapshot, error) {
	now, err := Glance(ctx, options)
	if err == nil {
		now.Stale = options.staleAt(ctx, now.Repo, now.Execution)
	}
	return now, err
}

// staleAt says what has changed in a tree since its execution's verification passed, or gives "".
func (o Options) staleAt(ctx context.Context, in *repo.Repo, execution state.Execution) string {
	if !execution.Verification.Passed() || execution.Origin.ID == "" {
		return ""
	}
	return work.Open(execution, in, o.UserState).Basis().StaleNow(ctx)
}

// Resume is the opening that takes up an earlier plan. Another tool's file is copied, and never changed.
func Resume(plans store.Store, found earlier.Plan) (Opening, error) {
	task := &planning.Task{Text: cmp.Or(found.Title, found.Name), Plan: found.Markdown}
	switch {
	case found.Kind == earlier.Current:
		return Opening{}, nil
	case found.Kind == earlier.Archived:
		return Opening{Archived: found.Name}, nil
	case found.Problem != "" || found.Markdown == "":
		return Opening{}, fmt.Errorf("%s cannot be taken up: %s", found.Name, cmp.Or(found.Problem, "it is empty"))
	case found.Kind == earlier.TaskPlan:
		return Opening{}, fmt.Errorf("%s is a task list; tick it with 'ultraplan track'", found.Name)
	case found.Kind == earlier.Decision:
		decision, err := decide.NewStore(plans.Decisions()).Load(found.Name)
		if err != nil {
			return Opening{}, err
		}
		task = &planning.Task{Text: decision.Problem, Plan: decision.PlanMarkdown(), Decision: &decision}
	}
	return Opening{Task: task}, nil
}
