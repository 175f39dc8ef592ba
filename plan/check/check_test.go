package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/plan/sys/text"
)

func shop() repotest.Files {
	return repotest.Files{
		"go.mod":                  "module shop\n\nrequire example.com/tea/v2 v2.0.0\n",
		".gitignore":              "secret.json\n",
		"secret.json":             "{}\n",
		"Makefile":                "FLAGS := -v\ntest lint:\n\tgo test\n",
		"scripts/smoke.sh":        "#!/bin/sh\n",
		"pkg/cart/total.go":       "package cart\n\n// Sum adds. It replaced Gone.\nfunc (c *Cart) Sum(tax int) int {\n" + strings.Repeat("\ttax++\n", 20) + "\treturn Round(tax)\n}\n" + strings.Repeat("\n", 60),
		"pkg/cart/util.go":        "package cart\n\nfunc Round(n int) int { return n }\n",
		"pkg/user/util.go":        "package user\n" + strings.Repeat("\n", 30),
		"pkg/user/account.go":     "package user\n",
		"web/package.json":        `{"scripts": {"test": "vitest", "e2e": "playwright"}}`,
		"web/src/lib/price.ts":    "export function price() {}\n",
		"web/app/[id]/page.tsx":   "export default () => null\n",
		"docs/cafe\u0301 menu.md": "one\n",
	}
}

