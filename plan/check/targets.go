package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

// targetOf picks, for each program that runs the targets of a file, the one that its
// arguments name. That is "" if they name none that is sure.
var targetOf = map[string]func(args []string) string{
	"make": firstTarget, "just": firstTarget, "task": firstTarget,
	"npm":  scriptName("test", "start"),
	"pnpm": scriptName("test", "start", "build", "lint"),
	"yarn": scriptName("test", "start", "build", "lint"),
	"bun":  scriptName(),
}

func (c *checker) checkTarget(dir, program string, args []string) (problem, suggestion string) {
	if program == "make" && len(args) > 1 && args[0] == "-C" {
		dir, args = c.enter(dir, args[1]), args[2:]
	}
	name, files := targetOf[program](args), code.BuildFileNames(program)
	if name == "" || dir == "" {
		return "", ""
	}
	for _, file := range files {
		p := path.Join(dir, file)
		if _, cited := c.absent[p]; cited || c.createdAs(plan.Reference{}, p) != "" {
			return "", ""
		}
		if to := c.exactly(p); to.status != OK || to.wrongCase {
			continue
		}
		build := c.repo.Project().BuildFile(dir, program, file)
		targets := build.Names
		if build.Path != p || build.Partial || slices.Contains(targets, name) || c.addsTarget(p, name) {
			return "", ""
		}
		slices.SortStableFunc(targets, func(a, b string) int { return text.Distance(a, name) - text.Distance(b, name) })
		suggestion = "add it in the plan"
		if len(targets) > 0 {
			suggestion = "add it in the plan, or use one of: " + some(targets)
		}
		return fmt.Sprintf("the verification runs %q, which %s does not define", name, p), suggestion
	}
	return fmt.Sprintf("the verification runs %s, but there is no %s", program,
		path.Join(dir, files[len(files)-1])), "use the project's own test command"
}

// addsTarget reports whether the plan changes the file and speaks of the target outside its verification.
func (c *checker) addsTarget(p, name string) bool {
	section, _ := c.doc.Section(plan.VerificationRole)
	for i, line := range c.lines {
		if (i < section.Line || i >= section.EndLine) && code.WordAt(line, name) >= 0 {
			return slices.ContainsFunc(c.report.Changes, func(change plan.Change) bool { return change.Path == p })
		}
	}
	return false
}

var harmlessFlag = text.NewPattern(`^(?:-j\d*|-[ksB]|\d+|\w+=.*)$`)

func firstTarget(args []string) string {
	for _, arg := range args {
		if harmlessFlag().MatchString(arg) {
			continue
		}
		if strings.HasPrefix(arg, "-") {
			return ""
		}
		return arg
	}
	return ""
}

var otherPackage = text.NewPattern(`^(?:-w|-r|-C|-F|--(?:workspaces?|prefix|filter|cwd|dir|if-present))(?:=|$)`)

// scriptName reads "run NAME", and the names that the program runs without "run".
func scriptName(direct ...string) func([]string) string {
	return func(args []string) string {
		switch {
		case len(args) == 0 || slices.ContainsFunc(args, otherPackage().MatchString):
		case args[0] == "run" && len(args) > 1 && !strings.HasPrefix(args[1], "-") && !plan.IsSource(args[1]):
			return args[1]
		case slices.Contains(direct, args[0]):
			return args[0]
		}
		return ""
	}
}
