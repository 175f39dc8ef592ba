package agent

import "ultraplan/plan/state"

// Choice is who does a role's work.
type Choice struct {
	Agent Agent
	Model string // "" for the agent's own setting
}

// Roles has a Choice for every role. It is nil where there is no agent.
type Roles map[state.Role]Choice

// Alone gives every role to one agent with its own model. For nil it is nil.
func Alone(a Agent) Roles {
	if a == nil {
		return nil
	}
	roles := Roles{}
	for _, role := range state.Roles {
		roles[role] = Choice{Agent: a}
	}
	return roles
}

// NameBeside is the name of the choice's agent if it is another than the author's, and else empty.
func (c Choice) NameBeside(author Agent) string {
	if c.Agent == nil || c.Agent == author {
		return ""
	}
	return c.Agent.Name()
}
