package bundlepane

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"ultraplan/agent/workspace"
	"ultraplan/bundle"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// Actions implements frame.Pane.
func (p *Pane) Actions() []keys.Action {
	switch {
	case p.saved == nil:
		return nil
	case p.filter != nil:
		return p.filterActions()
	}
	var actions []keys.Action
	if p.list.query != "" {
		actions = append(actions, keys.Back.Do(p.clearFilter).As("show all"))
	} else if p.discovery != nil {
		actions = append(actions, keys.Back.Do(p.stopDiscovery).As("stop discovery"))
	}
	entry, found := p.list.selected()
	fix := p.fixFor(entry)
	// change is an action that alters the bundle, and onEntry one that alters the selected row.
	change := func(b keys.Binding, run func()) keys.Action {
		return b.Do(run).Unless(p.locked, workspace.ErrStepRunning.Error()).Unless(p.unforeseen > 0, "the last change is being saved").
			Unless(p.saved.Problem != nil, "the bundle cannot be read; correct the file first")
	}
	onEntry := func(b keys.Binding, run func(bundle.Entry)) keys.Action {
		return change(b, func() { run(entry) }).Unless(!found, "no entry is selected")
	}
	deletable := isList(entry.Section) || entry.Section == bundle.Unapplied || entry.Section == rememberedSection
	const notSwitchable = "only the sandbox, a skill, a tool or a rule can be switched"
	return slices.Concat(actions, []keys.Action{
		onEntry(keys.Toggle.As("toggle"), p.toggle).Unless(!switchable(entry.Section), notSwitchable),
		change(keys.Approve.As("confirm"), p.summarise).Unless(p.discovery != nil, "discovery is still at work; esc stops it"),
		onEntry(keys.Fix, func(e bundle.Entry) { p.respell(e, fix) }).Unless(fix == "", "this entry needs no other spelling"),
		onEntry(keys.MoveRule, p.moveRule).Unless(entry.Section != bundle.Rules, "only a rule can be moved"),
		keys.Open.Do(func() { p.open(entry) }).As("details").Unless(!found, "no entry is selected"),
		keys.Search.Do(func() { p.filter = widget.NewField("words to look for", p.list.query) }).As("filter"),
		onEntry(keys.Edit, p.editEntry).Unless(p.uneditable(entry) != "", p.uneditable(entry)),
		change(keys.Add, p.add),
		onEntry(keys.Delete, p.remove).Unless(!deletable, "this row cannot be deleted"),
		change(keys.Undo, p.undo),
		change(keys.Discover, p.offerDiscovery).
			Unless(p.searcher() == nil, "discovery needs an agent; 'ultraplan doctor' lists them").
			Unless(p.discovery != nil, "discovery is already at work"),
		onEntry(keys.ToggleAll, p.toggleAll).Unless(!isList(entry.Section), "this row is in no list to switch").Hidden(),
		keys.Warning.Do(p.nextRisk).As("next risk").Unless(len(p.saved.Risks) == 0, "nothing that is on has a known risk"),
		keys.Right.Do(func() { p.list.jump(1) }).As("next list").Hidden(),
		keys.Left.Do(func() { p.list.jump(-1) }).As("previous list").Hidden(),
	}, widget.Moves(p.Area.Height, p.list.move))
}

func (p *Pane) filterActions() []keys.Action {
	actions := []keys.Action{keys.Submit.Do(func() { p.filter = nil }).As("keep filter"), keys.Back.Do(p.clearFilter).As("show all")}
	return append(actions, widget.MovesBesideAField(p.Area.Height, p.list.move)...)
}

func (p *Pane) clearFilter() {
	p.filter = nil
	p.list.narrow("")
}

func (p *Pane) nextRisk() {
	risky := func(r row) bool {
		return slices.ContainsFunc(p.saved.Risks, func(risk bundle.Risk) bool { return risk.At == r.Ref })
	}
	if !p.list.seek(risky) {
		p.host.Say("the filter hides every entry with a risk")
	}
}

// save shows an edit at once, and queues its saving, with which a draft that is not nil goes.
func (p *Pane) save(what string, edited bundle.Bundle, typed frame.Draft, done func(error)) {
	commands, shown := p.workspace.Bundle(), p.bundle
	p.bundle = edited
	p.edits++
	p.refresh()
	p.host.Submit(typed, func() error { return commands.Replace(what, shown, edited) }, func(err error) {
		p.edits--
		p.refresh()
		done(err)
	})
}

