package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ultraplan/agent/environ"
	"ultraplan/agent/planning"
	"ultraplan/agent/workspace"
	"ultraplan/plan"
	"ultraplan/plan/attach"
	"ultraplan/plan/earlier"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/tui"
	"ultraplan/tui/keys"
)

// resumeCurrent is the value of a bare --resume.
const resumeCurrent = "current"

type planFlags struct {
	agentFlags
	apart                          apartFlags
	size, file, resume             string
	added, attached                []string
	quick, fresh, headless, asJSON bool
}

type planCommand struct {
	*app
	flags planFlags
	next  bool // it plans a task's next stage
}

func newPlanCommand(a *app) *cobra.Command {
	c := &planCommand{app: a}
	cmd := &cobra.Command{
		Use:   "ultraplan [TASK]",
		Short: "Plan a code change before an agent makes it",
		Long: `Plan a code change before an agent makes it.

An agent interviews you, explores, weighs designs and writes a short plan in
.ultraplan/plan.md, without changing anything else. Every file, line and symbol
that it cites is checked. Once you approve, the plan is executed step by step.
With no agent, a search of the repository gives an outline for you to finish.
With no TASK, earlier plans are offered.`,
		Example: `  ultraplan "rate-limit the public API"
  ultraplan -C ~/shop --quick "fix the rounding of totals"
  ultraplan --agent none "add a flag to hide the clock"
  ultraplan --worktree --detach "cache the price list"
  ultraplan --headless --json --file task.md
  ultraplan --resume`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := mistypedCommand(cmd, args); err != nil && cmd.ArgsLenAtDash() != 0 {
				return err
			}
			// A flag whose value is optional does not take the word after it.
			nameThenTask := len(args) == 2 && args[0] == text.Slug(args[0]) && strings.Contains(args[1], " ")
			if c.flags.apart.worktree == namedByTask && nameThenTask {
				c.flags.apart.worktree, args = args[0], args[1:]
			}
			return c.plan(cmd.Context(), args)
		},
	}
	c.bind(cmd)
	f := cmd.Flags()
	f.StringVar(&c.flags.file, "file", "", "read the task from `PATH`, or with - from standard input")
	f.StringVar(&c.flags.resume, "resume", "", "continue the current plan, or take up the file or the listed plan `NAME`")
	f.Lookup("resume").NoOptDefVal = resumeCurrent
	return cmd
}

// bind declares the flags that hold for any new plan.
func (c *planCommand) bind(cmd *cobra.Command) {
	c.flags.bind(cmd, "the plan")
	bindReviewer(cmd)
	bindExecution(cmd)
	c.flags.apart.bind(cmd)
	f := cmd.Flags()
	f.StringVar(&c.flags.size, "size", "", "`SIZE` of the task: simple, medium, complex or major (default: the lead judges)")
	f.BoolVar(&c.flags.quick, "quick", false, "plan with one agent, in a shorter format")
	f.StringArrayVar(&c.flags.added, "add-dir", nil, "another `DIR` that agents may read and the plan may cite (repeatable)")
	f.StringArrayVar(&c.flags.attached, "attach", nil, "show the agents the image or file at `PATH` (repeatable)")
	f.BoolVar(&c.flags.fresh, "fresh", false, "archive the current plan and start anew")
	f.BoolVar(&c.flags.headless, "headless", false, "open no screen: assume the answers, and stop before approval")
	f.BoolVar(&c.flags.asJSON, "json", false, "as --headless, and print the result as JSON")
	_ = cmd.MarkFlagDirname("add-dir")
	complete(cmd, "size", "simple", "medium", "complex", "major")
}

