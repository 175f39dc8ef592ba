package permit

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ultraplan/agent"
)

func mustParse(t *testing.T, s string) Rule {
	t.Helper()
	rule, err := ParseRule(s)
	if err != nil {
		t.Fatal(err)
	}
	return rule
}

func TestParseRule(t *testing.T) {
	for _, want := range []Rule{
		{"WebSearch", "WebSearch", ""},
		{" mcp__a-b__* ", "mcp__a-b__*", ""},
		{"Bash(make lint:*)", "Bash", "make lint:*"},
		{"Bash(echo \"$(date)\" ||\ntrue)", "Bash", "echo \"$(date)\" ||\ntrue"},
		{`Bash(python -c "f\(\)" a\\b)`, "Bash", `python -c "f()" a\b`},
		{`Edit(app/(shop)/\[id\]/*)`, "Edit", `app/(shop)/\[id\]/*`},
	} {
		if got := mustParse(t, want.Raw); got != want || got.String() != want.Raw {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
	for _, bad := range []string{"", "(ls)", "Bash(ls", "Bash(ls) now", "run tests", "Bash (ls)", "Bаsh(ls)"} {
		if _, err := ParseRule(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestExplain(t *testing.T) {
	for rule, want := range map[string]string{
		"Bash(*)":                        "Run any shell command",
		"Bash(go test:*)":                "Run `go test`, with any arguments",
		"Bash(make *)":                   "Run `make`, with any arguments",
		"Bash(make fmt)":                 "Run exactly `make fmt`",
		"Bash(make*)":                    "Run any command that begins with `make`, even as part of a longer word",
		"Bash(git * -n)":                 "Run any command like `git * -n`, where * stands for any text",
		"Edit(/web/**/*)":                "Change or create any file under `web` in the repository",
		`Edit(//r/\[id\].ts)`:            "Change or create `/r/[id].ts`",
		"Read(//**)":                     "Read any file under `/`",
		"Read(~/.ssh/**)":                "Read any file under `~/.ssh`",
		"Read(*.pem)":                    "Read anything named `*.pem`, at any depth in the working folder",
		"Read(**/.env*)":                 "Read the files that match `**/.env*` in the working folder",
		"Read(**)":                       "Read any file in the working folder",
		"WebFetch(domain:*.example.org)": "Fetch web pages from any subdomain of example.org",
		"mcp__fs":                        "Use every tool of the MCP server `fs`",
		"mcp__fs__stat":                  "Use the tool `stat` of the MCP server `fs`",
		"Skill(notes)":                   "Use the skill `notes`",
		"Bash()":                         "Nothing, as it is written: its parentheses are empty",
	} {
		if got := mustParse(t, rule).Explain(); got != want {
			t.Errorf("%s: got %q, want %q", rule, got, want)
		}
	}
}

func TestIgnored(t *testing.T) {
	for rule, want := range map[string]string{
		"Write(src/**)":                    "Edit(src/**)",
		"write(src/**)":                    "Edit(src/**)",
		"Grep(keys/**)":                    "Read(keys/**)",
		"bash(ls:*)":                       "Bash(ls:*)",
		"Bash(git:* -n)":                   "Bash(git * -n)",
		"WebFetch(http://127.0.0.1*)":      "WebFetch(domain:127.0.0.1)",
		"WebFetch(http://10.*)":            "WebFetch(domain:10.*)",
		"WebFetch(https://example.org/a*)": "WebFetch(domain:example.org)",
		"mcp__fs__stat(a)":                 "mcp__fs__stat",
		"*":                                "",
	} {
		if why, working, ignored := mustParse(t, rule).Ignored(); !ignored || why == "" || working != want {
			t.Errorf("%s: got %q, %q, %v; want %q", rule, why, working, ignored, want)
		}
	}
	for _, rule := range []string{"Write", "Edit(/a)", "mcp__fs__*", "Bash(npm run test:*)", "WebFetch(domain:a.org)", "Other(x)"} {
		if why, _, ignored := mustParse(t, rule).Ignored(); ignored {
			t.Errorf("%s: %s", rule, why)
		}
	}
}

func TestCovers(t *testing.T) {
	for _, pair := range [][2]string{
		{"Bash", "Bash(ls)"},
		{"Bash(git:*)", "Bash(git push *)"},
		{"Bash(git*)", "Bash(git *)"},
		{"Bash(go test *)", "Bash(go test)"},
		{"Edit(/**)", "Edit(src/*.go)"},
		{"Edit(//r/**)", "Edit(//r/a.go)"},
		{"Read(*.pem)", "Read(keys/*.pem)"},
		{"Edit", "Write"},
		{"mcp__fs", "mcp__fs__stat"},
		{"mcp__fs__*", "mcp__fs__get_*"},
		{"WebFetch(domain:*.a.org)", "WebFetch(domain:b.a.org)"},
	} {
		wide, narrow := mustParse(t, pair[0]), mustParse(t, pair[1])
		if !wide.Covers(narrow) || narrow.Covers(wide) || !narrow.Covers(narrow) {
			t.Errorf("%s should cover %s, and not the reverse", wide, narrow)
		}
	}
	for _, pair := range [][2]string{
		{"Bash(git:*)", "Bash(gitk)"}, {"Read", "Edit(a)"}, {"mcp__fs", "mcp__fsx__a"}, {"Edit(src/**)", "Edit(src2/a)"}, {"Edit(src/*.go)", "Edit(src/a/b/*.go)"},
	} {
		if mustParse(t, pair[0]).Covers(mustParse(t, pair[1])) {
			t.Errorf("%s should not cover %s", pair[0], pair[1])
		}
	}
}

func TestFileTools(t *testing.T) {
	at := sample(t)
	for _, c := range []struct {
		allow, deny, tool, path string
		want                    Effect
	}{
		{"", "", "Read", "main.go", Allow},
		{"", "", "Grep", ".", Allow},
		{"", "", "Read", "../alias/main.go", Allow},
		{"", "", "Read", "loop", Allow},
		{"", "", "Read", "../repo2/x", Ask},
		{"", "", "Read", "out/notes.txt", Ask},
		{"", "", "Read", "out/../home/x", Ask},
		{"", "", "Read", "plain.txt", Ask},
		{"", "", "Write", "main.go", Ask},
		{"Read", "", "Read", ".ENV", Ask},
		{"Read(.env*)", "", "Read", ".env", Allow},
		{"Read(~/.aws/**)", "", "Read", "../home/.aws/config", Allow},
		{"Edit(src/**)", "", "Write", "src/new/c.go", Allow},
		{"Edit(src/**)", "", "Write", "SRC/a.go", Ask},
		{"Edit(src/**)", "", "Write", "x/src/a.go", Ask},
		{"Edit(src/**)", "", "Write", "src/escape", Ask},
		{"Edit(out/**)", "", "Write", "out/notes.txt", Ask},
		{"Edit(*.go)", "", "Edit", "src/deep/b.go", Allow},
		{"Edit(./main.go)", "", "Edit", "src/main.go", Ask},
		{"Edit(/main.go)", "", "Edit", "main.go", Allow},
		{"Edit(src/{a,b}.*)", "", "Edit", "src/a.go", Ask},
		{"Write(src/**)", "", "Write", "src/a.go", Ask},
		{"Write", "", "Edit", "main.go", Ask},
		{"Edit(/**)", "", "Write", ".git/hooks/pre-commit", Ask},
		{"Edit(/**)", "", "Write", ".Claude/settings.json", Ask},
		{"Edit(/**)", "", "Write", "state/plan.md", Ask},
		{"Edit(/**)", "", "Write", ".env", Ask},
		{"Edit(/.vscode/**)", "", "Write", ".vscode/tasks.json", Allow},
		{"Edit", "Write(src/**)", "Edit", "src/a.go", Deny},
		{"Edit", "Edit(src/**", "Edit", "src/a.go", Deny},
		{"Edit", "Edit(src/**)", "Edit", "x/SRC/a.go", Deny},
		{"Edit", "Edit(out/**)", "Edit", "../beside/notes.txt", Deny},
		{"Edit", "Edit(/caf\u00e9/**)", "Edit", "cafe\u0301/a", Deny},
		{"Edit", "Read(keys/)", "Write", "keys/token", Deny},
		{"Edit", "Read(**)", "Write", "../beside/notes.txt", Allow},
		{"Read", "Read(./.env)", "Read", "src/.env", Deny},
		{"Read", "Read(**/.env)", "Read", "../beside/.env", Deny},
		{"Read", "Read(.env)", "Read", "plain.txt", Deny},
		{"Read", "Read(repo)", "Read", "main.go", Allow},
		{"", "Read(/keys/**)", "Grep", "keys", Deny},
		{"", "Grep", "Grep", ".", Deny},
	} {
		// The same must hold when the repository is reached through a link.
		for _, root := range []string{at.Root, at.Root + "/../alias"} {
			policy := NewPolicy(agent.Rules{Allow: []string{c.allow}, Deny: []string{c.deny}}, Places{Root: root, Home: at.Home})
			call := agent.Call{Tool: c.tool, Path: root + "/" + c.path}
			got := policy.Judge(call)
			if got.Effect != c.want {
				t.Errorf("%+v from %s: got %v (%s)", c, root, got.Effect, got.Reason)
			}
			if policy.Add(got.Suggest...); got.Effect == Ask && policy.Judge(call).Effect != Allow {
				t.Errorf("%+v: not allowed by the suggested %q", c, got.Suggest)
			}
		}
	}
}

func TestOtherTools(t *testing.T) {
	policy := NewPolicy(agent.Rules{
		Allow: []string{"mcp__fs", "mcp__db__get_*", "WebFetch(domain:*.example.org)", "Skill(notes)", "*", "mcp__*"},
		Ask:   []string{"mcp__fs__move"},
		Deny:  []string{"mcp__fs__delete", "WebFetch(https://bad.example.org/*)"},
	}, sample(t))
	for want, calls := range map[Effect][]agent.Call{
		Allow: {
			{Tool: "mcp__fs__stat"},
			{Tool: "mcp__db__get_row"},
			{Tool: "ask_user", Host: true},
			{Tool: "WebFetch", Query: "https://Docs.example.org:8443/a"},
			{Tool: "Skill", Query: "notes"},
			{Tool: "Glob", Query: "**/*.go"},
			{Tool: "Grep", Input: []byte(`{"glob": "*.{go,md}"}`)},
		},
		Ask: {
			{Tool: "mcp__fs__move"},
			{Tool: "mcp__fsx__stat"},
			{Tool: "mcp__db__drop"},
			{Tool: "WebSearch"},
			{Tool: "Skill", Query: "other"},
			{Tool: "Skill", Query: "other:notes"},
			{Tool: "Write"},
			{Tool: "WebFetch", Query: "https://a.example.org@other.test/"},
			{Tool: "Glob", Query: "/etc/*"},
			{Tool: "Grep", Input: []byte(`{"glob": "**/.e*"}`)},
			{Tool: "Glob", Query: "*/../../*"},
			{},
		},
		Deny: {{Tool: "mcp__fs__delete"}, {Tool: "WebFetch", Query: "http://BAD.example.org./"}},
	} {
		for _, call := range calls {
			if got := policy.Judge(call); got.Effect != want {
				t.Errorf("%s %s: got %+v, want %v", call.Tool, call.Query, got, want)
			}
		}
	}
}

func TestInheritedDenies(t *testing.T) {
	at := sample(t)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"permissions": {"deny": ["Bash(rm:*)", "Edit(/gen/**)"]}}`)
	if err != nil {
		t.Fatal(err)
	}
	write(t, at.Home+"/.claude/settings.json", "\ufeff"+`{"permissions": {"allow": ["Bash"], "deny": ["Bash(rm:*)", "Read(~/.aws/**)", "Read(*.pem)", "Edit(repo)", "Read(/own)"]}}`)
	write(t, at.Root+"/.claude/settings.json", "{\n\"permissions\": {,}}")
	write(t, at.Root+"/.claude/settings.local.json", wide)
	access, err := loadAccess(t, at.Home, at.Root)
	got := access.Deny
	want := []string{
		"Bash(rm:*)", "Read(/" + at.Home + "/.aws/**)", "Read(//**/*.pem)", "Edit(/" + at.Root + "/**/repo)",
		"Read(/" + at.Home + "/.claude/own)", "Edit(/" + at.Root + "/gen/**)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if err == nil || !strings.Contains(err.Error(), "settings.json: line 2") {
		t.Errorf("the broken file was reported as: %v", err)
	}
	if got, err := loadAccess(t, t.TempDir(), t.TempDir()); got.Deny != nil || err != nil {
		t.Errorf("without settings: %q, %v", got, err)
	}
}
