package tui

import (
	"cmp"
	"fmt"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan/state"
	"ultraplan/tui/frame"
)

// This file shows and changes the model of each role.

var roleWork = map[state.Role]string{
	state.Lead: "interviews and writes the plan", state.Explorer: "reads the code", state.Designer: "proposes an approach",
	state.Reviewer: "reviews the plan and the code", state.Discovery: "searches the web for tools", state.Executor: "makes the change",
}

func (b *workbench) listModels() {
	label := func(role state.Role) string {
		choice := b.workspace.Choice(role)
		return fmt.Sprintf("%-10s %-26s %s", role, choice.Agent.Name()+": "+cmp.Or(choice.Model, "its own setting"), roleWork[role])
	}
	frame.Choose(b.host, "Models", state.Roles, 0, label, func(role state.Role) { b.askModel(role, b.workspace.Choice(role).Model) })
}

func (b *workbench) askModel(role state.Role, typed string) {
	b.host.Ask(frame.Prompt{
		Title: "Model of the " + string(role), Value: typed, Placeholder: "as --model takes it; empty for your settings' model",
		Hint: "It holds from the " + string(role) + "'s next turn to the end of this plan.",
		OnSubmit: func(model string) error {
			b.host.Say("Asking the agent about that model…")
			choose := func() (agent.Account, error) { return b.workspace.ChooseModel(role, model) }
			frame.Slow(b.host, choose, func(account agent.Account, err error) {
				switch {
				case !b.host.Fail(err):
					b.host.Say(strings.TrimSpace(fmt.Sprintf("The %s now uses %s. %s", role, account, account.Warning)))
				case !b.host.Engaged() && !b.Typing():
					b.askModel(role, model)
				}
			})
			return nil
		},
	})
}
