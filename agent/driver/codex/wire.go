package codex

import (
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"

	"ultraplan/agent"
)

// This file has the parts of the app server's protocol that are used.

type hello struct {
	Client struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"clientInfo"`
	Capabilities struct {
		Experimental bool `json:"experimentalApi"`
	} `json:"capabilities"`
}

type keyLogin struct {
	Type string `json:"type"`
	Key  string `json:"apiKey"`
}

// threadParams are those of thread/start and thread/resume.
type threadParams struct {
	Thread       string       `json:"threadId,omitempty"`
	ExcludeTurns bool         `json:"excludeTurns,omitempty"`
	Dir          string       `json:"cwd"`
	Model        string       `json:"model,omitempty"`
	Provider     string       `json:"modelProvider,omitempty"`
	Instructions string       `json:"baseInstructions"`
	Sandbox      string       `json:"sandbox"`
	Approval     string       `json:"approvalPolicy"`
	Config       threadConfig `json:"config"`
	Tools        []toolSpec   `json:"dynamicTools,omitempty"`
	RawEvents    bool         `json:"experimentalRawEvents,omitempty"`
}

// threadConfig switches off what Codex finds outside its home.
type threadConfig struct {
	Servers map[string]switchedOff `json:"mcp_servers,omitempty"`
	Skills  []switchedOff          `json:"skills.config,omitempty"`
}

type switchedOff struct {
	Path    string `json:"path,omitempty"`
	Enabled bool   `json:"enabled"`
}

type toolSpec struct {
	Type        string             `json:"type"`
	Name        string             `json:"name"`
	Description string             `json:"description"`
	Schema      *jsonschema.Schema `json:"inputSchema,omitempty"`
	Tools       []toolSpec         `json:"tools,omitempty"`
}

type openedThread struct {
	Thread  struct{ ID string }
	Model   string
	Sandbox struct{ Type string }
}

// turnParams are those of turn/start, turn/steer, turn/interrupt and thread/inject_items.
type turnParams struct {
	Thread       string        `json:"threadId"`
	Turn         string        `json:"turnId,omitempty"`
	ExpectedTurn string        `json:"expectedTurnId,omitempty"`
	Input        []part        `json:"input,omitempty"`
	Items        []historyItem `json:"items,omitempty"`
}

// part is a piece of a message or of a call's result.
type part struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	URL  string `json:"url,omitempty"`
}

type historyItem struct {
	Type    string `json:"type"`
	Role    string `json:"role"`
	Content []part `json:"content"`
}

type toolCall struct {
	CallID    string
	Namespace string
	Tool      string
	Arguments json.RawMessage
}

type toolResult struct {
	Success bool   `json:"success"`
	Content []part `json:"contentItems"`
}

// notification has the fields of all those that are heeded.
type notification struct {
	Delta  string
	ItemID string
	Item   struct {
		answerItem
		ID, Text, Query, Status string
	}
	Turn struct {
		ID, Status string
		Error      *turnError
	}
	Error              turnError
	WillRetry          bool
	Usage              usage
	TokenUsage         struct{ Total, Last usage }
	FromModel, ToModel string
}

// answerItem is a part of an answer as the model's service sent it.
type answerItem struct {
	Type, Namespace, Name, Arguments string

	CallID string `json:"call_id"`
}

type usage struct{ InputTokens, CachedInputTokens, OutputTokens int64 }

// spent has the count that Codex itself shows.
func (u usage) spent() agent.Spent {
	return agent.Spent{Tokens: u.InputTokens - u.CachedInputTokens + u.OutputTokens, CachedTokens: u.CachedInputTokens}
}

type turnError struct {
	Message           string
	AdditionalDetails string
	CodexErrorInfo    json.RawMessage // a word, or an object with one key
}
