package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent/process"
	"ultraplan/agent/workspace"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file hands a plan to a process that has no terminal, and stops such a process.

const (
	detachedName = "__detached"
	runningNote  = "It goes on with no terminal. 'ultraplan' shows it, and 'ultraplan stop' ends it."
	// started is all that a detached process prints if it has the plan. Anything else is why it has not.
	started = "started"
)

// handover is what a detached process reads from its input.
type handover struct {
	Dir      string
	Added    []string
	Settings workspace.Settings
	Opening  workspace.Opening
}

func newHandover(options workspace.Options, opening workspace.Opening) handover {
	r := options.Repo
	h := handover{Dir: filepath.Join(r.Root, r.Here), Added: r.Added, Settings: options.Settings, Opening: opening}
	h.Settings.AgentName = "none"
	if options.Agent != nil {
		h.Settings.AgentName = options.Agent.Name()
	}
	return h
}

// start starts the process, and waits until it has the plan, which must not be open.
func (h handover) start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	cmd := exec.Command(self, detachedName)
	cmd.Stdin, cmd.SysProcAttr = bytes.NewReader(data), process.OwnSession()
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start a detached process: %w", err)
	}
	said, _ := bufio.NewReader(out).ReadString('\n') // an early end is told below
	if said = strings.TrimSpace(said); said == started {
		return cmd.Process.Release()
	}
	return errors.New(cmp.Or(said, fmt.Sprintf("the detached process ended at once (%v); run without --detach to see why", cmd.Wait())))
}

func (a *app) detach(options workspace.Options, opening workspace.Opening) error {
	if err := newHandover(options, opening).start(); err != nil {
		return err
	}
	a.progress(runningNote)
	return nil
}

func (a *app) detachedCommand() *cobra.Command {
	return &cobra.Command{
		Use: detachedName, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			holder := a.newHolder(cmd.Context())
			defer holder.close()
			holder.SetOutlives(true)
			holder.leaveScreen()
			if err := a.takeHandover(holder); err != nil {
				a.printf("%s\n", text.Line(err.Error()))
				return errReported
			}
			a.printf("%s\n", started)
			holder.linger()
			return nil
		},
	}
}

func (a *app) takeHandover(holder *holder) error {
	var given handover
	if err := json.NewDecoder(a.stdin).Decode(&given); err != nil {
		return err
	}
	if err := os.Chdir(given.Dir); err != nil {
		return err
	}
	a.settings = given.Settings
	options, err := a.optionsHere(given.Added...)
	if err != nil {
		return err
	}
	if options, err = options.WithAccepted(); err != nil {
		return err
	}
	_, err = holder.Enter(options, given.Opening)
	return err
}

func (a *app) stopCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "stop [NAME]",
		Short: "End a plan's run, with or without a terminal",
		Long: `Have the process that runs a plan save it and exit. 'ultraplan' goes on from there.
NAME is a worktree's, as 'list' shows it. Without one, this checkout's plan is meant,
or else the only one that is running.`,
		Example: "  ultraplan stop\n  ultraplan stop rate-limit-the-public-api\n  ultraplan stop --all",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			return a.stop(cmd.Context(), strings.Join(names, ""), all)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "stop every plan of the repository")
	return cmd
}

func (a *app) stop(ctx context.Context, name string, all bool) error {
	options, err := placedHere(workspace.Options{})
	if err != nil {
		return err
	}
	running := slices.DeleteFunc(workspace.NewBoard(options, nil).Entries(ctx), func(e workspace.Entry) bool { return e.PID == 0 })
	var names []string
	var meant []workspace.Entry
	for _, entry := range running {
		names = append(names, filepath.Base(entry.Top))
		if all || name == filepath.Base(entry.Top) || (name == "" && (len(running) == 1 || entry.Root == options.Repo.Root)) {
			meant = append(meant, entry)
		}
	}
	switch {
	case len(running) == 0:
		a.progress("No plan of this repository is running.")
	case len(meant) == 0:
		return badInput(fmt.Errorf("plans are running in %s; name one, or give --all", text.Line(strings.Join(names, ", "))))
	}
	for _, entry := range meant {
		if err := store.At(entry.Root, options.Trust()).TakeOver(ctx); err != nil {
			return err
		}
		a.progress("Stopped “%s”. Everything was saved.", entry.Plan.Title)
	}
	return nil
}

// namesWorktree reports whether the repository at dir has a worktree of that name.
func namesWorktree(dir, name string) bool {
	r, err := repo.Open(cmp.Or(dir, "."))
	return err == nil && slices.ContainsFunc(r.Worktrees(), func(tree repo.Worktree) bool { return filepath.Base(tree.Top) == name })
}
