package claude

import (
	"encoding/json"
	"strings"

	"ultraplan/agent"
)

// line is anything that the CLI writes. Its Type says which fields count.
type line struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	UUID    string `json:"uuid"`

	RequestID string   `json:"request_id"`
	Request   request  `json:"request"`
	Response  response `json:"response"`

	Message struct {
		ID         string `json:"id"`
		Content    blocks `json:"content"`
		StopReason string `json:"stop_reason"`
		Usage      usage
	} `json:"message"`
	Event struct {
		Type    string `json:"type"`
		Message struct {
			ID    string
			Usage usage
		} `json:"message"`
		Usage usage
		Delta struct {
			Text       string
			StopReason string `json:"stop_reason"`
		}
	} `json:"event"`
	Tools         []string `json:"tools"`
	OriginalModel string   `json:"original_model"`
	FallbackModel string   `json:"fallback_model"`

	// Error classifies a failure of the API, in an assistant line or a retry notice.
	Error      string  `json:"error"`
	RetryDelay float64 `json:"retry_delay_ms"`
	RateLimit  struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
		Extra    bool   `json:"isUsingOverage"`
	} `json:"rate_limit_info"`

	IsError bool     `json:"is_error"`
	Result  string   `json:"result"`
	Errors  []string `json:"errors"`
	Cost    float64  `json:"total_cost_usd"`
}

// usage is the tokens of one request.
type usage struct {
	Input      int64 `json:"input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

// updated joins the counts at the start of a stream with those at its end, which may leave out the input.
func (u usage) updated(end usage) usage {
	return usage{max(u.Input, end.Input), max(u.CacheWrite, end.CacheWrite), max(u.CacheRead, end.CacheRead), max(u.Output, end.Output)}
}

// request is what the CLI asks of this program.
type request struct {
	Subtype   string          `json:"subtype"`
	Callback  string          `json:"callback_id"`
	ToolName  string          `json:"tool_name"`
	ToolUseID string          `json:"tool_use_id"`
	Input     json.RawMessage `json:"input"`
	Message   toolMessage     `json:"message"`
}

// toolUse is the call that a hook is asked about.
type toolUse struct {
	Name   string          `json:"tool_name"`
	Input  json.RawMessage `json:"tool_input"`
	Result json.RawMessage `json:"tool_response"` // once it has run
}

func (r request) toolUse() (use toolUse) {
	_ = json.Unmarshal(r.Input, &use) // a tool with no name is refused
	return use
}

// order is what this program asks of the CLI.
type order struct {
	Subtype       string                   `json:"subtype"`
	Servers       []string                 `json:"sdkMcpServers,omitempty"`
	Hooks         map[string][]hookMatcher `json:"hooks,omitempty"`
	CancelQueued  bool                     `json:"cancel_queued,omitempty"`
	SkipBehaviors bool                     `json:"skip_behaviors,omitempty"`
	Path          string                   `json:"path,omitempty"`
	Modified      int64                    `json:"mtime,omitempty"` // in milliseconds
}

type hookMatcher struct {
	Tool      string   `json:"matcher,omitempty"`
	Callbacks []string `json:"hookCallbackIds"`
	Seconds   int      `json:"timeout"`
}

// response answers a request or an order.
type response struct {
	Subtype   string          `json:"subtype"` // success or error
	RequestID string          `json:"request_id"`
	Body      json.RawMessage `json:"response,omitempty"`
	Error     string          `json:"error,omitempty"`
}

// outgoing is anything that this program writes.
type outgoing struct {
	Type      string       `json:"type"`
	RequestID string       `json:"request_id,omitempty"`
	Request   *order       `json:"request,omitempty"`
	Response  *response    `json:"response,omitempty"`
	UUID      string       `json:"uuid,omitempty"`
	Message   *userMessage `json:"message,omitempty"`
	// Verbatim keeps "/command" and "@file" in a message from being acted on.
	Verbatim bool `json:"client_composed,omitempty"`
}

type userMessage struct {
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content"`
}

// userBlock is one part of a message that has images.
type userBlock struct {
	Type   string      `json:"type"`
	Text   string      `json:"text,omitempty"`
	Source imageSource `json:"source,omitzero"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// userContent is one string, or with images a list of blocks.
func userContent(text string, images []agent.Image) json.RawMessage {
	if len(images) == 0 {
		return encode(text)
	}
	parts := []userBlock{{Type: "text", Text: text}}
	for _, image := range images {
		parts = append(parts, userBlock{Type: "image", Source: imageSource{"base64", image.MediaType, image.Data}})
	}
	return encode(parts)
}

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	ToolUseID string          `json:"tool_use_id"`
	Content   blocks          `json:"content"`
	IsError   bool            `json:"is_error"`
}

// blocks are content, which comes as a list or as one string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = blocks{{Type: "text", Text: text}}
	} else if json.Unmarshal(data, (*[]block)(b)) != nil {
		*b = nil // a shape of no interest here must not spoil the rest of the line
	}
	return nil
}

func (b blocks) text() string {
	var parts []string
	for _, block := range b {
		if block.Text != "" {
			parts = append(parts, block.Text)
		}
	}
	return strings.Join(parts, "\n")
}
