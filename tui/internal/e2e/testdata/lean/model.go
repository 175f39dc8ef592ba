package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"

	"github.com/google/jsonschema-go/jsonschema"
)

// These are the parts of Anthropic's Messages API that the scripted model reads and writes.

type request struct {
	Model    string
	System   string
	Tools    []offer
	Messages []message
}

type offer struct {
	Name, Description string
	Schema            *jsonschema.Schema `json:"input_schema"`
}

type message struct {
	Role    string
	Content []block
}

type block struct {
	Type    string
	Text    string          `json:",omitempty"`
	ID      string          `json:",omitempty"`
	Name    string          `json:",omitempty"`
	Input   json.RawMessage `json:",omitempty"`
	CallID  string          `json:"tool_use_id,omitempty"`
	Content string          `json:",omitempty"`
	Failed  bool            `json:"is_error,omitempty"`
}

type answer struct {
	Content []block
	Usage   struct {
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

// cost is in US dollars, at the price of Claude Code's default model.
func (a answer) cost() float64 { return float64(a.Usage.Input)*4e-6 + float64(a.Usage.Output)*20e-6 }

func ask(ctx context.Context, question request) (got answer, err error) {
	body, err := json.Marshal(question)
	if err != nil {
		return got, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, os.Getenv("ANTHROPIC_BASE_URL")+"/v1/messages", bytes.NewReader(body))
	if err != nil {
		return got, err
	}
	response, err := http.DefaultClient.Do(post)
	if err != nil {
		return got, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return got, errors.New("a test of a service's failure needs a real agent: " + response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&got)
	return got, err
}
