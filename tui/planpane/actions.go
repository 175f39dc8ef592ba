package planpane

import (
	"slices"
	"strings"

	"ultraplan/plan/check"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// Actions are the keys that work now. Which of them are on does not depend on the
// cursor, so that moving it leaves the footer alone.
func (p *Pane) Actions() []keys.Action {
	return keys.Around(p.Keys(p.ownActions), func(run func()) {
		if p.content.lastLook() == 0 {
			p.markSeen() // changes are marked from the moment that the user touches the plan
		}
		run()
	})
}

func (p *Pane) ownActions() []keys.Action {
	switch {
	case p.code != nil:
		return slices.Concat(p.codeActions(), p.readingActions())
	case p.wanted.past != 0:
		return slices.Concat(p.backAction(), p.historyActions(), p.revisionActions(), p.readingActions())
	}
	return slices.Concat(p.backAction(), p.drawingActions(), p.driftActions(), p.mendActions(),
		p.commentActions(), p.revisionActions(), p.checkActions(), p.readingActions())
}

// readingActions work on any text that the pane shows.
func (p *Pane) readingActions() []keys.Action {
	front := p.front()
	copying := p.onText(keys.Copy.Do(p.copySelection))
	copying.Quiet = !front.Selecting
	actions := []keys.Action{copying, p.onText(keys.Search.Do(p.Search.Start)), p.onText(keys.Select.Do(front.ToggleSelection))}
	if p.code == nil {
		raw := keys.Switch.Do(func() { p.look(lens{past: p.wanted.past, base: p.wanted.base, raw: !p.wanted.raw}) }).As("source")
		if p.wanted.raw {
			raw = raw.As("rendered")
		}
		actions = append(actions, raw)
	}
	return append(actions, widget.Moves(p.bodyHeight(), front.Move)...)
}

// drawingActions scroll the drawing under the cursor, if it is wider than the pane.
func (p *Pane) drawingActions() []keys.Action {
	_, at := p.plan.Selection()
	room := p.Area.Width - gutter - 2
	if at >= len(p.plan.doc) || p.plan.doc[at].DrawingWidth <= room {
		return nil
	}
	scroll := func(by int) func() {
		return func() { p.shift = max(0, min(p.shift+by, p.plan.doc[at].DrawingWidth-room/2)) }
	}
	return []keys.Action{keys.Right.Do(scroll(room / 2)).As("scroll right"), keys.Left.Do(scroll(-room / 2)).As("scroll left")}
}

// onText turns an action off while there is no item for the cursor to be on.
func (p *Pane) onText(action keys.Action) keys.Action {
	return action.Unless(len(p.front().doc) == 0, "there is no text here")
}

// changing turns an action off while nothing may be changed.
func (p *Pane) changing(action keys.Action) keys.Action {
	return action.Unless(p.content.ReadOnly != "", p.content.ReadOnly)
}

func (p *Pane) canSend() bool { return p.options.Lead != nil && p.content.NoLead == "" }

// toLead turns an action off while no agent can be told.
func (p *Pane) toLead(action keys.Action) keys.Action {
	return p.changing(action).Unless(p.content.NoLead != "", p.content.NoLead).
		Unless(p.options.Lead == nil, "there is no agent to send to here")
}

// backAction undoes one level. With none to undo, esc is left to the pane's owner.
func (p *Pane) backAction() []keys.Action {
	switch {
	case p.code != nil:
		return p.Back(keys.Back.Do(func() { p.code = nil }))
	case p.wanted.base != 0:
		return p.Back(keys.Back.Do(p.leaveDiff))
	case p.wanted.past != 0:
		return p.Back(keys.Back.Do(func() { p.look(lens{raw: p.wanted.raw}) }))
	}
	return p.Back()
}

func (p *Pane) copySelection() {
	front, lines := p.front(), p.page.lines
	if p.code != nil {
		lines = p.code.lines
	}
	first, last := front.lines()
	lines = lines[min(first-1, len(lines)):min(last, len(lines))]
	front.Selecting = false
	p.host.Copy(strings.Join(lines, "\n"), text.Count(len(lines), "line"))
}

// driftActions are seldom on, and then come first in the footer.
func (p *Pane) driftActions() []keys.Action {
	if p.content.Executed {
		return nil
	}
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
		p.onText(keys.Open.Do(p.openReference).As("code")).Unless(len(report.References) == 0, uncited),
		p.changing(keys.Edit.Do(p.editPlan)),
		keys.Next.Do(func() { p.findFinding(1) }).As("next finding").Unless(len(report.Findings) == 0, clean),
		keys.Previous.Do(func() { p.findFinding(-1) }).As("previous finding").Unless(len(report.Findings) == 0, clean).Hidden(),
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
