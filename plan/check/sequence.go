package check

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"ultraplan/plan"
	"ultraplan/plan/code"
)

// checkCoverage wants a step for each changed file. The steps of the quick format
// may speak of the work without its files; they are held to this only if all name one.
func (c *checker) checkCoverage() {
	for _, change := range c.withoutStep() {
		c.flaw("no-step", change.Line, "no step names "+change.Path, "name it in the step that changes it")
	}
}

// withoutStep returns the changed files that no step names.
func (c *checker) withoutStep() (left []plan.Change) {
	covered := coverage{paths: map[string]bool{}, classes: map[string]bool{}}
	for _, step := range c.doc.Steps {
		if !c.cover(&covered, step) && c.doc.Format == plan.Quick {
			return nil
		}
	}
	// "Tests: a_test.go" may only say where the tests are.
	certain := map[string]bool{}
	for i, ref := range c.doc.References {
		if ref.Intent.Changes() && (ref.Intent != plan.Write || ref.Listed || (!c.own && !code.IsTest(ref.Path))) {
			certain[c.targets[i].path] = true
		}
	}
	for _, change := range c.report.Changes {
		if len(c.doc.Steps) > 0 && certain[change.Path] && !c.isCovered(covered, change.Path) {
			left = append(left, change)
		}
	}
	return left
}

// coverage is what the steps name.
type coverage struct {
	paths    map[string]bool
	patterns []string
	// classes are names such as CartRow, which stand for the file of that name.
	classes map[string]bool
}

// cover adds what a step names, and reports whether it cites any path.
func (c *checker) cover(covered *coverage, step plan.Step) (cites bool) {
	for word := range strings.FieldsFuncSeq(step.Body, func(r rune) bool { return !code.InName(r) }) {
		covered.classes[word] = strings.LastIndexFunc(word, unicode.IsUpper) > 0
	}
	for word := range strings.FieldsSeq(step.Text) { // a todo of Cursor's has no references
		covered.paths[strings.Trim(word, "`.,:;()")] = true
	}
	for i := range c.between(step.Line, step.EndLine) {
		ref, to := c.doc.References[i], c.targets[i]
		for _, p := range append([]string{to.path, ref.Path}, to.candidates...) {
			covered.paths[p] = true
		}
		if to.several || ref.Kind != plan.File {
			covered.patterns = append(covered.patterns, ref.Glob())
		}
		cites = true
	}
	return cites
}

func (c *checker) isCovered(covered coverage, p string) bool {
	for n := range strings.Count(p, "/") + 1 {
		// The root's main.go does not stand for cmd/main.go.
		if short := tail(p, n+1); covered.paths[short] && (short == p || c.named[short] == nil) {
			return true
		}
	}
	return covered.classes[stemOf(path.Base(p))] ||
		slices.ContainsFunc(covered.patterns, func(pattern string) bool { return matches(pattern, p) })
}

// checkOrder finds a step that uses a file before the step that creates it.
func (c *checker) checkOrder() {
	creator := map[string]int{}
	for _, step := range c.doc.Steps {
		for i := range c.between(step.Line, step.EndLine) {
			if to := c.targets[i]; to.status == New && creator[to.path] == 0 && c.doc.References[i].Intent == plan.Create {
				creator[to.path] = step.Number
			}
		}
	}
	for _, step := range c.doc.Steps {
		for i := range c.between(step.Line, step.EndLine) {
			if p := c.targets[i].path; creator[p] > step.Number {
				c.flaw("order", c.doc.References[i].PlanLine,
					fmt.Sprintf("step %d uses %s, which step %d creates", step.Number, p, creator[p]), "create it first")
			}
		}
	}
}

// checkDependencies follows what steps say of each other, as in "after step 2".
func (c *checker) checkDependencies() {
	steps, needs := c.doc.Steps, map[int][]int{}
	for _, step := range steps {
		needs[step.Number] = append(needs[step.Number], step.After...)
		for _, later := range step.Before {
			needs[later] = append(needs[later], step.Number)
		}
	}
	inCycle := map[int]bool{}
	for _, step := range steps {
		if inCycle[step.Number] {
			continue
		}
		if cycle := route(needs, step.Number, step.Number, map[int]bool{}); cycle != nil {
			message := fmt.Sprint("the steps wait for each other in a cycle: ", step.Number)
			for _, n := range cycle {
				message, inCycle[n] = fmt.Sprint(message, " → ", n), true
			}
			c.flaw("cycle", step.Line, message, "split or reorder them")
			continue
		}
		for _, n := range needs[step.Number] {
			if n > len(steps) {
				c.flaw("order", step.Line,
					fmt.Sprintf("step %d waits for step %d, and there is none", step.Number, n), "correct the number")
			} else if n > step.Number {
				c.flaw("order", step.Line,
					fmt.Sprintf("step %d waits for step %d, which comes later", step.Number, n), "reorder them")
			}
		}
	}
}

// route returns the steps along a chain of needs from one step to another, or nil.
func route(needs map[int][]int, from, to int, seen map[int]bool) []int {
	for _, next := range needs[from] {
		if next == to {
			return []int{to}
		}
		if !seen[next] {
			seen[next] = true
			if rest := route(needs, next, to, seen); rest != nil {
				return append([]int{next}, rest...)
			}
		}
	}
	return nil
}
