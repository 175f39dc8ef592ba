package planpane

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

func (p *Pane) revisionActions() []keys.Action {
	const onlyOne = "this is the plan's first revision"
	diff := keys.Diff.Do(p.nextDiff).Unless(len(p.content.bases(p.wanted)) == 0 && p.wanted.base == 0, onlyOne)
	return []keys.Action{
		diff,
		keys.NextChange.Do(func() { p.findChange(1) }).Hidden(),
		keys.PreviousChange.Do(func() { p.findChange(-1) }).Hidden(),
		keys.History.Do(p.listRevisions).Unless(len(p.content.Revisions) < 2, onlyOne).Hidden(),
	}
}

func (p *Pane) nextDiff() {
	bases, next := p.content.bases(p.wanted), p.wanted
	at := slices.Index(bases, next.base)
	if next.base != 0 && (at < 0 || at == len(bases)-1) {
		p.leaveDiff()
		return
	}
	next.base = bases[at+1]
	p.look(next)
}

// leaveDiff takes the changes as read, which clears their marks.
func (p *Pane) leaveDiff() {
	if p.page.base != 0 {
		p.markSeen()
	}
	p.look(lens{past: p.wanted.past, raw: p.wanted.raw})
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
	p.refresh()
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
	shown := slices.IndexFunc(newestFirst, func(r Revision) bool { return r.Number == p.page.revision() })
	frame.Choose(p.host, "Revisions", newestFirst, shown, p.content.label, func(r Revision) { p.visit(r.Number, false) })
}

// visit reads a revision, whole or as its difference from the one before.
func (p *Pane) visit(number int, asDiff bool) {
	p.wanted = lens{past: number, raw: p.wanted.raw}
	if asDiff {
		p.wanted.base = p.content.neighbour(p.wanted, -1)
	}
	p.look(p.wanted)
}

func (p *Pane) historyActions() []keys.Action {
	step := func(b keys.Binding, direction int, end string) keys.Action {
		to := p.content.neighbour(p.wanted, direction)
		return b.Do(func() { p.visit(to, p.wanted.base != 0) }).Unless(to == 0, end)
	}
	return []keys.Action{
		step(keys.Left.As("older"), -1, "this is the first revision"),
		step(keys.Right.As("newer"), 1, "this is the newest revision"),
		p.changing(keys.Undo.Do(p.confirmRestore).As("restore")).Unless(p.wanted.past == p.content.Revision, "this revision is the plan now"),
		keys.Comment.Do(func() {}).Unless(true, "comments go on the present plan; "+keys.Back.Key()+" returns to it"),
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
	p.host.Confirm(fmt.Sprintf("Restore revision %d?", number), body, "restore", func() {
		p.host.CommandSaying(restore, fmt.Sprintf("restored revision %d", number))
		p.look(lens{raw: p.wanted.raw})
	})
}

// bases are the revisions that d compares with, in turn: the last look and the
// approval, or failing those the revision before.
func (c Content) bases(wanted lens) (bases []int) {
	if wanted.past == 0 {
		bases = slices.DeleteFunc(slices.Compact([]int{c.lastLook(), c.Approved}), func(n int) bool { return n == 0 || n == c.Revision })
	}
	if previous := c.neighbour(wanted, -1); len(bases) == 0 && previous != 0 {
		return []int{previous}
	}
	return bases
}

// neighbour is the number of the revision before or after the one asked for, or 0.
func (c Content) neighbour(wanted lens, direction int) int {
	revisions, number := c.Revisions, cmp.Or(wanted.past, c.Revision)
	at := slices.IndexFunc(revisions, func(r Revision) bool { return r.Number == number })
	if at < 0 || at+direction < 0 || at+direction >= len(revisions) {
		return 0
	}
	return revisions[at+direction].Number
}

func (c Content) label(r Revision) string {
	layout := "15:04:05"
	if time.Since(r.Time) > 12*time.Hour {
		layout = "2 Jan 2006 15:04"
	}
	label := fmt.Sprintf("rev %d · %s · %s", r.Number, r.Time.Local().Format(layout), r.Author)
	if r.Number == c.Approved {
		label += " · approved"
	}
	if r.Number == c.Revision {
		label += " · current"
	}
	return label
}

// aboutLens says what the page shows, if that is not the present plan whole.
func (c Content) aboutLens(pg *page) string {
	span := fmt.Sprintf("rev %d → %d", pg.base, pg.revision())
	if at := slices.IndexFunc(c.Revisions, func(r Revision) bool { return r.Number == pg.past }); at >= 0 {
		label := "History: " + c.label(c.Revisions[at])
		if pg.base != 0 {
			label += fmt.Sprintf(" · changes from rev %d", pg.base)
		}
		return label
	}
	switch pg.base {
	case 0:
		return ""
	case c.Approved:
		return "Changes since approval: " + span
	case c.Seen:
		return "Changes since you last looked: " + span
	}
	return "The last change: " + span
}
