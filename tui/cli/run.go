package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ultraplan/agent/conversation"
	"ultraplan/agent/discover"
	"ultraplan/agent/workspace"
	"ultraplan/bundle"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

type runFlags struct {
	reviewFlags
	sources, preset, out string
}

type runCommand struct {
	*app
	flags runFlags
}

func newRunCommand(a *app) *cobra.Command {
	c := &runCommand{app: a}
	cmd := &cobra.Command{
		Use:   "run TASK",
		Short: "Search the web for the skills, tools and permissions that a task needs",
		Long: `Have an agent put together a bundle for TASK, and then review it.

The agent gets the task, web search and a guarded fetch tool: no file, no shell
and nothing from this folder. Skills and MCP servers that you already have are
offered too, switched off; with --agent none the bundle is made of those alone.
Nothing is installed.`,
		Example: "  ultraplan run \"add a health check\"\n  ultraplan run \"query our Postgres\" --sources mcp,github --out bundles/postgres",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Under the old name, a mistyped command arrives here as a bare task.
			if err := mistypedCommand(cmd.Root(), args); err != nil && cmd.ArgsLenAtDash() != 0 {
				return err
			}
			return c.runTask(cmd.Context(), strings.TrimSpace(strings.Join(args, " ")))
		},
	}
	c.flags.bind(cmd)
	cmd.Flags().StringVar(&c.flags.sources, "sources", "", "`LIST` of places to search, from "+strings.Join(discover.Sources, ",")+" (default: the preset's)")
	cmd.Flags().StringVar(&c.flags.preset, "preset", "wide", "`NAME` of a set of sources: wide for all, or local-only for none")
	cmd.Flags().StringVar(&c.flags.out, "out", "", "`DIR` for the bundle (default: ./ultra-plan/ and the task's name)")
	complete(cmd, "sources", discover.Sources...)
	complete(cmd, "preset", "wide", "local-only")
	_ = cmd.MarkFlagDirname("out")
	return cmd
}

func (c *runCommand) runTask(ctx context.Context, task string) error {
	if task == "" {
		return badInput(errors.New(`the task is empty; say what is to be done, as in: ultraplan run "add a health check"`))
	}
	sources, err := discover.ParseSources(c.flags.sources, c.flags.preset)
	if err != nil {
		return badInput(err)
	}
	options, err := c.optionsHere()
	if err != nil {
		return err
	}
	options.Headless = true
	options, err = c.prepareAgent(ctx, options, c.flags.agentFlags, state.Discovery)
	if err != nil {
		return err
	}
	folder, release, err := newBundleFolder(c.flags.out, task)
	if err != nil {
		return badInput(err)
	}
	found := bundle.Bundle{Task: task}
	if options.Agent == nil {
		c.progress("No agent is used, so the bundle offers only the skills and MCP servers that you already have.")
	} else if found, err = c.discover(ctx, workspace.OpenToDiscover(ctx, options), discover.Request{Task: task, Sources: sources, Dir: folder.Path("")}); err != nil {
		release()
		return err
	}
	found.Offer(workspace.Installed(options.Repo.Root))
	created, err := workspace.CreateBundle(folder, options.Trust(), found)
	if err != nil {
		return err
	}
	c.progress("Wrote %s: %s, %s, %s.", short(folder.Path(bundle.File)),
		text.Count(len(found.Skills), "skill"), text.Count(len(found.Tools), "tool"), text.Count(len(found.Rules), "rule"))
	return c.reviewBundle(ctx, created, options, c.flags.reviewFlags)
}

// newBundleFolder makes the folder before any money is spent on filling it. After
// a failure, release gives up a default folder's name for the next try.
func newBundleFolder(out, task string) (folder disk.Folder, release func(), err error) {
	if out != "" {
		folder = disk.At(out)
		if err := bundle.Vacant(folder, workspace.Records(folder)...); err != nil {
			return folder, nil, err
		}
		return folder, func() {}, folder.Do(true, func(*os.Root) error { return nil })
	}
	parent := disk.At(".").Sub(bundle.Home)
	name, err := bundle.Reserve(parent, task)
	return parent.Sub(name), func() {
		_ = parent.Remove(name)
		_ = os.Remove(parent.Path("")) // only if it is empty
	}, err
}

// discover runs the one search of a searcher.
func (c *runCommand) discover(ctx context.Context, searcher *workspace.Workspace, request discover.Request) (bundle.Bundle, error) {
	defer c.endSearches(searcher)
	start := time.Now()
	request.Progress = func(line string) { c.progress("%4ds  %s", int(time.Since(start).Seconds()), text.Line(line)) }
	found, err := searcher.Discover(ctx, request)
	switch {
	case err == nil:
		return found, nil
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("no bundle came within %s; try again, or raise --timeout", searcher.Options().TimeLimit())
	case conversation.IsOverBudget(err):
		err = fmt.Errorf("%w; try again with %s", err, widerBound(err))
	case conversation.IsPause(err):
		err = fmt.Errorf("%w; try again, or choose another --model", err)
	}
	return found, fmt.Errorf("discovery: %w", err)
}

// endSearches closes a searcher, and says what it cost.
func (c *console) endSearches(searcher *workspace.Workspace) {
	searcher.Close()
	switch cost, subscription := searcher.DiscoveryCost(); {
	case cost.IsZero():
	case subscription:
		c.progress("Discovery used %s at API prices, within your subscription.", cost)
	default:
		c.progress("Discovery cost %s.", cost)
	}
}
