package check

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"ultraplan/plan/survey"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

const ownHead = "# P\n## Implementation Sequence\n1. Do it\n## Changes\n"

func findingsOf(report Report) string {
	var all []string
	for _, f := range report.Findings {
		all = append(all, fmt.Sprint(f.Severity, ":", f.Rule))
	}
	return strings.Join(all, " ")
}

func TestEvidenceAndClaims(t *testing.T) {
	files := shop()
	maps.Copy(files, repotest.Files{
		".gitignore":  "public/\n.env\n",
		".gitmodules": "[submodule \"v\"]\n\tpath = lib/voice\n",
		"blob.go":     "package a\x00\n",
		"src/nav.cpp": "Nav n{\n  /*margin=*/1};\n", "src/a.h": "", "src/a.cpp": "", "src/b.cpp": "",
		"crates/core/src/map.rs": "", "store/__init__.py": "", "bin/rails": "",
		"routes/p.$id.tsx": "1\n", "routes/[id=int]/page.ts": "1\n", "src/C#/Main.cs": "1\n",
	})
	r := open(t, repotest.New(t, files))
	for want, plans := range map[string][]string{
		"error:missing-file": {
			"´pkg/pay.go:3´", "- Modify: ´pkg/pay.go´", "Edit ´pkg/pay.go´", "Reuse the existing ´pkg/pay.go´", "修改pkg/pay.go中的函数",
			"Обновить ´pkg/pay.go´", "See ´pkg/cart/totals.go´", "Today ´pkg/pay.go´ has:\n´´´go\n// pkg/pay.go\nreturn nil\n´´´",
			"´routes/p.$slug.tsx:1´", "´routes/($x).a.tsx:1´", "´routes/{-$x}/a.tsx:1´",
			ownHead + "- Add a check in ´pkg/pay.go´", ownHead + "- Create ´pkg/pay.go´", ownHead + "- It reads ´state.json´",
		},
		"warning:missing-file": {
			"Add a nil check in ´pkg/pay.go´.\n\nThen test ´pay.go´ and ´pkg/pay.go´.", "**File**: ´pkg/pay.go´", "Push to the acme/speech.cpp fork", "See ´pkg/ios/App.entitlements´",
			"- Test: ´pkg/pay_test.go´\n- Modify: ´pkg/pay_test.go´", "- Modify: ´public/site.css´", ownHead + "- **File**: ´.env´",
			"- ´tax/a.go´\n- ´tax/b.go´\n- ´tax/c.go´\n- ´tax/d.go´", "# P\n## Context\n## Changes\n- ´pkg/pay.go´",
		},
		"error:past-end":       {"´routes/[id=int]/page.ts:9´", "´src/C#/Main.cs:9´"},
		"error:missing-symbol": {"´total.go´ already has ´Apply()´", ownHead + "- ´total.go:4´ - ´Apply´"},
		"warning:missing-symbol": {
			"In ´total.go´, change ´Apply()´.", "复用 ´total.go´ 中的 ´Apply()´", "Reuse the existing ´Apply()´ helper",
			"**File**: ´total.go´\n\n**Function**: ´Apply´", "| File | Why | Symbol |\n|-|-|-|\n| ´total.go´ | x | ´Apply´ |",
			"## Files to Modify\n1. ´total.go:4´ - ´Apply´", ownHead + "- Add ´Apply()´ in ´total.go´",
		},
		"warning:unchecked":   {"´Sum()´ in ´blob.go:99´", "´lib/voice/a.cpp:4´ and ´lib/voice/b.cpp´"},
		"warning:quoted-code": {"Current code in ´total.go:4´:\n´´´go\nreturn price * count\n´´´", "´total.go´:\n´´´diff\n-return price * count\n+return 0\n´´´"},
		"warning:missing-import": {
			"´´´python\nimport os.path\nfrom store.pricing import tax\n´´´", "´´´go\nimport \"shop/pkg/pay\"\n´´´", "´´´ts\nimport { a } from '@/lib/pay'\n´´´",
		},
		"warning:verification": {
			"Run ´pytest tests/test_pay.py´.", "## Verification\n´go test ./pkg/pay/...´", "## Verification\n´cd web && npm run types´",
			"## Verification\n´! grep -rn old .´", "## Verification\n´´´sh\ncd web\ncd pkg\nmake\n´´´",
		},
		"warning:swallowed": {"# P\n## Phase 1\n´´´go\n## Phase 2\n´´´"},
		"": {
			"- Modify: ´src/a.cpp´ + ´.hpp´", "- Modify: ´total.go´ (add ´sum/3´)", "´NextResponse.json´ sets it", "Run: ´bin/rails test src/a.cpp´",
			"[pkg/cart/total.go](../work/shop/pkg/cart/total.go)", "´src/{a.{h,cpp},b.cpp}´", "´core/map.rs´", "´margin = 1´ (´src/nav.cpp:2´)",
			"´pkg/a.go´ を新規作成する", "모듈 생성: ´pkg/a.go´", "Создать файл ´pkg/a.go´", "Store it as ´size´ (´total.go:4´)",
			"<task>\n  <action>\n    1. Read.\n\n    2. Create pkg/a.go\n  </action>\n</task>", "´´´\n└── a.go # new\n´´´\n´a.go´ holds it",
			ownHead + "- ´Apply()´ (new) in ´total.go´\n- ´pkg/a.go´ (new)", "Reuse the existing ´Round()´",
			"Current code in ´total.go´:\n´´´go\nreturn  Round(tax) // here\n// ...\n´´´", "´´´go\nimport \"shop/pkg/cart\"\n´´´",
			"## Verification\n´! git grep -n old -- pkg´", "## Verification\n´´´sh\nA=1\ncd web && npm test\ncd pkg && go vet ./cart\n´´´",
		},
	} {
		for _, markdown := range plans {
			markdown = strings.ReplaceAll(markdown, "´", "`")
			if report := run(t, r, markdown, Options{PlanPath: "docs/plan.md"}); findingsOf(report) != want {
				t.Errorf("%q: want %q in %v", markdown, want, report.Findings)
			}
		}
	}
}

