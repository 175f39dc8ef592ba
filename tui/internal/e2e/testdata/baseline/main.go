// Baseline is the plain way to show a live markdown file, for the benchmarks to
// compare with: it renders the whole file with glamour at every change.
package main

import (
	"log"
	"os"
	"path/filepath"

	"charm.land/bubbles/v2/viewport"
	tea "charm.land/bubbletea/v2"
	"charm.land/glamour/v2"
	"github.com/fsnotify/fsnotify"
)

type model struct {
	path    string
	watcher *fsnotify.Watcher
	window  viewport.Model
}

func (m *model) Init() tea.Cmd { return m.nextSave }

func (m *model) nextSave() tea.Msg {
	for event := range m.watcher.Events {
		if event.Name == m.path && event.Has(fsnotify.Write|fsnotify.Create) {
			return event
		}
	}
	return nil
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.window = viewport.New(viewport.WithWidth(msg.Width), viewport.WithHeight(msg.Height))
		m.render()
	case fsnotify.Event:
		m.render()
		return m, m.nextSave
	}
	return m, nil
}

func (m *model) render() {
	source, err := os.ReadFile(m.path)
	exitOn(err)
	renderer, err := glamour.NewTermRenderer(glamour.WithStandardStyle("dark"), glamour.WithWordWrap(m.window.Width()))
	exitOn(err)
	rendered, err := renderer.Render(string(source))
	exitOn(err)
	m.window.SetContent(rendered)
}

func (m *model) View() tea.View {
	view := tea.NewView(m.window.View())
	view.AltScreen = true
	return view
}

func main() {
	watcher, err := fsnotify.NewWatcher()
	exitOn(err)
	exitOn(watcher.Add(filepath.Dir(os.Args[1])))
	_, err = tea.NewProgram(&model{path: os.Args[1], watcher: watcher}).Run()
	exitOn(err)
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
