package permit_test

import (
	"slices"
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/permit"
	"ultraplan/bundle"
	"ultraplan/plan"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

const workspacePlan = "# Plan\n\n## Changes\n- **File**: `packages/api/src/limit/bucket.ts` (new)\n- **File**: `packages/api/package.json`\n\n" +
	"## Steps\n1. Run `pnpm --filter api add zod`\n2. Write the bucket, then:\n   ```sh\n   pnpm run codegen\n   ```\n" +
	"3. Do not run `pnpm run seed`. Afterwards someone runs `pnpm publish`, `git push` and `pnpm dlx tool`\n\n## Verification\n```sh\npnpm test\n```\n"

// workspacePolicy has the rules that the approval of a plan grants in a pnpm workspace with no sandbox.
func workspacePolicy(t *testing.T) *permit.Policy {
	root := repotest.New(t, repotest.Files{
		"package.json": `{"scripts": {"test": "pnpm -r test", "build": "pnpm -r build", "lint": "eslint ."},
			"devDependencies": {"typescript": "5", "eslint": "9", "prettier": "3"}}`,
		"packages/api/package.json": `{"scripts": {"test": "vitest run", "typecheck": "tsc"}, "devDependencies": {"vitest": "3"}}`,
		"pnpm-lock.yaml":            "", "pnpm-workspace.yaml": "", "node_modules/.bin/tsc": "", "node_modules/.bin/prettier": "",
	})
	in, err := repo.At(root)
	if err != nil {
		t.Fatal(err)
	}
	review, err := bundle.ForPlan(disk.At(t.TempDir()), disk.NewTrust(disk.At(t.TempDir())), in, bundle.Planned{
		Markdown: workspacePlan, Changes: plan.Parse(workspacePlan).Changes, CommandRules: permit.CommandRules, RunnerRules: permit.RunnerRules,
		Installed: func(string) bundle.Bundle { return bundle.Bundle{} },
		Registry:  func(_, manager string) string { return manager + ".test" },
	})
	if err != nil || len(review.Risks()) > 0 {
		t.Fatal(err, review.Risks())
	}
	given, _ := review.Grant()
	policy := permit.NewPolicy(given.Rules, permit.Places{Root: in.Root})
	policy.SetOptions(permit.Options{Runners: true})
	return policy
}

func TestEverydayCommandsOfAWorkspaceNeedNoQuestion(t *testing.T) {
	policy := workspacePolicy(t)
	for want, commands := range map[permit.Effect]string{
		permit.Allow: `pnpm test
			pnpm --filter api test
			pnpm --filter=api run test -- bucket
			pnpm -r build
			pnpm -C packages/api typecheck
			cd packages/api && pnpm test 2>&1 | tail -20
			pnpm exec tsc --noEmit
			pnpm tsc -p packages/api
			npx tsc --noEmit
			pnpm --filter api exec vitest run src/limit
			pnpm vitest run
			pnpm lint
			pnpm t
			pnpm run -s lint
			pnpm exec prettier --write packages/api/src/limit/bucket.ts
			mkdir -p packages/api/src/limit
			node --version
			pnpm -v
			pnpm ls --depth 0
			git status --short
			pnpm --filter api add zod
			pnpm run codegen`,
		permit.Ask: `pnpm run seed
			pnpm run -s seed
			pnpm publish
			git push
			pnpm dlx tool
			pnpm add left-pad
			pnpm --filter api exec sh -c id
			pnpm --filter api run deploy
			pnpm -C ../other test
			pnpm -C / test
			pnpm --filter api test --script-shell=./x
			pnpm --config.script-shell=./x test
			pnpm --filter api lint --fix
			pnpm --filter api exec prettier --write packages/api/src/limit/bucket.ts
			pnpm -r exec cat package.json
			NODE_OPTIONS=--require=./x node --version
			node --version -e 1
			mkdir -p packages/web
			mkdir -p ../packages
			mkdir -m 777 packages/api/src`,
	} {
		for command := range strings.Lines(commands) {
			command = strings.TrimSpace(command)
			if got := policy.Judge(agent.Call{Tool: "Bash", Command: command}); got.Effect != want {
				t.Errorf("%s: %v, since %s", command, got.Effect, got.Reason)
			}
		}
	}
	if got := policy.Openings(); !slices.Equal(got, []string{"pnpm.test"}) {
		t.Errorf("the sandbox would be open to %q", got)
	}
}

func TestOnlyPlainReachRulesOpenAnything(t *testing.T) {
	policy := permit.NewPolicy(agent.Rules{
		Allow: []string{"Reach(a.test)", "Reach(b.closed.test)", "Reach(./.env.test)", "Reach(./../.env)", "Reach(/etc/key.pem)", "Reach", "Reach(https://c.test)"},
		Deny:  []string{"Reach(*.closed.test)"},
	}, permit.Places{Root: "/shop"})
	if got := policy.Openings(); !slices.Equal(got, []string{"a.test", "/shop/.env.test"}) {
		t.Errorf("open are %q", got)
	}
	if !policy.DecidesReach("c.closed.test") || policy.DecidesReach("d.test") {
		t.Error("the user would be asked about a denied host, or not about a new one")
	}
}
