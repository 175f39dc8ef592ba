package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"ultraplan/agent/execute"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
)

type diffFlags struct {
	bundle     bundleFlag
	step       int
	stat, json bool
}

func (a *app) diffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use:   "diff",
		Short: "Print what the execution has changed, as a patch",
		Long: `Print what the execution has changed so far, as a patch that git apply takes.

Your own changes, from before the run and since, are not in it. It works while
the plan is open or running elsewhere.`,
		Example: "  ultraplan diff --stat\n  ultraplan diff --step 2\n  ultraplan diff > change.patch",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("step") && f.step < 1 {
				return usageError(cmd, errors.New("--step takes a step's number, from 1"))
			}
			return a.diff(cmd.Context(), f)
		},
	}
	f.bundle.bind(cmd)
	cmd.Flags().IntVar(&f.step, "step", 0, "only step `N`; fixes and follow-ups are numbered on from the plan's steps")
	cmd.Flags().BoolVar(&f.stat, "stat", false, "list the files with their counts")
	cmd.Flags().BoolVar(&f.json, "json", false, "list the files as JSON")
	return cmd
}

// changedFile is a file in the JSON of `diff`.
type changedFile struct {
	Path    string            `json:"path"`
	OldPath string            `json:"old_path,omitempty"`
	Action  checkpoint.Action `json:"action"`
	Planned bool              `json:"planned"`
	Steps   []int             `json:"steps"`
	Added   int               `json:"added"`
	Removed int               `json:"removed"`
	Binary  bool              `json:"binary,omitempty"`
}

func (a *app) diff(ctx context.Context, f diffFlags) error {
	work, err := a.readWork(ctx, f.bundle)
	if err != nil {
		return err
	}
	if f.step > work.Count() {
		return badInput(fmt.Errorf("there is no step %d; they run from 1 to %d", f.step, work.Count()))
	}
	changes, err := work.Changes(ctx, execute.Scope{Step: f.step})
	if err != nil {
		return err
	}
	for _, file := range changes.Unrecorded {
		a.warn("Note: %s changed too, but is %s, so it is left out.", text.Line(file.Path), file.Reason)
	}
	switch {
	case f.json:
		return a.printJSON(struct {
			Files []changedFile `json:"files"`
		}{changedFiles(changes)})
	case f.stat:
		a.printStat(changes)
		return nil
	}
	files := make([]checkpoint.File, len(changes.Files))
	for i, file := range changes.Files {
		files[i] = file.File
	}
	if !term.IsTerminal(os.Stdout.Fd()) {
		return work.Store.WritePatch(ctx, a.stdout, files)
	}
	var patch strings.Builder // a terminal gets no file's escapes
	err = work.Store.WritePatch(ctx, &patch, files)
	a.printf("%s", patch.String())
	return err
}

func changedFiles(changes execute.Changes) []changedFile {
	files := []changedFile{}
	for _, f := range changes.Files {
		file := changedFile{
			Path: f.Path, Action: f.Action(), Planned: f.Planned, Steps: append([]int{}, f.Steps...),
			Added: f.Added, Removed: f.Removed, Binary: f.Binary,
		}
		if f.Action() == checkpoint.Rename {
			file.OldPath = f.OldPath
		}
		files = append(files, file)
	}
	return files
}

func (a *app) printStat(changes execute.Changes) {
	for _, f := range changes.Files {
		name := text.Line(f.Path)
		counts := fmt.Sprintf("+%d -%d", f.Added, f.Removed)
		unplanned := ""
		if f.Action() == checkpoint.Rename {
			name = text.Line(f.OldPath) + " => " + name
		}
		if f.Binary {
			counts = "binary"
		}
		if !f.Planned {
			unplanned = "; not in the plan"
		}
		a.printf("%-6s %11s  %s  (%s%s)\n", f.Action(), counts, name, cmp.Or(f.By, "moved since"), unplanned)
	}
	a.printf("%s\n", changes.Size())
}
