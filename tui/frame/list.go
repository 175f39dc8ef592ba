package frame

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/sys/text"
	"ultraplan/tui/keys"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// actionList is the searchable list of what can be done now, from which any action runs.
// A search finds the actions that are off too, each with its reason.
type actionList struct {
	host   *Host
	all    func() []keys.Action
	query  *widget.Field
	cursor widget.Cursor
	chosen string // the key of the selected action, which stays selected while the work changes the list
}

func newActionList(h *Host, all func() []keys.Action) *actionList {
	return &actionList{host: h, all: all, query: widget.NewField("type to search", "")}
}

func (l *actionList) title() string { return "What can be done now" }

func (l *actionList) update(msg tea.Msg) {
	if l.query.Update(msg) {
		l.cursor, l.chosen = widget.Cursor{}, ""
	}
	l.move(widget.Wheel(msg))
}

func (l *actionList) move(by int) {
	found := l.found()
	l.cursor.Move(by, len(found))
	if len(found) > 0 {
		l.chosen = found[l.cursor.Index].Key()
	}
}

// found are the actions that hold every word of the query, the likeliest first.
func (l *actionList) found() []keys.Action {
	query := strings.ToLower(text.Line(l.query.Value()))
	found := slices.DeleteFunc(keys.Reachable(l.all()), func(a keys.Action) bool {
		words := strings.ToLower(a.Label + " " + a.Help)
		lacksAWord := slices.ContainsFunc(strings.Fields(query), func(word string) bool { return !strings.Contains(words, word) })
		return lacksAWord || (query == "" && a.Off != "")
	})
	slices.SortStableFunc(found, func(a, b keys.Action) int { return rank(a, query) - rank(b, query) })
	if at := slices.IndexFunc(found, func(a keys.Action) bool { return a.Key() == l.chosen }); at >= 0 {
		l.cursor.Index = at
	}
	l.cursor.Move(0, len(found))
	return found
}

// The ranks of the list, from its top. An action that the query names comes first even if it is off,
// so that no other runs in its place.
const (
	rankNamed = iota
	rankInLabel
	rankInLabelButOff
	rankInFooter
	rankQuiet
	rankMove
	rankOff
)

func rank(a keys.Action, query string) int {
	label := strings.ToLower(a.Label)
	inLabel := query != "" && strings.Contains(label, query)
	switch {
	case label == query:
		return rankNamed
	case inLabel && a.Off == "":
		return rankInLabel
	case inLabel:
		return rankInLabelButOff
	case a.Off != "":
		return rankOff
	case widget.IsMove(a):
		return rankMove
	case a.Quiet:
		return rankQuiet
	}
	return rankInFooter
}

func (l *actionList) rows(t theme.Theme, width, height int) []string {
	const keyWidth, labelWidth = 7, 18
	l.query.Layout(t, width-2, 1)
	rows := []string{t.Accent.Render("/ ") + l.query.Rows()[0]}
	found := l.found()
	for i, end := l.cursor.Window(len(found), height-2); i < end; i++ {
		a, key := found[i], ""
		if len(a.Keys) > 0 {
			key = a.Key()
		}
		label := widget.Fit(text.Line(a.Label), labelWidth)
		if a.Off != "" {
			label = t.Muted.Render(label)
		}
		if i == l.cursor.Index {
			label = t.Selected.Render(label)
		}
		rows = append(rows, widget.Pointer(t, i == l.cursor.Index)+t.Accent.Render(widget.Fit(key, keyWidth))+label+" "+t.Muted.Render(about(a)))
	}
	if len(found) == 0 {
		rows = append(rows, t.Muted.Render("  Nothing here has those words."))
	}
	rows = append(rows, make([]string, max(height-1-len(rows), 0))...) // the field stays where it is as the list shrinks
	if len(found) == 0 {
		return append(rows, "")
	}
	place := fmt.Sprintf("%d/%d", l.cursor.Index+1, len(found))
	return append(rows, widget.Spread(about(found[l.cursor.Index]), t.Muted.Render(place), width))
}

// about is what an action does, or why it cannot.
func about(a keys.Action) string {
	if a.Off != "" {
		return "Not now: " + text.Line(a.Off)
	}
	return a.Help
}

func (l *actionList) actions() []keys.Action {
	found := l.found()
	run := keys.Open.Do(func() {
		l.host.Dismiss()
		found[l.cursor.Index].Run()
	}).As("run it").Unless(len(found) == 0, "nothing here has those words")
	if len(found) > 0 {
		run = run.Unless(found[l.cursor.Index].Off != "", found[l.cursor.Index].Off)
	}
	return append([]keys.Action{run, keys.Back.Do(l.host.Dismiss)}, widget.MovesBesideAField(10, l.move)...)
}
