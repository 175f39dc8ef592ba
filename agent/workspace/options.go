package workspace

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"unicode"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
	"ultraplan/plan/attach"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// Options say where, as whom and with what a workspace works.
type Options struct {
	Settings

	Repo      *repo.Repo
	UserState disk.Folder  // the user's own state folder
	Access    agent.Access // their home, and what their settings keep from agents

	Agent agent.Agent // nil for none
	// Others are the agents of the roles that Agent does not have.
	Others map[state.Role]agent.Agent

	// Headless means that nobody can be asked.
	Headless bool
	// Watch follows the plan without its lease, and writes nothing.
	Watch bool
}

// Trust is the user's record of what they agreed to.
func (o Options) Trust() disk.Trust { return disk.NewTrust(o.UserState) }

// Files is where the names in the user's texts are looked up.
func (o Options) Files() attach.Source {
	mask := func(content string) string { return environ.MaskIn(o.Repo.Root, os.Environ()).Text(content) }
	return attach.Source{Repo: o.Repo, Home: o.Access.Home, Unreadable: o.Access.Unreadable, Mask: mask}
}

// At gives the same options for another tree of the repository, with that tree's own settings.
func (o Options) At(r *repo.Repo) (Options, error) {
	var err error
	o.Repo, o.Watch = r, false
	if o.Access, err = permit.LoadAccess(os.Environ(), r, o.Agents()...); err != nil && o.Agent != nil {
		return o, err
	}
	return o.WithAccepted()
}

// Store is the repository's .ultraplan/.
func (o Options) Store() store.Store { return store.At(o.Repo.Root, o.Trust()) }

// Models names a model for each role, or "" for the agent's own setting.
type Models struct {
	Lead      string `toml:"lead"`
	Explorer  string `toml:"explorer"`
	Designer  string `toml:"designer"`
	Reviewer  string `toml:"reviewer"`
	Discovery string `toml:"discovery"`
	Executor  string `toml:"executor"`
}

// Of points to a role's model.
func (m *Models) Of(role state.Role) *string {
	return map[state.Role]*string{
		state.Lead: &m.Lead, state.Explorer: &m.Explorer, state.Designer: &m.Designer,
		state.Reviewer: &m.Reviewer, state.Discovery: &m.Discovery, state.Executor: &m.Executor,
	}[role]
}

// AgentOf is the agent that has a role, or nil if there is none.
func (o Options) AgentOf(role state.Role) agent.Agent { return cmp.Or(o.Others[role], o.Agent) }

// Agents are those that have a role, each once.
func (o Options) Agents() (agents []agent.Agent) {
	for _, role := range state.Roles {
		if each := o.AgentOf(role); each != nil && !slices.Contains(agents, each) {
			agents = append(agents, each)
		}
	}
	return agents
}

// Roles are the agent and the model of each role, by the settings.
func (o Options) Roles() agent.Roles {
	roles := agent.Alone(o.Agent)
	for role := range roles {
		roles[role] = agent.Choice{Agent: o.AgentOf(role), Model: *o.Models.Of(role)}
	}
	return roles
}

// Choice is who has a role now, with any model that the user chose in mid-plan. There must be an agent.
func (w *Workspace) Choice(role state.Role) agent.Choice {
	choice := w.options.Roles()[role]
	choice.Model = cmp.Or(w.journal.State().ModelOf(role, choice.Agent.Name()), choice.Model)
	return choice
}

// ChooseModel gives a role another model from its next turn on, or with "" that of the
// settings. It first asks the agent whether it has the model, which takes seconds.
func (w *Workspace) ChooseModel(role state.Role, model string) (agent.Account, error) {
	choice := w.options.Roles()[role]
	if strings.ContainsFunc(model, unicode.IsSpace) {
		return agent.Account{}, errors.New("a model's name is one word, as --model takes it")
	}
	account, err := choice.Agent.Identify(w.Context(), w.options.Spec(cmp.Or(model, choice.Model)))
	if err != nil {
		return account, err
	}
	return account, w.journal.Record(state.ModelChosen{Role: role, Agent: choice.Agent.Name(), Model: model})
}

// keepNamedModel makes the model that a flag names the plan's, in place of earlier choices.
func (w *Workspace) keepNamedModel() error {
	now := w.journal.State()
	if !w.options.ModelNamed || w.options.Agent == nil || !w.journal.Saves() || now.Task == "" {
		return nil
	}
	var events []state.Event
	for role, choice := range w.options.Roles() {
		if now.ModelOf(role, choice.Agent.Name()) != choice.Model {
			events = append(events, state.ModelChosen{Role: role, Agent: choice.Agent.Name(), Model: choice.Model})
		}
	}
	return w.journal.Record(events...)
}
