package bundlepane

import (
	"fmt"
	"slices"
	"strings"

	"ultraplan/bundle"
	"ultraplan/tui/widget"
)

// These follow the bundle's own sections: the one row about the agent, and the rules that are kept for the repository.
const (
	caveatsSection = bundle.Sandboxing + 1 + iota
	rememberedSection
)

var sections = []struct {
	bundle.Section
	title string
}{
	{bundle.Sandboxing, "Sandbox"},
	{bundle.Skills, "Skills"},
	{bundle.Tools, "Tools"},
	{bundle.Rules, "Permissions"},
	{rememberedSection, "Remembered for this repository"},
	{bundle.Unapplied, "Other keys in permissions, never applied"},
	{caveatsSection, "Agent"},
	{bundle.Texts, "Texts"},
}

func titleOf(section bundle.Section) string {
	for _, each := range sections {
		if each.Section == section {
			return each.title
		}
	}
	return ""
}

// isList reports whether a section is one of the three to which entries can be added.
func isList(section bundle.Section) bool { return section <= bundle.Rules }

func switchable(section bundle.Section) bool { return isList(section) || section == bundle.Sandboxing }

// row is an entry, or a section's heading with its count.
type row struct {
	bundle.Entry
	heading bool
	words   string // what the filter looks through, in lower case
}

// list is the sections one after another. The cursor never rests on a heading.
type list struct {
	all, shown []row
	query      string
	cursor     widget.Cursor
}

// fill replaces the rows, and keeps the cursor on its entry or near it. It starts below the sandbox.
func (l *list) fill(entriesOf func(bundle.Section) []bundle.Entry) {
	before, had := l.selected()
	first := l.all == nil
	l.all = nil
	for _, section := range sections {
		entries := entriesOf(section.Section)
		if len(entries) == 0 && !switchable(section.Section) {
			continue
		}
		l.all = append(l.all, row{heading: true, Entry: bundle.Entry{
			Ref: bundle.Ref{Section: section.Section}, Name: section.title, Note: tally(section.Section, entries),
		}})
		for _, entry := range entries {
			l.all = append(l.all, row{Entry: entry, words: strings.ToLower(entry.Name + "\n" + entry.Kind + "\n" + entry.Note)})
		}
	}
	l.apply()
	if first {
		l.jump(1)
	}
	if had && !l.seek(func(r row) bool { return r.Ref == before.Ref && r.Name == before.Name }) {
		l.seek(func(r row) bool { return r.Section == before.Section && r.Name == before.Name })
	}
}

func tally(section bundle.Section, entries []bundle.Entry) string {
	switch {
	case !isList(section):
		return ""
	case len(entries) == 0:
		return "none"
	}
	on := 0
	for _, entry := range entries {
		if entry.Enabled {
			on++
		}
	}
	return fmt.Sprintf("%d of %d on", on, len(entries))
}

// narrow shows the entries that hold every word of the query.
func (l *list) narrow(query string) {
	before, had := l.selected()
	l.query, l.cursor.Index = strings.TrimSpace(query), 0
	l.apply()
	if had && l.query == "" {
		l.goTo(before.Ref)
	}
}

func (l *list) apply() {
	l.shown = l.all
	if words := strings.Fields(strings.ToLower(l.query)); len(words) > 0 {
		l.shown = nil
		var heading *row
		for i, r := range l.all {
			if r.heading {
				heading = &l.all[i]
			} else if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(r.words, word) }) {
				if heading != nil {
					l.shown, heading = append(l.shown, *heading), nil
				}
				l.shown = append(l.shown, r)
			}
		}
	}
	l.move(0)
}

func (l *list) selected() (bundle.Entry, bool) {
	if l.cursor.Index >= len(l.shown) || l.shown[l.cursor.Index].heading {
		return bundle.Entry{}, false
	}
	return l.shown[l.cursor.Index].Entry, true
}

// move goes by some rows, and on past any heading.
func (l *list) move(by int) {
	l.cursor.Move(by, len(l.shown))
	step := 1
	if by < 0 {
		step = -1
	}
	for _, step := range []int{step, -step} {
		for i := l.cursor.Index; i >= 0 && i < len(l.shown); i += step {
			if !l.shown[i].heading {
				l.cursor.Index = i
				return
			}
		}
	}
}

// seek goes to the first entry that matches, after the cursor and then from the top.
func (l *list) seek(matches func(row) bool) bool {
	for n := range len(l.shown) {
		if i := (l.cursor.Index + 1 + n) % len(l.shown); !l.shown[i].heading && matches(l.shown[i]) {
			l.cursor.Index = i
			return true
		}
	}
	return false
}

func (l *list) goTo(at bundle.Ref) bool { return l.seek(func(r row) bool { return r.Ref == at }) }

// jump goes to the first entry of the next section that has one, or of the previous. It passes over the sandbox.
func (l *list) jump(by int) {
	var starts []int
	here := min(-by, 0) // from above the first, either way
	for i, r := range l.shown {
		if !r.heading && l.shown[i-1].heading && r.Section != bundle.Sandboxing {
			if i <= l.cursor.Index {
				here = len(starts)
			}
			starts = append(starts, i)
		}
	}
	if len(starts) > 0 {
		l.cursor.Index = starts[(here+by+len(starts))%len(starts)]
	}
}

// entries are the shown entries of a section.
func (l *list) entries(section bundle.Section) (entries []bundle.Entry) {
	for _, r := range l.shown {
		if !r.heading && r.Section == section {
			entries = append(entries, r.Entry)
		}
	}
	return entries
}

// window is the rows to draw, and the index of the first. The cursor's own heading
// comes into view with the first entry below it.
func (l *list) window(height int) (rows []row, first int) {
	index := l.cursor.Index
	for l.cursor.Index > 0 && l.shown[l.cursor.Index-1].heading {
		l.cursor.Index--
	}
	l.cursor.Window(len(l.shown), height)
	l.cursor.Index = index
	from, to := l.cursor.Window(len(l.shown), height)
	return l.shown[from:to], from
}
