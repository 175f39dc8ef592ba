package tui

import (
	"fmt"
	"slices"

	"ultraplan/agent/workspace"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
)

// Exit has the keys by which work is left behind, and says afterwards what the user chose.
type Exit struct {
	// LeaveRunning means that the plans at work are to go on in processes of their own.
	LeaveRunning bool
	// ToBoard means that a visitor wants the board.
	ToBoard bool
	// Said is what that board should say first, or "".
	Said string
	// Visited are the options of a plan in another process, from which the user has quit, or nil.
	Visited *workspace.Options

	host  *frame.Host
	held  *workspace.Held
	guest bool
}

// over gives a screen's actions with its own way to quit replaced.
func (e *Exit) over(actions []keys.Action) []keys.Action {
	actions = slices.DeleteFunc(actions, func(a keys.Action) bool { return a.Help == keys.Quit.Help })
	outlive := keys.Outlive.Do(e.toggleOutlives).As("outlive").Hidden().Unless(e.guest, "this plan goes on without this terminal as it is")
	return append(actions, outlive, keys.Quit.Do(func() { e.host.Leave(e.quit) }).Hidden())
}

func (e *Exit) toggleOutlives() {
	held := e.held
	e.host.CommandThen(func() error {
		held.SetOutlives(!held.Outlives())
		return nil
	}, func(error) {
		if held.Outlives() {
			e.host.Say("If this terminal is lost, the work goes on. Run ultraplan again to see it.")
		} else {
			e.host.Say("If this terminal is lost, the work stops, and is saved.")
		}
	})
}

func (e *Exit) quit() {
	active := len(e.held.Active())
	if e.guest || active == 0 {
		e.host.Quit()
		return
	}
	body := "An agent is at work, and will be stopped."
	if active > 1 {
		body = fmt.Sprintf("Agents are at work on %d plans, and will be stopped.", active)
	}
	body += " Running ultraplan again goes on from here.\n\nLeft running, the work takes up its present turn again with no terminal. " +
		"It waits at any question, prompt or approval, and 'ultraplan stop' ends it."
	e.host.Show(frame.Dialog{Title: "Quit?", Body: body, Actions: []keys.Action{
		keys.Yes.Do(e.host.Quit).As("quit"),
		keys.Outlive.Do(func() {
			e.LeaveRunning = true
			e.host.Quit()
		}),
		keys.No.Do(func() {}).Hidden(),
	}})
}

// Leavable is a screen of one held plan, with the keys of Exit.
type Leavable struct {
	frame.Screen
	Exit
}

// NewLeavable adds those keys to a screen.
func NewLeavable(host *frame.Host, held *workspace.Held, screen frame.Screen) *Leavable {
	return &Leavable{Screen: screen, Exit: Exit{host: host, held: held}}
}

// Actions implements frame.Screen.
func (l *Leavable) Actions() []keys.Action {
	if l.Typing() {
		return l.Screen.Actions()
	}
	return l.over(l.Screen.Actions())
}
