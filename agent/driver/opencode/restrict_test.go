package opencode_test

import (
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/driver/opencode"
	"ultraplan/agent/permit"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func TestItsOwnPermissionsAreInherited(t *testing.T) {
	user := agenttest.NoAgent(t)
	user.WriteFile(".config/opencode/opencode.json", `{"permission": {"edit": "ask", "bash": {"*": "deny", "go *": "allow", "git push *": "ask"}}}`)
	r, err := repo.At(repotest.New(t, repotest.Files{
		"opencode.json": `{"permission": {"read": {"*": "allow", "*.tfvars": "deny"}, "edit": {"gen/*.go": "deny"}}}`,
		".opencode/opencode.json": `{"permissions": [{"action": "shell", "resource": "make deploy", "effect": "deny"},
			{"action": "shell", "resource": "make clean", "effect": "ask"}]}`,
	}))
	if err != nil {
		t.Fatal(err)
	}
	access, err := permit.LoadAccess(user.Env, r, opencode.New(user.Env))
	if err != nil {
		t.Fatal(err)
	}
	spec := agent.Spec{Mode: agent.Execute, Access: access, Grant: agent.Grant{Rules: agent.Rules{Allow: []string{"Bash", "Edit"}}}}
	policy := permit.NewPolicy(spec.Rules(), permit.Places{Root: r.Root})
	for _, test := range []struct {
		call agent.Call
		want permit.Effect
	}{
		{agent.Call{Tool: "Bash", Command: "git push"}, permit.Ask},
		{agent.Call{Tool: "Bash", Command: "make"}, permit.Allow},
		{agent.Call{Tool: "Bash", Command: "make deploy"}, permit.Deny},
		{agent.Call{Tool: "Bash", Command: "make clean"}, permit.Ask},
		{agent.Call{Tool: "Read", Path: r.Root + "/deep/prod.tfvars"}, permit.Deny},
		{agent.Call{Tool: "Edit", Path: r.Root + "/gen/deep/a.go"}, permit.Deny},
		{agent.Call{Tool: "Edit", Path: r.Root + "/a.go"}, permit.Allow},
	} {
		if got := policy.Judge(test.call); got.Effect != test.want {
			t.Errorf("%+v gave %+v", test.call, got)
		}
	}
	if !access.Restrict(r).Private("deep/prod.tfvars") {
		t.Error("the git tool would show a denied file")
	}
}
