package tui

import (
	"ultraplan/plan/state"
	"ultraplan/tui/keys"
)

// writingTab is the Plan tab: the lead at work, beside the plan that it writes.
type writingTab struct{ tab }

func (w *writingTab) Title() string { return "The lead" }

func (w *writingTab) View() string {
	p, now := w.page(), w.now
	switch entries := now.Activity[state.Lead]; {
	case len(entries) > 0:
		p.activity(entries, scrollback)
	case now.Reply != "":
		p.say(plain, now.Reply)
	case now.AgentName == "":
		p.say(p.theme.Muted, "There is no agent in this run. Press "+keys.EditFile.Key()+" to write the plan in your editor; each save is checked.")
	default:
		p.say(p.theme.Muted, "What the lead says and does shows here. "+keys.Message.Key()+" sends it a message.")
	}
	if n := len(now.Reviews); n > 0 && now.ReviewWanted && !now.Final {
		p.list("What the reviewer found", now.Reviews[n-1].Issues)
	}
	w.scroll.Tail = true
	return w.show(p)
}
