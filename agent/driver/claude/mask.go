package claude

import (
	"bytes"
	"encoding/json"
	"strings"

	"ultraplan/agent/permit"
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
		var read struct {
			File struct {
				StartLine int
				Content   string
			}
		}
		_ = json.Unmarshal(use.Result, &read) // only a text that was read has these
		path := permit.Resolve(s.describe(r.ToolUseID, use.Name, use.Input).Path)
		s.Box.Seen.Note(path)
		s.Box.NoteRead(path, read.File.StartLine, s.Box.Mask.Text(read.File.Content))
	}
	if masked := s.Box.Mask.JSON(use.Result); !bytes.Equal(masked, use.Result) {
		output.Result = masked
	}
	return hookAnswer{output}
}
