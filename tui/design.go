package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// This file has the Research tab's designs: the matrix of scores, and an approach in full.

// design is a row of the matrix: a designer, its approach, or both.
type design struct {
	lane     state.Lane
	approach state.Approach
}

func (d design) name() string {
	perspective, _, _ := strings.Cut(d.lane.Mission, ":")
	return text.Line(cmp.Or(d.approach.Name, perspective))
}

func (r *researchTab) designs() (all []design) {
	for _, lane := range r.now.Designers {
		all = append(all, design{lane: lane})
	}
	for _, approach := range r.now.Approaches {
		if i := slices.IndexFunc(all, func(d design) bool { return d.lane.ID == approach.BranchID }); i >= 0 {
			all[i].approach = approach
		} else {
			all = append(all, design{approach: approach})
		}
	}
	return all
}

func (r *researchTab) chooseAction(d design) keys.Action {
	return r.withAgent(keys.Open.Do(func() {
		r.confirm("Choose "+d.name()+"?", "The lead will write the plan anew for this approach. Every revision is kept.", "choose it",
			func(p workspace.Planning) error { return p.Choose(d.approach.BranchID) })
	})).As("choose").Unless(d.approach.BranchID == "", "there is no approach here yet").
		Unless(r.now.Chosen == "", "you can overrule the lead once it has scored the approaches").
		Unless(r.now.Chosen == d.approach.BranchID, "this is the chosen approach")
}

const matrixHeading = "feasible complete coherent risk score"

func (r *researchTab) matrix(p *page) {
	t, all := p.theme, r.designs()
	if len(all) == 0 {
		return
	}
	p.gap()
	p.add(widget.Spread(t.Strong.Render("Designs"), t.Muted.Render(matrixHeading), p.width))
	for i, d := range all {
		selected := len(r.now.Explorers)+i == r.cursor.Index
		p.add(widget.Pointer(t, selected) + r.row(d, selected, p.width-2))
	}
}

func (r *researchTab) row(d design, selected bool, width int) string {
	t := r.Area.Theme
	mark, doing := r.laneState(d.lane)
	figures := t.Muted.Render(widget.Fit(doing, len(matrixHeading)))
	if d.approach.BranchID != "" && (d.lane.ID == "" || d.lane.Status != state.Unfinished) {
		mark, figures = " ", t.Muted.Render(widget.Fit("not scored yet", len(matrixHeading)))
		if r.now.Chosen != "" {
			figures = t.Muted.Render(widget.Fit("needs no scoring", len(matrixHeading)))
		}
		if e, scored := r.evaluation(d); scored {
			s := e.Scores
			figures = fmt.Sprintf("%8.3g %8.3g %8.3g %4.3g %s", s.Feasibility, s.Completeness, s.Coherence, s.Risk, t.Strong.Render(fmt.Sprintf("%5.2f", e.WeightedScore)))
		}
		if d.approach.BranchID == r.now.Chosen {
			mark = t.Good.Render("✓")
		}
	}
	name := d.name()
	if selected {
		name = t.Accent.Render(name)
	}
	return widget.Spread(mark+" "+name, figures, width)
}

func (r *researchTab) describe(p *page, d design) {
	t, a := p.theme, d.approach
	p.heading(d.name())
	switch chosen := a.BranchID != "" && a.BranchID == r.now.Chosen; {
	case chosen && r.now.Replanned:
		p.say(t.Muted, "This was chosen before the work went back to planning.")
	case chosen:
		p.item(t.Good.Render("✓ "), plain, a.Name+" is chosen. "+r.now.Why)
	}
	if d.lane.ID != "" {
		p.say(t.Muted, d.lane.Mission+"  "+r.laneCost(d.lane.ID))
	}
	if d.lane.Note != "" && d.lane.Status != state.Finished {
		p.gap()
		p.say(plain, d.lane.Note)
	}
	if a.BranchID == "" {
		p.gap()
		p.activity(r.now.Activity[d.lane.ID], 10)
		return
	}
	p.gap()
	p.say(plain, a.Description)
	p.gap()
	for _, pro := range a.Pros {
		p.item(t.Good.Render("+ "), plain, pro)
	}
	for _, con := range a.Cons {
		p.item(t.Bad.Render("- "), plain, con)
	}
	p.list("Critical files", a.CriticalFiles)
	if e, scored := r.evaluation(d); scored {
		p.heading("The lead's view: " + e.Recommendation)
		p.say(plain, e.Rationale)
	}
}

func (r *researchTab) evaluation(d design) (state.Evaluation, bool) {
	return state.Decision{Evaluations: r.now.Scores}.Evaluation(d.approach.BranchID)
}
