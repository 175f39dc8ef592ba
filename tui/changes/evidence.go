package changes

import (
	"fmt"
	"slices"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// This file shows which test notices each hunk.

// evidenceOn gives the hunks of a file, unless it has changed since they were found.
func (p *Pane) evidenceOn(f work.File) (marks []state.Hunk) {
	content := f.New.ID.String()
	for _, h := range p.content.Evidence {
		if h.Path == f.Path && h.Content == content && f.Owner == work.Run {
			marks = append(marks, h)
		}
	}
	return marks
}

// itemOf is the item under which a hunk's mark hangs: its first new line, or the last that it removes. It is false
// if the scope on show has no change there.
func (p *page) itemOf(h state.Hunk) (int, bool) {
	at := p.at(after, h.Line-1)
	for h.Removes && at+1 < p.count() && p.items[at+1].hunk != unchanged {
		at++
	}
	return at, p.count() > 0 && p.items[at].hunk != unchanged
}

func (p *Pane) evidenceRows(index, width int) (rows []string) {
	t := p.Area.Theme
	for _, h := range p.evidenceOn(p.page.File) {
		if at, shown := p.page.itemOf(h); !shown || at != index {
			continue
		}
		style, sign, words := t.Muted, "? ", "undecided: "+h.Reason
		switch h.Status {
		case "":
			sign, words = "… ", "yet to be tried"
		case state.Noticed:
			style, sign, words = t.Good, "✓ ", "noticed by "+h.Test
		case state.Unnoticed:
			style, sign, words = t.Warn, "! ", "unnoticed: "+h.Reason
		}
		if h.Reason == state.Unconfirmed {
			words += ", yet to be confirmed"
		}
		if step := slices.IndexFunc(p.content.Steps, func(s Step) bool { return s.Number == h.Step }); step >= 0 {
			words = p.content.Steps[step].Name + " · " + words
		}
		rows = append(rows, widget.Brief(style.Render("    └ "+sign), style, text.Line(words), width)...)
	}
	return rows
}

func (p *Pane) unnoticedAction() keys.Action {
	return keys.Next.Do(p.seekUnnoticed).As("next unnoticed").Unless(state.TallyOf(p.content.Evidence).Unnoticed == 0, "no hunk is known to be unnoticed")
}

// seekUnnoticed goes on from the cursor, through the later files and round to it again.
func (p *Pane) seekUnnoticed() {
	files, start, cursor := p.loaded.Files, p.list.Index, p.pager.Cursor
	for i := 0; i <= len(files) && len(files) > 0; i++ {
		file := (start + i) % len(files)
		for _, h := range state.Marked(p.evidenceOn(files[file]), state.Unnoticed) {
			p.openFile(file)
			if at, shown := p.page.itemOf(h); shown && (i > 0 || at > cursor) {
				p.pager.Center(at)
				return
			}
		}
	}
	p.host.Say("the unnoticed hunks are not among the changes on show, or their files have changed since")
}

// tallyOf counts the hunks of a step, or with 0 all. It is "" if there are none.
func (content Content) tallyOf(step int) string {
	hunks := slices.DeleteFunc(slices.Clone(content.Evidence), func(h state.Hunk) bool { return step != 0 && h.Step != step })
	tally := state.TallyOf(hunks)
	if tally.All == 0 {
		return ""
	}
	words := fmt.Sprintf("%d/%d noticed", tally.Noticed, tally.All)
	if tally.Unnoticed > 0 {
		words += fmt.Sprintf(", %d unnoticed", tally.Unnoticed)
	}
	if left := len(state.Marked(hunks, "")); left > 0 {
		words += fmt.Sprintf(", %d to try", left)
	}
	return words
}
