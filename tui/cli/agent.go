package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent"
	"ultraplan/agent/drivers"
	"ultraplan/agent/permit"
	"ultraplan/plan/disk"
	"ultraplan/plan/repo"
	"ultraplan/tui/workspace"
)

// agentFlags are the flags of every command that starts an agent.
type agentFlags struct {
	name, model     string
	passEnv         []string
	waitForLimits   bool
	projectSettings string
	// asksNobody is set by a command whose flags forbid a question, even at a terminal.
	asksNobody bool
	// hasHeader is set by a command whose screen shows the account.
	hasHeader bool
}

func (f *agentFlags) bind(cmd *cobra.Command) {
	names := drivers.Names()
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

// choice is the agent and its settings, from the flags, the environment and the config file.
type choice struct {
	agent   agent.Agent      // nil for none
	models  workspace.Models // every role is filled in, or empty for the agent's own
	named   bool             // the models are those of --model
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
	name := flags.name
	if name == "" {
		name = a.config.Agent
	}
	if name == "none" {
		return chosen, nil
	}
	var names []string
	for _, candidate := range a.agents {
		names = append(names, candidate.Name())
		if name != "" && name != candidate.Name() {
			continue
		}
		if candidate.Installed() {
			chosen.agent = candidate
			return chosen, nil
		}
		if name != "" {
			return chosen, fmt.Errorf("%s is not on PATH; install it, or use --agent none to work without a model", name)
		}
	}
	if name != "" {
		return chosen, badInput(fmt.Errorf("there is no agent %q; use %s", name, strings.Join(append(names, "none"), ", ")))
	}
	return chosen, nil
}

// workspaceOptions are those for work in a repository. Settings that cannot be read stop any work with an agent.
func (c choice) workspaceOptions(r *repo.Repo) (workspace.Options, error) {
	userState, err := disk.UserState()
	if err != nil {
		return workspace.Options{}, err
	}
	options := workspace.Options{Repo: r, UserState: userState, Agent: c.agent, Models: c.models, ModelNamed: c.named, PassEnv: c.passEnv}
	options.Sandbox, options.WaitForLimits = c.away.sandboxOptions(), switchOf(c.away.WaitForLimits)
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
	options.Access, err = permit.LoadAccess(os.Environ(), project, c.agent)
	if c.agent == nil {
		return options, nil
	}
	return options, err
}
