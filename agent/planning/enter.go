package planning

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"ultraplan/plan/decide"
	"ultraplan/plan/earlier"
	"ultraplan/plan/repo"
	"ultraplan/plan/store"
)

// Opening says which plan to work on. The zero value continues the current one.
type Opening struct {
	Task     *Task  // begin this, and archive the current plan
	Archived string // bring this back from the archive, in place of the current plan
	TakeOver bool   // first ask another process that has the plan to let go
}

// Enter opens a plan and sets it going.
func Enter(ctx context.Context, options Options, opening Opening) (*Engine, error) {
	if options.Watch {
		return Open(ctx, options)
	}
	if err := makeWay(ctx, options, opening); err != nil {
		return nil, err
	}
	e, err := Open(ctx, options)
	if err != nil {
		return nil, err
	}
	if opening.Task != nil {
		err = e.Start(*opening.Task)
	} else {
		err = e.Continue()
	}
	if err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func makeWay(ctx context.Context, options Options, opening Opening) error {
	plans := options.Store
	if opening.TakeOver {
		if err := plans.TakeOver(ctx); err != nil {
			return err
		}
	}
	if (opening.Task != nil || opening.Archived != "") && plans.HasPlan() {
		// A plan that cannot be read is archived all the same, under a plain name.
		current, _ := Look(plans, options.Repo)
		if _, err := plans.Archive(cmp.Or(current.Task, "plan"), time.Now()); err != nil {
			return err
		}
	}
	if opening.Archived != "" {
		return plans.Unarchive(opening.Archived)
	}
	return nil
}

// Look reads where the current plan stands, unchecked. It writes nothing and starts nothing.
func Look(plans store.Store, r *repo.Repo) (Snapshot, error) {
	e := &Engine{options: Options{Store: plans, Repo: r, Watch: true}, repo: r}
	if err := e.load(); err != nil {
		return Snapshot{}, err
	}
	return e.Snapshot(), nil
}

// Resume is the opening that takes up an earlier plan. Another tool's file is copied, and never changed.
func Resume(plans store.Store, found earlier.Plan) (Opening, error) {
	task := &Task{Text: cmp.Or(found.Title, found.Name), Plan: found.Markdown}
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
		task.Text, task.Plan, task.Decision = decision.Problem, decision.PlanMarkdown(), &decision
	}
	return Opening{Task: task}, nil
}
