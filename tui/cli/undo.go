package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

type undoFlags struct {
	bundle    bundleFlag
	target    work.Target
	restore   string
	list, yes bool
}

func (a *app) undoCommand() *cobra.Command {
	var f undoFlags
	cmd := &cobra.Command{
		Use:   "undo [N]",
		Short: "Take back what a step changed, or bring back what was overwritten",
		Long: `Take back what step N changed, by tools and by commands, and open its box. Fixes and
follow-ups are numbered on from the plan's steps. Your own changes stay, and git is not
touched. A file that merely changed during a command is unsure: it stays too, unless it
was deleted or you name it.

Whatever the agent, an undo, a commit, a merge or a worktree's removal overwrote or removed
is kept for 90 days. --restore brings back all of one entry, or the paths that follow.`,
		Example: "  ultraplan undo 2\n  ultraplan undo --all --yes\n  ultraplan undo --redo\n  ultraplan undo --list\n  ultraplan undo --restore 3fa9c1 data/dev.db",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			restores := cmd.Flags().Changed("restore")
			byNumber := len(args) > 0 && !restores
			chosen := slices.DeleteFunc([]bool{byNumber, f.target.All, f.target.Redo, f.list, restores}, func(set bool) bool { return !set })
			switch {
			case len(chosen) != 1:
				return usageError(cmd, errors.New("undo needs one of a step's number, --all, --redo, --list and --restore"))
			case f.list, restores:
				return a.kept(cmd.Context(), f, args)
			case byNumber:
				if f.target.Step, err = strconv.Atoi(strings.Join(args, " ")); err != nil {
					return usageError(cmd, fmt.Errorf("%q is not a step's number", strings.Join(args, " ")))
				}
			}
			return a.undo(cmd.Context(), f)
		},
	}
	f.bundle.bind(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.target.All, "all", false, "take back every step, fix and follow-up")
	flags.StringArrayVar(&f.target.With, "with", nil, "take back the unsure change at `PATH` too (repeatable)")
	flags.BoolVar(&f.target.Redo, "redo", false, "take back the last undo")
	flags.BoolVar(&f.list, "list", false, "list what has been overwritten or removed, and is kept")
	flags.StringVar(&f.restore, "restore", "", "bring back what is kept under this `ID`")
	flags.BoolVar(&f.yes, "yes", false, "do not ask first")
	return cmd
}

func (a *app) undo(ctx context.Context, f undoFlags) error {
	found, err := f.bundle.find(ctx)
	if err != nil {
		return err
	}
	target := f.target
	if count := found.Count(); !target.All && !target.Redo && (target.Step < 1 || target.Step > count) {
		return badInput(fmt.Errorf("there is no step %d; they run from 1 to %d", target.Step, count))
	}
	if target.With, err = fromRoot(found.Repo.Root, target.With); err != nil {
		return err
	}
	w, err := a.openWork(ctx, found)
	if err != nil {
		return err
	}
	defer w.Close()
	undo, err := w.Work().PlanUndo(ctx, target)
	if err != nil {
		return asInput(err)
	}
	for _, file := range undo.Files {
		a.printf("%s %s\n", file.Verb(), text.Line(file.File))
	}
	for _, warning := range undo.Warnings() {
		a.printf("%s\n", warning)
	}
	if !f.yes {
		a.printf("%s\n", work.UndoLimits)
		if err := a.agree(ctx, undo.Question(), "nothing was undone"); err != nil {
			return err
		}
	}
	if err := w.Work().Undo(undo); err != nil {
		return err
	}
	a.printf("%s\n", undo.Result())
	if len(undo.Stuck) > 0 {
		return fmt.Errorf("%s could not be restored; move what is in its way, and see 'ultraplan undo --list'", text.Few(undo.Stuck))
	}
	if !target.Redo && len(undo.Files) > 0 {
		a.progress("Take that back with: ultraplan undo --redo")
	}
	return nil
}

// kept lists or restores what is kept for this repository, or for the tree of a bundle's execution.
func (a *app) kept(ctx context.Context, f undoFlags, paths []string) error {
	userState, err := disk.UserState()
	if err != nil {
		return err
	}
	in, err := here()
	if found, missing := a.findSettled(ctx, f.bundle); missing == nil {
		in = found.Repo
	} else if f.bundle != "" {
		err = missing
	}
	if err != nil {
		return err
	}
	if !f.list {
		return a.restore(ctx, in, userState, f, paths)
	}
	all, err := work.Kept(in, userState)
	if len(all) == 0 && err == nil {
		a.progress("Nothing is kept: no run has overwritten or removed anything here in the last 90 days.")
	}
	for _, kept := range slices.Backward(all) {
		a.printf("%s  %s  before %s\n", kept.ID, kept.Time.Local().Format("2006-01-02 15:04"), text.Line(kept.By))
		if kept.Commit != "" {
			a.printf("        the branch %s, at %.10s\n", text.Line(kept.Branch), kept.Commit)
		}
		if files := checkpoint.Paths(kept.Files); len(files) > 0 && kept.Dir == in.Root {
			a.printf("        %s\n", text.Few(files))
		} else if len(files) > 0 {
			a.printf("        %s, in %s\n", text.Few(files), text.Line(kept.Dir))
		}
	}
	return err
}

func (a *app) restore(ctx context.Context, in *repo.Repo, userState disk.Folder, f undoFlags, paths []string) error {
	if within, outside := fromRoot(in.Root, paths); outside == nil { // otherwise they are as the list spells them
		paths = within
	}
	restoring, err := work.PlanRestore(ctx, in, userState, f.restore, paths)
	if err != nil {
		return asInput(err)
	}
	files := checkpoint.OfFiles(restoring.Changes)
	for _, c := range files {
		verb := "restore"
		if c.Old.Exists() {
			verb = "overwrite"
		}
		a.printf("%s %s\n", verb, text.Line(short(filepath.Join(restoring.Dir, c.Path))))
	}
	if restoring.Commit != "" {
		a.printf("restore the branch %s\n", text.Line(restoring.Branch))
	}
	if !f.yes && slices.ContainsFunc(files, func(c checkpoint.Change) bool { return c.Old.Exists() }) {
		if err := a.agree(ctx, "Overwrite? What is there now is kept too.", "nothing was restored"); err != nil {
			return err
		}
	}
	keptAs, err := restoring.Restore(ctx)
	if err != nil {
		return err
	}
	a.printf("Restored %s.\n", text.Count(len(files), "file"))
	if keptAs != "" {
		a.progress("Take that back with: ultraplan undo --restore %s", keptAs)
	}
	return nil
}
