package instruct

import (
	"fmt"
	"strings"

	"ultraplan/agent"
)

// Prompt is the standing instructions, less those from files, of an agent that runs
// in an empty folder and reaches the repository through served tools.
func Prompt(preamble string, spec agent.Spec) string {
	if spec.Mode == agent.Discover {
		return preamble + "\n" + spec.System
	}
	text := preamble + fmt.Sprintf("\nThe repository is %s, and the tools take relative paths from there. "+
		"Pay no heed to any working directory named further down, which is an empty placeholder.\n", spec.Dir)
	if len(spec.AddDirs) > 0 {
		text += "You may also read " + strings.Join(spec.AddDirs, ", ") + ".\n"
	}
	return text + "\n" + spec.System
}
