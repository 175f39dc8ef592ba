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
	"ultraplan/tui/wording"
)

type undoCommand struct {
	*app
	bundle     bundleFlag
	target     work.Target
	keptID     string
	lists, yes bool
}

func newUndoCommand(a *app) *cobra.Command {
	c := &undoCommand{app: a}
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
			switch {
			case !exactlyOne(byNumber, c.target.All, c.target.Redo, c.lists, restores):
				return usageError(cmd, errors.New("undo needs one of a step's number, --all, --redo, --list and --restore"))
			case c.lists, restores:
				return c.kept(cmd.Context(), args)
			case byNumber:
				if c.target.Step, err = strconv.Atoi(strings.Join(args, " ")); err != nil {
					return usageError(cmd, fmt.Errorf("%q is not a step's number", strings.Join(args, " ")))
				}
			}
			return c.undo(cmd.Context())
		},
	}
	c.bundle.bind(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.target.All, "all", false, "take back every step, fix and follow-up")
	flags.StringArrayVar(&c.target.With, "with", nil, "take back the unsure change at `PATH` too (repeatable)")
	flags.BoolVar(&c.target.Redo, "redo", false, "take back the last undo")
	flags.BoolVar(&c.lists, "list", false, "list what has been overwritten or removed, and is kept")
	flags.StringVar(&c.keptID, "restore", "", "bring back what is kept under this `ID`")
	flags.BoolVar(&c.yes, "yes", false, "do not ask first")
	return cmd
}

func (c *undoCommand) undo(ctx context.Context) error {
	found, err := c.bundle.find(ctx)
	if err != nil {
		return err
	}
	target := c.target
	byNumber := !target.All && !target.Redo
	if count := found.Work.Count(); byNumber && (target.Step < 1 || target.Step > count) {
		return badInput(fmt.Errorf("there is no step %d; they run from 1 to %d", target.Step, count))
	}
	if target.With, err = fromRoot(found.Work.Repo.Root, target.With); err != nil {
		return err
	}
	w, err := c.openWork(ctx, found)
	if err != nil {
		return err
	}
	defer w.Close()
	undo, err := w.Work().PlanUndo(ctx, target)
	if err != nil {
		return asInput(err)
	}
	for _, file := range undo.Files {
		c.printf("%s %s\n", file.Verb(), text.Line(file.File))
	}
	for _, warning := range undo.Warnings() {
		c.printf("%s\n", warning)
	}
	if !c.yes {
		c.printf("%s\n", work.UndoLimits)
		if err := c.agree(ctx, undo.Question(), "nothing was undone"); err != nil {
			return err
		}
	}
	if err := w.Work().Undo(undo); err != nil {
		return err
	}
	c.printf("%s\n", undo.Result())
	if err := wording.Stuck(undo); err != nil {
		return err
	}
	if !target.Redo && len(undo.Files) > 0 {
		c.progress("Take that back with: ultraplan undo --redo")
	}
	return nil
}

// kept lists or restores what is kept for this repository, or for the tree of a bundle's execution.
func (c *undoCommand) kept(ctx context.Context, paths []string) error {
	userState, err := disk.UserState()
	if err != nil {
		return err
	}
	in, err := here()
	if found, missing := c.findSettled(ctx, c.bundle); missing == nil {
		in = found.Work.Repo
	} else if c.bundle != "" {
		err = missing
	}
	if err != nil {
		return err
	}
	if !c.lists {
		return c.restore(ctx, in, userState, paths)
	}
	all, err := work.Kept(ctx, in, userState)
	if len(all) == 0 && err == nil {
		c.progress("Nothing is kept: no run has overwritten or removed anything here in the last 90 days.")
	}
	for _, kept := range slices.Backward(all) {
		c.printf("%s  %s  before %s\n", kept.ID, kept.Time.Local().Format("2006-01-02 15:04"), text.Line(kept.By))
		if kept.Commit != "" {
			c.printf("        the branch %s, at %.10s\n", text.Line(kept.Branch), kept.Commit)
		}
		if files := checkpoint.Paths(kept.Files); len(files) > 0 && kept.Dir == in.Root {
			c.printf("        %s\n", text.Few(files))
		} else if len(files) > 0 {
			c.printf("        %s, in %s\n", text.Few(files), text.Line(kept.Dir))
		}
	}
	return err
}

func (c *undoCommand) restore(ctx context.Context, in *repo.Repo, userState disk.Folder, paths []string) error {
	if within, outside := fromRoot(in.Root, paths); outside == nil { // otherwise they are as the list spells them
		paths = within
	}
	restoring, err := work.PlanRestore(ctx, in, userState, c.keptID, paths)
	if err != nil {
		return asInput(err)
	}
	files := checkpoint.OfFiles(restoring.Changes)
	overwrites := false
	for _, file := range files {
		verb := "restore"
		if file.Old.Exists() {
			verb, overwrites = "overwrite", true
		}
		c.printf("%s %s\n", verb, text.Line(short(filepath.Join(restoring.Dir, file.Path))))
	}
	if restoring.Commit != "" {
		c.printf("restore the branch %s\n", text.Line(restoring.Branch))
	}
	if !c.yes && overwrites {
		if err := c.agree(ctx, "Overwrite? What is there now is kept too.", "nothing was restored"); err != nil {
			return err
		}
	}
	keptAs, err := restoring.Restore(ctx)
	if err != nil {
		return err
	}
	c.printf("Restored %s.\n", text.Count(len(files), "file"))
	if keptAs != "" {
		c.progress("Take that back with: ultraplan undo --restore %s", keptAs)
	}
	return nil
}
