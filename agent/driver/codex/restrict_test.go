package codex

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"ultraplan/agent"
)

const sampleRules = `# prefix_rule(pattern = ["ls"], decision = "forbidden")
prefix_rule(pattern=["cargo", "test"], decision="allow")
prefix_rule(pattern = ["make"])
prefix_rule(
    pattern = ["git", ["push", 'reset']],  # both (for now)
    decision = "prompt",
    justification = "Ask first :)",
    match = ["git push", ["git", "reset"]],
)
prefix_rule(pattern = ["rm"], decision = "forbidden")
`

func TestRulesThatAskOrForbidAreInherited(t *testing.T) {
	for _, source := range []string{sampleRules, strings.ReplaceAll(sampleRules, "\n", "\r\n")} {
		var rules agent.Rules
		if err := parseRules(source, &rules); err != nil || fmt.Sprint(rules) != "{[] [Bash(git push:*) Bash(git reset:*)] [Bash(rm:*)]}" {
			t.Errorf("got %v, %v", rules, err)
		}
	}
	tenfold := strings.Repeat(`["0","1","2","3","4","5","6","7","8","9"],`, 3)
	for source, says := range map[string]string{
		"\nprefix_rule(pattern = RISKY, decision = 'forbidden')":                  "line 2: write",
		"prefix_rule(['rm'], 'forbidden')":                                        "line 1: write",
		"prefix_rule(pattern = ['rm'], decision = 'never')":                       "line 1: write",
		"prefix_rule(pattern = ['rm'], decision = 'forbidden'":                    "not closed",
		"prefix_rule(pattern = [" + tenfold + "['a', 'b']], decision = 'prompt')": "1000 commands",
	} {
		if err := parseRules(source, &agent.Rules{}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add(sampleRules)
	f.Fuzz(func(t *testing.T, source string) {
		var rules agent.Rules
		if err := parseRules(source, &rules); len(rules.Allow) > 0 {
			t.Errorf("a rules file allowed %v (%v)", rules.Allow, err)
		}
	})
}

func TestTheTimeOfAReset(t *testing.T) {
	now := time.Date(2026, 12, 28, 9, 0, 0, 0, time.UTC)
	for message, want := range map[string]string{
		"Try again at 11:12 AM.":                    "2026-12-28 11:13:00",
		"or try again at Jan 2nd, 2027 12:05 PM.":   "2027-01-02 12:06:00",
		"Please try again in 1m30s. See the limits": "2026-12-28 09:01:30",
		"Try again later.":                          "0001-01-01 00:00:00",
	} {
		if got := resetTime(message, now).Format(time.DateTime); got != want {
			t.Errorf("%q gave %s", message, got)
		}
	}
}

func TestProfilesAndRequirementsAreInherited(t *testing.T) {
	home, system := t.TempDir(), t.TempDir()
	for file, content := range map[string]string{
		home + "/config.toml": `default_permissions = "work"
			permissions.unused.filesystem."/unused" = "deny"
			permissions.base = { extends = "work", filesystem = { "~/vault" = "none", "~" = "deny", ":root" = "deny", glob_scan_max_depth = 3 } }
			[permissions.work]
			extends = "base"
			filesystem.":workspace_roots" = { "." = "write", "customers" = "deny", "**/*.csv" = "deny", "vendor" = "read" }
			filesystem."/opt" = "read"`,
		system + "/config.toml": "model_provider = 'team'\nmodel_providers.team.env_key = 'TEAM_KEY'",
		system + "/requirements.toml": `permissions.filesystem.deny_read = ["/srv/payroll"]
			rules.prefix_rules = [{ pattern = [{ token = "git" }, { any_of = ["push", "tag"] }], decision = "forbidden" }]`,
	} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	a := New([]string{"CODEX_HOME=" + home})
	a.system = system
	got, err := a.Restrictions(agent.Access{Home: "/h", Root: "/h/p", Launch: "/h/p"})
	const want = "[Edit(//h/p/vendor) Read(//h/p/**/*.csv) Read(//h/p/customers) Read(//h/vault) Read(//srv/payroll) Bash(git push:*) Bash(git tag:*)]"
	if err != nil || fmt.Sprint(got.Deny) != want || got.SandboxDemand != home+"/config.toml" {
		t.Errorf("got %v, %v", got, err)
	}
	if u, _ := a.loadUser(agent.Access{}); u.Provider != "team" || u.variables()[0] != "TEAM_KEY" {
		t.Errorf("the company's provider gave way to %q", u.Provider)
	}
}
