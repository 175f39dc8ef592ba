package planpane

import (
	"slices"

	"ultraplan/plan/check"
	"ultraplan/tui/keys"
)

// driftActions are seldom on, and then come first in the footer.
func (p *Pane) driftActions() []keys.Action {
	return []keys.Action{
		p.fixing(keys.Renumber.Do(p.mender().renumber).Unless(!p.page.has(check.Moved), "no cited code has moved")),
		p.toLead(keys.SendDrift.Do(p.mender().sendDrift).Unless(!p.page.has(check.Changed), "no cited code has changed")),
	}
}

const beingChecked = "the plan is being checked; try again in a moment"

func (p *Pane) checkActions() []keys.Action {
	report := p.page.report
	clean, uncited := "the check has no findings", "the plan cites no files"
	if p.page.content.Checking {
		clean, uncited = beingChecked, beingChecked
	}
	fixable := slices.ContainsFunc(report.Findings, func(f check.Finding) bool { return f.Fix != nil }) || p.page.has(check.Ambiguous)
	return []keys.Action{
		p.onText(keys.OpenReference.Do(p.openReference)).Unless(len(report.References) == 0, uncited),
		p.changing(keys.EditFile.Do(p.editPlan)),
		keys.NextFinding.Do(func() { p.findFinding(1) }).Unless(len(report.Findings) == 0, clean),
		keys.PreviousFinding.Do(func() { p.findFinding(-1) }).Unless(len(report.Findings) == 0, clean).Hidden(),
		p.fixing(keys.Fix.Do(p.mender().fix).Unless(!fixable, "the check has no fix to suggest")),
	}
}

// fixing turns an action off while the report's offsets are not those of the text.
func (p *Pane) fixing(action keys.Action) keys.Action {
	return p.changing(action).Unless(p.page.content.Checking, beingChecked)
}

func (p *Pane) editPlan() {
	p.host.Edit(p.options.Path, p.plan.line(p.plan.Cursor), nil)
}

func (p *Pane) findFinding(direction int) {
	p.plan.Seek(p.plan.Cursor+direction, direction, func(item int) bool { return len(p.page.margin(item).findings) > 0 })
}
