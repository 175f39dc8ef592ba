package bundle

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestABrokenBundleIsExplainedAndLeftAlone(t *testing.T) {
	swap := func(from, to string) string { return strings.Replace(sample(t), from, to, 1) }
	for want, content := range map[string]string{
		"it is empty":                              " \n",
		"line 1, at /: got array, want object":     "[]",
		"line 9: not valid JSON":                   swap(`"github",`, `"github"`),
		"line 30: not valid JSON: a comma follows": swap(`false`, `false,`),
		"line 4: not valid JSON: unexpected":       sample(t)[:strings.Index(sample(t), "[")+1],
		"line 8, at /skills/0/origin: value must be one of 'local', 'github', 'anthropic'": swap(`"github"`, `"gitlab"`),
		"line 30, at /tools/1/enabled: got string, want boolean":                           swap(`false`, `"no"`),
		"line 10, at /skills/0/dir: the format has no such key":                            swap(`"auth": null`, `"dir": "/etc"`),
		"line 6, at /skills/0/name: it may not be empty":                                   swap(`"csv"`, `""`),
		"line 35, at /permissions/deny/0: got number, want string":                         swap(`"Bash(rm:*)"`, `7`),
		"line 36, at /permissions/deny: the key is given twice":                            swap(`"defaultMode": "bypassPermissions"`, `"deny": []`),
		"missing property 'task'":                                                          swap(`"task"`, `"job"`),
		"at /tools/0/command: no shell expands":                                            swap(`["npx", "-y", "db-server@1.2.3", "--name", "two words"]`, `"db $(id)"`),
		"over the limit of 10 MB":                                                          sample(t) + strings.Repeat(" ", maxSize),
	} {
		u := newUser(t)
		u.write(File, content)
		_, err := Open(u.folder, u.trust)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), File) {
			t.Errorf("got %v, want %q", err, want)
		}
		if entries, _ := u.folder.List(); len(entries) != 1 || u.read(File) != content {
			t.Errorf("%s: the folder was changed", want)
		}
	}
}

func TestTheEncodingChangesNothing(t *testing.T) {
	u := newUser(t)
	must(t, u.open().Confirm())
	clean := u.read(File)
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	must(t, err)
	for name, content := range map[string]string{"BOM": "\ufeff" + clean, "CRLF": windows, "UTF-16": wide, "unspaced": strings.ReplaceAll(clean, "  ", "")} {
		if u.write(File, content); !u.open().Confirmed() {
			t.Errorf("%s: it reads as another bundle", name)
		}
	}
}

func TestOnlyTheFormatsKeysAreWritten(t *testing.T) {
	u := newUser(t)
	u.write(File, strings.Replace(sample(t), `["npx", "-y", "db-server@1.2.3", "--name", "two words"]`, `"db --name 'two words' *"`, 1))
	r := u.open()
	must(t, r.Edit("add", func(b *Bundle) {
		b.Skills[0].Dir = "/skills/csv"
		b.Tools = append(b.Tools, Tool{Item: Item{Name: "remote", Enabled: true}, Kind: MCP, URL: "https://example.org/mcp"})
	}))
	must(t, r.Confirm())
	written := u.read(File) + u.read("tools.json") + u.read("skills.json")
	if strings.Contains(written, `"url"`) || strings.Contains(written, `"dir"`) || strings.Contains(written, `"command": "`) {
		t.Errorf("ultra-plan would refuse:\n%s", written)
	}
	grant, _ := u.open().Grant()
	if len(grant.Servers) != 2 || !slices.Equal(grant.Servers[0].Command, []string{"db", "--name", "two words", "*"}) || grant.Servers[1].URL != "https://example.org/mcp" {
		t.Errorf("servers %q", grant.Servers)
	}
}

func TestAURLThatWasInTheFileStays(t *testing.T) {
	u := newUser(t)
	u.write(File, strings.Replace(sample(t), `"auth": "DATABASE_URL"`, `"url": "https://example.org/mcp"`, 1))
	must(t, u.open().Confirm())
	holds(t, u.read(File), `"url": "https://example.org/mcp"`)
}

func TestRulesAndCommandsSurviveWriting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rule := Rule{Text: rapid.String().Draw(t, "rule"), List: rapid.SampledFrom(lists).Draw(t, "list"), Enabled: true}
		read, err := Parse(string(encode(Bundle{Rules: []Rule{rule}}.document())))
		if err != nil || !slices.Equal(read.Rules, []Rule{rule}) {
			t.Fatalf("read back %v, %v", read.Rules, err)
		}
		tool := Tool{Command: rapid.SliceOfN(rapid.StringMatching(`[ -~\né]{0,8}`), 1, 4).Draw(t, "command")}
		if words, err := SplitCommand(tool.CommandLine()); err != nil || !slices.Equal(words, tool.Command) {
			t.Fatalf("%s splits into %q, %v", tool.CommandLine(), words, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, source string) {
		b, err := Parse(source)
		if err != nil {
			return
		}
		if again, err := Parse(string(encode(b.document()))); err != nil || !same(b, again) {
			t.Errorf("what was written reads back as %+v, %v", again, err)
		}
	})
}
