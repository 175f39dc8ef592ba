package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ultraplan/agent/workspace"
	"ultraplan/plan/earlier"
	"ultraplan/plan/sys/text"
)

type listCommand struct{ *app }

func newListCommand(a *app) *cobra.Command {
	c := &listCommand{app: a}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list [TASK]",
		Short: "List this project's earlier plans",
		Long: `List the current plan of each worktree, the archive, a task_plan.md here, finalized
deep_planning records, and the plans in ~/.claude/plans/ that are about this project. The
current plan comes first, then the best fit; with a TASK, those that share its
words. Nothing is changed.`,
		Example: `  ultraplan list
  ultraplan list "rate limit"
  ultraplan list --json`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := placedHere(workspace.Options{})
			if err != nil {
				return badInput(err)
			}
			where := whereToLook(strings.Join(args, " "))
			plans, err := earlier.Find(cmd.Context(), options.Repo, where)
			if err != nil {
				return badInput(err)
			}
			plans = withBoard(plans, workspace.NewBoard(options, nil).Entries(cmd.Context()))
			if asJSON {
				return c.printJSON(map[string][]earlier.Plan{"plans": append([]earlier.Plan{}, plans...)})
			}
			c.printPlans(plans, where.Home)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with a preview of each plan")
	return cmd
}

// withBoard says how the current plan stands, and puts those of the other worktrees after it.
func withBoard(plans []earlier.Plan, entries []workspace.Entry) []earlier.Plan {
	at := slices.IndexFunc(plans, func(p earlier.Plan) bool { return p.Kind == earlier.Current })
	var others []earlier.Plan
	for _, entry := range entries {
		if p := entry.Plan; p.Kind != earlier.Current {
			p.Why = text.Line(entry.Words(entry.Finished()))
			others = append(others, p)
		} else if at >= 0 {
			own := &plans[at]
			own.Worktree, own.Branch, own.Running, own.Waiting = p.Worktree, p.Branch, p.Running, p.Waiting
		}
	}
	return slices.Insert(plans, at+1, others...)
}

func (c *listCommand) printPlans(plans []earlier.Plan, home string) {
	if len(plans) == 0 {
		c.progress(`No plans for this project yet. Start one with: ultraplan "your task"`)
		return
	}
	for _, p := range plans {
		path := short(p.Path)
		if rest, ok := strings.CutPrefix(p.Path, home); ok && p.Kind == earlier.Claude {
			path = "~" + rest
		}
		var facts []string
		for _, fact := range []string{p.Status, p.Age(time.Now()), p.Why, p.Problem} {
			if fact != "" {
				facts = append(facts, fact)
			}
		}
		if p.Kind == earlier.InWorktree {
			path = p.Worktree
		}
		if p.Kind == earlier.Archived {
			path = "ultraplan --resume=" + p.Name
		}
		c.printf("%-10s %s\n%10s %s\n%10s %s\n", p.Kind, p.Title, "", strings.Join(facts, ", "), "", text.Line(path))
	}
	c.progress("\nRun ultraplan to resume one of these, or to use it as a reference.")
}
