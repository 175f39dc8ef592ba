package discover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"ultraplan/agent"
	"ultraplan/bundle"
)

const (
	submitTool = "submit_bundle"
	// maxRefusals ends a run whose agent cannot get the format right, before it costs more.
	maxRefusals = 5
)

// inbox receives the agent's submissions, and keeps the first that is valid.
type inbox struct {
	stop func() // ends the conversation

	mu       sync.Mutex
	accepted *bundle.Bundle
	refusals []error
}

func (in *inbox) tool() (agent.Tool, error) {
	shape := new(jsonschema.Schema)
	err := json.Unmarshal(bundle.Schema, shape)
	return agent.Tool{
		Name:        submitTool,
		Description: "Hand in the finished bundle. It is checked, and any faults come back for you to correct.",
		Schema:      &jsonschema.Schema{Type: "object", Required: []string{"bundle"}, Properties: map[string]*jsonschema.Schema{"bundle": shape}},
		Run:         in.submit,
	}, err
}

func (in *inbox) submit(ctx context.Context, arguments json.RawMessage) (string, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.accepted != nil || len(in.refusals) == maxRefusals {
		return "", errors.New("no further bundle is taken; end your turn")
	}
	b, err := parseSubmission(arguments)
	if err != nil {
		in.refusals = append(in.refusals, err)
		if len(in.refusals) == maxRefusals {
			in.stop()
		}
		return "", fmt.Errorf("the bundle is not valid: %w; correct it and call %s again", err, submitTool)
	}
	in.accepted = &b
	time.AfterFunc(grace, in.stop)
	agent.EndTurn(ctx)
	return "The bundle is accepted.", nil
}

// result is the accepted bundle, or the reason to give up, or neither.
func (in *inbox) result() (*bundle.Bundle, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.refusals) == maxRefusals {
		return nil, fmt.Errorf("the agent handed in %d invalid bundles, the last with: %w; try again, or choose another --model",
			maxRefusals, in.refusals[maxRefusals-1])
	}
	return in.accepted, nil
}

func parseSubmission(arguments json.RawMessage) (bundle.Bundle, error) {
	var call struct{ Bundle json.RawMessage }
	if err := json.Unmarshal(arguments, &call); err != nil || call.Bundle == nil {
		return bundle.Bundle{}, errors.New(`the argument "bundle" is missing`)
	}
	// Models sometimes send an object as a string of JSON.
	var source string
	if err := json.Unmarshal(call.Bundle, &source); err != nil {
		source = string(call.Bundle)
	}
	b, err := bundle.Parse(source)
	if err != nil {
		return b, err
	}
	var faults []error
	for i, skill := range b.Skills {
		faults = append(faults, checkSource("skills", i, skill.SourceURL))
	}
	for i, tool := range b.Tools {
		faults = append(faults, checkSource("tools", i, tool.SourceURL))
	}
	return b, errors.Join(faults...)
}

// checkSource holds a model to the schema's "uri" format, which files are forgiven.
func checkSource(list string, index int, source string) error {
	if address, err := url.Parse(source); err != nil || !address.IsAbs() {
		return fmt.Errorf("at /%s/%d/source_url: %q is not a full address", list, index, source)
	}
	return nil
}
