package tui

import (
	"cmp"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ultraplan/agent"
	"ultraplan/plan/state"
	"ultraplan/tui/frame"
)

// This file shows and changes the model of each role.

var roleWork = map[state.Role]string{
	state.Lead: "interviews and writes the plan", state.Explorer: "reads the code", state.Designer: "proposes an approach",
	state.Reviewer: "checks the plan and the code", state.Discovery: "searches the web for tools", state.Executor: "makes the change",
}

func (b *workbench) listModels() {
	var items []string
	for _, role := range state.Roles {
		choice := b.workspace.Choice(role)
		who := choice.Agent.Name() + ": " + cmp.Or(choice.Model, "its own setting")
		items = append(items, fmt.Sprintf("%-10s %-26s %s", role, who, roleWork[role]))
	}
	b.host.Choose(frame.Menu{Title: "Models", Items: items, OnPick: func(i int) tea.Cmd {
		b.askModel(state.Roles[i], b.workspace.Choice(state.Roles[i]).Model)
		return nil
	}})
}

func (b *workbench) askModel(role state.Role, typed string) {
	b.host.Ask(frame.Prompt{
		Title: "Model of the " + string(role), Value: typed, Placeholder: "as --model takes it; empty for your settings' model",
		Hint: "It holds from the " + string(role) + "'s next turn to the end of this plan.",
		OnSubmit: func(model string) (tea.Cmd, error) {
			b.host.Say("Asking the agent about that model…")
			choose := func() (agent.Account, error) { return b.workspace.ChooseModel(role, model) }
			return frame.Slow(b.host, choose, func(account agent.Account, err error) tea.Cmd {
				switch {
				case !b.host.Fail(err):
					b.host.Say(strings.TrimSpace(fmt.Sprintf("The %s now uses %s. %s", role, account, account.Warning)))
				case !b.host.Engaged() && !b.Typing():
					b.askModel(role, model)
				}
				return nil
			}), nil
		},
	})
}
