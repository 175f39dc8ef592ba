package check

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan"
)

// anyPath are the programs whose arguments need not exist.
var anyPath = strings.Fields("test [ ls rm touch mkdir mv cp echo printf find git tee curl wget docker kubectl ssh")

// checkArguments looks for the source files and Go packages that a call is given.
func (c *checker) checkArguments(dir string, words []string) (problem, suggestion string) {
	if slices.Contains(anyPath, words[0]) {
		return "", ""
	}
	for i, word := range words[1:] {
		word, _, _ = strings.Cut(word, ":") // pytest's a.py::test and rspec's a.rb:12
		isPackage := words[0] == "go" && strings.HasPrefix(word, "./")
		p := path.Join(dir, strings.TrimSuffix(word, "..."))
		output := strings.HasPrefix(words[i], "-o") || strings.HasPrefix(words[i], "--out")
		isPath := isPackage || (plan.IsSource(word) && strings.Contains(word, "/"))
		isPlain := !strings.ContainsAny(word, "*?[{=~") && !strings.HasPrefix(word, "-")
		isInside := !path.IsAbs(word) && filepath.IsLocal(p)
		if !isPath || !isPlain || !isInside || output {
			continue
		}
		// A runner may be given a path within the package that it picks.
		if plan.IsBuilt(p) || c.exactly(p).status != Missing || c.isPlanned(p) ||
			(c.picksPackage(words) && len(endingIn(c.files, path.Clean(word), composed)) > 0) {
			continue
		}
		return c.lacking("names", p)
	}
	return "", ""
}

func (c *checker) picksPackage(words []string) bool {
	return slices.ContainsFunc(words, otherPackage().MatchString)
}

// lacking words the finding on a path in a command.
func (c *checker) lacking(verb, p string) (problem, suggestion string) {
	suggestion = "add it to the plan, or run something that exists"
	if near := c.near(p); len(near) > 0 {
		suggestion = "did you mean " + near[0] + "?"
	}
	return fmt.Sprintf("the verification %s %s, which does not exist and which the plan does not create", verb,
		p), suggestion
}

// findsThePlan reports whether a call is a grep through the whole root, which also reads the plan that holds its words.
func findsThePlan(dir string, words []string) bool {
	if dir != "." || (words[0] != "grep" && words[0] != "egrep") {
		return false
	}
	recursive := false
	var operands []string
	for _, word := range words[1:] {
		switch {
		case strings.HasPrefix(word, "--exclude") || strings.HasPrefix(word, "--include"):
			return false
		case word == "--recursive" || (strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") &&
			strings.ContainsAny(word, "rR")):
			recursive = true
		case !strings.HasPrefix(word, "-"):
			operands = append(operands, word)
		}
	}
	return recursive && (len(operands) == 1 || slices.Contains(operands, ".") || slices.Contains(operands, "./"))
}
