package grant

import (
	"testing"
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
		if why, working := mustParse(t, rule).Repair(); why == "" || working.Raw != want {
			t.Errorf("%s: got %q, %q; want %q", rule, why, working.Raw, want)
		}
	}
	for _, rule := range []string{"Write", "Edit(/a)", "mcp__fs__*", "Bash(npm run test:*)", "WebFetch(domain:a.org)", "Other(x)"} {
		if why, _ := mustParse(t, rule).Repair(); why != "" {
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
