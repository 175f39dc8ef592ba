// Package track reads and ticks task lists, and keeps notes.md. Every change is a
// small edit, so whatever else a person wrote in these files stays as it was saved.
package track

import (
	"fmt"
	"slices"

	"ultraplan/plan/sys/text"
)

// The names of the two files.
const (
	ListFile  = "task_plan.md"
	NotesFile = "notes.md"
)

// List is a task list as its file has it.
type List struct {
	Front Front
	Title string // the first top-level heading, less a label such as "Task:"
	Items []Item

	source   string
	lines    []line
	statusAt span // the value of status in the front matter
}

// Item is one task. Its JSON is that of `track --json`.
type Item struct {
	Number int    `json:"number"` // from 1, in the order of the file
	Line   int    `json:"line"`
	Phase  string `json:"phase"` // the heading above it
	Text   string `json:"text"`
	Done   bool   `json:"done"`
	Mark   string `json:"mark"` // as written: "[x]", "[pending]", "complete"
	Depth  int    `json:"-"`    // 0 unless it is nested in another task

	markAt span
}

// span is a range of bytes in a list's source.
type span struct{ start, end int }

// Parse reads a task list in any of the shapes that people keep them in. Text
// with no tasks gives an empty list.
func Parse(markdown string) *List {
	l := &List{source: markdown}
	l.readFront()
	l.lines = scan(markdown)
	l.Title = title(l.lines)
	boxed := boxes(l.lines)
	l.Items = slices.Concat(l.Items, boxed, statusPhases(l.lines, len(boxed) > 0), tableRows(l.lines, true))
	// Without a box, a table or a numbered list is the plan only if nothing else is.
	if len(l.Items) == 0 {
		l.Items = tableRows(l.lines, false)
	}
	if len(l.Items) == 0 {
		l.Items = proseItems(l.lines)
	}
	slices.SortStableFunc(l.Items, func(a, b Item) int { return a.Line - b.Line })
	for i := range l.Items {
		item := &l.Items[i]
		item.Number = i + 1
		item.Mark = markdown[item.markAt.start:item.markAt.end]
		item.Done = meaning(item.Mark) == done
	}
	return l
}

// Done counts the tasks that are done.
func (l *List) Done() int {
	n := 0
	for _, item := range l.Items {
		if item.Done {
			n++
		}
	}
	return n
}

// Complete reports whether there are tasks and all of them are done.
func (l *List) Complete() bool { return len(l.Items) > 0 && l.Done() == len(l.Items) }

// Item returns the task with that number.
func (l *List) Item(number int) (Item, error) {
	if number < 1 || number > len(l.Items) {
		return Item{}, fmt.Errorf("there is no task %d: the list has %s", number, text.Count(len(l.Items), "task"))
	}
	return l.Items[number-1], nil
}

// Skipped reports whether the task was set aside. Such a task is not done.
func (i Item) Skipped() bool { return meaning(i.Mark) == skipped }

// Active reports whether the task is marked as being worked on.
func (i Item) Active() bool { return meaning(i.Mark) == active }
