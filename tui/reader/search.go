package reader

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// search is the query whose matches are marked.
type search struct {
	query string
	field *widget.Field // while it is being typed
	from  int           // the item on which typing began
}

func (p *Pane) startSearch() {
	p.search = search{field: widget.NewField("search", ""), from: p.front().cursor}
}

func (p *Pane) searchActions() []keys.Action {
	done := func() {
		if p.search.field = nil; p.search.query != "" {
			p.findMatch(p.front().cursor, 1)
		}
	}
	cancel := func() {
		p.front().jump(p.search.from)
		p.search = search{}
	}
	return []keys.Action{keys.Submit.Call(done).As("find"), keys.Back.Call(cancel)}
}

// typeQuery goes to the first match at each key.
func (p *Pane) typeQuery(msg tea.Msg) {
	if !p.search.field.Update(msg) {
		return
	}
	p.search.query = text.Line(p.search.field.Value())
	if front := p.front(); !front.seek(p.search.from, 1, p.matchesAt) {
		front.jump(p.search.from)
	}
}

func (p *Pane) matchesAt(item int) bool { return p.front().doc[item].Contains(p.search.query) }

func (p *Pane) findMatch(from, direction int) {
	front := p.front()
	if !front.seek(from, direction, p.matchesAt) {
		p.host.Say(fmt.Sprintf("no match for %q", p.search.query))
		return
	}
	nth, total := 0, 0
	for item := range front.doc {
		if p.matchesAt(item) {
			total++
		}
		if item == front.cursor {
			nth = total
		}
	}
	p.host.Say(fmt.Sprintf("match %d of %d", nth, total))
}
