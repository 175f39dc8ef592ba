package cli

import (
	"github.com/spf13/cobra"

	"ultraplan/agent/conversation"
)

// budgetFlag is --budget for a command that has one lane of work.
type budgetFlag struct{ usd float64 }

func (f *budgetFlag) bind(cmd *cobra.Command, work string) {
	cmd.Flags().Float64Var(&f.usd, "budget", 0, "pause the agent once "+work+" has cost `USD`")
}

// of is the budget of a lane.
func (f budgetFlag) of(lane string) (conversation.Budget, error) {
	return conversation.Budget{USD: f.usd, Lane: lane}, badInput(checkBudget(f.usd))
}
