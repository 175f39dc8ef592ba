package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/driver"
	"ultraplan/agent/permit"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// This file turns the settings into the agents that work, and the options of a workspace.

// withAgents gives the settings with the agents that they name, and no place yet.
func (a *app) withAgents() (workspace.Options, error) {
	options := workspace.Options{Settings: a.settings}
	answer, _ := a.flagSet.GetString("project-settings") // not every command has it
	if !slices.Contains([]workspace.Answer{workspace.Unanswered, workspace.Use, workspace.Ignore}, workspace.Answer(answer)) {
		return options, badInput(fmt.Errorf("--project-settings takes use or ignore, not %q", answer))
	}
	var err error
	options.Agent, err = a.findAgent(options.AgentName)
	switch {
	case err != nil:
		return options, err
	case options.Agent != nil:
		return a.assignRoles(options)
	case a.flagSet.Changed("reviewer"):
		return options, badInput(errors.New("--reviewer needs an agent to do the work; install or name one, or leave the flag out"))
	}
	return options, nil
}

// findAgent gives the agent of a name, or with "" the first that is installed. It gives nil for none.
func (a *app) findAgent(name string) (agent.Agent, error) {
	var names []string
	for _, candidate := range a.agents {
		names = append(names, candidate.Name())
		switch {
		case name != "" && name != candidate.Name():
		case candidate.Installed():
			return candidate, nil
		case name != "":
			return nil, fmt.Errorf("%s is not on PATH; install it, or use --agent none to work without a model", name)
		}
	}
	if name != "" && name != "none" {
		return nil, badInput(fmt.Errorf("there is no agent %q; use %s", name, strings.Join(append(names, "none"), ", ")))
	}
	return nil, nil
}

// assignRoles gives roles to the agents that the user has named for them. A model that is set for all belongs to the main agent.
func (a *app) assignRoles(options workspace.Options) (workspace.Options, error) {
	options.Others = map[state.Role]agent.Agent{}
	for _, role := range state.Roles {
		named, source := *options.RoleAgents.Of(role), fmt.Sprintf("%s under [agents] in %s", role, short(configPath()))
		if named == "" {
			continue
		}
		if role == state.Reviewer && a.flagSet.Changed("reviewer") {
			source = "--reviewer"
		}
		name, model, _ := strings.Cut(named, ":")
		i := slices.IndexFunc(a.agents, func(each agent.Agent) bool { return each.Name() == name })
		switch {
		case i < 0:
			return options, badInput(fmt.Errorf("%s names %q; give one of %s, with :MODEL if you like", source, named, strings.Join(driver.Names(), ", ")))
		case !a.agents[i].Installed():
			return options, fmt.Errorf("%s names %s, which is not on PATH; install it, or name another", source, name)
		case a.agents[i] != options.Agent:
			options.Others[role] = a.agents[i]
		case model == "":
			continue
		}
		*options.Models.Of(role) = model
	}
	return options, nil
}

// optionsHere are those for work with the agents in the repository that the user is in.
func (a *app) optionsHere(added ...string) (workspace.Options, error) {
	options, err := a.withAgents()
	if err != nil {
		return options, err
	}
	return placedHere(options, added...)
}

func placedHere(options workspace.Options, added ...string) (workspace.Options, error) {
	r, err := here(added...)
	if err != nil {
		return options, err
	}
	return placed(options, r)
}

// placed gives options their repository. An agent's settings that cannot be read stop any work with an agent.
func placed(options workspace.Options, r *repo.Repo) (workspace.Options, error) {
	userState, err := disk.UserState()
	if err != nil {
		return options, err
	}
	options.Repo, options.UserState = r, userState
	// A bundle's folder may lie deep in the project whose settings hold.
	project, err := repo.Open(r.Root)
	if err != nil {
		return options, err
	}
	project.Here = ""
	if launch, err := here(); err == nil && launch.Root == project.Root {
		project = launch
	}
	options.Access, err = permit.LoadAccess(os.Environ(), project, options.Agents()...)
	if options.Agent == nil {
		return options, nil
	}
	return options, err
}
