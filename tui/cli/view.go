package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"ultraplan/plan/attach"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/frame"
	"ultraplan/tui/planfile"
)

type viewCommand struct{ *app }

func newViewCommand(a *app) *cobra.Command {
	c := &viewCommand{app: a}
	var flags scopeFlags
	cmd := &cobra.Command{
		Use:   "view [PLAN]",
		Short: "Read any plan file, live, with its check",
		Long: `View shows a plan while another tool writes it, with the check's marks, the cited
code and what changed at each save. On quitting it prints your comments as markdown,
ready to paste to any agent. It leaves nothing in the plan's folder.

PLAN is .ultraplan/plan.md unless named. Its references are checked against the
repository that holds it, or else the one that you are in.`,
		Example: `  ultraplan view docs/plan.md
  ultraplan view ~/.claude/plans/rate-limit.md > comments.md`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := viewOptions(strings.Join(args, ""), flags)
			if err != nil {
				return badInput(err)
			}
			return c.view(cmd.Context(), options)
		},
	}
	flags.bind(cmd)
	return cmd
}

// viewOptions finds the plan and its repository as check does.
func viewOptions(name string, flags scopeFlags) (options planfile.Options, err error) {
	options.Repo, err = checkedRepo(name, flags)
	if err != nil {
		return options, err
	}
	plans := store.Untrusting(options.Repo.Root)
	options.Path = name
	if name == "" {
		// The viewer follows links, which is right only for a path that the user named.
		if _, err := plans.Plan(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return options, err
		}
		options.Path = short(plans.PlanPath())
	}
	path, _ := realPath(options.Path) // the viewer says why a path leads nowhere
	options.Check = plans.CheckOptions(path)
	options.State, err = disk.UserState()
	return options, err
}

func (c *viewCommand) view(ctx context.Context, options planfile.Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	host := &frame.Host{Files: &attach.Source{Repo: options.Repo, Home: home()}}
	pane, err := planfile.Open(ctx, host, options)
	if err != nil {
		return badInput(err)
	}
	// When the comments go to a file or a pipe, the screen is drawn on standard error.
	if stdout := os.Stdout; !term.IsTerminal(stdout.Fd()) {
		os.Stdout = os.Stderr
		defer func() { os.Stdout = stdout }()
	}
	if !c.terminal() {
		return badInput(errors.New("view needs a terminal; without one, 'ultraplan check' gives the plan's findings"))
	}
	shown := c.show(ctx, host, frame.Alone("view", options.Path, pane))
	// A signal may mean that nobody is left to read them, so they stay for the next run.
	keep := ctx.Err() != nil
	return errors.Join(shown, pane.Finish(keep, func(batch string) error {
		_, err := io.WriteString(c.stdout, text.Safe(batch))
		return err
	}))
}
