package permit

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ultraplan/agent"
)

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
			agent.Call{Tool: "Glob", Input: []byte(`{"pattern": "/etc/*"}`)}.Describe("/", "/"),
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
