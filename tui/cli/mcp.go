package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ultraplan/plan/serve"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
)

type mcpCommand struct{ *app }

func newMcpCommand(a *app) *cobra.Command {
	c := &mcpCommand{app: a}
	var plansDir string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve deep_planning and the plan checker to an MCP client",
		Long: "Serve the tools deep_planning, list_plans, get_plan and check_plan over standard input and output.\n" +
			"An MCP client starts this command; it is not meant to be typed into.",
		Example: "  claude mcp add ultraplan -- ultraplan mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			r, err := here()
			if err != nil {
				return badInput(err)
			}
			records := store.Untrusting(r.Root).Decisions()
			if dir := cmp.Or(plansDir, os.Getenv("YGGDRASIL_PLANS_DIR")); dir != "" {
				records = disk.At(disk.FromHome(dir, home())) // an MCP client starts a server without a shell
			}
			if _, err := records.List(); err != nil {
				return badInput(fmt.Errorf("folder for records: %w; --plans-dir can name another", err))
			}
			if c.terminal() {
				c.progress("Waiting for an MCP client on standard input; ctrl+d ends. To add it to one, see ultraplan mcp --help.")
			}
			c.detail("records go to %s", records.Path(""))
			return serve.Run(cmd.Context(), c.stdin, c.stdout, serve.Options{
				Root: r.Root, Records: records, Earlier: serve.OriginalFolders(home()), Version: version(),
			})
		},
	}
	cmd.Flags().StringVar(&plansDir, "plans-dir", "", "`DIR` for the records (default: $YGGDRASIL_PLANS_DIR, or .ultraplan/decisions)")
	_ = cmd.MarkFlagDirname("plans-dir")
	return cmd
}
