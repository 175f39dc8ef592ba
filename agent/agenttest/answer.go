package agenttest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// object is a piece of the API's JSON.
type object = map[string]any

const overloaded = 529

var errorTypes = map[int]string{
	http.StatusBadRequest:      "invalid_request_error",
	http.StatusUnauthorized:    "authentication_error",
	http.StatusNotFound:        "not_found_error",
	http.StatusTooManyRequests: "rate_limit_error",
	overloaded:                 "overloaded_error",
}

func answer(w http.ResponseWriter, request Request, rule Rule) {
	w.Header().Set("Content-Type", "application/json")
	for name, value := range rule.Headers {
		w.Header().Set(name, value)
	}
	if rule.BreakOff && !request.stream {
		rule = Rule{Status: overloaded}
	}
	if rule.Status != 0 {
		refuse(w, rule)
		return
	}
	if request.responses {
		answerResponse(w, request, rule)
		return
	}
	var blocks content
	if rule.Text != "" {
		blocks = append(blocks, block{Type: "text", Text: &rule.Text})
	}
	stop := "end_turn"
	for _, call := range rule.Calls {
		name, input := request.Respell(call)
		blocks = append(blocks, block{Type: "tool_use", ID: "toolu_" + rand.Text(), Name: name, Input: input})
		stop = "tool_use"
	}
	if rule.CutShort {
		stop = "max_tokens"
	}
	stop = cmp.Or(rule.Stop, stop)
	message := object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": request.Model,
		"content": content{},
		"usage":   object{"input_tokens": cmp.Or(rule.InputTokens, 100), "cache_read_input_tokens": rule.CachedTokens, "output_tokens": 20},
	}
	if !request.stream {
		message["content"], message["stop_reason"] = blocks, stop
		_ = json.NewEncoder(w).Encode(message) // an agent hangs up when it is interrupted
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	s := stream{w, rule.Drip}
	s.send("message_start", object{"message": message})
	for index, b := range blocks {
		last := index == len(blocks)-1
		s.sendBlock(index, b, last && (rule.CutShort || rule.BreakOff))
		if last && rule.BreakOff {
			if !rule.HangUp {
				s.send("error", object{"error": object{"type": errorTypes[overloaded], "message": "Overloaded"}})
			}
			return
		}
		s.send("content_block_stop", object{"index": index})
	}
	s.send("message_delta", object{"usage": message["usage"], "delta": object{"stop_reason": stop}})
	s.send("message_stop", object{})
}

// refuse sends an HTTP error, with the rule's Text as its message.
func refuse(w http.ResponseWriter, rule Rule) {
	kind, known := errorTypes[rule.Status]
	if !known {
		kind = "api_error"
	}
	if rule.Text == "" {
		rule.Text = "scripted " + kind
	}
	w.WriteHeader(rule.Status)
	if rule.Error == nil {
		rule.Error = object{"type": kind, "message": rule.Text}
	}
	_ = json.NewEncoder(w).Encode(object{"type": "error", "error": rule.Error})
}

type stream struct {
	w    http.ResponseWriter
	drip time.Duration
}

func (s stream) send(kind string, event object) {
	event["type"] = kind
	data, _ := json.Marshal(event)
	fmt.Fprintf(s.w, "event: %s\ndata: %s\n\n", kind, data)
	if s.drip > 0 && http.NewResponseController(s.w).Flush() == nil {
		time.Sleep(s.drip)
	}
}

// sendBlock streams a block, or its first half, in at most twenty pieces.
func (s stream) sendBlock(index int, b block, half bool) {
	kind := "input_json_delta"
	field := "partial_json"
	whole := string(b.Input)
	if b.Text != nil {
		kind = "text_delta"
		field = "text"
		whole = *b.Text
		b.Text = new(string)
	} else {
		b.Input = json.RawMessage("{}")
	}
	s.send("content_block_start", object{"index": index, "content_block": b})
	runes := []rune(whole)
	if half {
		runes = runes[:len(runes)/2]
	}
	for piece := range slices.Chunk(runes, 16+len(whole)/20) {
		s.send("content_block_delta", object{"index": index, "delta": object{"type": kind, field: string(piece)}})
	}
}
