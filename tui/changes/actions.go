package changes

import (
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

const (
	noFile  = "no file has changed"
	noLines = "this file has no lines to show"
)

// Actions are the keys that work now.
func (p *Pane) Actions() []keys.Action {
	return p.Keys(func() []keys.Action {
		return slices.Concat(p.backAction(), p.nextFileAction(), p.commentActions(), p.ownerActions(), p.fileActions(), p.readingActions())
	})
}

func (p *Pane) ownerActions() []keys.Action {
	switch {
	case p.options.Actions == nil:
		return nil
	case p.page == nil:
		return p.options.Actions(nil, nil)
	case p.page.count() == 0 || p.page.items[p.pager.Cursor].hunk == unchanged:
		return p.options.Actions(&p.page.File, nil)
	}
	return p.options.Actions(&p.page.File, &p.page.Hunks[p.page.items[p.pager.Cursor].hunk])
}

// backAction undoes one level. With none to undo, esc is left to the pane's owner.
func (p *Pane) backAction() []keys.Action {
	if p.wanted == (work.Scope{}) {
		return p.Back()
	}
	return p.Back(keys.Back.Do(func() { p.Show(work.Scope{}) }).As("whole change"))
}

func (p *Pane) nextFileAction() []keys.Action {
	return []keys.Action{keys.Right.Do(func() { p.stepFile(1) }).As("next file").Unless(len(p.loaded.Files) < 2, "no other file has changed")}
}

func (p *Pane) fileActions() []keys.Action {
	onFile := func(a keys.Action) keys.Action { return a.Unless(p.page == nil, noFile) }
	since := func() { p.Show(work.Scope{Since: !p.wanted.Since}) }
	return []keys.Action{
		p.unnoticedAction(),
		onFile(keys.NextChange.Do(func() { p.seekChange(1) })),
		onFile(keys.Toggle.Do(p.toggleSeen).As("seen")),
		keys.History.Do(p.chooseScope).As("steps").Unless(len(p.content.Steps) == 0, "no step has changed a file"),
		keys.Diff.Do(since).As("since follow-up").Unless(p.content.FollowUp == 0, "no follow-up has changed a file"),
		onFile(keys.Files.Do(p.chooseFile)),
		onFile(keys.PreviousChange.Do(func() { p.seekChange(-1) })).Hidden(),
		onFile(keys.Left.Do(func() { p.stepFile(-1) }).As("previous file")).Hidden(),
	}
}

func (p *Pane) readingActions() []keys.Action {
	onLines := func(a keys.Action) keys.Action { return a.Unless(p.page.count() == 0, noLines) }
	toggle := func(b keys.Binding, setting *bool) keys.Action {
		return b.Do(func() {
			*setting = !*setting
			p.openFile(p.list.Index)
		}).Unless(p.page == nil, noFile)
	}
	whole := toggle(keys.Open.As("whole file"), &p.whole)
	if p.whole {
		whole = whole.As("only changes")
	}
	return append([]keys.Action{
		whole,
		toggle(keys.Switch.As("side by side"), &p.otherColumns).Hidden(),
		keys.Edit.Do(p.edit).Unless(p.page == nil, noFile).Unless(p.page != nil && !p.page.New.Exists(), "this file is deleted"),
		onLines(keys.Select.Do(p.pager.ToggleSelection)),
		onLines(keys.Search.Do(p.Search.Start)),
		onLines(keys.Copy.Do(p.copySelection)).Hidden(),
	}, widget.Moves(p.bodyHeight(), p.pager.Move)...)
}

func (p *Pane) stepFile(by int) {
	count := len(p.loaded.Files)
	p.openFile((p.list.Index + by + count) % count)
}

// seekChange goes to the next change in a direction, and past the last to the next file.
func (p *Pane) seekChange(direction int) {
	for i := p.pager.Cursor + direction; i >= 0 && i < p.page.count(); i += direction {
		if p.page.startsChange(i) {
			p.pager.Center(i)
			return
		}
	}
	next := p.list.Index + direction
	if next < 0 || next >= len(p.loaded.Files) {
		p.host.Say("there is no further change")
		return
	}
	p.openFile(next)
	if direction < 0 {
		p.pager.Seek(-1, -1, p.page.startsChange)
	}
}

func (p *Pane) toggleSeen() {
	file, content := p.page.File, ""
	if !p.content.seen(file) {
		content = file.New.ID.String()
	}
	backend := p.options.Backend
	p.host.Command(func() error { return backend.MarkSeen(file.Path, content) })
	p.content.Seen = state.With(p.content.Seen, file.Path, content)
	if content == "" {
		return
	}
	files := p.loaded.Files
	for i := 1; i < len(files); i++ {
		if next := (p.list.Index + i) % len(files); !p.content.seen(files[next]) {
			p.openFile(next)
			return
		}
	}
	p.host.Say("you have seen every file")
}

func (p *Pane) chooseFile() {
	frame.Choose(p.host, "Files", p.loaded.Files, p.list.Index, p.label, func(chosen work.File) {
		if at := slices.IndexFunc(p.loaded.Files, func(f work.File) bool { return f.Path == chosen.Path && f.Owner == chosen.Owner }); at >= 0 {
			p.openFile(at)
		}
		p.settle()
	})
}

func (p *Pane) chooseScope() {
	steps := append([]Step{{}}, p.content.Steps...)
	shown := slices.IndexFunc(steps, func(step Step) bool { return step.Number == p.wanted.Step })
	label := func(step Step) string {
		if step.Number == 0 {
			return "The whole change"
		}
		return strings.TrimPrefix(p.content.tallyOf(step.Number)+" · "+text.Clip(step.Title, 300), " · ")
	}
	frame.Choose(p.host, "Show the changes of", steps, shown, label, func(step Step) { p.Show(work.Scope{Step: step.Number}) })
}

func (p *Pane) edit() {
	line := 0
	if p.page.count() > 0 {
		line = p.page.items[p.pager.Cursor].lines[after] + 1
	}
	p.host.Edit(filepath.Join(p.options.Root, p.page.Path), line, p.Reload)
}

func (p *Pane) copySelection() {
	side, first, last := p.page.selected(p.pager.Selection())
	p.pager.Selecting = false
	lines := p.page.sides[side].lines[first-1 : last]
	p.host.Copy(strings.TrimRight(strings.Join(lines, ""), "\r\n"), text.Count(len(lines), "line"))
}
