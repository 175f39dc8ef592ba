package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// This file words the mistakes that can be made on a command line.

func usageError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag := invalid.GetFlag()
		wanted := map[string]string{"bool": "no value", "float64": "a number, such as 2.50"}[flag.Value.Type()]
		if wanted == "" {
			wanted = "a whole number"
		}
		err = fmt.Errorf("--%s takes %s, not %q", flag.Name, wanted, invalid.GetValue())
	}
	return badInput(fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath()))
}

// explainArguments makes a wrong number of arguments, to cmd or a command below it, wrong usage.
func explainArguments(cmd *cobra.Command) {
	for _, below := range cmd.Commands() {
		explainArguments(below)
	}
	validate := cmd.Args
	if validate == nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		_, operand, _ := strings.Cut(cmd.Use, " ")
		switch operand = strings.Trim(operand, "[]"); {
		case validate(cmd, args) == nil:
			return nil
		case operand == "":
			return usageError(cmd, fmt.Errorf("%s does not take %q", cmd.Name(), args[0]))
		case len(args) == 0:
			return usageError(cmd, fmt.Errorf("%s needs a %s", cmd.Name(), operand))
		}
		return usageError(cmd, fmt.Errorf("%s takes one %s, not %d; put quotes around one with spaces", cmd.Name(), operand, len(args)))
	}
}

// commandsElsewhere are commands of other programs, with what does their job here.
var commandsElsewhere = map[string]string{"version": "--version", "resume": "--resume", "continue": "--resume", "plan": "TASK", "init": "TASK"}

// mistypedCommand keeps a slip of the finger from starting an agent.
func mistypedCommand(root *cobra.Command, args []string) error {
	// In `ultraplan chek plan.md` too, the task is not what the user meant.
	looksLikeACommand := len(args) == 1 || (len(args) == 2 && disk.Exists(args[1]))
	if !looksLikeACommand {
		return nil
	}
	word := strings.ToLower(args[0])
	meant := commandsElsewhere[word]
	for _, command := range root.Commands() {
		// Ordinary words, such as "shop", lie next to "stop".
		offered := !command.Hidden && command.Name() != "stop"
		if meant == "" && offered && text.Distance(word, command.Name()) <= 1 {
			meant = command.Name()
		}
	}
	if meant == "" {
		return nil
	}
	return badInput(fmt.Errorf("there is no command %q; did you mean 'ultraplan %s'? If it is your task, put -- before it", args[0], meant))
}

// refuseUnknownTopics is needed because the root takes any word, as a task.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, args []string) error {
		if found, _, _ := root.Find(args); found == root && len(args) > 0 {
			return usageError(root, fmt.Errorf("there is no command %q", args[0]))
		}
		return nil
	}
}

func exactlyOne(given ...bool) bool {
	count := 0
	for _, set := range given {
		if set {
			count++
		}
	}
	return count == 1
}