// edit changes the bundle, and says so once that is saved.
func (p *Pane) edit(what string, change func(*bundle.Bundle)) {
	edited := p.bundle.Clone()
	change(&edited)
	p.save(what, edited, nil, p.host.Saying(what))
}

// command queues one whose result the pane cannot foresee. Further changes wait for it.
func (p *Pane) command(work func() error, done func(error)) {
	p.unforeseen++
	p.host.CommandThen(work, func(err error) {
		p.unforeseen--
		done(err)
	})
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

func (p *Pane) toggle(entry bundle.Entry) {
	p.edit(fmt.Sprintf("switched %s %s", onOff(!entry.Enabled), p.brief(entry)), func(b *bundle.Bundle) { b.Switch(entry.Ref, !entry.Enabled) })
}

func (p *Pane) toggleAll(entry bundle.Entry) {
	entries := p.list.entries(entry.Section)
	on := !slices.ContainsFunc(entries, func(e bundle.Entry) bool { return e.Enabled })
	p.edit(fmt.Sprintf("switched %s %s", onOff(on), text.Count(len(entries), "row")), func(b *bundle.Bundle) {
		for _, each := range entries {
			b.Switch(each.Ref, on)
		}
	})
}

func (p *Pane) moveRule(entry bundle.Entry) {
	to := p.bundle.Rules[entry.Index].List.Next()
	p.edit(fmt.Sprintf("moved %s to %s", p.brief(entry), to), func(b *bundle.Bundle) { b.Rules[entry.Index].List = to })
}

func (p *Pane) fixFor(entry bundle.Entry) string {
	for _, risk := range p.saved.RisksAt[entry.Ref] {
		if risk.Fix != "" {
			return risk.Fix
		}
	}
	return ""
}

func (p *Pane) respell(entry bundle.Entry, fix string) {
	p.edit("respelled as "+fix, func(b *bundle.Bundle) { b.Rules[entry.Index].Text = fix })
}

func (p *Pane) remove(entry bundle.Entry) {
	if entry.Section == rememberedSection {
		p.forget(entry)
		return
	}
	what := "deleted " + p.brief(entry)
	edited := p.bundle.Clone()
	edited.Delete(entry.Ref)
	p.save(what, edited, nil, p.host.Saying(what+"; "+keys.Undo.Key()+" brings it back"))
}

func (p *Pane) undo() {
	commands, what := p.workspace.Bundle(), ""
	p.command(func() (err error) {
		what, err = commands.Undo()
		return err
	}, func(err error) {
		if what == "" {
			p.host.Saying("there is nothing to undo")(err)
			return
		}
		p.host.Saying("undone: " + what)(err)
	})
}

// summarise shows what will be granted. A yes confirms that content, or nothing.
func (p *Pane) summarise() {
	commands := p.workspace.Bundle()
	var summary workspace.Summary
	p.host.Command(func() error {
		err := commands.Reload()
		summary = commands.Summarise()
		return err
	})
	p.host.Settled(func() { p.askToConfirm(commands, summary) })
}

func (p *Pane) askToConfirm(commands *workspace.Bundle, summary workspace.Summary) {
	lines := strings.Split(summary.Grants, "\n")
	for i, line := range lines[:len(lines)-2] {
		if line != "" && line[0] != ' ' {
			lines[i] = p.Area.Theme.Strong.Render(line)
		}
	}
	verb := "confirm"
	if p.starts {
		verb = "confirm and start"
	}
	p.host.Confirm("Confirm this bundle?", strings.Join(lines, "\n"), verb, func() {
		p.command(func() error { return commands.Confirm(summary.Hash) }, func(err error) {
			if err != nil {
				return
			}
			p.host.Say("confirmed, and the bundle's files are written")
			if p.AfterConfirm != nil {
				p.AfterConfirm()
			}
		})
	})
}

// guard returns a check that the bundle is still as it is now. A dialog needs one,
// since the bundle can change while it is open.
func (p *Pane) guard() func() error {
	shown := p.bundle
	return func() error {
		if p.saved == nil || !reflect.DeepEqual(shown, p.bundle) {
			return bundle.ErrChanged
		}
		return nil
	}
}
