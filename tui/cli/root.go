package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"ultraplan/agent"
	"ultraplan/plan/sys/disk"
)

// toleratesBadConfig, as a command's annotation, lets it run with a broken config file.
const toleratesBadConfig = "tolerates-bad-config"

const setUp = "Set up:"

// Main runs a command line, program name first, and returns its exit code. The
// agents are in order of preference.
func Main(args []string, agents ...agent.Agent) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the program the hard way.
	context.AfterFunc(ctx, stop)
	for _, each := range agents {
		defer each.Close()
	}
	a := &app{console: &console{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}, agents: agents}
	var unheed context.CancelFunc
	a.hangup, unheed = signal.NotifyContext(context.Background(), syscall.SIGHUP)
	defer unheed()
	context.AfterFunc(a.hangup, func() {
		if held := a.held.Load(); held == nil || !held.Outlives() {
			stop()
		}
	})
	root := a.root()
	keepAsTask(root, args[1:])
	root.SetArgs(respell(root, args))
	err := root.ExecuteContext(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Canceled
	}
	return a.finish(err)
}

// Commands is the tree of commands, from which the man page and completions are made.
func Commands() *cobra.Command { return (&app{console: &console{}}).root() }

// respell makes a bare task mean `run` when the program is called ultra-plan.
func respell(root *cobra.Command, args []string) []string {
	name, rest := strings.TrimSuffix(filepath.Base(args[0]), ".exe"), args[1:]
	if name != "ultra-plan" || len(rest) == 0 {
		return rest
	}
	root.InitDefaultHelpCmd()
	asksRoot := len(rest) == 1 && strings.HasPrefix(rest[0], "-")
	if found, _, _ := root.Find(rest); found != root || asksRoot {
		return rest
	}
	return append([]string{"run"}, rest...)
}

// addCommands groups them, for --help, in the order of a day.
func (a *app) addCommands(root *cobra.Command) {
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Read and approve the plan:", []*cobra.Command{newStatusCommand(a), newCheckCommand(a), newApproveCommand(a), newReviewCommand(a)}},
		{"Carry it out:", []*cobra.Command{newExecuteCommand(a), newStopCommand(a), newDetachedCommand(a)}},
		{"Come back to it:", []*cobra.Command{newListCommand(a), newDiffCommand(a), newLogCommand(a), newUndoCommand(a), newCommitCommand(a), newFinishCommand(a), newNextCommand(a)}},
		{"Work with other tools:", []*cobra.Command{newViewCommand(a), newTrackCommand(a), newRunCommand(a), newHookCommand(a), newMcpCommand(a)}},
		{setUp, []*cobra.Command{newDoctorCommand(a)}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.Version, cmd.GroupID = root.Version, group.title
			root.AddCommand(cmd)
		}
	}
	root.SetCompletionCommandGroupID(setUp)
	root.SetHelpCommandGroupID(setUp)
}

func (a *app) root() *cobra.Command {
	root := newPlanCommand(a)
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	var dir string
	flags := root.PersistentFlags()
	flags.StringVarP(&dir, "directory", "C", "", "work as if started in `DIR`")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "print no progress")
	flags.BoolVar(&a.verbose, "verbose", false, "print more progress")
	flags.BoolVar(&a.verbose, "debug", false, "the same as --verbose")
	flags.BoolP("version", "v", false, "print the version")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if dir != "" {
			if err := os.Chdir(dir); err != nil {
				return badInput(fmt.Errorf("-C %w; name a folder that exists", disk.Explain(dir, err)))
			}
		}
		a.flagSet = cmd.Flags()
		a.settings, err = loadSettings(a.flagSet)
		if cmd.Annotations[toleratesBadConfig] != "" {
			return nil
		}
		return badInput(err)
	}
	root.SetFlagErrorFunc(usageError)
	root.SetVersionTemplate("ultraplan {{.Version}}\n")
	cobra.EnableCommandSorting = false
	a.addCommands(root)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	// Only a command that can run has its arguments checked.
	completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	explainArguments(root)
	refuseUnknownTopics(root)
	return root
}

// packaged is the version and commit of a packaged build, which the linker sets.
var packaged string

func version() string {
	stamp := packaged
	if stamp == "" {
		info, _ := debug.ReadBuildInfo()
		stamp = recordedStamp(info)
	}
	return fmt.Sprintf("%s, %s, %s/%s", stamp, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// recordedStamp is what the go command noted of the checkout. It notes nothing
// for "go run", with -buildvcs=false, or outside git.
func recordedStamp(info *debug.BuildInfo) string {
	if info == nil {
		info = &debug.BuildInfo{}
	}
	release := "dev"
	commit := "unknown"
	modified := ""
	if v := info.Main.Version; strings.HasPrefix(v, "v") && !strings.HasPrefix(v, "v0.0.0-") {
		release = strings.TrimSuffix(v, "+dirty")
	}
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = fmt.Sprintf("%.12s", setting.Value)
		case setting.Key == "vcs.modified" && setting.Value == "true":
			modified = " with changes"
		}
	}
	return release + ", commit " + commit + modified
}
