package claude

import (
	"bytes"
	"encoding/json"
	"strings"

	"ultraplan/plan/sys/text"
)

// maskCallback is asked after each call, since the CLI's own tools and its MCP servers do not pass through the toolbox.
const maskCallback = "mask"

var jsonString = text.NewPattern(`"(?:[^"\\]|\\.)*"`)

// maskResult has the CLI replace a result that holds a secret. The replacement must have the tool's own shape.
func (s *session) maskResult(r request) hookAnswer {
	use, output := r.toolUse(), hookOutput{Event: readEvent}
	if strings.HasPrefix(use.Name, hostPrefix) {
		return hookAnswer{output}
	}
	result := use.Result
	masked := jsonString().ReplaceAllFunc(result, func(literal []byte) []byte {
		var plain string
		_ = json.Unmarshal(literal, &plain) // it is part of JSON that has been read
		if safe := s.box.Masked(plain); safe != plain {
			return encode(safe)
		}
		return literal
	})
	if !bytes.Equal(masked, result) {
		output.Result = masked
	}
	return hookAnswer{output}
}
