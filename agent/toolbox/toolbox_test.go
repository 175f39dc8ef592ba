package toolbox

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ultraplan/agent"
	"ultraplan/agent/process"
)

func TestMain(m *testing.M) {
	process.RunGuard()
	os.Exit(m.Run())
}

type bench struct {
	*Box
	t *testing.T
}

func open(t *testing.T, spec agent.Spec, files map[string]string) bench {
	t.Helper()
	spec.Dir = t.TempDir()
	for name, text := range files {
		file := filepath.Join(spec.Dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil || os.WriteFile(file, []byte(text), 0o755) != nil {
			t.Fatal("cannot write", file)
		}
	}
	starting, cancel := context.WithCancel(t.Context())
	defer cancel()
	box, err := Open(starting, spec, []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(box.Close)
	return bench{box, t}
}

// call gives a tool's answer, or "error: " and its complaint.
func (b bench) call(kind, arguments string) string {
	i := slices.IndexFunc(b.Tools, func(tool Tool) bool { return tool.Kind == kind })
	answer, err := b.Tools[i].Run(b.t.Context(), json.RawMessage(arguments))
	if err != nil {
		return "error: " + err.Error()
	}
	return answer
}

func (b bench) expect(kind, arguments, part string) {
	b.t.Helper()
	if got := b.call(kind, arguments); !strings.Contains(got, part) || len(got) > maxOutput+2*maxLine {
		b.t.Errorf("%s %s gave %d bytes, without %q: %.300s", kind, arguments, len(got), part, got)
	}
}

func TestReadAndSearch(t *testing.T) {
	b := open(t, agent.Spec{}, map[string]string{
		"crlf.txt": "\uFEFFone\r\ntwo\r\nthree", "wide.txt": "\xff\xfeh\x00i\x00", "latin.txt": "caf\xe9", "empty": "", "binary": "two\x00",
		"many.txt": strings.Repeat("a line of some length, many times over\n", 5000), "long.txt": strings.Repeat("x", 1<<20), ".env/inner": "two",
	})
	if err := exec.Command("mkfifo", filepath.Join(b.spec.Dir, "pipe")).Run(); err != nil {
		t.Fatal(err)
	}
	for _, test := range [][3]string{
		{"Read", `{"file_path": "crlf.txt"}`, "1\tone\n2\ttwo\n3\tthree\n"},
		{"Read", `{"file_path": "crlf.txt", "offset": 2, "limit": 1}`, "2\ttwo\n[there is more; read on with offset 3]"},
		{"Read", `{"file_path": "crlf.txt", "offset": 9}`, "has 3 lines"},
		{"Read", `{"file_path": "wide.txt"}`, "1\thi"},
		{"Read", `{"file_path": "latin.txt"}`, "caf\uFFFD"},
		{"Read", `{"file_path": "empty"}`, "has 0 lines"},
		{"Read", `{"file_path": "many.txt"}`, "read on with offset"},
		{"Read", `{"file_path": "long.txt"}`, "[line cut]"},
		{"Read", `{"file_path": "binary"}`, "not a text file"},
		{"Read", `{"file_path": "pipe"}`, "not a regular file"},
		{"Read", `{"file_path": "."}`, "is a folder"},
		{"Read", `{"file_path": "gone"}`, "gone: no such file"},
		{"Read", `{"file_path": ".env/inner"}`, "named like a secret"},
		{"Read", `{"file_path": "~"}`, "outside the repository"},
		{"Grep", `{"pattern": "^TWO$", "ignore_case": true}`, "crlf.txt:2:two\n"},
		{"Grep", `{"pattern": "^(one|two)", "context": 1}`, "crlf.txt:1:one\ncrlf.txt:2:two\ncrlf.txt-3-three\n"},
		{"Grep", `{"pattern": "two", "glob": "{binary,inner}"}`, "Nothing matches"},
		{"Grep", `{"pattern": "line", "path": "many.txt"}`, "narrow the search"},
		{"Grep", `{"pattern": "("}`, "correct the pattern"},
		{"Glob", `{"pattern": "["}`, "not a valid glob"},
		{"Glob", `{"pattern": "../*"}`, "outside the repository"},
	} {
		b.expect(test[0], test[1], test[2])
	}
}

func TestListingOutsideGitAgreesWithGit(t *testing.T) {
	files := map[string]string{
		".gitignore":     "# comment\r\n*.log\r\n!keep.log\r\n/top\r\nbuild/\r\ndocs/**\r\n!docs/index.md\r\na/**/z\r\n{x}\r\n",
		"sub/.gitignore": "local\n!sub.log\n",
	}
	for name := range strings.FieldsSeq("a.log keep.log top sub/top build/o sub/build docs/a.md docs/index.md a/z a/b/c/z local sub/local sub/sub.log sub/x.log {x} x") {
		files[name] = ""
	}
	b := open(t, agent.Spec{}, files)
	git := exec.Command("sh", "-c", "git init -q && git ls-files -o --exclude-per-directory=.gitignore")
	git.Dir = b.spec.Dir
	got := b.call("Glob", `{"pattern": "**"}`)
	want, err := git.Output()
	if err != nil || got != string(want) {
		t.Errorf("got\n%sgit gives\n%s%v", got, want, err)
	}
	if got := b.call("Glob", `{"pattern": "sub/*.log"}`); got != "sub/sub.log\n" {
		t.Errorf("from a subfolder: %q", got)
	}
}

func TestEditAndRun(t *testing.T) {
	b := open(t, agent.Spec{Mode: agent.Execute}, map[string]string{"run.sh": "\uFEFFa\r\nb\r\na\r\n\xe9"})
	b.expect("Edit", `{"file_path": "run.sh", "old_string": "a", "new_string": "x"}`, "occurs 2 times")
	b.expect("Edit", `{"file_path": "run.sh", "old_string": "q", "new_string": "x"}`, "not in the file")
	b.expect("Edit", `{"file_path": "run.sh", "old_string": "", "new_string": "x"}`, "is empty")
	b.expect("Edit", `{"file_path": "run.sh", "old_string": "a\nb", "new_string": "a\nB\nC"}`, "Saved")
	b.expect("Edit", `{"file_path": "run.sh", "old_string": "a", "new_string": "$1", "replace_all": true}`, "Saved")
	if got, _ := os.ReadFile(filepath.Join(b.spec.Dir, "run.sh")); string(got) != "\uFEFF$1\r\nB\r\nC\r\n$1\r\n\xe9" {
		t.Errorf("the file holds %q", got)
	}
	b.expect("Edit", `{"file_path": "new/file", "old_string": "", "new_string": "fresh"}`, "Saved")
	b.expect("Write", `{"file_path": "new", "content": ""}`, "not a regular file")
	b.expect("Bash", `{"command": "test -x run.sh && cat new/file"}`, "fresh")
	b.expect("Bash", `{"command": "head -c 900000 /dev/zero | tr '\\0' y; echo last >&2; exit 2"}`, "last")
	b.expect("Bash", `{"command": "sleep 600", "timeout": 50}`, "error: stopped after 50ms")
}

func TestRemoteServers(t *testing.T) {
	name := strings.Repeat("long", 20)
	server := mcp.NewServer(&mcp.Implementation{Name: "remote"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in struct{ Say string }) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "echo " + in.Say}}}, nil, nil
	})
	serve := func(*http.Request) *mcp.Server { return server }
	routes := http.NewServeMux()
	routes.Handle("/mcp", mcp.NewStreamableHTTPHandler(serve, nil))
	routes.Handle("/sse", mcp.NewSSEHandler(serve, nil))
	site := httptest.NewServer(routes)
	t.Cleanup(site.Close)
	for _, path := range []string{"/mcp", "/sse"} {
		b := open(t, agent.Spec{Mode: agent.Execute, Grant: agent.Grant{Servers: []agent.Server{{Name: "r", URL: site.URL + path}}}}, nil)
		b.expect("mcp__r__"+name, `{"Say": "hi"}`, "echo hi")
		if offered := b.Tools[len(b.Tools)-1].Name; len(offered) > maxName {
			t.Errorf("the name %s is too long for a model", offered)
		}
	}
}

func TestASearchOfAFolderLeavesOutWhatWouldBeAskedAbout(t *testing.T) {
	rules := agent.Rules{Allow: []string{"Read(/**)", "Read(test.pem)"}, Ask: []string{"Read(private/**)"}}
	b := open(t, agent.Spec{Mode: agent.Execute, Grant: agent.Grant{Rules: rules}}, map[string]string{
		".env": "word", "a.txt": "word", "private/b.txt": "word", "test.pem": "word",
	})
	if got := b.call("Grep", `{"pattern": "word"}`); got != "a.txt:1:word\ntest.pem:1:word\n" {
		t.Errorf("the search gave %q", got)
	}
	b.expect("Grep", `{"pattern": "word", "path": ".env"}`, ".env:1:word")
}
