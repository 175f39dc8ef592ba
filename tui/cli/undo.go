package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"ultraplan/agent/execute"
	"ultraplan/plan/sys/text"
)

func (a *app) undoCommand() *cobra.Command {
	var bundle bundleFlag
	var target execute.UndoTarget
	var yes bool
	cmd := &cobra.Command{
		Use:   "undo [N]",
		Short: "Take back what a step changed, or all that the execution did",
		Long: `Take back what step N changed, by tools and by commands, and open its box.

` + execute.UndoLimits + `
Fixes and follow-ups are numbered on from the plan's steps.`,
		Example: "  ultraplan undo 2\n  ultraplan undo --all --yes\n  ultraplan undo --redo",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if target.All && target.Redo || (target.All || target.Redo) == (len(args) == 1) {
				return usageError(cmd, errors.New("undo needs one of a step's number, --all and --redo"))
			}
			if len(args) == 1 {
				target.Step, err = strconv.Atoi(args[0])
				if err != nil {
					return usageError(cmd, fmt.Errorf("%q is not a step's number", args[0]))
				}
			}
			return a.undo(cmd.Context(), bundle, target, yes)
		},
	}
	bundle.bind(cmd)
	cmd.Flags().BoolVar(&target.All, "all", false, "take back every step, fix and follow-up")
	cmd.Flags().BoolVar(&target.Redo, "redo", false, "take back the last undo")
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask first")
	return cmd
}

func (a *app) undo(ctx context.Context, bundle bundleFlag, target execute.UndoTarget, yes bool) error {
	w, run, err := a.openRun(ctx, bundle)
	if err != nil {
		return err
	}
	defer w.Close()
	if count := run.Work().Count(); !target.All && !target.Redo && (target.Step < 1 || target.Step > count) {
		return badInput(fmt.Errorf("there is no step %d; they run from 1 to %d", target.Step, count))
	}
	planned, err := run.PlanUndo(ctx, target)
	if err != nil {
		return err
	}
	for _, file := range planned.Files {
		a.printf("%s %s\n", file.Verb(), text.Line(file.File))
		if file.KeptAt != "" {
			a.printf("  It has changed since, in the same lines. A copy is kept as %s\n", short(file.KeptAt))
		}
	}
	for _, file := range planned.Unrecorded {
		a.printf("leave %s, which is %s\n", text.Line(file.Path), file.Reason)
	}
	if !yes {
		a.printf("%s\n", execute.UndoLimits)
		if err := a.agree(ctx, planned.Question(target.Redo), "nothing was undone"); err != nil {
			return err
		}
	}
	done, err := run.Undo(target)
	if err != nil {
		return err
	}
	a.printf("%s\n", done.Result(target.Redo))
	if len(done.Left) > 0 {
		return fmt.Errorf("%s changed meanwhile or has something in its way, and is left as it is; see to it by hand", text.Line(done.Left[0]))
	}
	if !target.Redo {
		a.progress("Take that back with: ultraplan undo --redo")
	}
	return nil
}
