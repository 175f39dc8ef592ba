package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent"
	"ultraplan/agent/driver"
	"ultraplan/agent/permit"
	"ultraplan/agent/workspace"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// agentFlags are the flags of every command that starts an agent.
type agentFlags struct {
	name, model, reviewer string
	passEnv               []string
	waitForLimits         bool
	projectSettings       string
	// asksNobody is set by a command whose flags forbid a question, even at a terminal.
	asksNobody bool
	// hasHeader is set by a command whose screen shows the account.
	hasHeader bool
}

func (f *agentFlags) bind(cmd *cobra.Command) {
	names := driver.Names()
	cmd.Flags().StringVar(&f.name, "agent", "",
		"`NAME` of the agent: "+strings.Join(names, ", ")+" or none (default: the first installed)")
	cmd.Flags().StringVar(&f.model, "model", "", "`MODEL` for every role (default: the config file's, or the agent's own)")
	cmd.Flags().StringArrayVar(&f.passEnv, "pass-env", nil, "environment `VAR` to pass to the agent (repeatable)")
	cmd.Flags().BoolVar(&f.waitForLimits, "wait-for-limits", false, "wait out a usage limit, even without the screen")
	cmd.Flags().StringVar(&f.projectSettings, "project-settings", "",
		"`ANSWER` about a gateway, key or model in the project's own settings: use or ignore")
	answers := []string{string(workspace.Use), string(workspace.Ignore)}
	_ = cmd.RegisterFlagCompletionFunc("project-settings", cobra.FixedCompletions(answers, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(append(names, "none"), cobra.ShellCompDirectiveNoFileComp))
}

func (f *agentFlags) bindReviewer(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.reviewer, "reviewer", "", "`AGENT[:MODEL]` that reviews the plan and the code (default: their author)")
	_ = cmd.RegisterFlagCompletionFunc("reviewer", cobra.FixedCompletions(driver.Names(), cobra.ShellCompDirectiveNoFileComp))
}

// choice is the agent and its settings, from the flags, the environment and the config file.
type choice struct {
	agent   agent.Agent                // nil for none
	others  map[state.Role]agent.Agent // of the roles that agent does not have
	models  workspace.Models           // every role is filled in, or empty for the agent's own
	named   bool                       // the models are those of --model
	passEnv []string
	away    awayConfig
}

func (a *app) choose(flags agentFlags) (choice, error) {
	chosen := choice{models: a.config.models(flags.model), passEnv: append(flags.passEnv, a.config.PassEnv...)}
	chosen.away, chosen.named = a.config.awayConfig, flags.model != ""
	if flags.waitForLimits {
		chosen.away.WaitForLimits = new(true)
	}
	for _, variable := range chosen.passEnv {
		if name, _, hasValue := strings.Cut(variable, "="); hasValue {
			return chosen, badInput(fmt.Errorf("--pass-env takes a variable's name, not its value; set %s in your shell, and pass just that name", name))
		}
	}
	answer := workspace.Answer(flags.projectSettings)
	if answer != workspace.Unanswered && answer != workspace.Use && answer != workspace.Ignore {
		return chosen, badInput(fmt.Errorf("--project-settings takes use or ignore, not %q", answer))
	}
	var err error
	if chosen.agent, err = a.findAgent(cmp.Or(flags.name, a.config.Agent)); err != nil {
		return chosen, err
	}
	return chosen, a.assignRoles(&chosen, flags)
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

// assignRoles gives roles to the agents that the user has named for them. --agent takes
// every role but the reviewer's. A model that is set for all belongs to the main agent.
func (a *app) assignRoles(chosen *choice, flags agentFlags) error {
	if chosen.agent == nil && flags.reviewer != "" {
		return badInput(errors.New("--reviewer needs an agent to do the work; install or name one, or leave the flag out"))
	}
	chosen.others = map[state.Role]agent.Agent{}
	for _, role := range state.Roles {
		named, source := *a.config.Agents.Of(role), fmt.Sprintf("%s under [agents] in %s", role, short(configPath()))
		if role == state.Reviewer && flags.reviewer != "" {
			named, source = flags.reviewer, "--reviewer"
		}
		if named == "" || chosen.agent == nil || flags.name != "" && role != state.Reviewer {
			continue
		}
		name, model, _ := strings.Cut(named, ":")
		i := slices.IndexFunc(a.agents, func(each agent.Agent) bool { return each.Name() == name })
		switch {
		case i < 0:
			return badInput(fmt.Errorf("%s names %q; give one of %s, with :MODEL if you like", source, named, strings.Join(driver.Names(), ", ")))
		case !a.agents[i].Installed():
			return fmt.Errorf("%s names %s, which is not on PATH; install it, or name another", source, name)
		case a.agents[i] != chosen.agent:
			chosen.others[role] = a.agents[i]
		case model == "":
			continue
		}
		*chosen.models.Of(role) = model
	}
	return nil
}

// of is the agent that has a role, or nil.
func (c choice) of(role state.Role) agent.Agent { return cmp.Or(c.others[role], c.agent) }

// workspaceOptions are those for work in a repository. Settings that cannot be read stop any work with an agent.
func (c choice) workspaceOptions(r *repo.Repo) (workspace.Options, error) {
	userState, err := disk.UserState()
	if err != nil {
		return workspace.Options{}, err
	}
	options := workspace.Options{Repo: r, UserState: userState, Agent: c.agent, Models: c.models, ModelNamed: c.named, PassEnv: c.passEnv}
	options.Sandbox, options.WaitForLimits = c.away.sandboxOptions(), switchOf(c.away.WaitForLimits)
	options.Others = c.others
	options.Worktrees = c.away.Worktrees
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
	if c.agent == nil {
		return options, nil
	}
	return options, err
}
