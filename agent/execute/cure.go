package execute

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent/ready"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// cureFor says why no edit can mend a failed verification, and what would, or gives "".
// closed is what it wished of the sandbox and has not got.
func (c *core) cureFor(v *state.Verification, closed wish) string {
	failed, x := v.Last(), c.execution()
	install := cmp.Or(cmp.Or(c.recall(disk.SetUp)...), c.repo.Project().InstallCommand())
	changed := c.work().UncommittedFiles()
	variable, asBefore := wantedVariable(failed.Output, c.withheld), failsAsBefore(failed, x.Before)
	module := c.missingModule(failed, x.Before)
	switch program := ready.MissingProgram(failed.Command, failed.Output); {
	case len(closed.names) > 0:
		return "the sandbox keeps it from " + text.Few(closed.names) + "; " + closed.cure()
	case closed.otherCure != "":
		return closed.otherCure
	case ready.LacksNodeModules(c.repo.Root) && usesNode().MatchString(failed.Command) && !slices.Contains(changed, "package.json"):
		return fmt.Sprintf("the dependencies are not installed; run '%s' in %s, and verify again", install, c.repo.Root)
	case program != "":
		return program + " is not installed; install it, or start ultraplan in the environment that has it, and verify again"
	case module != "" && c.onlyInOrigin(module+".py"):
		return module + ".py is only in the main checkout; copy it here and verify again, and name it in .worktreeinclude for later worktrees"
	case module != "" && v.Sandboxed:
		return "the Python package " + module + " is not installed; install it, or if the sandbox hides its folder, list that in the setting sandbox_read, and verify again"
	case module != "":
		return "the Python package " + module + " is not installed; install it, or start ultraplan in the environment that has it, and verify again"
	case asBefore && failed.Obstacle != "":
		return "the same tests failed in the sandbox before the first step; verify outside it, with O, --verify-outside or --no-sandbox"
	case asBefore && variable != "":
		return "the tests want $" + variable + ", which is withheld as a secret; to give it, add --pass-env " + variable
	case asBefore && (failed.Tests.Passed > 0 || !namesAny(failed.Output, changed)):
		return "only " + text.Few(failed.Failures) + " failed, as before the first step, but other tests may not have run; " +
			"have the runner go on after a failure, or leave that out"
	case failedAlike(x.Before, failed) && !namesAny(failed.Command+"\n"+failed.Output, changed):
		return "it failed in just this way before the first step; mend that first, or give the plan a verification that leaves it out"
	}
	return ""
}

var (
	usesNode = text.NewPattern(`\b(npm|npx|pnpm|yarn|bun|node)\b`)
	noModule = text.NewPattern(`No module named '(\w+)'`)
	// timing matches what differs between two runs of one command.
	timing = text.NewPattern(`\d+\.\d+|\d+ ?m?s\b|\d+:\d+:\d+|0x[0-9a-f]+`)
)

// missingModule gives one that Python lacked before the first step too, and that the plan does not name, or "".
func (c *core) missingModule(failed state.Result, before *state.Verification) string {
	missing := noModule().FindStringSubmatch(failed.Output)
	if missing == nil || !before.Failed() || !strings.Contains(before.Last().Output, missing[0]) {
		return ""
	}
	if isOwn := disk.Exists(filepath.Join(c.repo.Root, "src", missing[1])) || strings.Contains(c.execution().Origin.Text, missing[1]); isOwn {
		return ""
	}
	return missing[1]
}

// onlyInOrigin reports whether a worktree lacks a file that the checkout which it came from has.
func (c *core) onlyInOrigin(file string) bool {
	both := c.checkouts()
	return disk.Exists(filepath.Join(both.Origin, file)) && !disk.Exists(filepath.Join(both.Tree, file))
}

// wantedVariable gives one of some variables that an output names, or "".
func wantedVariable(output string, variables []string) string {
	if at := slices.IndexFunc(variables, func(name string) bool { return strings.Contains(output, name) }); at >= 0 {
		return variables[at]
	}
	return ""
}

// failedAlike reports whether an earlier verification ended in the same failure. One that prints nothing tells too little.
func failedAlike(earlier *state.Verification, failed state.Result) bool {
	if !earlier.Failed() || strings.TrimSpace(failed.Output) == "" {
		return false
	}
	was := earlier.Last()
	return was.Command == failed.Command && timing().ReplaceAllString(was.Output, "") == timing().ReplaceAllString(failed.Output, "")
}

// namesAny reports whether an output speaks of one of some files, as test_cart.py does of cart.py. Mending that failure may be the task.
func namesAny(output string, files []string) bool {
	output = strings.ToLower(output)
	return slices.ContainsFunc(files, func(file string) bool {
		stem, _, _ := strings.Cut(strings.ToLower(path.Base(file)), ".")
		return strings.Contains(output, strings.ToLower(file)) || (len(stem) > 2 && strings.Contains(output, stem))
	})
}
