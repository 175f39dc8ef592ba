package bundle

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Schema is the JSON Schema of what the program reads as a bundle. That is
// ultra-plan's format, with the "url" and string "command" that its executor takes too.
//
//go:embed schema.json
var Schema []byte

// maxComplaints keeps an error about a thoroughly wrong file readable.
const maxComplaints = 10

var compiled = sync.OnceValue(func() *jsonschema.Schema {
	const name = "urn:ultraplan:bundle"
	compiler := jsonschema.NewCompiler()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema))
	if err == nil {
		err = compiler.AddResource(name, document)
	}
	if err != nil {
		panic("the embedded bundle schema: " + err.Error())
	}
	return compiler.MustCompile(name)
})

// complaint is a fault at a byte offset of the source, and at a JSON path if it has one.
type complaint struct {
	offset      int64
	path, cause string
}

// validate says where and why source is not a bundle.
func validate(source string) error {
	if strings.TrimSpace(source) == "" {
		return errors.New("it is empty")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(source), new(json.RawMessage))); ok {
		fault := complaint{offset: syntax.Offset - 1, cause: "not valid JSON: " + syntax.Error()}
		if before := strings.TrimRight(source[:fault.offset], " \t\n"); strings.HasSuffix(before, ",") && strings.ContainsAny(source[fault.offset:syntax.Offset], "]}") {
			fault = complaint{offset: int64(len(before)), cause: "not valid JSON: a comma follows the last item"}
		}
		return describe(source, []complaint{fault})
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(source))
	if err != nil {
		return err
	}
	offsets, complaints := locate(source)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](compiled().Validate(document)); ok {
		complaints = append(complaints, leaves(invalid, offsets)...)
	}
	return describe(source, complaints)
}

func leaves(invalid *jsonschema.ValidationError, offsets map[string]int64) []complaint {
	var found []complaint
	for _, cause := range invalid.Causes {
		found = append(found, leaves(cause, offsets)...)
	}
	if len(found) > 0 {
		return found
	}
	path := strings.Join(append([]string{""}, invalid.InstanceLocation...), "/")
	if extra, ok := invalid.ErrorKind.(*kind.AdditionalProperties); ok {
		for _, key := range extra.Properties {
			found = append(found, complaint{offsets[path+"/"+key], path + "/" + key, "the format has no such key"})
		}
		return found
	}
	cause := invalid.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	if _, ok := invalid.ErrorKind.(*kind.MinLength); ok {
		cause = "it may not be empty"
	}
	return []complaint{{offsets[path], cmp.Or(path, "/"), cause}}
}

// locate finds each value of valid JSON by its path, as deep as the schema looks.
// It complains of a key given twice, since a decoder would silently drop the first.
func locate(source string) (offsets map[string]int64, twice []complaint) {
	const schemaDepth = 4
	offsets = map[string]int64{}
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.UseNumber()
	var walk func(path string, depth int)
	walk = func(path string, depth int) {
		if depth == schemaDepth {
			_ = decoder.Decode(new(json.RawMessage)) // the source is valid, so no call here fails
			offsets[path] = decoder.InputOffset()
			return
		}
		token, _ := decoder.Token()
		offsets[path] = decoder.InputOffset()
		if _, opens := token.(json.Delim); !opens {
			return
		}
		seen := map[string]bool{}
		for i := 0; decoder.More(); i++ {
			key := strconv.Itoa(i)
			if token == json.Delim('{') {
				name, _ := decoder.Token()
				key, _ = name.(string)
				if seen[key] {
					twice = append(twice, complaint{decoder.InputOffset(), path + "/" + key, "the key is given twice"})
				}
				seen[key] = true
			}
			walk(path+"/"+key, depth+1)
		}
		_, _ = decoder.Token()
	}
	walk("", 0)
	return offsets, twice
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
