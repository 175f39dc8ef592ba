package check

import (
	"strings"
	"testing"

	"ultraplan/plan/survey"
	"ultraplan/plan/sys/repo/repotest"
)

const soundPlan = `# Implementation Plan: Tax

## Context
Totals lack tax.

## Changes
### Rates
- **File**: pkg/cart/tax.go (new)
- **Reuses**: Round() from pkg/cart/util.go:3
### Total
- **File**: pkg/cart/total.go:4

## Implementation Sequence
1. Create tax.go
2. Call it from total.go

## Edge Cases & Risks
- Rounding: round once

## Verification
` + "`make test`\n"

const quickPlan = `## Plan: Tax

### Goal
Add tax to totals

### Files to Modify
1. pkg/cart/total.go - add tax
2. pkg/*/util.go - round it

### Approach
1. First, add the rate
2. Then round

### Risks
- Rounding

### Questions
- Which rate?
`

func TestSoundShapesPass(t *testing.T) {
	r := open(t, repotest.Sample(t))
	found, err := survey.Run(t.Context(), r, "rate limit the orders router by client IP", func(int, int) {})
	if err != nil {
		t.Fatal(err)
	}
	if report := run(t, r, survey.Outline("Rate limit", found), Options{Strict: true}); len(report.Findings) > 0 || len(report.Changes) == 0 {
		t.Errorf("the outline: %+v", report)
	}
	r = open(t, repotest.Folder(t, shop()))
	plans := []string{
		soundPlan, strings.ReplaceAll(strings.ReplaceAll(soundPlan, "- ", "• "), "Changes", "CHANGES"),
		strings.NewReplacer("cart/tax.go", "cart/TaxRate.go", "Create tax.go", "Create TaxRate").Replace(soundPlan),
		quickPlan, quickPlan + "\n### Estimate\nSmall: two files\n\n### Verification\n`go test ./...`\n",
		strings.NewReplacer("make test", "make tax", "2. Call it", "2. Add a tax target to `Makefile`; call it").Replace(soundPlan),
		strings.NewReplacer("make test", "sh scripts/tax.sh", "Create tax.go", "Create tax.go and scripts/tax.sh (new)").Replace(soundPlan),
	}
	for _, command := range []string{
		"cd web && npm run e2e", "./scripts/smoke.sh", "CI=1 make -j4 lint", "go build -o bin/x && ./bin/x", "npm --prefix web test", "test -f x || exit 1",
		"make test && echo passed", "make test | grep -q ok", "set -o pipefail; make test | tail", "set -eu; make test; echo done", "make test; exit $?",
	} {
		plans = append(plans, strings.Replace(soundPlan, "make test", command, 1))
	}
	for _, markdown := range plans {
		if report := run(t, r, markdown, Options{Strict: true}); len(report.Findings) > 0 {
			t.Errorf("%s\n%+v", markdown, report.Findings)
		}
	}
}

// namesWhatIsMissing tells the findings on a command that any check gives from those of shape alone.
func namesWhatIsMissing(says string) bool {
	return strings.Contains(says, "package.json") || strings.Contains(says, "one of:") || strings.HasSuffix(says, "?")
}

func TestFaultsOfShape(t *testing.T) {
	r := open(t, repotest.Folder(t, shop()))
	for _, c := range []struct{ old, new, rule, says string }{
		{"## Edge Cases & Risks\n", "## Notes\n", "section", "no Edge Cases & Risks section"},
		{"- Rounding: round once\n", "", "section", "is empty"},
		{"- Rounding: round once\n", strings.Repeat("- A risk\n", 30), "size", "never drop a path"},
		{"Totals lack tax.", "Totals lack tax.\nThey always have.", "prose", "has 2 lines"},
		{"### Total\n", "### Total\nWe thought about it. It is hard. It can be done.\n", "prose", "paragraph"},
		{"### Total\n", "### Option B: total\n", "alternatives", "recommend"},
		{"from total.go", "from there", "no-step", "pkg/cart/total.go"},
		{"1. Create tax.go\n2. Call it from total.go", "1. Call tax.go from total.go\n2. Create tax.go", "order", "step 1 uses pkg/cart/tax.go, which step 2 creates"},
		{"tax.go\n2. Call it", "tax.go after step 2\n2. (depends on step 1) Call it", "cycle", "1 → 2 → 1"},
		{"Create tax.go", "Create tax.go (depends 2)", "order", "comes later"},
		{"`make test`", "Look at it.", "verification", "no command"},
		{"make test", "go test 'x", "verification", "does not parse"},
		{"make test", "make tests", "verification", "one of: test, lint"},
		{"make test", "cd web && npm run e2", "verification", "web/package.json does not define"},
		{"make test", "npm test", "verification", "no package.json"},
		{"make test", "bash scripts/smok.sh", "verification", "scripts/smoke.sh?"},
		{"make test", "true", "verification", "verifies nothing"},
		{"make test", "echo ok && exit 0", "verification", "verifies nothing"},
		{"make test", "make test || true", "verification", "verifies nothing"},
		{"make test", "make test; echo done", "verification", "verifies nothing"},
		{"make test", "make test && echo passed || echo failed", "verification", "verifies nothing"},
		{"make test", "make lint && make test 2>&1 | tail -20", "verification", "the pipe into tail hides"},
	} {
		markdown := strings.Replace(soundPlan, c.old, c.new, 1)
		strict, lenient := run(t, r, markdown, Options{Strict: true}), run(t, r, markdown, Options{Shape: true})
		if len(strict.Findings) != 1 || strict.Findings[0].Rule != c.rule || !strings.Contains(strict.ForAgent(), c.says) || strict.OK {
			t.Errorf("%q: want %s, %q in %+v", c.new, c.rule, c.says, strict.Findings)
		}
		if !lenient.OK || lenient.Count(Warning) != 1 || len(run(t, r, markdown, Options{}).Findings) > 0 != namesWhatIsMissing(c.says) {
			t.Errorf("%q is not a mere warning of shape: %+v", c.new, lenient.Findings)
		}
	}
}
