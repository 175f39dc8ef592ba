package execute

import (
	"crypto/rand"
	"reflect"
	"strings"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/bundle"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/track"
	"ultraplan/plan/work"
)

// Reopen is the job of an execution that has begun, now in dir. It has no agent and needs no
// approval: it is for undoing, committing and merging. The caller adds the journal and the meter.
func Reopen(execution state.Execution, dir string) Job {
	origin := execution.Origin
	job := Job{Dir: dir, Task: origin.Task, Plan: origin.Text, ReviewNotes: origin.Notes, Timeout: DefaultTimeout, Headless: true, reopened: true}
	job.Sandbox = bundle.Sandbox{On: origin.Sandboxed, RulesDecide: true, Chosen: true}
	if v := execution.Verification; v != nil {
		job.Sandbox.On = v.Sandboxed
	}
	job.Grant.Rules.Allow, job.PassEnv = origin.Reach, origin.PassEnv
	for _, rule := range origin.Deny {
		job.Grant.Rules.Deny = append(job.Grant.Rules.Deny, strings.ReplaceAll(rule, origin.Dir, dir))
	}
	return job
}

// opener brings the journal up to the job, and gives the core its checkpoints.
type opener struct {
	*core
	job Job
}

// open opens the execution of this plan in the journal, unless it is open. A revision goes
// on from the plan to which task_plan.md still belongs; listed is that file, or nil.
func (o opener) open(listed *track.List) error {
	o.repo.Mark()
	ctx, earlier := o.jobs.Context(), o.execution().Origin
	goesOn := false
	if work.IsIn(earlier, o.job.Dir) {
		revised := listed != nil && listed.Front.Plan == earlier.Plan
		goesOn = earlier.Plan == o.plan.id || revised
	}
	opened := state.Origin{ID: rand.Text(), Store: checkpoint.StoreName(o.repo, time.Now()), Own: o.job.OwnPaths()}
	if goesOn {
		opened = *earlier
	}
	o.checkpoints = checkpoint.Open(o.repo, checkpoint.Shelf(o.job.State).Sub(opened.Store), opened.Own...)
	if !o.job.reopened {
		o.checkpoints.Watch()
	}
	if goesOn {
		notes, err := o.work().Recover(ctx)
		for _, note := range notes {
			o.log.Add(conversation.Warning, note)
		}
		if err != nil || o.job.reopened {
			return err
		}
	}
	if err := o.describePlan(&opened); err != nil {
		return err
	}
	if goesOn && reflect.DeepEqual(opened, *earlier) {
		return nil
	}
	opened.Revised = goesOn
	if goesOn {
		return o.record(state.ExecutionOpened(opened))
	}
	transcripts(o.job.State).Prune(time.Now().Add(-transcriptLife), nil)
	checkpoint.Prune(checkpoint.Shelf(o.job.State), opened.Store, time.Now())
	fresh := work.Work{Execution: state.Execution{Origin: &opened}, Store: o.checkpoints}
	now, err := fresh.Look(ctx)
	if err != nil {
		return err
	}
	first, err := o.checkpoints.Save(ctx, now)
	if err != nil {
		return err
	}
	return o.record(state.ExecutionOpened(opened), state.TreeSeen{Tree: first})
}

// describePlan brings an origin up to date with the job.
func (o opener) describePlan(origin *state.Origin) error {
	origin.Dir, origin.Place = o.job.Dir, repo.PlaceKey(o.job.Dir)
	origin.Reach, origin.PassEnv = o.job.reachRules(), append([]string(nil), o.job.PassEnv...)
	origin.Sandboxed, origin.Deny = o.job.Sandbox.VerifiesInside(), append([]string(nil), o.job.Grant.Rules.Deny...)
	if origin.Plan == o.plan.id && origin.Text != "" {
		return nil
	}
	origin.Text, origin.Task, origin.Notes = o.job.Plan, o.job.Task, o.job.ReviewNotes
	if origin.Plan == o.plan.id {
		return nil
	}
	report, err := o.planReport()
	if err != nil {
		return err
	}
	origin.Plan, origin.Steps, origin.Lacking = o.plan.id, o.plan.steps, o.plan.lacking
	origin.Baseline, origin.Planned = report.Baseline, report.Changes
	return nil
}

// planReport is the one that came with the job, or else one of the tree as it is now.
func (o opener) planReport() (check.Report, error) {
	if o.job.Checked != nil {
		return *o.job.Checked, nil
	}
	return check.Run(o.jobs.Context(), o.repo, o.job.Plan, check.Options{})
}
