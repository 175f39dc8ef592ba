package permit

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/bundle/grant"
	"ultraplan/plan/sys/disk"
)

// sandboxed takes keys/ and .env to be what no checkpoint holds, and src/deep to be a folder of hooks.
func sandboxed(t *testing.T, rules agent.Rules) (*Policy, string) {
	at := sample(t)
	policy, root := NewPolicy(rules, at), disk.Resolve(at.Root)
	policy.SetOptions(Options{Sandbox: &Sandbox{
		Tree:     root,
		Protects: func(path string) bool { return strings.HasPrefix(path, root+"/src/deep/") },
		Unsaved: func(d Deletion) string {
			if strings.HasPrefix(root+"/keys/token", d.Path) && (d.Names == nil || slices.Contains(d.Names, "token")) {
				return root + "/keys/token"
			}
			return ""
		},
	}})
	return policy, root
}

func expectOf(t *testing.T, policy *Policy, commands map[Effect][]string) {
	t.Helper()
	for want, list := range commands {
		for _, command := range list {
			if got := policy.Judge(shell(command)); got.Effect != want {
				t.Errorf("%q: got %v (%s), want %v", command, got.Effect, got.Reason, want)
			}
		}
	}
}

func TestTheSandboxReplacesOnlyThePrompt(t *testing.T) {
	policy, _ := sandboxed(t, agent.Rules{Deny: []string{"Edit(/.ultraplan/**)", "Read(./odd/**)"}})
	expectOf(t, policy, map[Effect][]string{
		Allow: {
			"touch x", "$CC main.c", "cat $F > $G", "rm -r src", "rm $F", "grep -r x .", "cat .env", "make > /tmp/log", "f() { make; }; f", "if",
			"rm -rf /tmp/x ~/x", "find . -name '*.o' -delete", "git clean -fd", "git clean -nx", "rm out",
		},
		Ask: {
			"rm keys/token", "rm -rf keys", "cd keys && rm *", "make && sh -c 'rm -rf .'", "unlink keys/token", "git clean -fdx",
			"find keys -delete", `find . -name token -exec rm {} \;`,
		},
		Deny: {"echo x > .ultraplan/plan.md", "cat odd/-o"},
	})
	policy, _ = sandboxed(t, agent.Rules{
		Allow: []string{"Bash(rm -rf keys)"}, Ask: []string{"Bash(npm publish:*)", "Edit(src/**)"}, Deny: []string{"Bash(git push:*)", "Edit(/.ultraplan/**)"},
	})
	expectOf(t, policy, map[Effect][]string{
		Allow: {"npm test", "rm -rf keys", "touch x"},
		Ask:   {"make; npm publish", "$CMD", "git $SUB", "echo > src/a.go", "rm $F", "make > $F", "if"},
		Deny:  {"make && git push"},
	})
}

func TestEditsWithTheSandbox(t *testing.T) {
	policy, root := sandboxed(t, agent.Rules{Ask: []string{"Edit(keys/**)"}, Deny: []string{"Edit(/.ultraplan/**)"}})
	for path, want := range map[string]Effect{
		"main.go": Allow, "new/file.go": Allow, ".ultraplan/plan.md": Deny, "state/plan.md": Deny,
		"keys/token": Ask, ".env": Ask, ".git/config": Ask, ".vscode/tasks.json": Ask, "src/deep/b.go": Ask, "src/escape": Ask, "../x": Ask,
	} {
		if got := policy.Judge(agent.Call{Tool: "Write", Path: root + "/" + path}); got.Effect != want {
			t.Errorf("%s: got %v (%s), want %v", path, got.Effect, got.Reason, want)
		}
	}
}

func TestLeavingTheSandboxTakesARuleOfItsOwn(t *testing.T) {
	policy, _ := sandboxed(t, agent.Rules{Allow: []string{"Bash", "Bash(npm install:*)"}, Deny: []string{"Bash(git push:*)", "Outside(curl:*)"}})
	leave := func(command string) Decision {
		return policy.Judge(agent.Call{Tool: "Bash", Command: command, Outside: "it needs the network"})
	}
	got := leave("npm install left-pad")
	if got.Effect != Ask || !strings.HasSuffix(got.Reason, "it needs the network") || !slices.Equal(got.Suggest, []string{"Outside(npm install:*)"}) {
		t.Fatalf("got %+v", got)
	}
	policy.Add(got.Suggest...)
	for command, want := range map[string]Effect{
		"npm install x": Allow, "npm install x && make": Ask, "npm install > main.go": Ask, "cat ~/.aws/config": Ask, "git push": Deny, "curl x": Deny,
	} {
		if got := leave(command); got.Effect != want {
			t.Errorf("%s: got %v (%s), want %v", command, got.Effect, got.Reason, want)
		}
	}
}

func TestServedCommandsOnlyRead(t *testing.T) {
	policy := NewPolicy(agent.Rules{}, sample(t))
	expectOf(t, policy, map[Effect][]string{
		Allow: {
			"git status", "git --no-pager log -3 | head", "cd src && git diff -- a.go", "git show HEAD:main.go", "grep -rn x .", "rg x", "rg -g '*' x -- src",
			"rg --files --glob '*.go'", "sed -n 5,9p main.go", "sed -n '/^func /,/^}/p;$p' main.go", "cat main.go | sed -n '1p'",
		},
		Ask: {
			"git add .", "git -C .. log", "git log --output=x", "GIT_PAGER=x git log", "command git status", "timeout 5 git diff", `"git" status`, `\git status`,
			"git diff $X", "git diff > main.go", "cd $D; git status", "sh -c 'git status'", "/usr/bin/git status",
			"rg x .env", "rg -g .env x", "rg --pre ./x y", "rg -L x", "rg -z x", "rg x ..", "grep -r x {--,.}", "nice grep -r x .", "grep -r --include='.env*' x .",
			"sed -n 'w x' main.go", "sed -n '1e id' main.go", "sed -i -n 1p main.go", "sed -n 1p .env", "sed -n -e 1p -e 'w x' main.go", "sed -n '1r .env' main.go",
		},
	})
}

func TestServe(t *testing.T) {
	at := sample(t)
	for _, name := range []string{".env", "src/Server.PEM", "src/a.go"} {
		write(t, at.Root+"/"+name, "needle\n")
	}
	policy := NewPolicy(agent.Rules{Allow: []string{"Bash(git log:*)"}}, at)
	const script, want = "git status && echo $(git diff) git; git log; git add .", "safe status && echo $(safe diff) git; git log; git add ."
	if got := policy.Serve(script, "safe"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, search := range []string{"grep -rl needle .", "grep -rl --include='*' -e needle -- . 2>&1", "rg -l --hidden -g '*' needle . | cat"} {
		if _, err := exec.LookPath(strings.Fields(search)[0]); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("sh", "-c", policy.Serve(search, ""))
		cmd.Dir = at.Root
		if output, _ := cmd.Output(); string(output) != "./src/a.go\n" {
			t.Errorf("%s found %q", search, output)
		}
	}
}

func TestTheNarrowestFolderIsOffered(t *testing.T) {
	at := sample(t)
	root := disk.Resolve(at.Root)
	for path, want := range map[string]string{"/main.go": "/main.go", "/src/deep/b.go": "/src/deep/**", "/new/sub/c.go": "/new/sub/**", "/../x": "/../x"} {
		got := NewPolicy(agent.Rules{}, at).Judge(agent.Call{Tool: "Edit", Path: root + path}).Suggest
		if !slices.Equal(got, []string{grant.EditRule(root + want)}) {
			t.Errorf("for %s: %q", path, got)
		}
	}
}
