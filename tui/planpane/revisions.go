package planpane

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
)

func (p *Pane) revisionActions() []keys.Action {
	const onlyOne = "this is the plan's first revision"
	diff := keys.Diff.Do(p.nextDiff).Unless(len(p.content.bases(p.wanted)) == 0 && p.wanted.base == 0, onlyOne)
	return []keys.Action{
		diff,
		keys.NextChange.Call(func() { p.findChange(1) }).Hidden(),
		keys.PreviousChange.Call(func() { p.findChange(-1) }).Hidden(),
		keys.History.Call(p.listRevisions).Unless(len(p.content.Revisions) < 2, onlyOne).Hidden(),
	}
}

func (p *Pane) nextDiff() tea.Cmd {
	bases, next := p.content.bases(p.wanted), p.wanted
	at := slices.Index(bases, next.base)
	if next.base != 0 && (at < 0 || at == len(bases)-1) {
		return p.leaveDiff()
	}
	next.base = bases[at+1]
	return p.look(next)
}

// leaveDiff takes the changes as read, which clears their marks.
func (p *Pane) leaveDiff() tea.Cmd {
	if p.page.base != 0 {
		p.markSeen()
	}
	return p.look(lens{past: p.wanted.past, raw: p.wanted.raw})
}

// markSeen is of the revision on the screen, which a newer one may already have replaced.
func (p *Pane) markSeen() {
	backend, shown := p.options.Backend, p.page.revision()
	isNews := p.page.past == 0 && shown > p.content.Seen
	if !isNews || p.content.ReadOnly != "" {
		return
	}
	p.content.Seen = shown
	p.host.Command(func() error { return backend.MarkSeen(shown) })
	p.host.Later(p.refresh())
}

func (p *Pane) findChange(direction int) {
	changed := func(item int) bool { return p.plan.doc[item].Change != "" || p.page.margin(item).change != "" }
	if !p.plan.Seek(p.plan.Cursor+direction, direction, changed) {
		p.host.Say("nothing has changed since you last looked")
	}
}

func (p *Pane) listRevisions() {
	newestFirst := slices.Clone(p.content.Revisions)
	slices.Reverse(newestFirst)
	list := menu(p.settle, "Revisions", newestFirst, p.content.label, func(r Revision) tea.Cmd { return p.visit(r.Number, false) })
	list.Index = max(slices.IndexFunc(newestFirst, func(r Revision) bool { return r.Number == p.page.revision() }), 0)
	p.host.Choose(list)
}

// visit reads a revision, whole or as its difference from the one before.
func (p *Pane) visit(number int, asDiff bool) tea.Cmd {
	p.wanted = lens{past: number, raw: p.wanted.raw}
	if asDiff {
		p.wanted.base = p.content.neighbour(p.wanted, -1)
	}
	return p.look(p.wanted)
}

func (p *Pane) historyActions() []keys.Action {
	step := func(b keys.Binding, direction int, end string) keys.Action {
		to := p.content.neighbour(p.wanted, direction)
		return b.Do(func() tea.Cmd { return p.visit(to, p.wanted.base != 0) }).Unless(to == 0, end)
	}
	return []keys.Action{
		step(keys.OlderRevision, -1, "this is the first revision"),
		step(keys.NewerRevision, 1, "this is the newest revision"),
		p.changing(keys.Restore.Call(p.confirmRestore)).Unless(p.wanted.past == p.content.Revision, "this revision is the plan now"),
		keys.Comment.Call(func() {}).Unless(true, "comments go on the present plan; "+keys.Back.Key()+" returns to it"),
	}
}

func (p *Pane) confirmRestore() {
	backend := p.options.Backend
	base, length := p.content.Revision, len(p.content.Text)
	number := p.wanted.past
	restore := func() error {
		past, err := backend.ReadRevision(number)
		if err != nil {
			return err
		}
		return backend.Edit(base, []text.Edit{{End: length, New: past}})
	}
	body := fmt.Sprintf("Its text becomes a new revision. Revision %d stays in the history.", base)
	p.host.Confirm(fmt.Sprintf("Restore revision %d?", number), body, "restore", func() tea.Cmd {
		p.host.CommandSaying(restore, fmt.Sprintf("restored revision %d", number))
		return p.look(lens{raw: p.wanted.raw})
	})
}
