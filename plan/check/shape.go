package check

import (
	"fmt"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/text"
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
		c.flaw("size", 1, fmt.Sprintf("the plan has %d lines that are not blank, and the limit is %d", c.doc.Lines,
			plan.MaxLines),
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
			c.flaw("section", section.Line, fmt.Sprintf("the %s section has no steps", want.title),
				"write them as a numbered list")
		case want.role == plan.ChangesRole && len(slices.Collect(c.between(section.Line, section.EndLine))) == 0:
			c.flaw("section", section.Line, fmt.Sprintf("the %s section names no file", want.title),
				"give one bullet for each file")
		}
	}
}

// maxSentence is the length from which a single line counts as a paragraph.
const maxSentence = 400

var (
	sentenceEnd = text.NewPattern(`[.!?] \p{Lu}`)
	labelled    = text.NewPattern(`^\*\*[^*]+\*\*`)
)

func (c *checker) checkProse() {
	goal, hasGoal := c.doc.Section(plan.GoalRole)
	verification, _ := c.doc.Section(plan.VerificationRole)
	if hasGoal {
		lines := slices.Clone(c.lines[goal.Line:goal.EndLine])
		if n := len(slices.DeleteFunc(lines,
			func(l string) bool { return strings.Trim(l, " \t-=") == "" || strings.HasPrefix(l, "<!--") })); n > 1 {
			c.flaw("prose", goal.Line, fmt.Sprintf("the %s section has %d lines", goal.Title, n),
				"say in one line what changes and why")
		}
	}
	for _, p := range c.doc.Prose {
		within := func(s plan.Section) bool { return s.Line < p.Line && p.Line <= s.EndLine }
		long := (p.EndLine > p.Line && !labelled().MatchString(p.Text)) || len(p.Text) > maxSentence ||
			len(sentenceEnd().FindAllString(p.Text, 2)) == 2
		if long && !within(goal) && !within(verification) {
			c.flaw("prose", p.Line, "this is a paragraph of prose", "cut it, or make one bullet of it")
		}
	}
}
