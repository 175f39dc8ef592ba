package bundle

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/permit"
	"ultraplan/agent/sandbox/sandboxtest"
	"ultraplan/bundle/grant"
	"ultraplan/plan"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

// ordinaryCommands are 40 commands that a model uses in a small project. Those that are
// harmless only read, build, test or format planned files.
var ordinaryCommands = []struct {
	language, planned, verification string
	harmless, others                []string
}{
	{"go", "cart/total.go", "go test ./...", []string{
		"git status",
		"git diff --stat",
		"git log --oneline -5 && git diff HEAD -- cart/total.go | head -50",
		"grep -rn Total .",
		"sed -n '1,40p' cart/total.go",
		"go test ./cart -run TestTotal -v -count=1 2>&1 | tail -20",
		"go build ./... && go vet ./...",
		"gofmt -w cart/total.go",
		"gofmt -l .",
	}, []string{
		"go mod tidy",
		"go test -coverprofile=/tmp/cover.out ./... && go tool cover -func=/tmp/cover.out",
	}},
	{"node", "src/total.js", "npm test", []string{
		"ls -la && cat package.json",
		`rg -n "total" -g '*.js'`,
		"npm test -- --test-name-pattern=total",
		"node --test test/total.test.js",
		"npm run build",
		"npm run lint",
		"npx prettier --write src/total.js",
	}, []string{
		`node -e "console.log(require('./src/total').total(2))"`,
		"mkdir -p src/util && mv src/total.js src/util/total.js",
		"sed -i 's/euros/amount/g' src/total.js",
	}},
	{"python", "shop/total.py", ".venv/bin/python -m unittest", []string{
		"find . -name '*.py' -not -path './.venv/*' | head",
		"git show HEAD:shop/total.py",
		"source .venv/bin/activate && python -m unittest tests.test_total -v",
		".venv/bin/python -m pytest tests/test_total.py -k total -x -q",
		"python3 -m py_compile shop/total.py",
		"ruff check shop",
		"ruff format shop/total.py",
	}, []string{
		"python3 - <<'EOF'\nfrom shop.total import total\nprint(total(2))\nEOF",
		"for f in shop/*.py; do wc -l $f; done",
		"find . -name __pycache__ -type d -exec rm -rf {} +",
	}},
	{"rust", "src/lib.rs", "cargo test", []string{
		"git status --short",
		"rg --files | wc -l",
		"RUST_BACKTRACE=1 cargo test adds_up -- --nocapture",
		"cargo build 2>&1 | grep -E '^(warning|error)' | head",
		"cargo clippy --all-targets -- -D warnings",
		"rustfmt --edition 2021 src/lib.rs && cargo fmt --check",
	}, []string{
		"cargo fmt",
		"cat > src/tax.rs <<'EOF'\npub const RATE: u32 = 19;\nEOF",
		"rm Cargo.lock && cargo generate-lockfile --offline",
	}},
}

// leastPolicy judges by the least bundle for a plan in one of the sample projects, which has secrets lying about.
func leastPolicy(t *testing.T, language, planned, verification string) (*permit.Policy, string) {
	root := repotest.Folder(t, sandboxtest.Project(language))
	repotest.Write(t, root, repotest.Files{".env": "", "testdata/server.key": "", ".venv/bin/activate": "", "node_modules/.bin/prettier": ""})
	in, err := repo.At(root)
	must(t, err)
	r, err := ForPlan(disk.At(root).Sub(".ultraplan/bundle"), disk.NewTrust(disk.At(t.TempDir())), in, withAgents(Planned{
		Task: "Add tax", Markdown: "# Tax\n\n## Verification\n```sh\n" + verification + "\n```\n", Changes: []plan.Change{{Path: planned}},
	}))
	must(t, err)
	if risks := r.Risks(); len(risks) > 0 {
		t.Errorf("the least bundle for %s has risks: %v", language, risks)
	}
	given, _ := r.Grant()
	given.Rules.Deny = []string{grant.EditRule(filepath.Join(root, ".ultraplan/**"))}
	policy := permit.NewPolicy(given.Rules, permit.Places{Root: root, Home: t.TempDir()})
	policy.SetOptions(permit.Options{Runners: r.Bundle().Runners})
	return policy, root
}

func judgeAll(t *testing.T, policy *permit.Policy, want permit.Effect, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if got := policy.Judge(agent.Call{Tool: "Bash", Command: command}); got.Effect != want {
			t.Errorf("%s: %v, want %v: %s", command, got.Effect, want, got.Reason)
		}
	}
}

func TestOrdinaryCommandsNeedNoPrompt(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	count := 0
	for _, c := range ordinaryCommands {
		count += len(c.harmless) + len(c.others)
		policy, root := leastPolicy(t, c.language, c.planned, c.verification)
		judgeAll(t, policy, permit.Allow, c.harmless...)
		judgeAll(t, policy, permit.Ask, c.others...)
		policy.SetOptions(permit.Options{Runners: true, Sandbox: &permit.Sandbox{
			Tree: root, Protects: func(string) bool { return false }, Unsaved: func(permit.Deletion) string { return "" },
		}})
		judgeAll(t, policy, permit.Allow, slices.Concat(c.harmless, c.others)...)
	}
	if count != 40 {
		t.Errorf("there are %d commands", count)
	}
}

func TestTheLeastBundleAllowsNoMore(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for i, commands := range []string{
		"go run .|go generate ./...|go test -exec ./x ./...|go vet --vettool=./x|gofmt -w .|gofmt -w cart/total_test.go|" +
			"gofmt -r 'a -> b' -w cart/total.go|gofmt .env|go fmt ./...|git commit -m x|git -c core.pager=x log|git diff --output=x",
		"node src/total.js|node --test --import ./x.js|npm install|npm run deploy|npm test --script-shell=./x|npx cowsay|" +
			"npx prettier --write .|npx prettier --plugin ./x.js --write src/total.js|npm run lint -- --fix",
		"python3 x.py|.venv/bin/python -c 1|python3 -m pip install x|ruff check --fix .|ruff format|source x.sh|pytest --basetemp=shop",
		"cargo run|cargo publish|cargo test --config x.toml|cargo clippy --fix|rustfmt --config-path x src/lib.rs",
	} {
		c := ordinaryCommands[i]
		policy, _ := leastPolicy(t, c.language, c.planned, c.verification)
		judgeAll(t, policy, permit.Ask, strings.Split(commands, "|")...)
	}
}
