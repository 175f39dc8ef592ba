package keys

import (
	"slices"

	tea "charm.land/bubbletea/v2"
)

// Action is a binding with what it does at this moment. A view lists its actions
// anew for each key and frame, most important first.
type Action struct {
	Binding
	Run   func(key string) tea.Cmd
	Off   string // why it cannot be used now
	Quiet bool   // in the overlay, but not in the footer
}

// Do gives a binding its handler.
func (b Binding) Do(run func() tea.Cmd) Action {
	return Action{Binding: b, Run: func(string) tea.Cmd { return run() }}
}

// Call gives a binding a handler that returns nothing.
func (b Binding) Call(run func()) Action {
	return b.Do(func() tea.Cmd {
		run()
		return nil
	})
}

// DoKey gives a binding a handler that is told which key was pressed.
func (b Binding) DoKey(run func(key string) tea.Cmd) Action { return Action{Binding: b, Run: run} }

// Unless turns the action off when blocked is true. Its key then shows the first such reason.
func (a Action) Unless(blocked bool, reason string) Action {
	if blocked && a.Off == "" {
		a.Off = reason
	}
	return a
}

// As gives the action another label in the footer.
func (a Action) As(label string) Action {
	a.Label = label
	return a
}

// Hidden keeps the action out of the footer.
func (a Action) Hidden() Action {
	a.Quiet = true
	return a
}

// Find returns the first action that the key can run, or else the first that it could.
func Find(actions []Action, key string) (found Action, ok bool) {
	for _, a := range actions {
		if !slices.Contains(a.Keys, key) {
			continue
		}
		if a.Off == "" {
			return a, true
		}
		if !ok {
			found, ok = a, true
		}
	}
	return found, ok
}
