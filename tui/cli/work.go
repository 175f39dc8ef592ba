package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent/execute"
	"ultraplan/agent/workspace"
	"ultraplan/plan/journal"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// This file opens an execution for diff, undo and commit, which start no agent.

var errNotExecuted = errors.New("nothing has been executed here; run 'ultraplan execute', or name a bundle's folder with --bundle")

// bundleFlag names a bundle folder, or with "" the repository's plan.
type bundleFlag string

func (f *bundleFlag) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(f), "bundle", "", "the execution of the bundle in `DIR`, not of this repository's plan")
}

func (f bundleFlag) args() []string {
	if f == "" {
		return nil
	}
	return []string{string(f)}
}

// read gives the execution as its journal has it, and the folder of that.
func (f bundleFlag) read() (execute.Work, disk.Folder, error) {
	root, folder, err := findBundle(f.args())
	if err != nil {
		return execute.Work{}, folder, err
	}
	if root != "" {
		folder = disk.At(root).Sub(repo.OwnFolder)
	}
	userState, err := disk.UserState()
	if err != nil {
		return execute.Work{}, folder, err
	}
	work, err := execute.ReadWork(journal.Place{Folder: folder, Trust: disk.NewTrust(userState)}, userState)
	return work, folder, err
}

// readWork takes no lease, unless an execution of format 1 has yet to be imported.
func (a *app) readWork(ctx context.Context, bundle bundleFlag) (execute.Work, error) {
	work, _, err := bundle.read()
	if err != nil || work.Origin != nil {
		return work, err
	}
	w, run, err := a.openRun(ctx, bundle)
	if err != nil {
		return work, err
	}
	defer w.Close()
	return run.Work(), nil
}

// openRun opens an execution that has begun. The caller closes the workspace.
func (a *app) openRun(ctx context.Context, bundle bundleFlag) (*workspace.Workspace, *execute.Run, error) {
	work, folder, err := bundle.read()
	if err != nil {
		return nil, nil, err
	}
	nameAgent(&a.settings, "none")
	f := executeFlags{headless: true, external: true}
	f.cwd = execute.ListedDir(folder) // format 1 names it only there
	if work.Origin != nil {
		f.cwd = work.Origin.Dir
	}
	if f.cwd == "" {
		return nil, nil, errNotExecuted
	}
	w, err := a.openForExecution(ctx, bundle.args(), f)
	if err != nil {
		return nil, nil, err
	}
	run, err := w.Execution()
	if err != nil {
		w.Close()
		return nil, nil, err
	}
	return w, run, nil
}

// agree asks a question on a terminal. Without one, or without a yes, it says what was not done.
func (a *app) agree(ctx context.Context, question, otherwise string) error {
	if !a.terminal() {
		return errors.New(otherwise + ", since nobody is there to ask; add --yes")
	}
	if !a.agrees(ctx, question+" [y/N] ") {
		return errors.New(otherwise)
	}
	return nil
}

// keepAsTask removes the command with whose name an unquoted task begins, as in
// `ultraplan undo the rename`. Those commands came after such tasks did.
func keepAsTask(root *cobra.Command, args []string) {
	found, rest, err := root.Find(args)
	if err != nil || !slices.Contains([]string{"diff", "undo", "commit", "stop"}, found.Name()) {
		return
	}
	// A copy parses the flags, since parsing sets them.
	probe, _, _ := Commands().Find([]string{found.Name()})
	probe.FParseErrWhitelist.UnknownFlags = true
	if probe.ParseFlags(rest) != nil {
		return
	}
	words := probe.Flags().Args()
	argument := strings.Join(words, " ")
	_, notNumber := strconv.Atoi(argument)
	dir, _ := probe.Flags().GetString("directory") // every command has it
	takesIt := found.Name() == "undo" && notNumber == nil || found.Name() == "stop" && namesWorktree(dir, argument)
	if len(words) > 0 && !takesIt {
		root.RemoveCommand(found)
	}
}
