package claude

import (
	"context"
	"os"
	"os/exec"

	"ultraplan/agent"
)

// Native implements agent.Agent. The CLI holds the rules itself there, and the
// host tools are absent.
func (a *Agent) Native(ctx context.Context, spec agent.Spec, prompt string) (*exec.Cmd, func(), error) {
	spec, prompt = spec.WithArgument(prompt)
	l, err := a.prepare(spec, nil)
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.CommandContext(ctx, l.Argv[0], append(l.Argv[1:], "--", prompt)...)
	cmd.Dir, cmd.Env = l.Dir, l.Env
	return cmd, func() { os.RemoveAll(l.Scratch) }, nil
}
