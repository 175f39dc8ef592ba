package cli

import (
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"ultraplan/agent/conversation"
)

// budgetFlag is --budget and --token-limit.
type budgetFlag struct {
	usd    float64
	tokens int64
}

func (f *budgetFlag) bind(cmd *cobra.Command, work string) {
	cmd.Flags().Float64Var(&f.usd, "budget", 0, "pause the agents once "+work+" has cost `USD`")
	cmd.Flags().Int64Var(&f.tokens, "token-limit", 0, "pause an agent that reports no cost once "+work+" has used `TOKENS`")
}

// orConfigured takes the config's value for each flag that is not given.
func (f *budgetFlag) orConfigured(cmd *cobra.Command, c config) {
	if !cmd.Flags().Changed("budget") {
		f.usd = c.Budget
	}
	if !cmd.Flags().Changed("token-limit") {
		f.tokens = c.TokenLimit
	}
}

// of is the budget of a lane, or with "" of the whole plan.
func (f budgetFlag) of(lane string) (conversation.Budget, error) {
	budget := conversation.Budget{USD: f.usd, Tokens: f.tokens, Lane: lane}
	return budget, badInput(checkBudget(budget))
}

func checkBudget(b conversation.Budget) error {
	if b.USD < 0 || math.IsNaN(b.USD) || math.IsInf(b.USD, 0) {
		return fmt.Errorf("the budget is %v; give US dollars above 0, or 0 for no limit", b.USD)
	}
	if b.Tokens < 0 {
		return fmt.Errorf("the token limit is %d; give a number above 0, or 0 for no limit", b.Tokens)
	}
	return nil
}

// flagToRaise is the flag of the bound at which an error paused.
func flagToRaise(err error) string {
	if pause, paused := errors.AsType[*conversation.Pause](err); paused && pause.OfTokens {
		return "--token-limit"
	}
	return "--budget"
}
