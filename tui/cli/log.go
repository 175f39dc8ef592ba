package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ultraplan/agent/execute"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

type logCommand struct {
	*app
	bundle bundleFlag
	step   int
	json   bool
}

func newLogCommand(a *app) *cobra.Command {
	c := &logCommand{app: a}
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Print the commands that ran, with their output",
		Long: `Print the commands of the agent, of the set-up and of the verification, each with its
output and how it ended. The values of your secret files and variables are masked, and
other tokens are not. Of a long output, the first and the last 5,000 lines are kept.
It works while the plan is open or running elsewhere.`,
		Example: "  ultraplan log\n  ultraplan log --step 2 --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("step") && c.step < 1 {
				return usageError(cmd, errStepNumber)
			}
			return c.log(cmd.Context())
		},
	}
	c.bundle.bind(cmd)
	cmd.Flags().IntVar(&c.step, "step", 0, "only the agent's commands in step `N`, numbered as for diff")
	cmd.Flags().BoolVar(&c.json, "json", false, "print them as JSON")
	return cmd
}

var errStepNumber = errors.New("--step takes a step's number, from 1")

func noSuchStep(step, steps int) error {
	return badInput(fmt.Errorf("there is no step %d; they run from 1 to %d", step, steps))
}

func (c *logCommand) log(ctx context.Context) error {
	found, err := c.bundle.find(ctx)
	if err != nil {
		return err
	}
	if c.step > found.Work.Count() {
		return noSuchStep(c.step, found.Work.Count())
	}
	userState, err := disk.UserState()
	if err != nil {
		return err
	}
	commands, err := execute.ReadCommands(userState, found.Work.Origin)
	commands = slices.DeleteFunc(commands, func(ran execute.Command) bool { return c.step != 0 && ran.Step != c.step })
	switch {
	case err != nil:
		return err
	case c.json:
		return c.printJSON(struct {
			Commands []execute.Command `json:"commands"`
		}{append([]execute.Command{}, commands...)})
	case len(commands) == 0:
		c.warn("No command is on record for this.")
	}
	for _, ran := range commands {
		who := string(ran.By)
		if ran.Step != 0 {
			who = strings.ToLower(found.Work.Name(ran.Step))
		}
		c.printCommand(who, ran)
	}
	return nil
}

// printCommand indents the output, so that none of it passes for the program's words.
func (c *logCommand) printCommand(who string, ran execute.Command) {
	ending := "it has not ended, or ultraplan was killed"
	if ran.ExitCode != nil {
		ending = fmt.Sprintf("exit code %d after %.1f s", *ran.ExitCode, ran.Seconds)
	} else if ran.Seconds > 0 {
		ending = fmt.Sprintf("stopped after %.1f s", ran.Seconds)
	}
	var output strings.Builder
	for line := range strings.Lines(ran.Output) {
		output.WriteString("  | " + line)
	}
	c.printf("== %s, %s, %s\n$ %s\n%s\n", ran.Time.Local().Format(time.DateTime), text.Line(who), ending, strings.ReplaceAll(ran.Command, "\n", "\n    "), output.String())
}
