package keys

import (
	"fmt"
	"slices"
)

// Action is a binding with what it does at this moment. A view lists its actions
// anew for each key and frame, most important first.
type Action struct {
	Binding
	Run   func()
	Off   string // why it cannot be used now
	Quiet bool   // in the list, but not in the footer
}

// Do gives a binding its handler.
func (b Binding) Do(run func()) Action { return Action{Binding: b, Run: run} }

// Unless turns the action off when blocked is true. Its key then shows the first such reason.
func (a Action) Unless(blocked bool, reason string) Action {
	if blocked && a.Off == "" {
		a.Off = reason
	}
	return a
}

// Barred turns the action off for an error, unless that is nil.
func (a Action) Barred(err error) Action { return a.Unless(err != nil, fmt.Sprint(err)) }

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

// Around has each of some actions run through wrap, and returns them.
func Around(actions []Action, wrap func(run func())) []Action {
	for i, action := range actions {
		actions[i].Run = func() { wrap(action.Run) }
	}
	return actions
}

// Find returns the first action that the key can run, or else the first that it could.
func Find(actions []Action, key string) (found Action, ok bool) {
	for _, a := range actions {
		if key != a.Key() && !slices.Contains(a.Keys, key) {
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

// Reachable keeps, for each key, the one action that Find gives. An action with no key is always kept.
func Reachable(actions []Action) (kept []Action) {
	for _, a := range actions {
		winner, _ := Find(actions, a.Key())
		shadowed := winner.Label != a.Label || winner.Off != a.Off
		repeated := slices.ContainsFunc(kept, func(k Action) bool { return k.Key() == a.Key() })
		if !shadowed && !repeated {
			kept = append(kept, a)
		}
	}
	return kept
}