func TestTheReading(t *testing.T) {
	r := open(t, repotest.New(t, shop()))
	markdown := "# Plan: Tax\n## Changes\n### 1. Rates — `pkg/tax.go` (new)\nx\n### 2. Sum (`total.go`)\n- Delete: `account.go`\n\n`price.ts` に追加する\n"
	reading := run(t, r, markdown, Options{}).Reading
	const changes = "[{pkg/tax.go create 3} {pkg/cart/total.go modify 5} {pkg/user/account.go delete 6} {web/src/lib/price.ts modify 8}]"
	if reading.Title != "Tax" || fmt.Sprint(reading.Changes) != changes || reading.Summary() != "2 steps, 4 changed files, 0 commands" {
		t.Errorf("%+v", reading)
	}
	if len(reading.Doubts) != 1 || !strings.Contains(reading.MendRequest(), "nothing will be verified") {
		t.Errorf("the doubts are %+v", reading.Doubts)
	}
	for _, markdown := range []string{markdown, strings.Replace(soundPlan, "`make test`", "Look at it.", 1), strings.Replace(soundPlan, "\n`make test`\n", "", 1)} {
		mended := run(t, r, apply(t, markdown, run(t, r, markdown, Options{}).Reading.Offer), Options{}).Reading
		if len(mended.Doubts) > 0 || len(mended.Verification) != 1 || mended.Verification[0].Command != "go test ./..." {
			t.Errorf("with the project's own command: %+v", mended)
		}
	}
	risky := run(t, r, strings.Replace(soundPlan, "make test", "git push", 1), Options{}).Reading
	if risky.Verification[0].Risk == "" || len(risky.Doubts) != 1 {
		t.Errorf("%+v", risky)
	}
}

func TestTheUsersPackageComesFirst(t *testing.T) {
	root := repotest.New(t, repotest.Files{
		"apps/web/package.json": `{"scripts": {"test": "vitest"}}`, "apps/web/src/orders.ts": "function listOrders() {}\n",
		"apps/admin/package.json": "{}", "apps/admin/src/orders.ts": "function listOrders() {}\n// orders\n// list\n",
	})
	here, err := repo.Open(root + "/apps/web/src")
	if err != nil {
		t.Fatal(err)
	}
	const markdown = "Edit `src/orders.ts:3`"
	for _, report := range []Report{run(t, here, markdown, Options{}), run(t, open(t, root), markdown, Options{PlanPath: "apps/web/plan.md"})} {
		if got := digest(report); got != "apps/web/src/orders.ts=past-end | error:past-end" {
			t.Error(got)
		}
	}
	found, err := survey.Run(t.Context(), here, "paginate the list of orders", nil)
	if err != nil || found.Files[0].Path != "apps/web/src/orders.ts" || found.TestCommand != "cd apps/web && npm test" {
		t.Errorf("%+v, %v", found, err)
	}
}
