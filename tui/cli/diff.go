package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

type diffCommand struct {
	*app
	bundle     bundleFlag
	step       int
	stat, json bool
}

func newDiffCommand(a *app) *cobra.Command {
	c := &diffCommand{app: a}
	cmd := &cobra.Command{
		Use:   "diff",
		Short: "Print what the execution has changed, as a patch",
		Long: `Print what the execution has changed so far, as a patch that git apply takes.

Your own changes, from before the run and since, are not in it, but for a hand edit of
the run's lines. --stat and --json also list yours since the run began, and the unsure
ones. It works while the plan is open or running elsewhere.`,
		Example: "  ultraplan diff --stat\n  ultraplan diff --step 2\n  ultraplan diff > change.patch",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("step") && c.step < 1 {
				return usageError(cmd, errStepNumber)
			}
			return c.diff(cmd.Context())
		},
	}
	c.bundle.bind(cmd)
	cmd.Flags().IntVar(&c.step, "step", 0, "only step `N`; fixes and follow-ups are numbered on from the plan's steps")
	cmd.Flags().BoolVar(&c.stat, "stat", false, "list the files with their counts")
	cmd.Flags().BoolVar(&c.json, "json", false, "list the files as JSON")
	return cmd
}

// changedFile is a file in the JSON of `diff`.
type changedFile struct {
	Path    string            `json:"path"`
	OldPath string            `json:"old_path,omitempty"`
	Action  checkpoint.Action `json:"action"`
	By      work.Owner        `json:"by"`
	Ignored bool              `json:"ignored,omitempty"`
	Planned bool              `json:"planned"`
	Steps   []int             `json:"steps"`
	Added   int               `json:"added"`
	Removed int               `json:"removed"`
	Binary  bool              `json:"binary,omitempty"`
}

func (c *diffCommand) diff(ctx context.Context) error {
	found, err := c.findSettled(ctx, c.bundle)
	if err != nil {
		return err
	}
	w := found.Work
	if c.step > w.Count() {
		return noSuchStep(c.step, w.Count())
	}
	changes, err := w.Differ().Changes(ctx, work.Scope{Step: c.step})
	var others []work.File
	if err == nil && c.step == 0 {
		others, err = w.Differ().Others(ctx, changes)
	}
	switch {
	case err != nil:
		return err
	case c.json:
		return c.printJSON(struct {
			Files []changedFile `json:"files"`
		}{changedFiles(slices.Concat(changes.Files, others))})
	case c.stat:
		c.printStat(changes, others)
		return nil
	}
	var unsure []string
	for _, file := range others {
		if file.Owner == work.Unsure {
			unsure = append(unsure, file.Path)
		}
	}
	if len(unsure) > 0 {
		c.warn("Note: %s changed during a command, perhaps by your hand, so it is left out.", text.Few(unsure))
	}
	patch, err := w.Differ().Patch(ctx, changes)
	if term.IsTerminal(os.Stdout.Fd()) {
		c.printf("%s", patch) // a terminal gets no file's escapes
		return err
	}
	_, errWrite := io.WriteString(c.stdout, patch)
	return cmp.Or(err, errWrite)
}

func changedFiles(all []work.File) []changedFile {
	files := []changedFile{}
	for _, f := range all {
		file := changedFile{
			Path: f.Path, Action: f.Action(), By: f.Owner, Ignored: f.Ignored, Planned: f.Planned, Steps: append([]int{}, f.Steps...),
			Added: f.Added, Removed: f.Removed, Binary: f.Binary,
		}
		if f.Action() == checkpoint.Rename {
			file.OldPath = f.OldPath
		}
		files = append(files, file)
	}
	return files
}

func (c *diffCommand) printStat(changes work.Changes, others []work.File) {
	for _, f := range changes.Files {
		facts := cmp.Or(f.Authors(), "moved since")
		if !f.Planned {
			facts += "; not in the plan"
		}
		c.printFile(f, facts)
	}
	c.printf("%s\n", changes.Size())
	for i, f := range others {
		if i == 0 {
			c.printf("\nNot the run's, and so in no commit unless you take it in:\n")
		}
		facts := "yours"
		if f.Owner == work.Unsure {
			facts = "unsure: during " + cmp.Or(f.By, "a verification")
		}
		c.printFile(f, facts)
	}
}

func (c *diffCommand) printFile(f work.File, facts string) {
	name, counts := text.Line(f.Path), fmt.Sprintf("+%d -%d", f.Added, f.Removed)
	if f.Action() == checkpoint.Rename {
		name = text.Line(f.OldPath) + " => " + name
	}
	if f.Binary {
		counts = "binary"
	}
	if f.Ignored {
		facts += "; git ignores it"
	}
	if f.Pick != "" {
		facts += "; ticked " + string(f.Pick)
	}
	c.printf("%-6s %11s  %s  (%s)\n", f.Action(), counts, name, facts)
}
