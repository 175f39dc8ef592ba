package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent/conversation"
	"ultraplan/agent/driver"
	"ultraplan/agent/workspace"
)

// This file declares the flags that several commands share. Those that are settings are read with the rest of them.

// agentFlags say how a command that starts an agent deals with the user's account.
type agentFlags struct {
	projectSettings string
	// asksNobody is set by a command whose flags forbid a question, even at a terminal.
	asksNobody bool
	// hasHeader is set by a command whose screen shows the account.
	hasHeader bool
	// opening is set by a command that opens a plan, which may have models of its own.
	opening *workspace.Opening
}

// bind adds the flags of every command that starts an agent. work names what its bounds count.
func (f *agentFlags) bind(cmd *cobra.Command, work string) {
	flags, names := cmd.Flags(), driver.Names()
	flags.String("agent", "", "`NAME` of the agent: "+strings.Join(names, ", ")+" or none (default: the first installed)")
	flags.String("model", "", "`MODEL` for every role (default: the config file's, or the agent's own)")
	flags.StringArray("pass-env", nil, "environment `VAR` to pass to the agent, its commands and the verification (repeatable)")
	flags.Float64("budget", 0, "pause the agents once "+work+" has cost `USD`")
	flags.Int64("token-limit", 0, "pause the agents once "+work+" has used `TOKENS`")
	flags.Bool("wait-for-limits", false, "wait out a usage limit, even without the screen")
	flags.StringVar(&f.projectSettings, "project-settings", "",
		"`ANSWER` about a gateway, key or model in the project's own settings: use or ignore")
	complete(cmd, "project-settings", string(workspace.Use), string(workspace.Ignore))
	complete(cmd, "agent", append(names, "none")...)
}

func bindReviewer(cmd *cobra.Command) {
	cmd.Flags().String("reviewer", "", "`AGENT[:MODEL]` that reviews the plan and the code (default: their author)")
	complete(cmd, "reviewer", driver.Names()...)
}

func bindTimeout(cmd *cobra.Command, of string) {
	cmd.Flags().String("timeout", "", "limit in `SECONDS` on "+of+", or 0 for none (default: the setting, or 1800)")
}

// bindExecution adds the flags of every command from which a plan can be executed.
func bindExecution(cmd *cobra.Command) {
	cmd.Flags().Bool("sandbox", false, "require the sandbox, and let commands and edits in it run with no rule")
	cmd.Flags().Bool("no-sandbox", false, "run commands without the sandbox, whatever the bundle says")
	cmd.Flags().Bool("verify-outside", false, "run the verification outside the sandbox")
	bindNeeds(cmd)
	bindTimeout(cmd, "the executor's work, and on each verification command")
}

// bindNeeds gives a command the flags for what a project's tests need.
func bindNeeds(cmd *cobra.Command) {
	cmd.Flags().StringArray("reach", nil, "open the sandbox to a `HOST`, localhost:PORT or ./FILE (repeatable)")
	cmd.Flags().String("setup", "", "install a worktree's dependencies with `COMMAND`, and remember it")
}

// complete lets the shell offer a flag's values.
func complete(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// widerBound is what lets work go on after an error paused it at a bound, as in "with a higher --budget".
func widerBound(err error) string {
	pause, paused := errors.AsType[*conversation.Pause](err)
	switch {
	case paused && pause.OfTokens:
		return "a higher --token-limit"
	case paused && pause.OfExtra:
		return "a --budget"
	}
	return "a higher --budget"
}
