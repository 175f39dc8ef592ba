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
			"Обновить ´pkg/pay.go´", "Modify [pay.go](file:///home/kim/x/y/pkg/pay.go) and [b](file:///home/kim/x/y/pkg/cart/util.go)",
			"´routes/p.$slug.tsx:1´", "´routes/($x).a.tsx:1´", "´routes/{-$x}/a.tsx:1´",
			ownHead + "- Add a check in ´pkg/pay.go´", ownHead + "- Create ´pkg/pay.go´", ownHead + "- It reads ´state.json´",
		},
		"warning:missing-file": {
			"See ´pkg/cart/totals.go´", "**File**: ´pkg/basket/util.go´", "Add a flag to ´pkg/user/total.go´", "**File**: ´pkg/pay.go´ (or similar)", ownHead + "- **File**: ´.env´",
			"- Modify: ´pkg/pay.go´\n- Write the handler in ´pay.go´", "Run ´npm init vite´\n- Modify: ´pkg/pay.go´",
			"Run ´git mv pkg/cart pkg/bag´\n- Modify: ´pkg/bag/total.go:1´", "The standard library's ´net/server.go:9´", "The old ´pkg/pay.go:9´",
			"Create a new ´notify´ package\n- Modify: ´pkg/notify/send.go´", "- Modify: ´web/package-lock.json´",
			"The standard library swallows it (´net/server.go:9´)",
			"Tea reads keys in ´keys.go:40´", "- Modify: ´admin/src/a.ts´\n- Modify: ´admin/src/b.ts:3´",
		},
		"error:past-end":       {"´routes/[id=int]/page.ts:9´", "´src/C#/Main.cs:9´"},
		"error:missing-symbol": {"´Apply()´ in ´total.go:4´", "Reuse ´Apply()´ from ´total.go´", ownHead + "- ´total.go:4´ - ´Apply´"},
		"warning:missing-symbol": {
			"In ´total.go´, change ´Apply()´.", "复用 ´total.go´ 中的 ´Apply()´", "Reuse the existing ´Apply()´ helper",
			"Call ´Apply()´ in ´total.go:4´", "Log it with ´slog.Error´ in ´total.go:4´",
			"´total.go´ already has ´Apply()´", "Reuse the existing ´Round´, ´Apply´",
			"## Files to Modify\n1. ´total.go:4´ - ´Apply´", ownHead + "- Add ´Apply()´ in ´total.go´",
		},
		"warning:unchecked": {"´Sum()´ in ´blob.go:99´", "´lib/voice/a.cpp:4´ and ´lib/voice/b.cpp´"},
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
			"Rename the ´pkg/cart´ package to ´pkg/bag´\n- Modify: ´pkg/bag/total.go:1´",
			"| File | Action | Notes |\n|-|-|-|\n| ´total.go´ | Rename | → ´pkg/sum.go´ |\n\n- Modify: ´pkg/sum.go:5´",
			"In ´total.go´, return \"error at line 900\"", "In ´total.go´, skip line 900 of the upload", "In ´total.go´, drop line 900 of output",
			"## Files to modify\n| File | Change |\n|-|-|\n| ´pkg/pay_test.go´ | add tests |",
			"There is no existing ´pkg/pay.go´", "<task>\n<name>Create the till</name>\n<files>\npkg/till.go\npkg/drawer.go\n</files>\n</task>",
			"Add a nil check in ´pkg/pay.go´.\n\nThen test ´pay.go´.", "**File**: ´pkg/pay.go´", "- Test: ´pkg/pay_test.go´\n- Modify: ´pkg/pay_test.go´",
			"- Modify: ´public/site.css´", "- Modify: ´pkg/pay.go´ (if it exists)", "Erstelle ´pkg/pay.go´", "Set up a module for taxes as pkg/pay.go",
			"Create ´pkg/pay.go´ with a ´Till´ type\n\nUse ´Till´ in ´total.go:4´", "- Regenerate and write to ´pkg/´\n\nSee ´pkg/v2/util.go´",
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
	risky := run(t, r, strings.Replace(soundPlan, "make test", "rm -rf out", 1), Options{}).Reading
	if risky.Verification[0].Risk == "" || len(risky.Doubts) != 1 {
		t.Errorf("%+v", risky)
	}
}

func TestAParagraphThatOpensWithAFileChangesIt(t *testing.T) {
	markdown := "# P\n## Background\n`price.ts` is slow.\n## 1. Sum\nIn `total.go`, add the tax.\n## 2. Users\n`account.go`: keep a rate.\n## Phase 3 (deferred)\n- Modify: `go.mod`\n"
	reading := run(t, open(t, repotest.Folder(t, shop())), markdown, Options{}).Reading
	if got := fmt.Sprint(reading.Changes); got != "[{pkg/cart/total.go modify 5} {pkg/user/account.go modify 7}]" {
		t.Error(got)
	}
	if request := reading.MendRequest(); !strings.Contains(request, "line 8 is left out") || !strings.Contains(request, "anew in your format") {
		t.Error(request)
	}
}

