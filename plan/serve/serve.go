// Package serve is the MCP server: deep_planning and its sibling tools, as the
// clients of yggdrasil-mcp know them, and check_plan.
package serve

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ultraplan/plan/decide"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

//go:embed prompts/*.md
var prompts embed.FS

// Options say where a server works.
type Options struct {
	Root    string        // the repository that check_plan reads
	Records disk.Folder   // where sessions are saved
	Earlier []disk.Folder // further folders of records, which are never changed
	Version string
}

// server is the state behind the tools. The connection hands it one call at a time.
type server struct {
	root    string
	folders []disk.Folder // the first is the one written
	current decide.Session
}

// Run serves one client until its input or ctx ends. It writes nothing but protocol to out.
func Run(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	s := &server{root: opts.Root, folders: append([]disk.Folder{opts.Records}, opts.Earlier...)}
	tools := mcp.NewServer(&mcp.Implementation{Name: "ultraplan", Version: opts.Version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	add(tools, "deep_planning", mcp.ToolAnnotations{Title: "Deep planning"}, s.plan)
	add(tools, "list_plans", readOnly("List plans"), s.list)
	add(tools, "get_plan", readOnly("Get a plan"), s.get)
	add(tools, "check_plan", readOnly("Check a plan"), s.check)
	return tools.Run(ctx, newConnection(in, out))
}

func readOnly(title string) mcp.ToolAnnotations {
	return mcp.ToolAnnotations{Title: title, ReadOnlyHint: true, IdempotentHint: true}
}

// add registers a tool whose arguments are the struct A. The schema tells a model
// what to send, and is not enforced: the types of A also read the looser forms
// that clients have always got away with. An error's text is the whole result.
func add[A any](tools *mcp.Server, name string, hints mcp.ToolAnnotations, run func(context.Context, A) (string, error)) {
	schema, err := jsonschema.For[A](&jsonschema.ForOptions{TypeSchemas: schemas})
	description, missing := prompts.ReadFile("prompts/" + name + ".md")
	err = errors.Join(err, missing)
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", name, err))
	}
	schema.AdditionalProperties = nil
	hints.DestructiveHint, hints.OpenWorldHint = new(false), new(false)
	tool := &mcp.Tool{Name: name, Title: hints.Title, Description: strings.TrimSpace(string(description)), InputSchema: schema, Annotations: &hints}
	tools.AddTool(tool, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var result string
		arguments, err := decode[A](request.Params.Arguments)
		if err == nil {
			result, err = run(ctx, arguments)
		}
		if err != nil {
			result = err.Error()
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result}}, IsError: err != nil}, nil
	})
}

func decode[A any](raw json.RawMessage) (arguments A, err error) {
	if len(raw) == 0 {
		return arguments, nil
	}
	err = json.Unmarshal(raw, &arguments)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return arguments, errors.New("the arguments are not a JSON object; send one")
		}
		want := map[reflect.Kind]string{reflect.String: "a string", reflect.Bool: "true or false", reflect.Float64: "a number"}[wrong.Type.Kind()]
		return arguments, fmt.Errorf("%s cannot be the %.80s that was sent; send %s", wrong.Field, wrong.Value, want)
	}
	return arguments, err
}

// refusal is an error whose text is the JSON of a result.
func refusal(result any) error {
	text, err := text.JSON(result)
	if err != nil {
		return err
	}
	return errors.New(text)
}
