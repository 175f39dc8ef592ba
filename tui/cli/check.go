package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/plan/check"
	"ultraplan/plan/follow"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// scopeFlags say what a plan's references are checked against.
type scopeFlags struct {
	root  string
	added []string
}

func (f *scopeFlags) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.root, "root", "", "`DIR` that the plan's paths start from (default: the repository's root)")
	cmd.Flags().StringArrayVar(&f.added, "add-dir", nil, "another `DIR` that the plan may cite (repeatable)")
	_ = cmd.MarkFlagDirname("root")
}

type checkCommand struct {
	*app
	scope               scopeFlags
	strict, fix, asJSON bool
}

func newCheckCommand(a *app) *cobra.Command {
	c := &checkCommand{app: a}
	cmd := &cobra.Command{
		Use:   "check [PLAN]",
		Short: "Check a plan's files, lines and symbols against the repository",
		Long: `Check every file, line and symbol that a markdown plan cites, whoever wrote it.
No agent is needed, and nothing is run. PLAN is .ultraplan/plan.md unless you name
one; - reads standard input. An HTML comment on a line waives its findings.

The exit code is 1 if there are errors, and 0 if there are only warnings.`,
		Example: `  ultraplan check
  ultraplan check docs/plans/billing.md --fix
  ultraplan check ~/.claude/plans/billing.md --root ~/shop --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.check(cmd.Context(), strings.Join(args, ""))
		},
	}
	c.scope.bind(cmd)
	cmd.Flags().BoolVar(&c.strict, "strict", false, "check the plan's shape too, and count its faults as errors")
	cmd.Flags().BoolVar(&c.fix, "fix", false, "renumber the references whose lines have moved")
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print JSON, with every reference")
	return cmd
}

func (c *checkCommand) check(ctx context.Context, name string) error {
	if c.fix && name == "-" {
		return badInput(errors.New("--fix cannot rewrite standard input; name the plan's file"))
	}
	r, err := checkedRepo(name, c.scope)
	if err != nil {
		return badInput(err)
	}
	file, path, err := c.readChecked(r, name)
	if err != nil {
		return badInput(err)
	}
	opts := store.Untrusting(r.Root).CheckOptions(path)
	opts.Strict = c.strict
	report, err := check.Run(ctx, r, file.Text, opts)
	if err != nil {
		return err
	}
	renumbered := 0
	if edits := report.Renumber(); c.fix && len(edits) > 0 {
		if report, err = fixPlan(ctx, r, file, edits, opts); err != nil {
			return err
		}
		renumbered = len(edits)
	}
	switch name {
	case "-":
		name = "<stdin>"
	case "":
		name = short(path)
	}
	if err := c.printCheck(name, report, renumbered); err != nil || report.OK {
		return err
	}
	return errReported
}

// readChecked returns the plan and its real path, which is "" for standard input.
func (c *checkCommand) readChecked(r *repo.Repo, name string) (file text.File, path string, err error) {
	switch name {
	case "-":
		if file, err = text.Read(c.stdin, text.MaxPlan); err != nil {
			err = fmt.Errorf("standard input: %w", err)
		}
		return file, "", err
	case "":
		plans := store.Untrusting(r.Root)
		file, err = plans.Plan()
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("there is no %s; name the plan to check, as in: ultraplan check docs/plan.md", short(plans.PlanPath()))
		}
		return file, plans.PlanPath(), err
	}
	info, err := os.Stat(name)
	if err != nil {
		return file, "", fmt.Errorf("%w; check the plan's path", disk.Explain(name, err))
	}
	if info.IsDir() {
		return file, "", fmt.Errorf("%s is a folder; name the plan's markdown file", name)
	}
	if file, err = text.ReadFile(name, text.MaxPlan); err != nil || !info.Mode().IsRegular() {
		return file, "", err
	}
	path, err = realPath(name)
	return file, path, err
}

// fixPlan renumbers the plan and checks it again. The workbench's record, if
// there is one, follows, so that the next drift is found too.
func fixPlan(ctx context.Context, r *repo.Repo, file text.File, edits []text.Edit, opts check.Options) (check.Report, error) {
	onDisk := follow.NewFile(disk.At(filepath.Dir(opts.PlanPath)), filepath.Base(opts.PlanPath))
	file, err := onDisk.Edit(file, edits, func(text.File) error { return nil })
	if err != nil {
		return check.Report{}, err
	}
	report, err := check.Run(ctx, r, file.Text, opts)
	if err != nil || len(opts.Baseline.Cited) == 0 {
		return report, err
	}
	return report, store.Untrusting(r.Root).SaveBaseline(report.Baseline)
}

func (c *checkCommand) printCheck(name string, report check.Report, renumbered int) error {
	if c.asJSON {
		return c.printJSON(struct {
			check.Report
			Renumbered int `json:"renumbered"`
		}{report, renumbered})
	}
	name = text.Line(name)
	for _, ref := range report.References {
		if c.verbose && ref.Definition != "" {
			c.printf("%s:%d: note: %s:%d: %s\n", name, ref.PlanLine, text.Line(ref.Path), ref.DefinitionLine, text.Line(ref.Definition))
		}
	}
	for _, f := range report.Findings {
		c.printf("%s:%d: %s: %s [%s]\n", name, f.PlanLine, f.Severity, f, f.Rule)
	}
	if note := report.ToCreateNote(len(report.ToCreate)); note != "" {
		c.printf("%s:%d: note: %s\n", name, report.ToCreate[0].PlanLine, note)
	}
	summary := report.Summary()
	if moved := len(report.Renumber()); c.fix {
		summary += fmt.Sprintf(", %d renumbered", renumbered)
	} else if moved > 0 {
		summary += fmt.Sprintf("; --fix renumbers the %d that moved", moved)
	}
	if c.verbose {
		c.printReading(name, report.Reading)
	}
	c.printf("%s\n", summary)
	return nil
}

// printReading shows what the plan is taken to say, and so what would be done with it.
func (c *checkCommand) printReading(name string, reading check.Reading) {
	note := func(line int, words string) { c.printf("%s:%d: note: %s\n", name, line, text.Line(words)) }
	c.printf("%s: note: read as %s\n", name, reading.Summary())
	for _, step := range reading.Steps {
		note(step.PlanLine, fmt.Sprintf("step %d: %s", step.Number, step.Text))
	}
	for _, change := range reading.Changes {
		note(change.PlanLine, change.Action+" "+change.Path)
	}
	for _, command := range reading.Verification {
		note(command.PlanLine, "`"+command.Command+"` is run")
	}
	for _, manual := range reading.NotRun() {
		note(manual.PlanLine, manual.NotRunNote())
	}
	for _, doubt := range reading.Doubts {
		c.printf("%s: note: %s\n", name, text.Line(doubt.Message))
	}
}