func (f planFlags) validate() error {
	switch {
	case f.size != "" && !slices.Contains(state.Sizes, state.Size(f.size)):
		return fmt.Errorf("there is no size %q; use simple, medium, complex or major", f.size)
	case f.fresh && f.resume != "":
		return errors.New("--fresh and --resume contradict each other; give one")
	case f.apart.detach && (f.headless || f.asJSON):
		return errors.New("--detach waits for your answers, and --headless and --json assume them; give one")
	case f.quick && f.size != "":
		return errors.New("--quick plans with one agent, so it has no --size; give one")
	}
	return nil
}

func (c *planCommand) readTask(args []string, file string) (string, error) {
	task := strings.TrimSpace(strings.Join(args, " "))
	switch {
	case file == "" && len(args) > 0 && task == "":
		return "", errors.New(`the task is empty; describe the change, as in: ultraplan "add a flag to hide the clock"`)
	case file == "":
		return strings.ToValidUTF8(task, "\ufffd"), nil
	case len(args) > 0:
		return "", errors.New("the task is given twice, as an argument and by --file; give one")
	}
	task, err := c.readWords(file)
	if err != nil {
		return "", fmt.Errorf("--file: %w; name a text file that holds the task", err)
	}
	return task, nil
}

// readWords gives the text of a file, or for "-" of standard input.
func (a *app) readWords(file string) (string, error) {
	const limit = 1 << 20
	var read text.File
	var err error
	if file == "-" {
		read, err = text.Read(a.stdin, limit)
	} else {
		read, err = text.ReadFile(file, limit)
	}
	words := strings.TrimSpace(read.Text)
	if err == nil && words == "" {
		err = fmt.Errorf("%s is empty", file)
	}
	return words, err
}

func (c *planCommand) plan(ctx context.Context, args []string) error {
	if err := c.flags.validate(); err != nil {
		return badInput(err)
	}
	words, err := c.readTask(args, c.flags.file)
	if err != nil {
		return badInput(err)
	}
	options, err := c.optionsHere(c.flags.added...)
	if err != nil {
		return err
	}
	if c.flags.file == "-" { // what is piped in is often a log
		words = environ.MaskIn(options.Repo.Root, os.Environ()).Text(words)
	}
	c.flags.asksNobody = c.flags.headless || c.flags.asJSON || !c.terminal()
	options.Headless = c.flags.asksNobody || c.flags.apart.detach
	if c.flags.apart.worktree != "" {
		if err := options.Repo.Brancher().Branchable(ctx); err != nil {
			return badInput(err)
		}
		// The plan in this checkout is not in a new task's way.
		c.flags.fresh = c.flags.fresh || (c.flags.resume == "" && !c.next)
	}
	task := planning.Task{Text: words, Quick: c.flags.quick, Size: state.Size(c.flags.size)}
	opening, err := c.opening(ctx, options, task)
	if err != nil {
		return err
	}
	if opening != nil && options.KeptBranch(ctx, *opening) != nil {
		c.flags.apart.worktree = namedByTask
	}
	c.flags.hasHeader, c.flags.opening = !options.Headless, opening
	if options, err = c.prepareAgent(ctx, options, c.flags.agentFlags, state.Lead); err != nil {
		return err
	}
	if options.Agent == nil || (opening != nil && opening.Task == nil) {
		words = "" // no model is to read them now
	}
	origin := attach.Typed
	if c.flags.file != "" {
		origin = attach.Quoted
	}
	attachments, err := c.attachments(options.Files(), c.flags.attached, words, origin)
	if err != nil {
		return err
	}
	if opening != nil {
		opening.Attachments = attachments
	}
	if !options.Headless {
		screen := tui.Options{Workspace: options, Opening: opening, Task: task, Attachments: attachments, Fresh: c.flags.fresh}
		if c.flags.apart.worktree != "" {
			screen.Worktree = new(c.flags.apart.name())
		}
		return c.workbench(ctx, screen)
	}
	if c.flags.apart.worktree != "" {
		if options, err = c.makeWorktree(ctx, options, opening, c.flags.apart.name()); err != nil {
			return err
		}
	}
	if c.flags.apart.detach {
		return c.detach(options, *opening)
	}
	return c.planHeadless(ctx, options, *opening, c.flags.asJSON)
}

