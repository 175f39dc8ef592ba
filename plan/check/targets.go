package check

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"ultraplan/plan"
	"ultraplan/plan/sys/text"
)

// runner is a program that runs the targets of a file.
type runner struct {
	files []string
	// target picks the target from the arguments, or "" if they name none that is sure.
	target func(args []string) string
	// targets lists those of a file, or nil if it may have more than can be read from it.
	targets func(content []byte) []string
}

var runners = map[string]runner{
	"make": {[]string{"GNUmakefile", "makefile", "Makefile"}, firstTarget, makeTargets},
	"just": {[]string{"justfile", "Justfile", ".justfile"}, firstTarget, makeTargets},
	"task": {[]string{"Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"}, firstTarget, taskTargets},
	"npm":  {[]string{"package.json"}, scriptName("test", "start"), packageScripts},
	"pnpm": {[]string{"package.json"}, scriptName("test", "start", "build", "lint"), packageScripts},
	"yarn": {[]string{"package.json"}, scriptName("test", "start", "build", "lint"), packageScripts},
	"bun":  {[]string{"package.json"}, scriptName(), packageScripts},
}

func (c *checker) checkTarget(dir, program string, run runner, args []string) (problem, suggestion string) {
	if program == "make" && len(args) > 1 && args[0] == "-C" {
		dir, args = c.enter(dir, args[1]), args[2:]
	}
	name := run.target(args)
	if name == "" || dir == "" {
		return "", ""
	}
	for _, file := range run.files {
		p := path.Join(dir, file)
		if _, cited := c.absent[p]; cited || c.createdAs(plan.Reference{}, p) != "" {
			return "", ""
		}
		if to := c.exactly(p); to.status != OK || to.wrongCase {
			continue
		}
		content, _ := c.repo.ReadFile(p) // of an unreadable file no targets are known
		targets := run.targets(content)
		if targets == nil || slices.Contains(targets, name) || c.addsTarget(p, name) {
			return "", ""
		}
		slices.SortStableFunc(targets, func(a, b string) int { return text.Distance(a, name) - text.Distance(b, name) })
		if suggestion = "add it in the plan"; len(targets) > 0 {
			suggestion = "add it in the plan, or use one of: " + some(targets)
		}
		return fmt.Sprintf("the verification runs %q, which %s does not define", name, p), suggestion
	}
	return fmt.Sprintf("the verification runs %s, but there is no %s", program,
		path.Join(dir, run.files[len(run.files)-1])), "use the project's own test command"
}

// addsTarget reports whether the plan changes the file and speaks of the target outside its verification.
func (c *checker) addsTarget(p, name string) bool {
	section, _ := c.doc.Section(plan.VerificationRole)
	for i, line := range strings.Split(c.markdown, "\n") {
		if (i < section.Line || i >= section.EndLine) && wordAt(line, name) >= 0 {
			return slices.ContainsFunc(c.report.Changes, func(change plan.Change) bool { return change.Path == p })
		}
	}
	return false
}

var harmlessFlag = text.NewPattern(`^(?:-j\d*|-[ksB]|\d+|\w+=.*)$`)

func firstTarget(args []string) string {
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") && !harmlessFlag().MatchString(arg) {
			return ""
		} else if !harmlessFlag().MatchString(arg) {
			return arg
		}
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

var (
	makeRule = text.NewPattern(`(?m)^@?(\w[^:=#\n]*(?:="[^"\n]*")?):(?:[^=]|$)`)
	openMake = text.NewPattern(`(?m)^(?:-?include |import |mod |%:|\.DEFAULT:|\$[({][^=\n]*:(?:[^=]|$))`)
)

func makeTargets(content []byte) []string {
	if openMake().Match(content) {
		return nil
	}
	targets := []string{}
	for _, m := range makeRule().FindAllSubmatch(content, -1) {
		targets = append(targets, strings.Fields(string(m[1]))...)
	}
	return targets
}

func taskTargets(content []byte) []string {
	var file struct{ Includes, Tasks map[string]yaml.Node }
	if yaml.Unmarshal(content, &file) != nil || len(file.Includes) > 0 || strings.Contains(string(content), "aliases:") {
		return nil
	}
	return append([]string{}, slices.Sorted(maps.Keys(file.Tasks))...)
}

func packageScripts(content []byte) []string {
	var file struct{ Scripts map[string]string }
	if json.Unmarshal(content, &file) != nil {
		return nil
	}
	return append([]string{}, slices.Sorted(maps.Keys(file.Scripts))...)
}
