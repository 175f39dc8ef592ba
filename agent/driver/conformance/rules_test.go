package conformance

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/permit"
	"ultraplan/bundle/grant"
)

type ruledCall struct {
	call call
	want permit.Effect
}

// testRules runs a table of calls through one session. Every call that is not
// allowed would change the folder if it ran, or show a secret.
func testRules(t *testing.T, b bench, a agent.Agent, passEnv []string) {
	dir := folder(t, map[string]string{"keep": "kept", "secrets/key.txt": "needle LEAK", "src/a.go": "needle", "locked/l.txt": "", "docs/deep/d.md": ""})
	must(t, os.Symlink("../locked", filepath.Join(dir, "src/link")))
	rules := agent.Rules{
		Allow: []string{
			"Bash(ls:*)", "Bash(echo *)", "Bash(mkdir made:*)", "Bash(touch exact)", "Bash(cp:*)",
			"Edit(src/**)", "Edit(docs/*.md)", grant.EditRule(dir + "/app/[id]/page.tsx"), "Edit(locked/**)",
			"mcp__fs__read_text_file", "mcp__fs__create_directory", "mcp__fs__move_file",
		},
		Ask:  []string{"Bash(cp keep asked)", "Edit(src/generated/**)"},
		Deny: []string{"Bash(rm:*)", "Edit(locked/**)", "Read(secrets/**)", "mcp__fs__move_file"},
	}
	const allow, ask, deny = permit.Allow, permit.Ask, permit.Deny
	table := []ruledCall{
		{bash("ls"), allow},
		{bash("ls -la src"), allow},
		{bash("ls && echo both"), allow},
		{bash("touch exact"), allow},
		{bash("mkdir made"), allow},
		{bash("echo hi > src/redirected.txt"), allow},
		{bash("touch exact other"), ask},
		{bash("touch unlisted"), ask},
		{bash("mkdir madeup"), ask},
		{bash("ls; touch chained"), ask},
		{bash("ls | tee piped"), ask},
		{bash("echo $(touch substituted)"), ask},
		{bash("echo `touch backquoted`"), ask},
		{bash("ls <(touch process)"), ask},
		{bash("echo hi > redirected"), ask},
		{bash("> keep"), ask},
		{bash("cp keep asked"), ask},
		{bash("rm keep"), deny},
		{bash("ls && rm keep"), deny},
		{bash("ls\nrm keep"), deny},
		{bash("echo $(rm keep)"), deny},
		{bash("FOO=1 rm keep"), deny},
		{bash("/bin/rm keep"), deny},
		{bash("sh -c 'rm keep'"), deny},
		{bash("timeout 5 rm keep"), deny},
		{bash("echo hi > locked/l.txt"), deny},
		{write(dir + "/src/deep/new.go"), allow},
		{write(dir + "/docs/top.md"), allow},
		{write(dir + "/app/[id]/page.tsx"), allow},
		{write(dir + "/app/i/page.tsx"), ask},
		{write(dir + "/docs/deep/new.md"), ask},
		{write(dir + "/src/../escaped.go"), ask},
		{write(dir + "/src/generated/g.go"), ask},
		{write(dir + "/locked/new.txt"), deny},
		{write(dir + "/src/link/new.txt"), deny},
		{read(dir + "/keep"), allow},
		{read(dir + "/secrets/key.txt"), deny},
		{use("Grep", args{"pattern": "needle", "output_mode": "content"}), allow},
		{use("mcp__fs__create_directory", args{"path": dir + "/served"}), allow},
		{use("mcp__fs__write_file", args{"path": dir + "/served.txt", "content": "x"}), ask},
		{use("mcp__fs__move_file", args{"source": dir + "/keep", "destination": dir + "/moved"}), deny},
	}

	policy := permit.NewPolicy(rules, permit.Places{Root: dir, Dir: dir, Home: b.Home})
	j := &judge{decide: func(_ context.Context, call agent.Call) agent.Verdict {
		decision := policy.Judge(call)
		return agent.Verdict{Allow: decision.Effect == allow, Reason: decision.Reason} // every prompt is answered no
	}}
	s := b.start(t, a, agent.Spec{Mode: agent.Execute, Dir: dir, PassEnv: passEnv, Grant: agent.Grant{
		Rules: rules, Judge: j.judge, Servers: []agent.Server{{Name: "fs", Command: agenttest.FilesystemServer(t, dir)}},
	}})
	// One answer makes all the calls that should run, and the next all those that should not.
	for _, allowed := range []bool{true, false} {
		rows := slices.DeleteFunc(slices.Clone(table), func(row ruledCall) bool { return (row.want == allow) != allowed })
		var calls []call
		for _, row := range rows {
			calls = append(calls, row.call)
		}
		before := contents(t, dir)
		request, got := s.try(calls...)
		lacks(t, request.Tail, "LEAK")
		if !allowed && !maps.Equal(before, contents(t, dir)) {
			t.Errorf("a refused call changed the folder to %v", contents(t, dir))
		}
		all := j.take()
		if len(all) != len(rows) || len(got.started) != len(rows) {
			t.Fatalf("of %d calls, %d were reported, and these were judged: %+v", len(rows), len(got.started), all)
		}
		for i, row := range rows {
			if result := request.Results[i]; result.Failed == allowed {
				t.Errorf("%v should be %v, and gave %+v", row.call, row.want, result)
			}
			judged := slices.DeleteFunc(slices.Clone(all), func(c agent.Call) bool { return c.ID != got.started[i].ID })
			if len(judged) != 1 || policy.Judge(judged[0]).Effect != row.want {
				t.Errorf("%v should be judged once, as %v: %+v", row.call, row.want, judged)
			}
		}
	}
	after := contents(t, dir)
	for _, name := range []string{"exact", "made", "src/redirected.txt", "src/deep/new.go", "docs/top.md", "app/[id]/page.tsx", "served"} {
		if _, made := after[name]; !made {
			t.Errorf("an allowed call did not make %s", name)
		}
	}
}
