package instruct

import (
	"strings"

	"ultraplan/agent"
)

const conduct = "You are a careful software engineer, working through tools. Keep what you say brief, and make independent calls in one answer. " +
	"When a call is refused, take the reason as final and do not look for a way around it.\n"

// Prompt stands in place of an agent's own system prompt, before the instructions from files. The preamble is the driver's.
func Prompt(preamble string, spec agent.Spec) string {
	text := conduct + preamble
	if spec.Mode != agent.Discover {
		text += "The repository is " + spec.Dir + ", and the tools take relative paths from there.\n"
	}
	if len(spec.AddDirs) > 0 {
		text += "You may also read " + strings.Join(spec.AddDirs, ", ") + ".\n"
	}
	return text + "\n" + spec.System
}
