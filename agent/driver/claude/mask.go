package claude

import (
	"bytes"
	"strings"
)

// resultCallback is asked after each call that succeeds, since the CLI's own tools and its remote MCP
// servers do not pass through the toolbox. No hook can replace the error of a call that fails.
const resultCallback = "result"

// onToolResult has the CLI replace a result that holds a secret. The replacement must have the tool's own shape.
func (s *session) onToolResult(r request) hookAnswer {
	use, output := r.toolUse(), hookOutput{Event: readEvent}
	if strings.HasPrefix(use.Name, hostPrefix) {
		return hookAnswer{output}
	}
	if use.Name == "Read" || use.Name == "Write" {
		s.box.Seen.Note(s.describe(r.ToolUseID, use.Name, use.Input).Path)
	}
	if masked := s.box.Mask.JSON(use.Result); !bytes.Equal(masked, use.Result) {
		output.Result = masked
	}
	return hookAnswer{output}
}
