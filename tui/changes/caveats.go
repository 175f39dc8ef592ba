package changes

import (
	"slices"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/widget"
)

// shownCaveat is the caveat that the user last went to. It stands under the file's name.
type shownCaveat struct {
	state.Caveat
	title string
	due   bool // the cursor has yet to go there
}

// ShowCaveat turns to the whole change, and puts the cursor on a caveat's line.
func (p *Pane) ShowCaveat(title string, caveat state.Caveat) {
	p.caveat = shownCaveat{Caveat: caveat, title: title, due: true}
	p.Show(work.Scope{})
}

// goToCaveat follows a load.
func (p *Pane) goToCaveat() {
	if !p.caveat.due || p.due {
		return
	}
	p.caveat.due = false
	at := slices.IndexFunc(p.loaded.Files, func(f work.File) bool { return slices.Contains(f.Paths(), p.caveat.Path) })
	if at < 0 {
		p.host.Say(p.caveat.title + ": " + text.Line(p.caveat.String()))
		return
	}
	p.page = nil
	p.openFile(at)
	side := after
	if p.caveat.Deleted {
		side = before
	}
	if line := slices.IndexFunc(p.page.items, func(it item) bool {
		return it.has[side] && it.lines[side]+max(it.fold, 1) >= p.caveat.Line
	}); line >= 0 && p.caveat.Line > 0 {
		p.pager.Center(line)
	}
}

// caveatsOf are a file's, less those that the list and the header tell by themselves.
func (content Content) caveatsOf(f work.File) []state.Caveat {
	return slices.DeleteFunc(slices.Clone(content.Caveats), func(c state.Caveat) bool {
		return c.Kind == state.UnplannedChange || !slices.Contains(f.Paths(), c.Path)
	})
}

// caveatRows tell, for the file on the screen, the caveat that the user went to, or else its first.
func (p *Pane) caveatRows() []string {
	if p.page == nil {
		return nil
	}
	own := p.content.caveatsOf(p.page.File)
	title, shown := p.caveat.title, p.caveat.Caveat
	if !slices.Contains(p.content.Caveats, shown) || !slices.Contains(p.page.Paths(), shown.Path) {
		if len(own) == 0 {
			return nil
		}
		title, shown = string(own[0].Kind), own[0]
	}
	const most = 3
	t := p.Area.Theme
	rows := widget.Hang("  "+t.Warn.Render("! "), t.Warn.Render(title+": ")+text.Line(shown.Message), p.Area.Width)
	return rows[:min(len(rows), most)]
}
