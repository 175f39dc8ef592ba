package cli

import (
	"context"
	"errors"
	"fmt"

	"ultraplan/agent/planning"
	"ultraplan/bundle"
	"ultraplan/bundle/execute"
	"ultraplan/plan/disk"
	"ultraplan/plan/repo"
	"ultraplan/plan/store"
)

// openPlannedBundle makes or refreshes the bundle of the approved plan at root.
func openPlannedBundle(ctx context.Context, root string, trust disk.Trust) (*bundle.Review, error) {
	in, err := repo.At(root)
	if err != nil {
		return nil, err
	}
	plans := store.At(in.Root, trust)
	engine, err := planning.Open(ctx, planning.Options{Store: plans, Repo: in, Headless: true})
	if _, busy := errors.AsType[*store.Busy](err); busy && plans.Bundle().Exists(bundle.File) {
		// The process that has the plan keeps its bundle up to date.
		return bundle.Open(plans.Bundle(), trust)
	}
	if err != nil {
		return nil, err
	}
	defer engine.Close()
	return bundle.ForApproved(engine, plans)
}

// workbenchJob holds the plan of the repository at root until release is called.
func (a *app) workbenchJob(ctx context.Context, root string, f executeFlags, chosen choice) (job execute.Job, release func(), err error) {
	in, err := repo.At(root)
	if err != nil {
		return job, nil, err
	}
	if f.cwd != "" {
		if dir, err := repo.At(f.cwd); err != nil || dir.Root != in.Root {
			return job, nil, badInput(fmt.Errorf("this plan runs in its repository's root, %s; leave out --cwd", in.Root))
		}
	}
	state, err := disk.UserState()
	if err != nil {
		return job, nil, err
	}
	plans := store.At(in.Root, disk.NewTrust(state))
	engine, err := planning.Open(ctx, planning.Options{Store: plans, Repo: in, Headless: true})
	if err != nil {
		return job, nil, err
	}
	opened, err := a.confirmedBundle(ctx, engine, plans, f, chosen)
	if err == nil {
		job, err = execute.ForPlan(engine, opened, state)
	}
	if err != nil {
		engine.Close()
		return job, nil, err
	}
	return job, engine.Close, nil
}

func (a *app) confirmedBundle(ctx context.Context, engine *planning.Engine, plans store.Store, f executeFlags, chosen choice) (*bundle.Review, error) {
	opened, err := bundle.ForApproved(engine, plans)
	if err != nil {
		return nil, err
	}
	// The code may have changed since the approval. Once the steps have begun, it is meant to.
	if !engine.Snapshot().Executing {
		report, err := engine.Check(ctx)
		if err != nil {
			return nil, err
		}
		if !report.OK {
			a.warnOf(short(plans.PlanPath()), report)
		}
	}
	if err := a.confirmForExecution(ctx, opened, engine.Snapshot().Repo.Root, f, chosen); err != nil {
		return nil, err
	}
	return opened, engine.BundleConfirmed(opened.Hash())
}
