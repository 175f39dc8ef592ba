package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Tool is a tool that this program serves to an agent.
type Tool struct {
	Name        string
	Description string
	Schema      *jsonschema.Schema
	// Respell, if set, gives the arguments of a call as Run understands them.
	Respell func(arguments json.RawMessage) json.RawMessage
	// Run may be called concurrently, and may wait until ctx ends. The model reads
	// its error, which should say what to fix.
	Run func(ctx context.Context, arguments json.RawMessage) (string, error)
}

// NewTool makes a tool whose arguments are the struct A. A field is required
// unless its json tag has omitempty, and its jsonschema tag describes it. Agents
// do not check arguments against the schema, so the tool does, once they are respelled.
func NewTool[A any](name, description string, run func(context.Context, A) (string, error)) Tool {
	schema, err := jsonschema.For[A](nil)
	if err != nil {
		panic(fmt.Sprintf("arguments of %s: %v", name, err))
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		panic(fmt.Sprintf("arguments of %s: %v", name, err))
	}
	respell := func(raw json.RawMessage) json.RawMessage { return respellCall(raw, schema) }
	checked := func(ctx context.Context, raw json.RawMessage) (string, error) {
		var arguments A
		if err := decode(respell(raw), resolved, &arguments); err != nil {
			return "", fmt.Errorf("bad arguments: %w; correct them and call %s again, which takes %s",
				err, name, cmp.Or(strings.Join(schema.PropertyOrder, ", "), "none"))
		}
		return run(ctx, arguments)
	}
	return Tool{Name: name, Description: description, Schema: schema, Respell: respell, Run: checked}
}

func decode[A any](raw json.RawMessage, schema *jsonschema.Resolved, into *A) error {
	var untyped any
	if err := json.Unmarshal(raw, &untyped); err != nil {
		return err
	}
	if err := schema.Validate(untyped); err != nil {
		return err
	}
	return json.Unmarshal(raw, into)
}

type endingKey struct{}

// EndTurn makes the call of a host tool, whose context is ctx, a closing one if it succeeds: no request
// is made only to show the model its result, which comes with the next message.
// The model is asked again all the same if another call of its answer fails, or a message waits.
func EndTurn(ctx context.Context) {
	if closes, heeded := ctx.Value(endingKey{}).(*bool); heeded {
		*closes = true
	}
}

// ForCall gives the context of one call of a host tool. Once the call is over,
// closes says whether it called EndTurn.
func ForCall(ctx context.Context) (_ context.Context, closes *bool) {
	closes = new(bool)
	return context.WithValue(ctx, endingKey{}, closes), closes
}
