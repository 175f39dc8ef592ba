package bundle

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tailscale/hujson"
)

// Schema is the JSON Schema of what the program reads as a bundle. That is
// ultra-plan's format, with the "url" and string "command" that its executor takes too.
//
//go:embed schema.json
var Schema []byte

// maxComplaints keeps an error about a thoroughly wrong file readable.
const maxComplaints = 10

var parsedSchema = sync.OnceValue(func() *jsonschema.Schema {
	var schema jsonschema.Schema
	if err := json.Unmarshal(Schema, &schema); err != nil {
		panic("the embedded bundle schema: " + err.Error())
	}
	return &schema
})

// complaint is a fault at a byte offset of the source, and at a JSON path if it has one.
type complaint struct {
	offset      int
	path, cause string
}

// validate says where and why source is not a bundle.
func validate(source string) error {
	if strings.TrimSpace(source) == "" {
		return errors.New("it is empty")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(source), new(json.RawMessage))); ok {
		fault := complaint{offset: int(syntax.Offset) - 1, cause: "not valid JSON: " + syntax.Error()}
		if before := strings.TrimRight(source[:fault.offset], " \t\n"); strings.HasSuffix(before, ",") && strings.ContainsAny(source[fault.offset:syntax.Offset], "]}") {
			fault = complaint{offset: len(before), cause: "not valid JSON: a comma follows the last item"}
		}
		return describe(source, []complaint{fault})
	}
	document, err := hujson.Parse([]byte(source))
	if err != nil {
		return err
	}
	return describe(source, conform(document, parsedSchema(), ""))
}

var typeNames = map[hujson.Kind]string{
	'{': "object", '[': "array", '"': "string", '0': "number", 't': "boolean", 'f': "boolean", 'n': "null",
}

// conform gives every fault of the value at path. The library's own validator stops
// at the first, and does not say where it is. This one knows the keywords that
// schema.json uses, and a test keeps the two in agreement.
func conform(value hujson.Value, schema *jsonschema.Schema, path string) (faults []complaint) {
	fault := func(cause string) []complaint { return []complaint{{value.StartOffset, cmp.Or(path, "/"), cause}} }
	types := schema.Types
	if schema.Type != "" {
		types = []string{schema.Type}
	}
	if got := typeNames[value.Value.Kind()]; len(types) > 0 && !slices.Contains(types, got) {
		return fault("got " + got + ", want " + strings.Join(types, " or "))
	}
	switch content := value.Value.(type) {
	case hujson.Literal:
		if schema.MinLength != nil && content.String() == "" {
			return fault("it may not be empty")
		}
		if schema.Enum != nil && !slices.Contains(schema.Enum, any(content.String())) {
			return fault("value must be one of " + quoted(schema.Enum))
		}
	case *hujson.Array:
		for i, element := range content.Elements {
			faults = append(faults, conform(element, cmp.Or(schema.Items, anything), path+"/"+strconv.Itoa(i))...)
		}
	case *hujson.Object:
		var missing []string
		faults, missing = conformMembers(content, schema, path)
		switch {
		case len(missing) == 1:
			faults = append(faults, fault("missing property "+quoted(missing))...)
		case len(missing) > 1:
			faults = append(faults, fault("missing properties "+quoted(missing))...)
		}
	}
	return faults
}

var anything = new(jsonschema.Schema)

// conformMembers also complains of a key given twice, since a decoder would silently drop the first.
func conformMembers(object *hujson.Object, schema *jsonschema.Schema, path string) (faults []complaint, missing []string) {
	seen := map[string]bool{}
	for _, member := range object.Members {
		key := member.Name.Value.(hujson.Literal).String()
		property, known := schema.Properties[key]
		switch at := path + "/" + key; {
		case seen[key]:
			faults = append(faults, complaint{member.Name.StartOffset, at, "the key is given twice"})
		case known:
			faults = append(faults, conform(member.Value, property, at)...)
		case schema.AdditionalProperties != nil:
			faults = append(faults, complaint{member.Name.StartOffset, at, "the format has no such key"})
		}
		seen[key] = true
	}
	return faults, slices.DeleteFunc(slices.Clone(schema.Required), func(key string) bool { return seen[key] })
}

func quoted[T any](values []T) string {
	return strings.Join(each(values, func(value T) string { return fmt.Sprintf("'%v'", value) }), ", ")
}

func describe(source string, complaints []complaint) error {
	if len(complaints) == 0 {
		return nil
	}
	slices.SortStableFunc(complaints, func(a, b complaint) int { return cmp.Compare(a.offset, b.offset) })
	var parts []string
	for _, c := range complaints[:min(len(complaints), maxComplaints)] {
		where := fmt.Sprintf("line %d", 1+strings.Count(source[:max(c.offset, 0)], "\n"))
		if c.path != "" {
			where += ", at " + c.path
		}
		parts = append(parts, where+": "+c.cause)
	}
	if more := len(complaints) - maxComplaints; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(parts, "; "))
}