func TestWhatMayBeAPathIsAChangeIfThereIsSuchAFile(t *testing.T) {
	r := open(t, repotest.Folder(t, repotest.Files{".gitignore": "", "bin/setup": ""}))
	reading := run(t, r, "# P\n## Steps\n1. Add the log to .gitignore\n2. Edit `bin/setup`\n3. Edit `read/write`\n", Options{}).Reading
	if got := fmt.Sprint(reading.Changes); got != "[{.gitignore modify 3} {bin/setup modify 4}]" {
		t.Error(got)
	}
}

func TestEachCommandThatIsNotRunCanBeTurnedOn(t *testing.T) {
	r := open(t, repotest.Folder(t, shop()))
	for written, offered := range map[string]string{
		"- `no-such-program --all`":                              "no-such-program --all",
		"- `./scripts/gone.sh`":                                  "./scripts/gone.sh",
		"- cd /home/kim/work/store && go vet ./pkg/...":          "go vet ./pkg/...",
		"- `cd /opt/store && make`":                              "make",
		"- `ssh web1 cat /home/kim/work/store/pkg/cart/util.go`": "ssh web1 cat /home/kim/work/store/pkg/cart/util.go",
		"- `cd /home/kim/work/store/web && npm test`":            "cd web && npm test",
		"```sh\ngofmt -l \"C:\\a\\b\\pkg\\cart\" # tidy\n```":    "gofmt -l pkg/cart",
	} {
		markdown := "# P\n## Verification\n- `./scripts/smoke.sh`\n\n" + written + "\n"
		reading := run(t, r, markdown, Options{}).Reading
		left := reading.NotRun()
		if len(reading.Verification) != 1 || len(left) != 1 || left[0].Command != offered || !reading.InDoubt() {
			t.Errorf("%q is read as %+v", written, reading)
			continue
		}
		after := run(t, r, apply(t, markdown, left[0].Mark), Options{}).Reading
		if len(after.Verification) != 2 || after.Verification[1].Command != offered {
			t.Errorf("%q, turned on, is read as %+v", written, after)
		}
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

func TestATodoOfCursorsNamesItsFile(t *testing.T) {
	const markdown = "---\ntodos:\n  - content: Round in pkg/cart/total.go\n---\n# P\nUpdate `pkg/cart/total.go`.\n## Verification\n`go test ./...`"
	if doubts := run(t, open(t, repotest.New(t, shop())), markdown, Options{}).Reading.Doubts; len(doubts) > 0 {
		t.Errorf("the doubts are %v", doubts)
	}
}

func TestWorkOutsideTheStepsIsShown(t *testing.T) {
	r := open(t, repotest.New(t, shop()))
	for _, work := range []string{
		"Also bump the version in `total.go`.", "The sum in `total.go` needs to round.", "`total.go` also needs a cap.", "Make `Sum` in `total.go` safe.",
		"- `total.go`: drop the old cap", "`total.go` should be updated.", "Document it in `total.go`.",
	} {
		reading := run(t, r, "# P\n## Steps\n1. Do it\n## Backend\n"+work, Options{}).Reading
		if want := "no step names pkg/cart/total.go"; reading.Doubts[0].Message != want {
			t.Errorf("%q has the doubts %v, want %q", work, reading.Doubts, want)
		}
	}
}

func TestNoWorkAfterTheStepsIsDroppedInSilence(t *testing.T) {
	r := open(t, repotest.Folder(t, repotest.Files{"a.go": "", "b.go": ""}))
	for more, want := range map[string]string{
		"## Risks\n### Task 2: Harden\nModify `b.go`.":           "2 steps, 2 changed files",
		"## Follow-up\n### Task 2: Harden\nModify `b.go`.":       "line 5 is left out",
		"## Edge cases\n- Update `b.go` to guard against nil.":   "no step names b.go",
		"## Patch\n```diff\n--- a/b.go\n+++ b/b.go\n+guard\n```": "2 steps",
	} {
		reading := run(t, r, "# Plan\n### Task 1: Option\nEdit `a.go`.\n"+more+"\n", Options{}).Reading
		if got := reading.Summary() + reading.MendRequest(); !strings.Contains(got, want) {
			t.Errorf("%q is read as %s", more, got)
		}
	}
}

func TestAFileOfWhichThePlanHasSpokenIsNoError(t *testing.T) {
	r := open(t, repotest.Folder(t, repotest.Files{"ui/a.py": ""}))
	for earlier, errors := range map[string]int{"Create the palette module.": 0, "Run `touch ui/{palette,theme}.py`.": 0, "Read on.": 1} {
		if report := run(t, r, earlier+"\n\n- Modify: `ui/palette.py`\n", Options{}); report.Count(Error) != errors {
			t.Errorf("after %q: %s", earlier, digest(report))
		}
	}
}
