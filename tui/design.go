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

// designTab shows the score matrix, and the selected approach in full.
type designTab struct {
	tab
	cursor widget.Cursor
	chosen string // the choice that the cursor last went to
}

// candidate is a row of the matrix: a designer, its approach, or both.
type candidate struct {
	lane     state.Lane
	approach state.Approach
}

func (c candidate) name() string {
	perspective, _, _ := strings.Cut(c.lane.Mission, ":")
	return text.Line(cmp.Or(c.approach.Name, perspective))
}

func (d *designTab) candidates() (all []candidate) {
	for _, lane := range d.now.Designers {
		all = append(all, candidate{lane: lane})
	}
	for _, approach := range d.now.Approaches {
		if i := slices.IndexFunc(all, func(c candidate) bool { return c.lane.ID == approach.BranchID }); i >= 0 {
			all[i].approach = approach
		} else {
			all = append(all, candidate{approach: approach})
		}
	}
	return all
}

func (d *designTab) selected() candidate {
	all := d.candidates()
	if d.chosen != d.now.Chosen {
		d.chosen = d.now.Chosen
		d.cursor.Index = slices.IndexFunc(all, func(c candidate) bool { return c.approach.BranchID == d.chosen })
	}
	d.cursor.Move(0, len(all))
	if len(all) == 0 {
		return candidate{}
	}
	return all[d.cursor.Index]
}

func (d *designTab) Title() string { return "Approaches" }

func (d *designTab) Actions() []keys.Action {
	c := d.selected()
	choose := d.withAgent(keys.Overrule.Do(func() {
		d.confirm("Choose "+c.name()+"?", "The lead will write the plan anew for this approach. Every revision is kept.", "choose it",
			func(p workspace.Planning) error { return p.Choose(c.approach.BranchID) })
	})).Unless(c.approach.BranchID == "", "there is no approach here yet").
		Unless(d.now.Chosen == "", "you can overrule the lead once it has scored the approaches").
		Unless(d.now.Chosen == c.approach.BranchID, "this is the chosen approach")
	details := keys.Details.Do(func() { d.dialog(c.name(), func(p *page) { d.describe(p, c) }) }).Unless(c.name() == "", "there is no approach here yet")
	paging := []keys.Action{
		keys.PageDown.Do(func() { d.scroll.Move(d.Area.Height / 2) }).Hidden(),
		keys.PageUp.Do(func() { d.scroll.Move(-d.Area.Height / 2) }).Hidden(),
	}
	return slices.Concat([]keys.Action{details, choose}, d.laneActions(c.lane), paging, widget.Moves(2, func(by int) {
		d.cursor.Move(by, len(d.candidates()))
		d.scroll.Reveal(0, 0, d.Area.Height)
	}))
}

const matrixHeading = "feas comp cohe risk score"

func (d *designTab) View() string {
	p, all := d.page(), d.candidates()
	t := p.theme
	if len(all) == 0 {
		p.say(t.Muted, d.whyEmpty("After the exploration, up to three designers each propose an approach, and the lead scores them."))
		return d.show(p)
	}
	selected := d.selected()
	p.add(widget.Spread("", t.Muted.Render(matrixHeading), p.width))
	for i, c := range all {
		p.add(widget.Pointer(t, i == d.cursor.Index) + d.row(c, i == d.cursor.Index, p.width-2))
	}
	if approach, chosen := d.now.Decision().Approach(d.now.Chosen); chosen {
		p.gap()
		p.item(t.Good.Render("✓ "), plain, approach.Name+" is chosen. "+d.now.Why)
	}
	p.heading(selected.name())
	d.describe(p, selected)
	return d.show(p)
}

func (d *designTab) row(c candidate, selected bool, width int) string {
	t := d.Area.Theme
	mark, doing := d.laneState(c.lane)
	figures := t.Muted.Render(widget.Fit(doing, len(matrixHeading)))
	if c.approach.BranchID != "" && (c.lane.ID == "" || c.lane.Status != state.Unfinished) {
		mark, figures = " ", t.Muted.Render(widget.Fit("not scored yet", len(matrixHeading)))
		if d.now.Chosen != "" {
			figures = t.Muted.Render(widget.Fit("needs no scoring", len(matrixHeading)))
		}
		if e, scored := d.evaluation(c); scored {
			s := e.Scores
			figures = fmt.Sprintf("%4.3g %4.3g %4.3g %4.3g %s", s.Feasibility, s.Completeness, s.Coherence, s.Risk, t.Strong.Render(fmt.Sprintf("%5.2f", e.WeightedScore)))
		}
		if c.approach.BranchID == d.now.Chosen {
			mark = t.Good.Render("✓")
		}
	}
	name := c.name()
	if selected {
		name = t.Accent.Render(name)
	}
	return widget.Spread(mark+" "+name, figures, width)
}

func (d *designTab) describe(p *page, c candidate) {
	t, a := p.theme, c.approach
	if c.lane.ID != "" {
		p.say(t.Muted, c.lane.Mission+"  "+d.laneCost(c.lane.ID))
	}
	if c.lane.Note != "" && c.lane.Status != state.Finished {
		p.gap()
		p.say(plain, c.lane.Note)
	}
	if a.BranchID == "" {
		p.gap()
		p.activity(d.now.Activity[c.lane.ID], 10)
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
	if e, scored := d.evaluation(c); scored {
		p.heading("The lead's view: " + e.Recommendation)
		p.say(plain, e.Rationale)
	}
}

func (d *designTab) evaluation(c candidate) (state.Evaluation, bool) {
	return state.Decision{Evaluations: d.now.Scores}.Evaluation(c.approach.BranchID)
}
