package serve

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"ultraplan/plan/decide"
	"ultraplan/plan/state"
)

// number is read from a JSON number or from a string that holds one.
type number struct {
	value float64
	given bool
}

// score is a number that the schema shows to run from 0 to 10.
type score struct{ number }

func (n *number) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(strings.Trim(string(data), `"`)), 64)
	if err != nil || math.IsNaN(value) {
		return &json.UnmarshalTypeError{Value: "value " + string(data), Type: reflect.TypeFor[float64]()}
	}
	*n = number{value: value, given: true}
	return nil
}

func (n number) or(fallback float64) float64 {
	if n.given {
		return n.value
	}
	return fallback
}

// list is read from a JSON array or from a string that holds one. A fault is
// kept, since it counts only in the phase that uses the field.
type list[L any] struct {
	items L
	fault string
}

func (l *list[L]) UnmarshalJSON(data []byte) error {
	var inner string
	if json.Unmarshal(data, &inner) == nil {
		data = []byte(strings.TrimSpace(inner))
	}
	switch {
	case len(data) == 0:
	case !json.Valid(data):
		l.fault = "is not valid JSON"
	case json.Unmarshal(data, &l.items) != nil:
		l.fault = "is not an array"
	}
	return nil
}

// listError is a list field that cannot be read.
type listError struct{ field, fault string }

func (e listError) Error() string {
	return fmt.Sprintf(`%s %s; send the call again with an array such as ["first", "second"]`, e.field, e.fault)
}

// read gives the items, and notes a fault on the request.
func (l list[L]) read(field string, r *decide.Request) L {
	if l.fault != "" && r.Unreadable == nil {
		r.Unreadable = listError{field, l.fault}
	}
	return l.items
}

// The fields that take one of a few words.
type (
	status     string
	source     string
	recordForm string
)

var (
	phases      = []state.DecisionPhase{decide.Init, decide.Clarify, decide.Explore, decide.Evaluate, decide.Finalize}
	statuses    = []status{complete, inProgress}
	sources     = []source{fromRecords, fromClaude, fromAll}
	recordForms = []recordForm{"markdown", asLines}
)

// oneOf lets a field that was left out pass.
func oneOf[S ~string](field string, value S, choices []S) error {
	if value != "" && !slices.Contains(choices, value) {
		return fmt.Errorf("%s %.80q is unknown; send one of %q", field, value, choices)
	}
	return nil
}

// schemas describe the types whose JSON is not what their fields suggest.
var schemas = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[state.DecisionPhase]():   enum(phases),
	reflect.TypeFor[status]():                enum(statuses),
	reflect.TypeFor[source]():                enum(sources),
	reflect.TypeFor[recordForm]():            enum(recordForms),
	reflect.TypeFor[number]():                {Type: "integer"},
	reflect.TypeFor[score]():                 {Type: "number", Minimum: new(0.0), Maximum: new(10.0)},
	reflect.TypeFor[list[state.Sentences]](): stringOr(arrayOf(plainString())),
	reflect.TypeFor[list[state.DecisionSteps]](): stringOr(arrayOf(stringOr(&jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{
		"title": plainString(), "description": plainString(), "files": arrayOf(plainString()),
		"dependencies": arrayOf(&jsonschema.Schema{Type: "integer"}), "complexity": plainString(),
	}}))),
	reflect.TypeFor[list[state.Risks]](): stringOr(arrayOf(stringOr(&jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{
		"description": plainString(), "mitigation": plainString(),
	}}))),
}

func plainString() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }

func arrayOf(item *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "array", Items: item}
}

func stringOr(other *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{plainString(), other}}
}

func enum[S ~string](choices []S) *jsonschema.Schema {
	schema := plainString()
	for _, choice := range choices {
		schema.Enum = append(schema.Enum, string(choice))
	}
	return schema
}
