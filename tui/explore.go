package tui

import (
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// exploreTab shows a live lane for each explorer, and the selected one's findings.
type exploreTab struct {
	tab
	cursor widget.Cursor
}

func (e *exploreTab) Title() string {
	if e.now.Size == "" {
		return "Explore"
	}
	return fmt.Sprintf("Explore · %s: %s, %s", e.now.Size, text.Count(len(e.now.Explorers), "explorer"), text.Count(len(e.now.Designers), "designer"))
}

func (e *exploreTab) selected() state.Lane {
	e.cursor.Move(0, len(e.now.Explorers))
	if len(e.now.Explorers) == 0 {
		return state.Lane{}
	}
	return e.now.Explorers[e.cursor.Index]
}

func (e *exploreTab) Actions() []keys.Action {
	now, lane := e.now, e.selected()
	const none = "there is no mission here"
	first := keys.Details.Do(func() { e.dialog(lane.ID, func(p *page) { p.say(plain, lane.Mission); e.findings(p, lane) }) }).Unless(lane.ID == "", none)
	gated := now.Phase() == state.Explore && !now.Launched
	if gated {
		first = e.withAgent(e.action(keys.LaunchLanes, workspace.Planning.Launch))
	}
	_, most, _ := now.Size.Staff()
	missions := []keys.Action{
		e.withAgent(keys.EditMission.Do(func() { e.editMission(e.cursor.Index, lane.Mission) })).Unless(lane.ID == "", none),
		e.withAgent(keys.AddMission.Do(func() { e.editMission(len(now.Explorers), "") })).
			Unless(now.Brief == nil, "the missions come at the end of an interview").Unless(len(now.Explorers) >= most, "this size has no more explorers; "+keys.Resize.Key()+" changes it"),
		e.withAgent(keys.DeleteMission.Do(func() { e.dropMission(e.cursor.Index) })).
			Unless(lane.ID == "", none).Unless(len(now.Explorers) <= now.FewestExplorers(), "this size needs that many explorers; "+keys.Resize.Key()+" changes it"),
	}
	for i := range missions {
		missions[i].Quiet = !gated
	}
	return slices.Concat([]keys.Action{first}, e.laneActions(lane), missions,
		widget.Moves(2, func(by int) { e.cursor.Move(by, len(now.Explorers)) }))
}

func (e *exploreTab) editMission(index int, mission string) {
	prompt := frame.Prompt{Title: fmt.Sprintf("Mission of explorer-%d", index+1), Placeholder: "What should it find out?", Value: mission}
	if e.now.WasFinal {
		prompt.Hint = "The lead will write the plan again once this is explored."
	}
	e.askText(fmt.Sprintf("mission-%d", index+1), prompt, e.missionSetter(index))
}

func (e *exploreTab) dropMission(index int) {
	set := e.missionSetter(index)
	e.redo(func(p workspace.Planning) error { return set(p, "") })
}

// missionSetter gives the command that replaces a mission or adds one at the end. An empty one is dropped.
func (e *exploreTab) missionSetter(index int) func(workspace.Planning, string) error {
	w := e.workspace
	return func(p workspace.Planning, mission string) error {
		explorers := w.Snapshot().Explorers
		missions := make([]string, max(len(explorers), index+1))
		for i, lane := range explorers {
			missions[i] = lane.Mission
		}
		missions[index] = mission
		return p.SetMissions(missions)
	}
}

func (e *exploreTab) View() string {
	p, selected := e.page(), e.selected()
	if len(e.now.Explorers) == 0 {
		p.say(p.theme.Muted, e.whyEmpty("After the interview, up to three explorers read the code side by side."))
		e.findings(p, state.Lane{ID: state.Lead})
		return e.show(p)
	}
	e.scroll.Reveal(0, 0, e.Area.Height)
	for _, lane := range e.now.Explorers {
		p.gap()
		first := len(p.rows)
		e.lane(p, lane, lane.ID == selected.ID)
		if lane.ID == selected.ID {
			e.scroll.Reveal(first, len(p.rows)-1, e.Area.Height)
		}
	}
	e.findings(p, selected)
	return e.show(p)
}

func (e *exploreTab) lane(p *page, lane state.Lane, selected bool) {
	t := p.theme
	mark, doing := e.laneState(lane)
	name := t.Strong.Render(lane.ID)
	if selected {
		name = t.Accent.Render(lane.ID)
	}
	facts := e.laneCost(lane.ID)
	if e.now.Launched {
		facts = strings.TrimSpace(text.Count(len(e.foundBy(lane.ID)), "finding") + "  " + facts)
	}
	p.add(widget.Spread(widget.Pointer(t, selected)+mark+" "+name, t.Muted.Render(facts), p.width))
	mission := widget.Hang("    ", text.Line(lane.Mission), p.width)
	if !e.now.Launched {
		p.add(mission...)
		return
	}
	if len(mission) > 2 {
		mission = []string{mission[0], widget.Fit(mission[1]+" "+strings.TrimSpace(mission[2]), p.width)}
	}
	p.add(mission...)
	if lane.Status != state.Finished {
		p.add("    " + t.Muted.Render(doing))
	}
}

func (e *exploreTab) foundBy(lane string) []state.Finding {
	return slices.DeleteFunc(slices.Clone(e.now.Findings), func(f state.Finding) bool { return f.Lane != lane })
}

func (e *exploreTab) findings(p *page, lane state.Lane) {
	if lane.Note != "" && lane.Status != state.Finished {
		p.heading("How " + lane.ID + " ended")
		p.say(plain, lane.Note)
	}
	var found []string
	for _, finding := range e.foundBy(lane.ID) {
		found = append(found, finding.Topic+": "+finding.Text)
	}
	p.list("Findings of "+lane.ID, found)
}
