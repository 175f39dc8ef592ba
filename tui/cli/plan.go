package cli

import "github.com/spf13/cobra"

func (a *app) planCommand() *cobra.Command {
	return &cobra.Command{Use: "ultraplan [TASK]", Short: "Plan a code change before an agent makes it", Args: cobra.ArbitraryArgs}
}
