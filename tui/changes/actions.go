package changes

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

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
	var actions []keys.Action
	switch {
	case p.comments.Open != nil:
		actions = p.comments.TypingActions()
	case p.search.Typing():
		actions = p.search.TypingActions()
	default:
		actions = slices.Concat(p.backAction(), p.commentActions(), p.ownerActions(), p.fileActions(), p.readingActions())
	}
	for i, action := range actions {
		actions[i].Run = func(key string) tea.Cmd { return tea.Batch(action.Run(key), p.settle()) }
	}
	return actions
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
	switch {
	case p.pager.Selecting:
		return []keys.Action{keys.Back.Call(p.pager.ToggleSelection).As("unselect")}
	case p.search.Query != "":
		return []keys.Action{keys.Back.Call(p.search.Clear).As("end search")}
	case p.wanted != work.Scope{}:
		return []keys.Action{keys.Back.Do(func() tea.Cmd { return p.Show(work.Scope{}) }).As("whole change")}
	}
	return nil
}

func (p *Pane) fileActions() []keys.Action {
	onFile := func(a keys.Action) keys.Action { return a.Unless(p.page == nil, noFile) }
	since := func() tea.Cmd { return p.Show(work.Scope{Since: !p.wanted.Since}) }
	return []keys.Action{
		p.unnoticedAction(),
		onFile(keys.NextHunk.Call(func() { p.seekChange(1) })),
		onFile(keys.NextFile.Call(func() { p.stepFile(1) })),
		onFile(keys.MarkSeen.Call(p.toggleSeen)).Unless(p.content.ReadOnly != "", p.content.ReadOnly),
		keys.ChooseScope.Call(p.chooseScope).Unless(len(p.content.Steps) == 0, "no step has changed a file"),
		keys.SinceSent.Do(since).Unless(p.content.FollowUp == 0, "no follow-up has changed a file"),
		onFile(keys.ListFiles.Call(p.chooseFile)),
		onFile(keys.PreviousHunk.Call(func() { p.seekChange(-1) })).Hidden(),
		onFile(keys.PreviousFile.Call(func() { p.stepFile(-1) })).Hidden(),
	}
}

func (p *Pane) readingActions() []keys.Action {
	onLines := func(a keys.Action) keys.Action { return a.Unless(p.page.count() == 0, noLines) }
	toggle := func(b keys.Binding, setting *bool) keys.Action {
		return b.Call(func() {
			*setting = !*setting
			p.openFile(p.list.Index)
		}).Unless(p.page == nil, noFile)
	}
	whole := toggle(keys.WholeFile, &p.whole)
	if p.whole {
		whole = whole.As("only changes")
	}
	return slices.Concat([]keys.Action{
		whole,
		toggle(keys.SideBySide, &p.otherColumns).Hidden(),
		keys.EditFile.Do(p.edit).Unless(p.page == nil, noFile).Unless(p.page != nil && !p.page.New.Exists(), "this file is deleted"),
		onLines(keys.SelectRange.Call(p.pager.ToggleSelection)),
		onLines(keys.Search.Call(p.search.Start)),
		onLines(keys.Copy.Do(p.copySelection)).Hidden(),
	}, p.search.MatchActions(), widget.Moves(p.bodyHeight(), p.pager.Move))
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
	seen := map[string]string{}
	maps.Copy(seen, p.content.Seen)
	seen[file.Path] = content
	p.content.Seen = seen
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
	files := p.loaded.Files
	menu := frame.Menu{Title: "Files", Index: p.list.Index, OnPick: func(i int) tea.Cmd {
		same := func(f work.File) bool { return f.Path == files[i].Path && f.Owner == files[i].Owner }
		if at := slices.IndexFunc(p.loaded.Files, same); at >= 0 {
			p.openFile(at)
		}
		return p.settle()
	}}
	for _, f := range files {
		menu.Items = append(menu.Items, p.label(f))
	}
	p.host.Choose(menu)
}

func (p *Pane) chooseScope() {
	scopes, labels := []work.Scope{{}}, []string{"The whole change"}
	for _, step := range p.content.Steps {
		scopes = append(scopes, work.Scope{Step: step.Number})
		labels = append(labels, strings.TrimPrefix(p.content.tallyOf(step.Number)+" · "+text.Clip(step.Title, 300), " · "))
	}
	p.host.Choose(frame.Menu{
		Title: "Show the changes of", Items: labels, Index: max(slices.Index(scopes, p.wanted), 0),
		OnPick: func(i int) tea.Cmd { return p.Show(scopes[i]) },
	})
}

func (p *Pane) edit() tea.Cmd {
	line := 0
	if p.page.count() > 0 {
		line = p.page.items[p.pager.Cursor].lines[after] + 1
	}
	return p.host.Edit(filepath.Join(p.options.Root, p.page.Path), line, p.Reload)
}

func (p *Pane) copySelection() tea.Cmd {
	side, first, last := p.page.selected(p.pager.Selection())
	p.pager.Selecting = false
	lines := p.page.sides[side].lines[first-1 : last]
	return p.host.Copy(strings.TrimRight(strings.Join(lines, ""), "\r\n"), text.Count(len(lines), "line"))
}
