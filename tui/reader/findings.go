package reader

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/check"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
)

// driftActions are seldom on, and then come first in the footer.
func (p *Pane) driftActions() []keys.Action {
	return []keys.Action{
		p.fixing(keys.Renumber.Do(p.renumber).Unless(!p.page.has(check.Moved), "no cited code has moved")),
		p.toLead(keys.SendDrift.Do(p.sendDrift).Unless(!p.page.has(check.Changed), "no cited code has changed")),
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
		keys.NextFinding.Call(func() { p.findFinding(1) }).Unless(len(report.Findings) == 0, clean),
		keys.PreviousFinding.Call(func() { p.findFinding(-1) }).Unless(len(report.Findings) == 0, clean).Hidden(),
		p.fixing(keys.Fix.Do(p.fix).Unless(!fixable, "the check has no fix to suggest")),
	}
}

// fixing turns an action off while the report's offsets are not those of the text.
func (p *Pane) fixing(action keys.Action) keys.Action {
	return p.changing(action).Unless(p.page.content.Checking, beingChecked)
}

func (p *Pane) editPlan() tea.Cmd {
	return p.host.Edit(p.options.Path, p.plan.line(p.plan.Cursor), nil)
}

func (p *Pane) findFinding(direction int) {
	p.plan.Seek(p.plan.Cursor+direction, direction, func(item int) bool { return len(p.page.margin(item).findings) > 0 })
}

// fix applies what the check suggests for the item under the cursor.
func (p *Pane) fix() tea.Cmd {
	type remedy struct {
		label string
		apply func() tea.Cmd
	}
	var remedies []remedy
	m, pg := p.page.margin(p.plan.Cursor), p.page
	for _, f := range m.findings {
		if edit := f.Fix; edit != nil {
			change := pg.text[edit.Start:edit.End] + " → " + edit.New
			remedies = append(remedies, remedy{change + " (" + f.Message + ")", func() tea.Cmd { return p.edit(pg, "fixed: "+change, *edit) }})
		}
	}
	for _, r := range m.references {
		if r.Status == check.Ambiguous {
			remedies = append(remedies, remedy{"choose the file for " + r.Text, func() tea.Cmd {
				return p.pickCandidate(r, func(path string) tea.Cmd { return p.citeInstead(pg, r, path) })
			}})
		}
	}
	if len(remedies) == 0 {
		p.host.Say("this item has no suggested fix; " + keys.NextFinding.Key() + " goes to the next finding")
		return nil
	}
	return pick(p, "Which fix?", remedies, func(r remedy) string { return r.label }, func(r remedy) tea.Cmd { return r.apply() })
}

// citeInstead spells an ambiguous path in full.
func (p *Pane) citeInstead(pg *page, r check.Reference, path string) tea.Cmd {
	if !pg.content.Checking {
		// The cited path is the longest end of the full one that the reference holds.
		for tail, more := path, true; more; _, tail, more = strings.Cut(tail, "/") {
			if at := strings.Index(strings.ReplaceAll(pg.text[r.Start:r.End], `\`, "/"), tail); at >= 0 {
				start := r.Start + at
				return p.edit(pg, "the plan now cites "+path, text.Edit{Start: start, End: start + len(tail), New: path})
			}
		}
	}
	p.host.Say("the path cannot be rewritten from here; " + keys.EditFile.Key() + " opens the plan in your editor")
	return nil
}

func (p *Pane) renumber() tea.Cmd {
	moved := len(p.page.withStatus(check.Moved))
	return p.edit(p.page, "renumbered "+text.Count(moved, "reference"), p.page.report.Renumber()...)
}

// edit changes the text of a page. If a menu stood open while the plan changed,
// that page is an old one, and the backend refuses.
func (p *Pane) edit(pg *page, done string, edits ...text.Edit) tea.Cmd {
	backend := p.options.Backend
	return p.change(func() error { return backend.Edit(pg.content.Revision, edits) }, done)
}

func (p *Pane) sendDrift() tea.Cmd {
	lead, changed := p.options.Lead, p.page.withStatus(check.Changed)
	return p.change(func() error { return lead.SendDrift(changed) }, "sent "+text.Count(len(changed), "changed reference")+" to the lead")
}
