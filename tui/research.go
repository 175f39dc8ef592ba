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

// researchTab lists the explorers and the designs, and below them has the selected one in full.
type researchTab struct {
	tab
	cursor widget.Cursor // among the explorers, and then the designs
	chosen string        // the design that the cursor last went to
}

func (r *researchTab) Title() string {
	if r.now.Size == "" {
		return "Research"
	}
	return fmt.Sprintf("Research · %s: %s, %s", r.now.Size, text.Count(len(r.now.Explorers), "explorer"), text.Count(len(r.now.Designers), "designer"))
}

// follow puts the cursor on each design that is chosen.
func (r *researchTab) follow(workspace.News, bool) {
	all := r.designs()
	if r.chosen != r.now.Chosen {
		r.chosen = r.now.Chosen
		r.cursor.Index = len(r.now.Explorers) + slices.IndexFunc(all, func(d design) bool { return d.approach.BranchID == r.chosen })
	}
	r.cursor.Move(0, len(r.now.Explorers)+len(all))
}

// selected is an explorer or a design. The other is the zero value, and with no rows so are both.
func (r *researchTab) selected() (explorer state.Lane, _ design) {
	at, all := r.cursor.Index, r.designs()
	switch past := at - len(r.now.Explorers); {
	case past < 0:
		return r.now.Explorers[at], design{}
	case past < len(all):
		return state.Lane{}, all[past]
	}
	return state.Lane{}, design{}
}

func (r *researchTab) Actions() []keys.Action {
	explorer, d := r.selected()
	paging := []keys.Action{
		keys.PageDown.Do(func() { r.scroll.Move(r.Area.Height / 2) }).Hidden(),
		keys.PageUp.Do(func() { r.scroll.Move(-r.Area.Height / 2) }).Hidden(),
	}
	moves := widget.Moves(2, func(by int) {
		r.cursor.Move(by, len(r.now.Explorers)+len(r.designs()))
		r.scroll.Move(-1 << 30)
	})
	if d.name() != "" {
		return slices.Concat([]keys.Action{r.chooseAction(d)}, r.laneActions(d.lane), paging, moves)
	}
	return slices.Concat(r.missionActions(explorer), r.laneActions(explorer), paging, moves)
}

func (r *researchTab) missionActions(lane state.Lane) []keys.Action {
	const none = "there is no mission here"
	now, resize := r.now, keys.Resize.Key()+" changes it"
	gated := now.Phase() == state.Explore && !now.Launched
	_, most, _ := now.Size.Staff()
	actions := []keys.Action{
		r.action(keys.Open.As("start"), workspace.Planning.Launch).Unless(!gated, "no explorer waits to start"),
		keys.Edit.Do(func() { r.editMission(r.cursor.Index, lane.Mission) }).As("edit mission").Unless(lane.ID == "", none),
		keys.Add.Do(func() { r.editMission(len(now.Explorers), "") }).As("add mission").
			Unless(now.Brief == nil, "the missions come at the end of an interview").Unless(len(now.Explorers) >= most, "this size has no more explorers; "+resize),
		keys.Delete.Do(func() { r.dropMission(r.cursor.Index) }).As("delete mission").
			Unless(lane.ID == "", none).Unless(len(now.Explorers) <= now.FewestExplorers(), "this size needs that many explorers; "+resize),
	}
	for i, action := range actions {
		action.Quiet = !gated
		actions[i] = r.withAgent(action)
	}
	return actions
}

func (r *researchTab) editMission(index int, mission string) {
	prompt := frame.Prompt{Title: fmt.Sprintf("Mission of explorer-%d", index+1), Placeholder: "What should it find out?", Value: mission}
	if r.now.WasFinal {
		prompt.Hint = "The lead will write the plan again once this is explored."
	}
	r.askText(fmt.Sprintf("mission-%d", index+1), prompt, r.missionSetter(index))
}

func (r *researchTab) dropMission(index int) {
	set := r.missionSetter(index)
	r.redo(func(p workspace.Planning) error { return set(p, "") })
}

// missionSetter gives the command that replaces a mission or adds one at the end. An empty one is dropped.
func (r *researchTab) missionSetter(index int) func(workspace.Planning, string) error {
	w := r.workspace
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

func (r *researchTab) View() string {
	list, details := r.page(), r.page()
	for i, lane := range r.now.Explorers {
		r.explorerRows(list, lane, i == r.cursor.Index)
	}
	r.matrix(list)
	switch explorer, d := r.selected(); {
	case d.name() != "":
		r.describe(details, d)
	case explorer.ID != "" && r.now.Launched:
		details.heading(explorer.ID)
		details.say(details.theme.Muted, explorer.Mission)
		r.findings(details, explorer)
	case explorer.ID == "":
		list.say(list.theme.Muted, r.whyEmpty())
		r.findings(details, state.Lane{ID: state.Lead})
	}
	list.gap()
	list.add(r.scroll.View(list.theme, details.rows, r.Area.Height-len(list.rows))...)
	return list.String()
}

// explorerRows have the whole mission while it waits for a yes, and afterwards as much as fits beside its progress.
func (r *researchTab) explorerRows(p *page, lane state.Lane, selected bool) {
	t := p.theme
	mark, doing := r.laneState(lane)
	name := t.Strong.Render(lane.ID)
	if selected {
		name = t.Accent.Render(lane.ID)
	}
	lead := widget.Pointer(t, selected) + mark + " " + name + "  "
	if !r.now.Launched {
		p.item(lead, plain, text.Line(lane.Mission))
		return
	}
	words := widget.Prose(t, plain, text.Line(lane.Mission))
	if lane.Status != state.Finished {
		words = t.Muted.Render(doing)
	}
	facts := strings.TrimSpace(text.Count(len(r.foundBy(lane.ID)), "finding") + "  " + r.laneCost(lane.ID))
	p.add(widget.Spread(lead+words, t.Muted.Render(facts), p.width))
}

func (r *researchTab) foundBy(lane string) []state.Finding {
	return slices.DeleteFunc(slices.Clone(r.now.Findings), func(f state.Finding) bool { return f.Lane != lane })
}

func (r *researchTab) findings(p *page, lane state.Lane) {
	if lane.Note != "" && lane.Status != state.Finished {
		p.heading("How " + lane.ID + " ended")
		p.say(plain, lane.Note)
	}
	var found []string
	for _, finding := range r.foundBy(lane.ID) {
		found = append(found, finding.Topic+": "+finding.Text)
	}
	p.list("Findings of "+lane.ID, found)
}
