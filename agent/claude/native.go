package claude

import (
	"context"
	"os"
	"os/exec"
	"strings"

	"ultraplan/agent"
)

// maxArgument stays clear of Linux's limit of 128 KiB for one argument.
const maxArgument = 100 << 10

// Native implements agent.Agent. The CLI holds the rules itself there, and the
// host tools are absent.
func (a *Agent) Native(ctx context.Context, spec agent.Spec, prompt string) (*exec.Cmd, func(), error) {
	if len(prompt) > maxArgument || strings.HasPrefix(prompt, "/") {
		spec.System += "\n\n# The user's request\n\n" + prompt
		prompt = "Carry out the request that stands in your instructions under \"The user's request\"."
	}
	l, err := a.prepare(spec, false)
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.CommandContext(ctx, l.Argv[0], append(l.Argv[1:], "--", prompt)...)
	cmd.Dir, cmd.Env = l.Dir, l.Env
	return cmd, func() { os.RemoveAll(l.Scratch) }, nil
}
