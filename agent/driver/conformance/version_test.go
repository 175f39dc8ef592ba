package conformance

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/driver"
)

// Each program here tells a version, and refuses the flags with which a session starts.
func TestAVersionThatDoesNotWorkIsNamed(t *testing.T) {
	for _, test := range []struct{ name, printed, says string }{
		{"claude", "2.0.9 (Claude Code)", "too old (it is 2.0.9); 2.1.248 or later"},
		{"claude", "2.10.0 (Claude Code)", "2.1.358 works, so run `npm install -g @anthropic-ai/claude-code@2.1.358`"},
		{"codex", "codex-cli 0.99.0", "too old (it is 0.99.0); 0.177.3 or later"},
		{"codex", "codex-cli 0.200.0", "Codex 0.200.0 is too new (exit code 2: unknown option, unexpected argument); 0.177.4 works"},
		{"opencode", "1.2.3", "too old (it is 1.2.3); 1.17.11 or later"},
		{"opencode", "opencode v3.0.0", "too new (exit code 2: unknown option, unexpected argument); 2.2.5 works"},
		{"opencode", "opencode v2.2.5", "stopped unexpectedly (exit code 2"},
	} {
		t.Run(test.name+" "+test.printed, func(t *testing.T) {
			user := agenttest.NoAgent(t)
			user.Script(test.name, fmt.Sprintf(`test "$1" = --version && exec echo %q
				echo "unknown option, unexpected argument" >&2; exit 2`, test.printed))
			a := driver.All(user.Env)[slices.Index(driver.Names(), test.name)]
			defer a.Close()
			_, err := a.Start(t.Context(), agent.Spec{Dir: folder(t, nil)})
			failure, worded := errors.AsType[*agent.Failure](err)
			if !worded {
				t.Fatalf("got %v", err)
			}
			holds(t, failure.Message, test.says)
			holds(t, a.Probe(t.Context(), agent.Spec{}).Problem, test.says)
		})
	}
}
