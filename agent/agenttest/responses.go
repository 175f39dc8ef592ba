package agenttest

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// This file is the OpenAI Responses API, in terms of the Messages API.

type responsesRequest struct {
	Model        string
	Instructions string
	Tools        []responsesTool
	Input        []responsesItem
}

type responsesTool struct {
	Type, Name, Description string
	Tools                   []responsesTool
}

type responsesItem struct {
	Type, Role, Name, Namespace, Arguments, Input string

	CallID          string `json:"call_id"`
	Content, Output parts
	Tools           []responsesTool
}

// parts come as a list or as one string.
type parts content

func (p *parts) UnmarshalJSON(data []byte) error {
	var list []struct {
		Text string
		URL  string `json:"image_url"`
	}
	if json.Unmarshal(data, &list) != nil {
		return (*content)(p).UnmarshalJSON(data)
	}
	for _, part := range list {
		kind, encoded, isImage := strings.Cut(strings.TrimPrefix(part.URL, "data:"), ";base64,")
		picture, _ := base64.StdEncoding.DecodeString(encoded) // the test compares it
		if isImage {
			*p = append(*p, block{Type: "image", Source: &Image{MediaType: kind, Data: picture}})
		} else {
			*p = append(*p, block{Type: "text", Text: &part.Text})
		}
	}
	return nil
}

// failedOutputs start the result of a call that failed, for which this API has no field.
var failedOutputs = []string{"Error: ", "unsupported call", "unsupported custom tool call"}

func (r responsesRequest) asMessages() wireRequest {
	w := wireRequest{Model: r.Model, Stream: true, System: content{{Type: "text", Text: &r.Instructions}}}
	w.addTools("", r.Tools)
	for _, item := range r.Input {
		w.addTools("", item.Tools)
		switch {
		case item.Role == "developer":
			w.System = append(w.System, item.Content...)
		case item.Type == "message":
			w.add(item.Role, item.Content...)
		case strings.HasSuffix(item.Type, "_call"):
			name := qualified(item.Namespace, item.Name)
			w.add("assistant", block{ID: item.CallID, Name: name, Input: json.RawMessage(cmp.Or(item.Arguments, item.Input))})
		case strings.HasSuffix(item.Type, "_call_output"):
			output := content(item.Output)
			failed := slices.ContainsFunc(failedOutputs, func(start string) bool { return strings.HasPrefix(output.String(), start) })
			w.add("user", block{ToolUseID: item.CallID, Content: output, IsError: failed})
		}
	}
	return w
}

// qualified spells a tool of a namespace as opencode does a served one.
func qualified(namespace, name string) string {
	if namespace == "" || namespace == "functions" {
		return name
	}
	return namespace + "_" + strings.Replace(name, "server__", "mcp__", 1)
}

// addTools leaves out those that Codex always has, which run scripts and reach nothing.
func (w *wireRequest) addTools(namespace string, tools []responsesTool) {
	for _, tool := range tools {
		switch name := qualified(namespace, tool.Name); {
		case tool.Type == "namespace":
			w.addTools(tool.Name, tool.Tools)
		case tool.Type == "web_search":
			w.Tools = append(w.Tools, wireTool{Name: "WebSearch"})
		case !slices.Contains([]string{"exec", "wait", "send_message_to_user_async", "apply_patch"}, name):
			w.Tools = append(w.Tools, wireTool{Name: name, Description: tool.Description})
		}
	}
}

// add joins the items that one side sent in a row.
func (w *wireRequest) add(role string, blocks ...block) {
	if len(w.Messages) == 0 || w.Messages[len(w.Messages)-1].Role != role {
		w.Messages = append(w.Messages, wireMessage{Role: role})
	}
	last := &w.Messages[len(w.Messages)-1]
	last.Content = append(last.Content, blocks...)
}

// answerResponse streams a rule's answer. An answer that ends early loses its last call.
func answerResponse(w http.ResponseWriter, request Request, rule Rule) {
	w.Header().Set("Content-Type", "text/event-stream")
	s, response := stream{w, rule.Drip}, object{"id": "resp_" + rand.Text()}
	s.send("response.created", object{"response": response})
	if rule.Text != "" {
		item := object{"type": "message", "role": "assistant", "id": "msg_" + rand.Text(), "content": []object{}}
		s.send("response.output_item.added", object{"item": item})
		for piece := range slices.Chunk([]rune(rule.Text), 16+len(rule.Text)/20) {
			s.send("response.output_text.delta", object{"item_id": item["id"], "delta": string(piece)})
		}
		item["content"] = []object{{"type": "output_text", "text": rule.Text}}
		s.send("response.output_item.done", object{"item": item})
	}
	for i, call := range rule.Calls {
		if i < len(rule.Calls)-1 || (!rule.CutShort && !rule.BreakOff) {
			s.send("response.output_item.done", object{"item": request.callItem(call)})
		}
	}
	input := cmp.Or(rule.InputTokens, 100) + rule.CachedTokens
	details := object{"cached_tokens": rule.CachedTokens}
	response["usage"] = object{"input_tokens": input, "input_tokens_details": details, "output_tokens": 20, "total_tokens": input + 20}
	ending := "response.incomplete"
	switch {
	case rule.BreakOff:
		ending = "response.failed"
		response["error"] = object{"code": "server_error", "message": "Overloaded"}
		if rule.Error != nil {
			response["error"] = rule.Error
		}
	case rule.CutShort:
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	case rule.Stop == "refusal":
		response["incomplete_details"] = object{"reason": "content_filter"}
	default:
		ending = "response.completed"
	}
	s.send(ending, object{"response": response})
}

// callItem writes a call as Codex knows it. An input that is no JSON makes a free-form call, as of apply_patch.
func (r Request) callItem(call Call) object {
	name, input := r.Respell(call)
	item := object{"type": "function_call", "call_id": "call_" + rand.Text(), "name": name, "arguments": string(input)}
	if namespace, tool, _ := strings.Cut(name, "_"); namespace == "up" || namespace == "collaboration" {
		item["namespace"], item["name"] = namespace, strings.Replace(tool, "mcp__", "server__", 1)
	}
	if !json.Valid(input) {
		item["type"], item["input"] = "custom_tool_call", string(input)
	}
	return item
}
