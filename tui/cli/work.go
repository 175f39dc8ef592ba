package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ultraplan/agent/conversation"
	"ultraplan/agent/workspace"
	"ultraplan/bundle"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// This file opens an execution for diff, undo, commit and finish, which need no approval and start no agent.

// bundleFlag names a bundle folder, or with "" the repository's plan.
type bundleFlag string

func (f *bundleFlag) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(f), "bundle", "", "the execution of the bundle in `DIR`, not of this repository's plan")
}

// find reads the execution, and takes no lease.
func (f bundleFlag) find(ctx context.Context) (workspace.Executed, error) {
	userState, err := disk.UserState()
	if err != nil {
		return workspace.Executed{}, err
	}
	var args []string
	if f != "" {
		if _, err := os.Stat(string(f)); err != nil {
			return workspace.Executed{}, badInput(fmt.Errorf("--bundle %w; name a bundle's folder", disk.Explain(string(f), err)))
		}
		args = []string{string(f)}
	} else if found, err := findInWorkbench(ctx, userState); !errors.Is(err, workspace.ErrNotExecuted) {
		return found, err
	}
	root, folder, err := findBundle(args)
	if err != nil {
		return workspace.Executed{}, err
	}
	if root != "" {
		folder = disk.At(root).Sub(repo.OwnFolder)
	}
	return workspace.FindExecuted(ctx, folder, userState)
}

// findSettled reads the execution, once what a kill cut short has been finished.
func (a *app) findSettled(ctx context.Context, f bundleFlag) (workspace.Executed, error) {
	found, err := f.find(ctx)
	if err != nil || !found.WasCutShort() {
		return found, err
	}
	w, err := a.openWork(ctx, found)
	if err != nil {
		return found, err
	}
	w.Close()
	return f.find(ctx)
}

// findInWorkbench looks from the working directory up to the root, since git clean may have taken .ultraplan/ away.
func findInWorkbench(ctx context.Context, userState disk.Folder) (workspace.Executed, error) {
	in, err := here()
	if err != nil || disk.At(".").Exists(bundle.File) {
		return workspace.Executed{}, cmp.Or(err, workspace.ErrNotExecuted)
	}
	for dir := filepath.Join(in.Root, in.Here); ; dir = filepath.Dir(dir) {
		found, err := workspace.FindExecuted(ctx, disk.At(dir).Sub(repo.OwnFolder), userState)
		if !errors.Is(err, workspace.ErrNotExecuted) || dir == in.Root {
			return found, err
		}
	}
}

// openWork takes the lease of an execution, and says what it finishes that a kill cut short. The caller closes the workspace.
func (a *app) openWork(ctx context.Context, found workspace.Executed) (*workspace.Workspace, error) {
	options, err := placed(workspace.Options{Settings: a.settings, Headless: true}, found.Work.Repo)
	if err != nil {
		return nil, err
	}
	w, err := found.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, entry := range w.Snapshot().Run.Feed {
		if entry.Kind == conversation.Warning {
			a.warn("%s", text.Line(entry.Text))
		}
	}
	return w, nil
}

// fromRoot spells from a root the paths that the user gave from the working directory.
func fromRoot(root string, paths []string) (within []string, err error) {
	for _, path := range paths {
		dir, err := filepath.EvalSymlinks(".")
		if err == nil {
			dir, err = filepath.Abs(dir)
		}
		if err != nil {
			return nil, err
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		name, inside := disk.Within(root, filepath.Clean(path))
		if !inside || name == "." {
			return nil, badInput(work.BadPath{Path: path, Problem: "is not a file or a folder within " + root})
		}
		within = append(within, filepath.ToSlash(name))
	}
	return within, nil
}

// asInput makes the error of a path that the user gave one of bad input.
func asInput(err error) error {
	if errors.As(err, new(work.BadPath)) {
		return badInput(err)
	}
	return err
}

// keepAsTask removes the command with whose name an unquoted task begins, as in
// `ultraplan undo the rename`. Those commands came after such tasks did.
func keepAsTask(root *cobra.Command, args []string) {
	found, rest, err := root.Find(args)
	if err != nil || !slices.Contains([]string{"diff", "log", "undo", "commit", "finish", "stop", "next"}, found.Name()) {
		return
	}
	// A copy parses the flags, since parsing sets them.
	probe, _, _ := Commands().Find([]string{found.Name()})
	probe.FParseErrWhitelist.UnknownFlags = true
	if probe.ParseFlags(rest) != nil || probe.Flags().NArg() == 0 {
		return
	}
	words := probe.Flags().Args()
	argument := strings.Join(words, " ")
	_, notNumber := strconv.Atoi(argument)
	dir, _ := probe.Flags().GetString("directory") // every command has it
	takesIt := slices.Contains([]string{"stop", "finish"}, found.Name()) && namesWorktree(dir, argument)
	hasOwnFlag := false
	probe.Flags().Visit(func(given *pflag.Flag) {
		hasOwnFlag = hasOwnFlag || (root.Flags().Lookup(given.Name) == nil && root.PersistentFlags().Lookup(given.Name) == nil)
	})
	if !takesIt && !hasOwnFlag && notNumber != nil { // a mistaken step number must not start a plan
		root.RemoveCommand(found)
	}
}
