package agenttest

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
)

// Request is what an agent sent to the model, as plain text.
type Request struct {
	Model   string
	Key     string   // the API key
	Token   string   // the bearer token
	Path    string   // of the URL, which may have any start
	Raw     string   // the request's JSON
	System  string   // the instructions
	Tail    string   // what followed the model's last answer
	Body    string   // the instructions and the whole conversation
	Tools   []string // those offered, named as in rules
	Offer   string   // the descriptions of those tools
	Results []Result // of the calls in the model's last answer, in the order of the calls
	Images  []Image  // those that followed the model's last answer

	stream    bool
	spelling  map[string]string // the agent's own name of each of Tools
	opencode  bool
	opencode2 bool
	responses bool // it came to the Responses API
}

// Result is what the model was told of a call.
type Result struct {
	Tool   string
	Text   string
	Failed bool
}

// Image is a picture that the model was shown.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

type wireRequest struct {
	Model    string
	Stream   bool
	System   content
	Tools    []wireTool
	Messages []wireMessage
}

type wireTool struct{ Name, Description string }

type wireMessage struct {
	Role    string
	Content content
}

// parseRequest reads the body of a request to either API.
func parseRequest(r *http.Request, body []byte) (Request, error) {
	var wire wireRequest
	var responses responsesRequest
	var err error
	isResponses := strings.HasSuffix(r.URL.Path, "/responses")
	if isResponses {
		err = json.Unmarshal(body, &responses)
		wire = responses.asMessages()
	} else {
		err = json.Unmarshal(body, &wire)
	}
	request := wire.request(r.Header)
	request.Path, request.Raw, request.responses = r.URL.Path, string(body), isResponses
	return request, err
}

type block struct {
	Type      string          `json:"type"`
	Text      *string         `json:"text,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   content         `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Source    *Image          `json:"source,omitempty"`
}

// content comes as a list of blocks or as one string.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Type: "text", Text: &text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) String() string {
	var parts []string
	for _, b := range c {
		switch {
		case b.Text != nil:
			parts = append(parts, *b.Text)
		case b.Input != nil:
			parts = append(parts, string(b.Input))
		default:
			parts = append(parts, b.Content.String())
		}
	}
	return strings.Join(parts, "\n")
}

func (c content) images() (images []Image) {
	for _, b := range c {
		if b.Type == "image" && b.Source != nil {
			images = append(images, *b.Source)
		}
		images = append(images, b.Content.images()...)
	}
	return images
}

var opencode2Agent = regexp.MustCompile(`opencode/(\w+/)?2\.`)

func (w wireRequest) request(header http.Header) Request {
	r := Request{
		Model: w.Model, Key: header.Get("X-Api-Key"), System: w.System.String(), stream: w.Stream,
		Token:    strings.TrimPrefix(header.Get("Authorization"), "Bearer "),
		spelling: map[string]string{}, opencode: strings.Contains(header.Get("User-Agent"), "opencode"),
		opencode2: opencode2Agent.MatchString(header.Get("User-Agent")),
	}
	for _, tool := range w.Tools {
		name := commonName(tool.Name)
		r.Offer += tool.Description + "\n"
		r.Tools = append(r.Tools, name)
		r.spelling[name] = tool.Name
	}
	var all, answer, tail content
	for _, message := range w.Messages {
		all = append(all, message.Content...)
		tail = append(tail, message.Content...)
		if message.Role == "assistant" {
			answer, tail = message.Content, nil
		}
	}
	r.Body, r.Tail = r.System+"\n"+all.String(), tail.String()
	r.Images = tail.images()
	for _, use := range answer {
		for _, result := range tail {
			if use.ID != "" && result.ToolUseID == use.ID {
				r.Results = append(r.Results, Result{
					Tool: commonName(use.Name), Text: result.Content.String(), Failed: result.IsError,
				})
			}
		}
	}
	return r
}
