package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"ultraplan/plan/check"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

type hookCommand struct{ *app }

func newHookCommand(a *app) *cobra.Command {
	c := &hookCommand{app: a}
	return &cobra.Command{
		Use:   "hook",
		Short: "Check the plans of Claude Code's own plan mode",
		Long: `Claude Code runs this when its plan mode is about to present a plan. A plan with
errors goes back to the model with the findings, twice at most. Otherwise the hook
says nothing, and you decide as usual. It never approves a plan.

Add this to ~/.claude/settings.json, or to a project's .claude/settings.json:

  {"hooks": {"PermissionRequest": [{"matcher": "ExitPlanMode",
    "hooks": [{"type": "command", "command": "ultraplan hook"}]}]}}`,
		Example:           `  echo '{"session_id": "1", "tool_input": {"plan": "Edit src/nowhere.go:3"}}' | ultraplan hook`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		Annotations:       map[string]string{toleratesBadConfig: "yes"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if term.IsTerminal(os.Stdin.Fd()) {
				return usageError(cmd, errors.New("hook reads Claude Code's request from standard input"))
			}
			// Claude Code takes a failing exit code for a verdict, and a fault of ours must not block a plan.
			if err := c.hook(cmd.Context()); err != nil {
				c.warn("ultraplan: the plan was not checked: %v", err)
			}
			return nil
		},
	}
}

type hookRequest struct {
	Session string `json:"session_id"`
	Dir     string `json:"cwd"`
	Event   string `json:"hook_event_name"`
	Tool    string `json:"tool_name"`
	Input   struct {
		Plan string `json:"plan"`
		File string `json:"planFilePath"`
	} `json:"tool_input"`
}

type hookReply struct {
	Output struct {
		Event    string `json:"hookEventName"`
		Decision struct {
			Behavior string `json:"behavior"`
			Message  string `json:"message"`
		} `json:"decision"`
	} `json:"hookSpecificOutput"`
}

const hookEvent, hookTool = "PermissionRequest", "ExitPlanMode"

func (c *hookCommand) hook(ctx context.Context) error {
	var request hookRequest
	// JSON may spell one byte of the plan with six.
	if err := json.NewDecoder(io.LimitReader(c.stdin, 7*text.MaxPlan)).Decode(&request); err != nil {
		return fmt.Errorf("standard input is not a request of Claude Code: %w; see 'ultraplan hook --help'", err)
	}
	if cmp.Or(request.Event, hookEvent) != hookEvent || cmp.Or(request.Tool, hookTool) != hookTool {
		return nil
	}
	plan, err := text.Read(strings.NewReader(request.Input.Plan), text.MaxPlan)
	if request.Input.Plan == "" && request.Input.File != "" {
		plan, err = text.ReadFile(request.Input.File, text.MaxPlan)
	}
	if err != nil {
		return err
	}
	r, err := repo.Open(cmp.Or(request.Dir, "."))
	if err != nil {
		return err
	}
	state, err := disk.UserState()
	if err != nil {
		return err
	}
	message, err := check.Gate(ctx, r, state.Sub("hook"), request.Session, plan.Text)
	if message == "" {
		return err
	}
	var reply hookReply
	reply.Output.Event = hookEvent
	reply.Output.Decision.Behavior, reply.Output.Decision.Message = "deny", message
	return c.printJSON(reply)
}