// opening decides which plan to work on. It is nil if a person is to be asked.
func (c *planCommand) opening(ctx context.Context, options workspace.Options, task planning.Task) (*workspace.Opening, error) {
	if c.next {
		return c.nextStage(ctx, options, task)
	}
	if c.flags.resume != "" && c.flags.resume != resumeCurrent {
		opening, err := namedPlan(ctx, options, c.flags.resume)
		return &opening, badInput(err)
	}
	current, err := workspace.Glance(ctx, options)
	if err != nil && !c.flags.fresh {
		return nil, err
	}
	otherTask := task.Text != "" && task.Text != current.Task
	ended := current.Phase() == state.Done || current.NoChange != nil
	// A flag whose value is optional does not take the word after it, so `--resume NAME` gives NAME as the task.
	if c.flags.resume != "" && otherTask && !strings.Contains(task.Text, " ") {
		if opening, err := namedPlan(ctx, options, task.Text); err == nil {
			return &opening, nil
		}
	}
	switch exists := current.Task != ""; {
	case c.flags.resume != "" && !exists:
		return nil, badInput(errors.New("there is no current plan to resume; 'ultraplan list' shows the earlier ones, for --resume=NAME"))
	case c.flags.resume != "":
		otherSize := task.Size != "" && task.Size != current.FixedSize
		if otherSize || (task.Quick && !current.Quick) {
			c.warn("--quick and --size apply only to a new plan; %s in the Research tab changes the size of this one.", keys.Resize.Key())
		}
		if otherTask {
			c.warn("Resuming %q, not the task given. To resume another plan, write --resume=NAME.", headline(current.Task))
		}
		return &workspace.Opening{}, nil
	case task.Text != "" && (c.flags.fresh || !exists), otherTask && ended:
		return &workspace.Opening{Task: &task}, nil
	case !options.Headless:
		return nil, nil
	case task.Text == "" && (c.flags.fresh || !exists):
		return nil, badInput(errors.New(`there is no task, and no terminal to ask for one; run: ultraplan "your task"`))
	case !otherTask:
		return &workspace.Opening{}, nil
	}
	return nil, badInput(fmt.Errorf("there is an unfinished plan for %q; add --resume to continue it, --worktree to plan the new task beside it, or --fresh to archive it", headline(current.Task)))
}

func namedPlan(ctx context.Context, options workspace.Options, name string) (workspace.Opening, error) {
	archived, notArchived := options.Store().FindArchived(name)
	if notArchived == nil && archived == name {
		return workspace.Opening{Archived: name}, nil
	}
	found, err := earlier.Find(ctx, options.Repo, whereToLook(""))
	if err != nil {
		return workspace.Opening{}, err
	}
	if i := slices.IndexFunc(found, func(p earlier.Plan) bool { return p.Name == name || p.Name == name+".md" }); i >= 0 {
		return workspace.Resume(options.Store(), found[i])
	}
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		return planInFile(options, name, info)
	}
	return workspace.Opening{Archived: archived}, notArchived
}

// planInFile takes up a copy of any plan.
func planInFile(options workspace.Options, path string, info fs.FileInfo) (workspace.Opening, error) {
	if current, err := os.Stat(options.Store().PlanPath()); err == nil && os.SameFile(current, info) {
		return workspace.Opening{}, nil
	}
	file, err := text.ReadFile(path, text.MaxPlan)
	if err != nil {
		return workspace.Opening{}, err
	}
	found := earlier.Plan{Name: filepath.Base(path), Title: text.Line(plan.Parse(file.Text).Headline()), Markdown: file.Text}
	return workspace.Resume(options.Store(), found)
}

// headline is the first line of a task.
func headline(task string) string {
	first, _, _ := strings.Cut(task, "\n")
	return text.Line(first)
}
