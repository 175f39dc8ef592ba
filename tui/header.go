package tui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"ultraplan/agent"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

func (b *workbench) Title() string {
	return b.now.Phase().Word() + " · " + b.headline()
}

// checkout is git's state as the header has it.
type checkout struct {
	git     *state.Git // nil until it has been read for a run
	after   string     // how the run stood when that was read
	reading bool
}

// followCheckout reads git's state anew whenever the run has come to rest, or has committed.
func (b *workbench) followCheckout() {
	run, c := b.now.Run, &b.checkout
	if run == nil || run.Busy() || c.reading {
		return
	}
	standing := fmt.Sprint(run.Edition, len(run.Commits), run.Stale)
	if standing == c.after {
		return
	}
	c.after, c.reading = standing, true
	frame.Go(b.host, func() (state.Git, error) { return b.options.Repo.Context(b.ctx) }, func(git state.Git, _ error) {
		c.git, c.reading = &git, false // after an error the header names no branch
	})
}

func (b *workbench) headline() string {
	if b.title.words == "" {
		return titleOf(b.now)
	}
	return b.title.words
}

func titleOf(now workspace.Snapshot) string { return workspace.TitleOf(now.State, now.Text) }

func (b *workbench) header() string {
	now, t := b.now, b.Area.Theme
	var facts []string
	if git := cmp.Or(b.checkout.git, now.Git); git != nil && git.Branch != "" {
		branch := ansi.Truncate(text.Line(strings.TrimPrefix(git.Branch, workspace.BranchPrefix)), 20, "…")
		atWork := now.RunIsBusy() && now.Run.Changed() // git is not asked meanwhile
		if len(git.Status) > 0 || atWork {
			branch += "*"
		}
		facts = append(facts, branch)
	}
	if stage := now.Stages.Label(); stage != "" {
		facts = append(facts, stage)
	}
	facts = append(facts, b.account())
	if used := now.Usage(); !used.IsZero() {
		cost := used.Against(now.Budget)
		if now.Subscription && used.Tokens == 0 {
			cost += " API equivalent"
		}
		facts = append(facts, cost)
	}
	if now.AgentName != "" || !now.Usage().IsZero() {
		facts = append(facts, now.Elapsed().Truncate(time.Second).String())
	}
	mark := label(t, b.app.options.Label)
	for len(facts) > 2 && ansi.StringWidth(" ultraplan  "+mark+strings.Join(facts, "  ")) > b.Area.Width {
		facts = facts[1:] // the cost is the last to go
	}
	right := mark + t.Muted.Render(strings.Join(facts, "  ")) + " "
	return widget.Spread(" "+t.Accent.Render("ultraplan")+"  "+b.headline(), " "+right, b.Area.Width)
}

// account is the agent's model and the kind of its login, once a session has told them.
// A narrow header has them without the provider and the host.
func (b *workbench) account() string {
	name, known := b.now.AgentName, b.now.Account
	if name == "" || known.Model == "" {
		return cmp.Or(name, "no agent")
	}
	name = cmp.Or(known.Agent, name)
	full := text.Line(name + ": " + agent.Account{Model: known.Model, Login: known.Login}.String())
	const others = 75 // columns for the task, the branch, the cost and the time
	if ansi.StringWidth(full) <= b.Area.Width-others {
		return full
	}
	model := strings.TrimPrefix(known.Model[strings.LastIndexByte(known.Model, '/')+1:], name+"-")
	login, _, _ := strings.Cut(known.Login, " at ")
	return text.Line(agent.Account{Model: ansi.Truncate(model, 20, "…"), Login: ansi.Truncate(login, 14, "…")}.String())
}

func label(t theme.Theme, words string) string {
	if words == "" {
		return ""
	}
	return t.Warn.Render("["+text.Line(words)+"]") + "  "
}

// tabRow marks each phase as done, passed by or current, and brackets the one on show.
func (b *workbench) tabRow() string {
	row := ""
	for _, form := range []struct {
		space string
		short bool
	}{{" ", false}, {"", false}, {"", true}} {
		row = b.tabsSpelt(form.space, form.short)
		if ansi.StringWidth(row) <= b.Area.Width {
			break
		}
	}
	return widget.Fit(row, b.Area.Width)
}

func (b *workbench) tabsSpelt(space string, short bool) string {
	t, phase := b.Area.Theme, b.now.Phase()
	var row strings.Builder
	current := b.tabs.of(phase)
	if b.now.NoChange != nil {
		current = b.tabs.of(state.Plan)
	}
	for i, tab := range b.tabs {
		mark, style := "", t.Muted
		switch {
		case i == current:
			mark, style = t.Accent.Render("●")+space, t.Strong
		case tab.phase < phase && tab.wasPassedBy(b.now):
			mark = t.Muted.Render("–") + space
		case tab.phase < phase:
			mark = t.Good.Render("✓") + space
		}
		words := keyOf(i) + " " + tab.name
		if i == b.tab {
			row.WriteString(t.Accent.Render("[") + mark + t.Accent.Render(words+"]") + strings.Repeat(" ", 1-len(space)))
			continue
		}
		if short {
			words = words[:1]
		}
		row.WriteString(space + mark + style.Render(words) + " ")
	}
	return row.String()
}

// Badge is the standing of the promise that planning changes nothing.
func (b *workbench) Badge() string {
	now, t := b.now, b.Area.Theme
	switch {
	case now.Cleared():
		return t.Good.Render(fmt.Sprintf("rev %d approved ✓", now.ApprovedAt))
	case now.Proof == nil:
		return t.Muted.Render("read-only")
	case len(now.Proof.Changed) > 0:
		return t.Warn.Render("files changed !")
	}
	return t.Good.Render("read-only ✓")
}
