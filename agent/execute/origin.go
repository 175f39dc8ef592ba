package execute

import (
	"crypto/rand"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/bundle"
	"ultraplan/bundle/grant"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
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
	for _, rule := range origin.Deny {
		job.Grant.Rules.Deny = append(job.Grant.Rules.Deny, strings.ReplaceAll(rule, origin.Dir, dir))
	}
	return job
}

// recordOrigin opens the execution of this plan in the journal, unless it is open.
// A revision goes on from the plan to which task_plan.md still belongs.
func (r *Run) recordOrigin() error {
	r.repo.Mark()
	earlier := r.history.Origin
	goesOn := work.IsIn(earlier, r.job.Dir) && (earlier.Plan == r.planID() || earlier.Plan == r.listedPlan())
	opened := state.Origin{ID: rand.Text(), Store: checkpoint.StoreName(r.repo, time.Now()), Own: r.job.OwnPaths()}
	if goesOn {
		opened = *earlier
	}
	r.checkpoints = checkpoint.Open(r.repo, checkpoint.Shelf(r.job.State).Sub(opened.Store), opened.Own...)
	if goesOn {
		notes, err := r.Work().Recover(r.ctx)
		for _, note := range notes {
			r.log.Add(conversation.Warning, note)
		}
		if err != nil || r.job.reopened {
			return err
		}
	}
	if err := r.describePlan(&opened); err != nil {
		return err
	}
	if goesOn && reflect.DeepEqual(opened, *earlier) {
		return nil
	}
	if opened.Revised = goesOn; goesOn {
		return r.record(state.ExecutionOpened(opened))
	}
	checkpoint.Prune(checkpoint.Shelf(r.job.State), opened.Store, time.Now())
	fresh := work.Work{Execution: state.Execution{Origin: &opened}, Store: r.checkpoints}
	now, err := fresh.Look(r.ctx)
	if err != nil {
		return err
	}
	first, err := r.checkpoints.Save(r.ctx, now)
	if err != nil {
		return err
	}
	return r.record(state.ExecutionOpened(opened), state.TreeSeen{Tree: first})
}

// describePlan brings an origin up to date with the job.
func (r *Run) describePlan(origin *state.Origin) error {
	origin.Dir, origin.Place = r.job.Dir, repo.PlaceKey(r.job.Dir)
	origin.Sandboxed, origin.Deny = r.job.Sandbox.VerifiesInside(), append([]string(nil), r.job.Grant.Rules.Deny...)
	if origin.Plan == r.planID() && origin.Text != "" {
		return nil
	}
	origin.Text, origin.Task, origin.Notes = r.job.Plan, r.job.Task, r.job.ReviewNotes
	if origin.Plan == r.planID() {
		return nil
	}
	report, err := r.planReport()
	if err != nil {
		return err
	}
	origin.Plan, origin.Steps = r.planID(), r.steps
	origin.Baseline, origin.Planned = report.Baseline, report.Changes
	return nil
}

// planReport is the one that came with the job, or else one of the tree as it is now.
func (r *Run) planReport() (check.Report, error) {
	if r.job.Checked != nil {
		return *r.job.Checked, nil
	}
	return check.Run(r.ctx, r.repo, r.job.Plan, check.Options{})
}

// listedPlan is the ID of the plan to which task_plan.md belongs, or "".
func (r *Run) listedPlan() string {
	list, err := r.file().Read()
	if err != nil {
		return ""
	}
	return list.Front.Plan
}

// maxProtected bounds the rules for files that are too large to copy. Beyond it, their folders have one each.
const maxProtected = 50

// protectUnheld denies every change to the files of which there can be no copy, so that no command destroys them for good.
func (r *Run) protectUnheld(rules *agent.Rules) error {
	now, err := r.checkpoints.Last(r.ctx)
	var unheld []string
	for file, version := range now.Files() {
		if version.Unheld {
			unheld = append(unheld, file)
		}
	}
	if len(unheld) == 0 {
		return err
	}
	r.log.Add(conversation.Warning, "No copy can be kept of "+text.Few(unheld)+", for size or for want of leave to read, so the agent may not change that.")
	for _, file := range unheld {
		if dir := path.Dir(file); len(unheld) > maxProtected && dir != "." {
			file = dir + "/**"
		}
		if rule := grant.EditRule(r.job.Dir + "/" + file); !slices.Contains(rules.Deny, rule) {
			rules.Deny = append(rules.Deny, rule)
		}
	}
	return nil
}
