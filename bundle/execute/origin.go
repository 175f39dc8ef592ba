package execute

import (
	"cmp"
	"slices"

	"ultraplan/plan/check"
)

// noteOrigin starts this plan's journal. If the plan is a revision, the journal
// goes on from that of the plan to which task_plan.md still belongs.
func (r *Run) noteOrigin() error {
	report, err := check.Run(r.ctx, r.repo, r.job.Plan, check.Options{})
	if err != nil {
		return err
	}
	from := &origin{Baseline: *cmp.Or(r.job.Baseline, &report.Baseline), Planned: report.Changes, Steps: r.steps}
	events := r.earlierEvents()
	if len(events) > 0 {
		from.Tree, from.Revised = events[0].Origin.Tree, true
	} else if from.Tree, err = r.repo.Fingerprint(r.ctx); err != nil {
		return err
	}
	for _, e := range append([]event{{Kind: opened, Origin: from}}, carried(events, r.steps)...) {
		if err := r.record(e); err != nil {
			return err
		}
	}
	return nil
}

// earlierEvents are none if there was no earlier revision, or its journal is unreadable or not believed.
func (r *Run) earlierEvents() []event {
	list, err := r.file().Read()
	if err != nil {
		return nil
	}
	_, events, _, _ := openJournal(r.job, list.Front.Plan)
	return events
}

// carried picks the events that still hold under a revision: the cost, and the
// work on the steps whose text is unchanged, by their new numbers.
func carried(events []event, steps []string) (kept []event) {
	if len(events) == 0 {
		return nil
	}
	unmatched, numbers := slices.Clone(steps), map[int]int{}
	for i, step := range events[0].Origin.Steps {
		if at := slices.Index(unmatched, step); at >= 0 {
			numbers[i+1], unmatched[at] = at+1, ""
		}
	}
	for _, e := range events {
		switch {
		case e.Kind == spent, e.Kind == reported, e.Kind == triedBefore:
			kept = append(kept, e)
		case e.Kind == refused && numbers[e.Refusal.Step] > 0:
			e.Refusal.Step = numbers[e.Refusal.Step]
			kept = append(kept, e)
		case numbers[e.Step] > 0:
			e.Step = numbers[e.Step]
			kept = append(kept, e)
		}
	}
	return kept
}
