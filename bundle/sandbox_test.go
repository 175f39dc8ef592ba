package bundle

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/plan"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func TestTheSandboxIsPartOfWhatIsConfirmed(t *testing.T) {
	u, in := workbench(t)
	planned := Planned{Task: "Limit", Markdown: "# Limit\n", Sandbox: Sandbox{On: true, Chosen: true}}
	r, err := ForPlan(u.folder, u.trust, in, withAgents(planned))
	must(t, err)
	holds(t, r.Summary(nil, r.Bundle().Sandbox.InForce(true)), "In a sandbox", "Verification that will run, in the sandbox")
	for _, row := range []int{VerifyOutsideRow, SandboxRow} {
		must(t, r.Confirm())
		if flip(t, r, Sandboxing, row); r.Confirmed() {
			t.Errorf("switching row %d left the confirmation", row)
		}
		holds(t, r.Summary(nil, r.Bundle().Sandbox.InForce(true)), "with no sandbox")
		if risks := r.Risks(); (len(risks) == 1) != (row == VerifyOutsideRow) {
			t.Errorf("after row %d the risks are %v", row, risks)
		}
	}
	planned.Markdown += "\nRevised.\n"
	r, err = ForPlan(u.folder, u.trust, in, withAgents(planned))
	if must(t, err); r.Bundle().Sandbox.On || strings.Contains(u.read(File), "sandbox") {
		t.Errorf("a revision switched the sandbox on again, or it is in %s", File)
	}
}

func TestByDefaultTheSandboxOnlyConfines(t *testing.T) {
	u, in := workbench(t)
	r := u.plan(in)
	inForce := func(canStart bool) Sandbox { return r.Bundle().Sandbox.InForce(canStart) }
	if !inForce(true).On || inForce(true).Grants() || inForce(false).On {
		t.Errorf("the default is %+v, and with no sandbox %+v", inForce(true), inForce(false))
	}
	for _, row := range []int{VerifyOutsideRow, NoRuleRow, NoRuleRow, SandboxRow} {
		must(t, r.Confirm())
		granted := inForce(true).Grants()
		flip(t, r, Sandboxing, row)
		if r.Confirmed() {
			t.Errorf("switching row %d left the confirmation", row)
		}
		// Only a sandbox that grants is required.
		if want := row == NoRuleRow && !granted; inForce(true).Grants() != want || inForce(false).On != want {
			t.Errorf("after row %d it is %+v", row, r.Bundle().Sandbox)
		}
	}
}

func TestTheWorkItselfWithdrawsNoConfirmation(t *testing.T) {
	u, in := workbench(t)
	must(t, u.plan(in).Confirm())
	repotest.Write(t, in.Root, repotest.Files{"Cargo.toml": "", "Makefile": "lint:\n"})
	if !u.plan(in).Confirmed() {
		t.Error("new build files withdrew the confirmation")
	}
}

func TestAPlannedControlFileIsARisk(t *testing.T) {
	for path, risky := range map[string]bool{
		".git/hooks/pre-commit": true, ".githooks/pre-push": true, "web/.VSCode/tasks.json": true, ".mcp.json": true, "docs/git.md": false,
	} {
		u, in := workbench(t)
		risks := u.plan(in, plan.Change{Path: path}).Risks()
		if got := len(risks) == 1 && strings.Contains(risks[0].Reason, "control file"); got != risky {
			t.Errorf("%s has the risks %v", path, risks)
		}
	}
}

func TestAllowedRulesHoldInEveryWorktreeAndNowhereElse(t *testing.T) {
	u, _ := workbench(t)
	main, other := repotest.New(t, repotest.Files{"a": ""}), repotest.Folder(t, nil)
	linked := filepath.Join(repotest.Folder(t, nil), "linked")
	repotest.Git(t, main, "worktree", "add", "--quiet", linked)
	repotest.Write(t, other, repotest.Files{".git": "gitdir: " + main + "/.git/worktrees/linked\n"})
	must(t, u.trust.Memory(repo.Identity(main)).Add(disk.Allowed, "Bash(make:*)"))
	for root, want := range map[string][]string{main: {"Bash(make:*)"}, linked: {"Bash(make:*)"}, other: nil} {
		if got := u.trust.Memory(repo.Identity(root)).Recall(disk.Allowed); !slices.Equal(got, want) {
			t.Errorf("in %s: %q, want %q", root, got, want)
		}
	}
}
