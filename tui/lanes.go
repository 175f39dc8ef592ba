package tui

import (
	"fmt"
	"slices"

	"ultraplan/agent/conversation"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/keys"
	"ultraplan/tui/widget"
)

// This file has what explorers and designers share.

// laneState is a lane's mark, and what it is doing or how it ended.
func (t *tab) laneState(lane state.Lane) (mark, doing string) {
	theme := t.Area.Theme
	switch {
	case lane.Status == state.Finished:
		return theme.Good.Render("✓"), "done"
	case lane.Status == state.Stopped:
		return theme.Muted.Render("–"), "stopped"
	case lane.Status == state.Stalled:
		return theme.Warn.Render("!"), "gave no result; " + keys.Retry.Key() + " replies to it"
	case lane.Status != state.Unfinished:
		return theme.Bad.Render("✗"), "failed; " + keys.Retry.Key() + " tries again"
	case !t.now.Busy[lane.ID]:
		return theme.Muted.Render("○"), "waiting"
	}
	doing = "starting"
	for _, entry := range t.now.Activity[lane.ID] {
		doing = "thinking"
		if entry.Kind == conversation.Called {
			doing = callWords(entry)
		}
	}
	return theme.Accent.Render(widget.Spinner()), doing
}

func (t *tab) laneCost(id string) string {
	switch used := t.now.Costs[id]; {
	case used.USD >= 0.005 || used.Tokens > 0:
		return used.String()
	case used.USD > 0:
		return "<$0.01"
	}
	return ""
}

func (t *tab) laneActions(lane state.Lane) []keys.Action {
	const none = "there is no agent here"
	retry := func() {
		if lane.Status != state.Stalled {
			t.redo(func(p workspace.Planning) error { return p.RetryLane(lane.ID, "") })
			return
		}
		prompt := frame.Prompt{Title: "Reply to " + lane.ID, Hint: text.Safe(lane.Note), Placeholder: "It starts again, with your reply"}
		t.askText("reply-"+lane.ID, prompt, func(p workspace.Planning, reply string) error { return p.RetryLane(lane.ID, reply) })
	}
	stop := func(p workspace.Planning) error { return p.StopLane(lane.ID) }
	rerun := t.withAgent(keys.Retry.Do(retry).As("rerun")).Unless(lane.ID == "", none).Unless(lane.Status == state.Unfinished, "this agent has not ended")
	if lane.Status == state.Stalled {
		rerun = rerun.As("reply")
	}
	if lane.Status == state.Finished {
		rerun = rerun.Hidden()
	}
	return []keys.Action{
		t.withAgent(t.action(keys.Drop.As("stop agent"), stop)).Unless(!t.now.Busy[lane.ID], "this agent is not at work"),
		rerun,
		t.withAgent(keys.Resize.Do(t.chooseSize)).Unless(t.now.Brief == nil, "the size comes at the end of an interview"),
	}
}

// redo runs a command that sends the work back, asking first if a plan would be rewritten.
func (t *tab) redo(give func(workspace.Planning) error) {
	if !t.now.WasFinal {
		t.command(give)
		return
	}
	t.confirm("Go back?", "The lead will write the plan again, and it will need your approval. Every revision is kept.", "go back", give)
}

func (t *tab) chooseSize() {
	frame.Choose(t.host, "Size of the task", state.Sizes, slices.Index(state.Sizes, t.now.Size), sizeLabel, func(size state.Size) {
		fewest, _, designers := size.Staff()
		understaffed := len(t.now.Explorers) < fewest || len(t.now.Designers) < designers
		if size != t.now.Size || understaffed {
			t.redo(func(p workspace.Planning) error { return p.Resize(size) })
		}
	})
}

func sizeLabel(size state.Size) string {
	fewest, most, designers := size.Staff()
	explorers := fmt.Sprintf("%d or %d", fewest, most)
	if fewest == most {
		explorers = fmt.Sprint(most)
	}
	return fmt.Sprintf("%s: %s explorers, %s", size, explorers, text.Count(designers, "designer"))
}

// whyEmpty says why there is no research, or else what it will be.
func (t *tab) whyEmpty() string {
	switch now := t.now; {
	case now.Quick:
		return "A quick plan has one agent. " + keys.Deepen.Key() + " turns it into a full run."
	case now.Brief != nil && now.Size != "":
		return fmt.Sprintf("This %s task needs no research. "+keys.Resize.Key()+" chooses a size with all its agents.", now.Size)
	case now.WasFinal || now.AgentName == "":
		return "This plan was made without research."
	}
	return "After the interview, explorers read the code, and designers each propose an approach, which the lead scores."
}
