package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ultraplan/plan"
)

type required struct {
	role  plan.Role
	title string
}

var requiredSections = map[plan.Format][]required{
	plan.Full: {
		{plan.GoalRole, "Context"},
		{plan.ChangesRole, "Changes"},
		{plan.StepsRole, "Implementation Sequence"},
		{plan.RisksRole, "Edge Cases & Risks"},
		{plan.VerificationRole, "Verification"},
	},
	plan.Quick: {{plan.GoalRole, "Goal"}, {plan.ChangesRole, "Files to Modify"}, {plan.StepsRole, "Approach"}, {plan.RisksRole, "Risks"}},
}

// flaw reports a fault of shape.
func (c *checker) flaw(rule string, line int, message, suggestion string) {
	c.add(Finding{Rule: rule, Severity: errorIf(c.opts.Strict), PlanLine: line, Message: message, Suggestion: suggestion})
}

// shape holds the plan to its format. One that is in neither format is held to the full one.
func (c *checker) shape() {
	c.checkSections()
	if c.doc.Lines > plan.MaxLines {
		c.flaw("size", 1, fmt.Sprintf("the plan has %d lines that are not blank, and the limit is %d", c.doc.Lines, plan.MaxLines),
			"cut prose and use one bullet a file; never drop a path")
	}
	c.checkProse()
	for _, other := range c.doc.Alternatives {
		c.flaw("alternatives", other.Line, "the plan offers an alternative", "give only the approach that you recommend")
	}
	c.checkCoverage()
	c.checkOrder()
	c.checkDependencies()
	c.checkVerification()
}

func (c *checker) checkSections() {
	format := plan.Full
	if c.doc.Format == plan.Quick {
		format = plan.Quick
	}
	if c.doc.Title == "" {
		c.flaw("section", 1, "the plan has no title", `begin with "# Implementation Plan: " and a title`)
	}
	for _, want := range requiredSections[format] {
		switch section, ok := c.doc.Section(want.role); {
		case !ok:
			c.flaw("section", 1, fmt.Sprintf("the plan has no %s section", want.title), "add one under that heading")
		case section.Empty:
			c.flaw("section", section.Line, fmt.Sprintf("the %s section is empty", want.title), "fill it in")
		case want.role == plan.StepsRole && len(c.doc.Steps) == 0:
			c.flaw("section", section.Line, fmt.Sprintf("the %s section has no steps", want.title), "write them as a numbered list")
		case want.role == plan.ChangesRole && len(slices.Collect(c.between(section.Line, section.EndLine))) == 0:
			c.flaw("section", section.Line, fmt.Sprintf("the %s section names no file", want.title), "give one bullet for each file")
		}
	}
}

// maxSentence is the length from which a single line counts as a paragraph.
const maxSentence = 400

var (
	sentenceEnd = regexp.MustCompile(`[.!?] \p{Lu}`)
	labelled    = regexp.MustCompile(`^\*\*[^*]+\*\*`)
)

func (c *checker) checkProse() {
	goal, hasGoal := c.doc.Section(plan.GoalRole)
	verification, _ := c.doc.Section(plan.VerificationRole)
	if hasGoal {
		lines := strings.Split(c.markdown, "\n")[goal.Line:goal.EndLine]
		if n := len(slices.DeleteFunc(lines, func(l string) bool { return strings.Trim(l, " \t-=") == "" || strings.HasPrefix(l, "<!--") })); n > 1 {
			c.flaw("prose", goal.Line, fmt.Sprintf("the %s section has %d lines", goal.Title, n), "say in one line what changes and why")
		}
	}
	for _, p := range c.doc.Prose {
		within := func(s plan.Section) bool { return s.Line < p.Line && p.Line <= s.EndLine }
		long := p.EndLine > p.Line && !labelled.MatchString(p.Text) || len(p.Text) > maxSentence || len(sentenceEnd.FindAllString(p.Text, 2)) == 2
		if long && !within(goal) && !within(verification) {
			c.flaw("prose", p.Line, "this is a paragraph of prose", "cut it, or make one bullet of it")
		}
	}
}

// checkCoverage wants a step for each changed file. The steps of the quick format
// may speak of the work without its files; they are held to this only if all name one.
func (c *checker) checkCoverage() {
	covered, groups := map[string]bool{}, []string{}
	for _, step := range c.doc.Steps {
		indexes := slices.Collect(c.between(step.Line, step.EndLine))
		if len(indexes) == 0 && c.doc.Format == plan.Quick {
			return
		}
		for _, i := range indexes {
			ref, to := c.doc.References[i], c.targets[i]
			for _, p := range append([]string{to.path, ref.Path}, to.candidates...) {
				covered[p] = true
			}
			if to.several || ref.Kind != plan.File {
				groups = append(groups, ref.Glob())
			}
		}
	}
	// "Tests: a_test.go" may only say where the tests are.
	certain := map[string]bool{}
	for i, ref := range c.doc.References {
		if ref.Intent.Changes() && (ref.Intent != plan.Write || c.targets[i].status == New && ref.Listed) {
			certain[c.targets[i].path] = true
		}
	}
	for _, change := range c.report.Changes {
		inGroup := slices.ContainsFunc(groups, func(pattern string) bool { return matches(pattern, change.Path) })
		bySuffix := false
		for n := range strings.Count(change.Path, "/") + 1 {
			short := tail(change.Path, n+1)
			bySuffix = bySuffix || covered[short] && (short == change.Path || c.named[short] == nil)
		}
		if len(c.doc.Steps) > 0 && certain[change.Path] && !inGroup && !bySuffix {
			c.flaw("no-step", change.Line, "no step names "+change.Path, "name it in the step that changes it")
		}
	}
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
				c.flaw("order", c.doc.References[i].PlanLine, fmt.Sprintf("step %d uses %s, which step %d creates", step.Number, p, creator[p]), "create it first")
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
				c.flaw("order", step.Line, fmt.Sprintf("step %d waits for step %d, and there is none", step.Number, n), "correct the number")
			} else if n > step.Number {
				c.flaw("order", step.Line, fmt.Sprintf("step %d waits for step %d, which comes later", step.Number, n), "reorder them")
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