func open(t testing.TB, dir string, added ...string) *repo.Repo {
	t.Helper()
	r, err := repo.At(dir, added...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func run(t testing.TB, r *repo.Repo, markdown string, opts Options) Report {
	t.Helper()
	report, err := Run(t.Context(), r, markdown, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// digest spells a report as "path=status ... | severity:rule ...".
func digest(report Report) string {
	var parts []string
	for _, ref := range report.References {
		parts = append(parts, fmt.Sprint(ref.Path, "=", ref.Status))
	}
	for _, f := range report.Findings {
		parts = append(parts, fmt.Sprint("| ", f.Severity, ":", f.Rule))
	}
	if _, paths, ok := strings.Cut(report.ToCreateNote(9), "have "); ok {
		parts = append(parts, "| "+paths)
	}
	return strings.Join(parts, " ")
}

func apply(t testing.TB, markdown string, edits ...text.Edit) string {
	t.Helper()
	file, err := text.Decode([]byte(markdown))
	if err != nil {
		t.Fatal(err)
	}
	return string(file.Apply(edits...))
}

func TestResolution(t *testing.T) {
	r := open(t, repotest.New(t, shop()))
	for markdown, want := range map[string]string{
		"`pkg/cart/total.go:86` `cart/total.go` total.go": "pkg/cart/total.go=ok pkg/cart/total.go=ok pkg/cart/total.go=ok",
		"`total.go:87`":                                 "pkg/cart/total.go=past-end | error:past-end",
		"`total.go:80-88`":                              "pkg/cart/total.go=ok",
		"`total.go:4, 200`":                             "pkg/cart/total.go=ok pkg/cart/total.go=past-end | error:past-end",
		"`total.go:0`":                                  "pkg/cart/total.go=past-end | error:bad-line",
		"### `total.go`\n- line 400":                    "pkg/cart/total.go=ok pkg/cart/total.go=past-end | warning:past-end",
		"See docs/café menu.md:1":                       "docs/cafe\u0301 menu.md=ok",
		"**Modify**: `bin/deploy.sh`, `total.go:Total`": "bin/deploy.sh=missing pkg/cart/total.go=missing | error:missing-file | error:missing-symbol",
		"`art/total.go`":                                "art/total.go=missing | warning:missing-file",
		"`util.go`":                                     "util.go=ambiguous",
		"`util.go:20`":                                  "pkg/user/util.go=ok",
		"`util.go:99`":                                  "util.go=past-end | warning:ambiguous | error:past-end",
		"`Round()` in `util.go`":                        "pkg/cart/util.go=ok",
		"`util.go`\n\n`pkg/user/util.go`":               "pkg/user/util.go=ok pkg/user/util.go=ok",
		"`pkg/Cart/total.go` `Total.go`":                "pkg/cart/total.go=missing pkg/cart/total.go=missing | error:wrong-case | error:wrong-case",
		"`secret.json` `docs/café menu.md:1`":           "secret.json=ok docs/cafe\u0301 menu.md=ok",
		"`pkg/cart/` `pkg/cart` `net/http`":             "pkg/cart=ok pkg/cart=ok",
		"`pkg/*/util.go` `pkg/*.rs`":                    "pkg/*/util.go=ok pkg/*.rs=missing | to create pkg/*.rs",
		"`web/.../price.ts:1` `@/lib/price`":            "web/src/lib/price.ts=ok web/src/lib/price.ts=ok",
		"`app/[id]/page.tsx` `db/<stamp>_add.sql`":      "web/app/[id]/page.tsx=ok",
		"`/Users/kim/shop/pkg/cart/total.go:4`":         "pkg/cart/total.go=ok",
		"`~/.tool/mcp.json` and `mcp.json`":             "~/.tool/mcp.json=outside mcp.json=missing | to create mcp.json",
		"`../other/a.go` `/etc/app/a.conf`":             "../other/a.go=outside /etc/app/a.conf=outside",
		"[a](../pkg/cart/total.go) [b](go.mod)":         "pkg/cart/total.go=ok go.mod=ok",
		"[a](../pkg/gone.md)":                           "pkg/gone.md=missing | to create pkg/gone.md",
		"`tea/v2/input.go:40`":                          "tea/v2/input.go=missing | warning:missing-file",
		"It reads `state.json`.\n\n`state.json`":        "state.json=missing state.json=missing | to create state.json",
		"`pkg/gone.go` does not exist":                  "",

		"See `tax.go:3` in `pkg/tax/`.\n\nCreate `pkg/tax/tax.go`.":    "pkg/tax/tax.go=new pkg/tax=new pkg/tax/tax.go=new",
		"- Create: `pkg/tax/util.go`\n- See `util.go`":                 "pkg/tax/util.go=new pkg/tax/util.go=new",
		"- Create: `pkg/cart/util.go`":                                 "pkg/cart/util.go=ok | warning:exists",
		"- Test: `pkg/cart/total_test.go`":                             "pkg/cart/total_test.go=missing | to create pkg/cart/total_test.go",
		"- Test: `pkg/cart/totl.go`":                                   "pkg/cart/totl.go=missing | warning:missing-file",
		"```\n└── tax.go\n```\n`tax.go` holds the rates":               "tax.go=missing | to create tax.go",
		"`tax/rate.go` feeds `tax/zone.go`":                            "tax/rate.go=missing tax/zone.go=missing | to create tax/rate.go, tax/zone.go",
		"Modify: `tax/rate.go`, `tax/zone.go`":                         "tax/rate.go=missing tax/zone.go=missing | warning:missing-file",
		"# P\n## Add rates\nFiles:\n- `go.mod`\n- `pkg/rate.go`":       "go.mod=ok pkg/rate.go=missing | to create pkg/rate.go",
		"`pkg/gone.go` <!-- generated -->\n`gone.go:1` <!-- id: 4 -->": "pkg/gone.go=missing gone.go=missing | error:missing-file",

		"`Sum()` in `total.go:20`":                              "pkg/cart/total.go=ok",
		"`Sum()` in `total.go:80`":                              "pkg/cart/total.go=ok | error:symbol-far",
		"`Sum()` in `total.go` (around line 45)":                "pkg/cart/total.go=ok pkg/cart/total.go=ok",
		"`Total()` in `total.go`":                               "pkg/cart/total.go=ok | warning:missing-symbol",
		"`Gone()` in `total.go`":                                "pkg/cart/total.go=ok | warning:missing-symbol",
		"Reuses `Round()` from `total.go`":                      "pkg/cart/total.go=ok | warning:symbol-elsewhere",
		"- Modify: `total.go` — `Discount`":                     "pkg/cart/total.go=ok | warning:missing-symbol",
		"Add `Discount()`.\n\nTest `Discount()` in `total.go`.": "pkg/cart/total.go=ok",
	} {
		if got := digest(run(t, r, markdown, Options{PlanPath: "docs/plan.md"})); got != want {
			t.Errorf("%q\n got %s\nwant %s", markdown, got, want)
		}
	}
}

func TestSuggestionsAndTheirFixes(t *testing.T) {
	r := open(t, repotest.New(t, shop()))
	for _, c := range []struct{ markdown, suggests, fixed string }{
		{"`pkg/cart/totals.go:4`", "pkg/cart/total.go?", "`pkg/cart/total.go:4`"},
		{"`pkg/user/total.go`", "pkg/cart/total.go?", "`pkg/cart/total.go`"},
		{"`acount.go`", "pkg/user/account.go?", "`pkg/user/account.go`"},
		{"`web/src/lib/price.js`", "web/src/lib/price.ts?", "`web/src/lib/price.ts`"},
		{"`PKG/cart/total.go`", "write pkg/cart/total.go", "`pkg/cart/total.go`"},
		{"`Summ()` in `total.go`", "Sum, at line 4?", "`Sum()` in `total.go`"},
		{"`Sum` (`total.go:70-75`)", "line 4: func (c *Cart) Sum(tax int) int {", "`Sum` (`total.go:4-26`)"},
		{"`Round()` in `account.go`", "pkg/cart/util.go:3: func Round(n int)", "`Round()` in `account.go`"},
	} {
		report := run(t, r, c.markdown, Options{})
		if len(report.Findings) != 1 || !strings.Contains(report.ForAgent(), c.suggests) {
			t.Errorf("%q: want %q in %+v", c.markdown, c.suggests, report.Findings)
			continue
		}
		fixed := c.markdown
		if fix := report.Findings[0].Fix; fix != nil {
			fixed = apply(t, c.markdown, *fix)
		}
		if fixed != c.fixed {
			t.Errorf("%q is fixed to %q, want %q", c.markdown, fixed, c.fixed)
		}
	}
}

func TestDefinitions(t *testing.T) {
	for name, source := range map[string]string{
		"a.go":   "package a; var x = Load()\ntype T struct{ Load int }\n",
		"a.ts":   "import { Load } from './b'\nexport const Load = async (a: string) => {\n",
		"b.ts":   "  this.x = Load(a)\n  private async Load(a: string): Promise<void> {\n",
		"a.js":   "Load(1);\nfunction* Load(a) {\n",
		"a.py":   "x = Load()\n    async def Load(self):\n",
		"a.rs":   "use b::Load;\npub(crate) fn Load<T>(a: T) {\n",
		"A.java": "    return Load(a);\n    public static List<String> Load(int a) throws IOException {\n",
		"A.cs":   "    var x = Load;\n    public int Load { get; set; }\n",
		"a.c":    "  if (Load(a)) {\nstatic char *Load(int a)\n",
		"a.rb":   "# Load it\n  def self.Load(a)\n",
		"a.kt":   "val x = Load()\nsuspend fun Cart.Load(a: Int) {\n",
	} {
		ref := run(t, open(t, repotest.Folder(t, repotest.Files{name: source})), "`"+name+":Load`", Options{}).References[0]
		if ref.DefinitionLine != 2 || ref.Definition != strings.TrimSpace(strings.Split(source, "\n")[1]) {
			t.Errorf("%s: %+v", name, ref)
		}
	}
}

func TestOnlyTheRootAndAddedFoldersAreRead(t *testing.T) {
	outside := open(t, repotest.Folder(t, repotest.Files{"lib/key.go": "package lib\n\nfunc Key() {}\n"})).Root
	dir := repotest.Folder(t, shop())
	for link, to := range map[string]string{"pkg/link.go": outside + "/lib/key.go", "linked": outside} {
		if err := os.Symlink(to, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	for _, cited := range []string{"pkg/link.go", "link.go", "linked/lib/key.go", outside + "/lib/key.go", "../" + filepath.Base(outside) + "/lib/key.go"} {
		markdown := "`Key()` in `" + cited + ":3`"
		if refs := run(t, open(t, dir), markdown, Options{}).References; len(refs) != 1 || refs[0].Status != Outside || refs[0].Definition != "" {
			t.Errorf("%s: %+v", cited, refs)
		}
		if refs := run(t, open(t, dir, outside), markdown, Options{}).References; len(refs) != 1 || refs[0].Status != OK || refs[0].DefinitionLine != 3 {
			t.Errorf("%s with its folder added: %+v", cited, refs)
		}
	}
}

func TestANewFileBelongsToTheRepositoryWhateverFolderIsAdded(t *testing.T) {
	dependency := open(t, repotest.Folder(t, repotest.Files{"errors.go": "package errs\n", "wrap/stack.go": "package wrap\n"})).Root
	const markdown = "# Wrap\n\n## Changes\n- **File**: `errors.go` (new)\n- **File**: `wrap/stack.go` (new)\n\n" +
		"## Implementation Sequence\n1. Update `errors.go` and `wrap/stack.go`, as `errors.go:1` does it\n"
	var got []string
	for _, ref := range run(t, open(t, repotest.Folder(t, shop()), dependency), markdown, Options{}).References {
		got = append(got, fmt.Sprint(ref.Status, " ", strings.Replace(ref.Path, dependency, "dependency", 1)))
	}
	if want := "new errors.go, new wrap/stack.go, new errors.go, new wrap/stack.go, ok dependency/errors.go"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestChangesAreResolvedAndWaiversCounted(t *testing.T) {
	report := run(t, open(t, repotest.Folder(t, shop())), "- Modify: `total.go`\n- Modify: `pkg/cart/total.go`\n- Create: `pkg/tax.go`\n"+
		"- Delete: `account.go`\n- Modify: `../x.go` <!-- theirs -->\n", Options{})
	if got := fmt.Sprint(report.Changes); got != "[{pkg/cart/total.go false false 1} {pkg/tax.go true false 3} {pkg/user/account.go false true 4}]" {
		t.Error(got)
	}
	if got := report.Summary(); got != "5 references checked: 0 errors, 0 warnings, 1 waived" || report.ForAgent() != "" {
		t.Error(got)
	}
}

func TestNoWordOfAPrivateFileIsReported(t *testing.T) {
	dir := t.TempDir()
	content := strings.Repeat("# padding\n", 40) + "API_TOKEN = hunter2_value\n"
	for _, name := range []string{".env", "vault.py", "open.py"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	r := open(t, dir)
	r = r.Hiding([]string{filepath.ToSlash(r.Root) + "/vault.py"})
	for name, wantShown := range map[string]bool{".env": false, "vault.py": false, "open.py": true} {
		for _, symbol := range []string{"API_TOKEN", "hunter3_value"} {
			report := run(t, r, "- Reuses `"+symbol+"` in `./"+name+":1`\n", Options{})
			if len(report.Findings) == 0 {
				t.Errorf("%s in %s was not checked", symbol, name)
			}
			if said := report.ForAgent() + report.References[0].Definition; strings.Contains(said, "hunter2") != wantShown {
				t.Errorf("%s in %s: %s", symbol, name, said)
			}
		}
	}
}
