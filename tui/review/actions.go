package review

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/bundle"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// Actions implements shell.Pane.
func (p *Pane) Actions() []keys.Action {
	switch {
	case p.review == nil:
		return nil
	case p.filter != nil:
		return p.filterActions()
	}
	var actions []keys.Action
	if p.list.query != "" {
		actions = append(actions, keys.Back.Call(p.clearFilter).As("show all"))
	} else if p.discovery != nil {
		actions = append(actions, keys.Back.Call(p.stopDiscovery).As("stop discovery"))
	}
	entry, found := p.list.selected()
	fix := p.fixFor(entry)
	// change is an action that alters the bundle, and onEntry one that alters the selected row.
	change := func(b keys.Binding, run func() tea.Cmd) keys.Action {
		return b.Do(run).Unless(p.locked != "", p.locked).Unless(p.broken != nil, "the bundle cannot be read; correct the file first")
	}
	onEntry := func(b keys.Binding, run func(bundle.Entry) tea.Cmd) keys.Action {
		return change(b, func() tea.Cmd { return run(entry) }).Unless(!found, "no entry is selected")
	}
	deletable := isList(entry.Section) || entry.Section == bundle.Unapplied || entry.Section == allowedSection
	const notSwitchable = "only the sandbox, a skill, a tool or a rule can be switched"
	return slices.Concat(actions, []keys.Action{
		onEntry(keys.BundleToggle, p.toggle).Unless(!switchable(entry.Section), notSwitchable),
		change(keys.BundleConfirm, p.summarise).Unless(p.discovery != nil, "discovery is still at work; esc stops it"),
		onEntry(keys.BundleFix, func(e bundle.Entry) tea.Cmd { return p.respell(e, fix) }).Unless(fix == "", "this entry needs no other spelling"),
		onEntry(keys.BundleMove, p.moveRule).Unless(entry.Section != bundle.Rules, "only a rule can be moved"),
		keys.BundleOpen.Call(func() { p.open(entry) }).Unless(!found, "no entry is selected"),
		keys.BundleFilter.Call(func() { p.filter = widget.NewField("words to look for", p.list.query) }),
		onEntry(keys.BundleEdit, p.editEntry).Unless(p.uneditable(entry) != "", p.uneditable(entry)),
		change(keys.BundleAdd, p.add),
		onEntry(keys.BundleDelete, p.remove).Unless(!deletable, "this row cannot be deleted"),
		change(keys.BundleUndo, p.undo),
		change(keys.BundleDiscover, p.offerDiscovery).
			Unless(p.Agent == nil, "discovery needs an agent; 'ultraplan doctor' lists them").
			Unless(p.discovery != nil, "discovery is already at work"),
		onEntry(keys.BundleAll, p.toggleAll).Unless(!isList(entry.Section), "this row is in no list to switch").Hidden(),
		keys.BundleRisk.Call(p.nextRisk).Unless(len(p.risks) == 0, "nothing that is on has a known risk"),
		keys.BundleNext.Call(func() { p.list.jump(1) }).Hidden(),
		keys.BundlePrevious.Call(func() { p.list.jump(-1) }).Hidden(),
	}, widget.Moves(p.area.Height, p.list.move))
}

func (p *Pane) filterActions() []keys.Action {
	actions := []keys.Action{keys.Submit.Call(func() { p.filter = nil }).As("keep filter"), keys.Back.Call(p.clearFilter).As("show all")}
	for _, move := range widget.Moves(p.area.Height, p.list.move) {
		// The field keeps the letters and its own editing keys.
		if named := move.Keys[len(move.Keys)-1]; strings.HasSuffix(named, "up") || strings.HasSuffix(named, "down") {
			move.Keys = []string{named}
			actions = append(actions, move)
		}
	}
	return actions
}

func (p *Pane) clearFilter() {
	p.filter = nil
	p.list.narrow("")
}

func (p *Pane) nextRisk() {
	risky := func(r row) bool {
		return slices.ContainsFunc(p.risks, func(risk bundle.Risk) bool { return risk.At == r.Ref })
	}
	if !p.list.seek(risky) {
		p.host.Say("the filter hides every entry with a risk")
	}
}

// apply saves a change, and says that it was made.
func (p *Pane) apply(what string, change func(*bundle.Bundle)) (tea.Cmd, error) {
	err := p.review.Edit(what, change)
	if err == nil {
		p.host.Say(what)
	}
	return p.changed(), err
}

// edit changes the bundle, and shows any error in the status row.
func (p *Pane) edit(what string, change func(*bundle.Bundle)) tea.Cmd {
	cmd, err := p.apply(what, change)
	p.host.Fail(err)
	return cmd
}

// brief is an entry's name at a length that suits a message.
func (p *Pane) brief(entry bundle.Entry) string {
	return strings.TrimRight(widget.Fit(p.shortName(entry), 60), " ")
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func (p *Pane) toggle(entry bundle.Entry) tea.Cmd {
	return p.edit(fmt.Sprintf("switched %s %s", onOff(!entry.Enabled), p.brief(entry)), func(b *bundle.Bundle) { b.Switch(entry.Ref, !entry.Enabled) })
}

func (p *Pane) toggleAll(entry bundle.Entry) tea.Cmd {
	entries := p.list.entries(entry.Section)
	on := !slices.ContainsFunc(entries, func(e bundle.Entry) bool { return e.Enabled })
	return p.edit(fmt.Sprintf("switched %s %s", onOff(on), text.Count(len(entries), "row")), func(b *bundle.Bundle) {
		for _, each := range entries {
			b.Switch(each.Ref, on)
		}
	})
}

func (p *Pane) moveRule(entry bundle.Entry) tea.Cmd {
	to := p.bundle.Rules[entry.Index].List.Next()
	return p.edit(fmt.Sprintf("moved %s to %s", p.brief(entry), to), func(b *bundle.Bundle) { b.Rules[entry.Index].List = to })
}

func (p *Pane) fixFor(entry bundle.Entry) string {
	for _, risk := range p.review.RisksAt(entry.Ref) {
		if risk.Fix != "" {
			return risk.Fix
		}
	}
	return ""
}

func (p *Pane) respell(entry bundle.Entry, fix string) tea.Cmd {
	return p.edit("respelled as "+fix, func(b *bundle.Bundle) { b.Rules[entry.Index].Text = fix })
}

func (p *Pane) remove(entry bundle.Entry) tea.Cmd {
	if entry.Section == allowedSection {
		return p.forget(entry)
	}
	what := "deleted " + p.brief(entry)
	cmd, err := p.apply(what, func(b *bundle.Bundle) { b.Delete(entry.Ref) })
	if !p.host.Fail(err) {
		p.host.Say(what + "; u brings it back")
	}
	return cmd
}

func (p *Pane) undo() tea.Cmd {
	what, err := p.review.Undo()
	switch {
	case p.host.Fail(err):
	case what == "":
		p.host.Say("there is nothing to undo")
	default:
		p.host.Say("undone: " + what)
	}
	return p.changed()
}
