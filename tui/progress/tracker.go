package progress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// tracker follows a task list that has no plan or agent behind it.
type tracker struct {
	ctx  context.Context
	host *frame.Host
	file track.File
	frame.Base
	list      *track.List
	err       error // why list is out of date
	checklist checklist
	ticking   map[int]bool // by line, what the boxes whose ticks are being saved will be
}

// Track is a pane in which the user ticks a task list. It follows the file until ctx ends.
func Track(ctx context.Context, host *frame.Host, file track.File) frame.Screen {
	return &tracker{ctx: ctx, host: host, file: file, list: track.Parse(""), ticking: map[int]bool{}}
}

func (t *tracker) Init() {
	watcher := disk.Watch(t.ctx, t.file.Path())
	t.take(t.file.Read())
	t.checklist.move(slices.IndexFunc(t.list.Items, func(item track.Item) bool { return !item.Done }))
	t.host.Follow(t.ctx, watcher.Changes, func() { t.readAfter(func() error { return nil }) })
}

// readAfter queues a change, and shows the list that it leaves.
func (t *tracker) readAfter(change func() error) {
	var list *track.List
	var unreadable error
	t.host.CommandThen(func() error {
		err := change()
		list, unreadable = t.file.Read()
		return err
	}, func(error) {
		if !t.host.Pending() {
			clear(t.ticking)
		}
		t.take(list, unreadable)
	})
}

func (t *tracker) tick(item track.Item) {
	done := flip(t.ticking, item.Line, item.Done)
	t.take(t.list, t.err)
	t.readAfter(func() error { return t.file.Tick(item, done, time.Now()) })
}

func (t *tracker) take(list *track.List, err error) {
	t.err = err
	if err != nil {
		return
	}
	// The cursor stays on its task when others come or go above it.
	if was, err := t.list.Item(t.checklist.cursor + 1); err == nil && len(list.Items) != len(t.list.Items) {
		if at := slices.IndexFunc(list.Items, func(item track.Item) bool { return item.Text == was.Text && item.Phase == was.Phase }); at >= 0 {
			t.checklist.cursor = at
		}
	}
	boxes := make([]box, len(list.Items))
	for i, item := range list.Items {
		boxes[i] = itemBox(item, item.Phase, item.Text)
		_, boxes[i].saving = t.ticking[item.Line]
	}
	t.list = list
	t.checklist.set(boxes)
}

func (t *tracker) Update(msg tea.Msg) {
	t.checklist.move(widget.Wheel(msg))
}

func (t *tracker) Actions() []keys.Action {
	item, err := t.list.Item(t.checklist.cursor + 1)
	const none = "there is no task here"
	return append([]keys.Action{
		keys.Toggle.Do(func() { t.tick(item) }).Unless(err != nil, none),
		keys.Open.Do(func() { showItem(t.host, item) }).As("details").Unless(err != nil, none),
		keys.Edit.Do(func() { t.host.Edit(t.file.Path(), item.Line, nil) }),
	}, widget.Moves(t.Area.Height, t.checklist.move)...)
}

func showItem(host *frame.Host, item track.Item) {
	host.Show(frame.Dialog{Title: fmt.Sprintf("Line %d", item.Line), Body: text.Line(item.Mark + " " + item.Text)})
}

func (t *tracker) Title() string { return cmp.Or(t.list.Title, t.file.Name) }

func (t *tracker) Status() frame.Status {
	switch left := len(t.list.Items) - t.list.Done(); {
	case errors.Is(t.err, fs.ErrNotExist):
		return frame.Status{Text: t.file.Name + " is gone; waiting for it to come back"}
	case t.err != nil:
		return frame.Status{Text: t.err.Error(), NeedsUser: true}
	case t.list.Complete():
		return frame.Status{Text: "Every task is done"}
	default:
		return frame.Status{Text: text.Count(left, "task") + " to go; a box ticked in an editor shows here at once"}
	}
}

func (t *tracker) View() string {
	colours, width := t.Area.Theme, t.Area.Width
	if len(t.list.Items) == 0 {
		return strings.Join(widget.Wrap("There is no task in this file. Press "+keys.Edit.Key()+", and write one as: - [ ] what to do", width), "\n")
	}
	note := ""
	if t.list.Complete() {
		note = colours.Good.Render("✓ complete")
	}
	rows := []string{bar(colours, t.list.Done(), len(t.list.Items), note, width), ""}
	return strings.Join(append(rows, t.checklist.rows(colours, width, t.Area.Height-len(rows))...), "\n")
}
