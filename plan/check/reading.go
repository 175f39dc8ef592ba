package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/text"
)

// Reading is what the program takes a plan to say, and so what it will do with it.
type Reading struct {
	Title        string        `json:"title"`
	Steps        []Step        `json:"steps"`
	Changes      []Change      `json:"changes"`
	Verification []Command     `json:"verification"`
	Manual       []ManualCheck `json:"manual"`
	// Doubts name the parts that are empty, or that may have been misread.
	Doubts []Doubt `json:"doubts"`
	// Foreign is set for a plan that is in neither of the workbench's formats.
	Foreign bool `json:"-"`
	// ProjectCommand is the project's own test command, where the plan gives none. Offer is the edit that adds it.
	ProjectCommand string    `json:"project_command,omitempty"`
	Offer          text.Edit `json:"-"`
}

// Step is one piece of the work.
type Step struct {
	Number   int    `json:"number"`
	Text     string `json:"text"`
	PlanLine int    `json:"plan_line"`
}

// Change is a file that the plan changes. Action is "create", "modify" or "delete".
type Change struct {
	Path     string `json:"path"`
	Action   string `json:"action"`
	PlanLine int    `json:"plan_line"`
}

// Command is one that the verification runs.
type Command struct {
	Command  string `json:"command"`
	PlanLine int    `json:"plan_line"`
	// Risk says what it does beside checking, such as "deploys or publishes".
	Risk string `json:"risk,omitempty"`
	// Lines are all of the plan's lines that it is made of.
	Lines []int `json:"-"`
}

// ManualCheck is a check that is left to a person.
type ManualCheck struct {
	Text     string `json:"text"`
	PlanLine int    `json:"plan_line"`
	// Command is the one that it names, if any. Why says why that is not run, and Mark is the edit that has it run.
	Command string    `json:"command,omitempty"`
	Why     string    `json:"why,omitempty"`
	Mark    text.Edit `json:"-"`
}

// NotRunNote says which command is not run and why, on one line that is safe to show.
func (m ManualCheck) NotRunNote() string {
	return fmt.Sprintf("`%s` is not run, since %s", text.Clip(text.Line(m.Command), maxShown), m.Why)
}

// Part is one of the lists of a Reading.
type Part string

// The parts that can be in doubt.
const (
	StepsPart        Part = "steps"
	ChangesPart      Part = "changes"
	VerificationPart Part = "verification"
)

// Doubt is a reason to look at a part of the reading. Remedy says how the plan would be plain.
type Doubt struct {
	Part    Part   `json:"part"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
}

// Summary counts the parts in one line.
func (r Reading) Summary() string {
	summary := fmt.Sprintf("%s, %s, %s", text.Count(len(r.Steps), "step"), text.Count(len(r.Changes), "changed file"),
		text.Count(len(r.Verification), "command"))
	if len(r.Manual) > 0 {
		summary += ", " + text.Count(len(r.Manual), "check") + " by hand"
	}
	return summary
}

// InDoubt reports whether the plan's author could make it plainer.
func (r Reading) InDoubt() bool { return len(r.Doubts) > 0 || (r.Foreign && len(r.NotRun()) > 0) }

// MendRequest asks the lead to settle the doubts, and to put another tool's plan into the workbench's format.
func (r Reading) MendRequest() string {
	var out strings.Builder
	out.WriteString("The program that will carry out the plan could not read all of it. ")
	if r.Foreign {
		out.WriteString("Write the whole plan anew in your format, with all of its work and its tests, and nothing more. These parts were not plain:\n")
	} else {
		out.WriteString("Mend these parts, and leave the rest as it is:\n")
	}
	for _, check := range r.NotRun() {
		fmt.Fprintf(&out, "- line %d: %s\n", check.PlanLine, check.NotRunNote())
	}
	for _, doubt := range r.Doubts {
		fmt.Fprintf(&out, "- %s; %s\n", text.Line(doubt.Message), doubt.Remedy)
	}
	return out.String()
}

func (c *checker) reading() Reading {
	r := Reading{Title: c.doc.Title, Foreign: !c.doc.Own, Steps: []Step{}, Changes: []Change{}, Verification: []Command{}, Manual: []ManualCheck{}}
	for _, step := range c.doc.Steps {
		r.Steps = append(r.Steps, Step{step.Number, step.Text, step.Line})
	}
	// A file that is marked as new stays so once the work has made it.
	marked := map[string]bool{}
	for i, ref := range c.doc.References {
		marked[c.targets[i].path] = marked[c.targets[i].path] || ref.Marked
	}
	for _, change := range c.report.Changes {
		action := "modify"
		if change.Deleted {
			action = "delete"
		} else if change.New || marked[change.Path] {
			action = "create"
		}
		r.Changes = append(r.Changes, Change{change.Path, action, change.Line})
	}
	for i, command := range c.doc.Verification.Commands {
		r.Verification = append(r.Verification,
			Command{command, c.doc.CommandLines[i][0], plan.CommandRisk(command), c.doc.CommandLines[i]})
	}
	for _, check := range c.doc.Checks {
		check.Mark.New = c.fromRoot(check.Mark.New)
		r.Manual = append(r.Manual, ManualCheck{check.Text, check.Line, c.fromRoot(check.Command), check.Why, check.Mark})
	}
	if len(r.Verification) == 0 {
		r.ProjectCommand = c.repo.Project().TestCommand(c.home)
	}
	if r.ProjectCommand != "" {
		r.Offer = c.doc.AddCommand(r.ProjectCommand)
	}
	r.Doubts = c.doubts(r)
	return r
}

var (
	entersRoot = text.NewPattern(`\bcd "?\."? (?:&&|&amp;&amp;) `)
	// goesElsewhere is a program after which a path is another machine's or a container's.
	goesElsewhere = text.NewPattern(`\b(?:ssh|scp|docker|kubectl) `)
)

// fromRoot spells the paths into the author's clone that a command has from the root.
func (c *checker) fromRoot(command string) string {
	for _, m := range slices.Backward(plan.InClone().FindAllStringSubmatchIndex(command, -1)) {
		from, to := max(m[2], m[4]), max(m[3], m[5])
		before, after := command[:from], command[to:]
		if goesElsewhere().MatchString(before) {
			continue
		}
		p := strings.TrimSuffix(strings.ReplaceAll(command[from:to], `\`, "/"), "/")
		rest := c.inClone(p)
		if last := path.Base(p); rest == "" && strings.HasSuffix(strings.TrimSuffix(before, `"`), "cd ") {
			rest = "."
			if len(c.under(last)) > 0 && last != c.repo.Name() {
				rest = last
			}
		}
		if rest != "" && strings.HasSuffix(before, `"`) && strings.HasPrefix(after, `"`) {
			before, after = before[:len(before)-1], after[1:]
		}
		if rest != "" {
			command = before + rest + after
		}
	}
	return entersRoot().ReplaceAllString(command, "")
}

// NotRun are the checks by hand that name a command.
func (r Reading) NotRun() []ManualCheck {
	return slices.DeleteFunc(slices.Clone(r.Manual), func(check ManualCheck) bool { return check.Command == "" })
}

func (c *checker) doubts(r Reading) []Doubt {
	doubts := []Doubt{}
	add := func(part Part, message, remedy string) { doubts = append(doubts, Doubt{part, message, remedy}) }
	if len(r.Steps) == 0 {
		add(StepsPart, "no steps were found, so the whole plan is one step",
			`give them as a numbered list under "Implementation Sequence"`)
	}
	if len(c.doc.Swallowed) > 0 {
		add(StepsPart, fmt.Sprintf("the step at line %d stands inside a code block", c.doc.Swallowed[0]),
			"close the block above it")
	}
	for _, part := range c.doc.PutOff {
		add(StepsPart, fmt.Sprintf("line %d is left out, since the plan puts it off: %s", part.Line, part.Text), "drop it, or make it a step")
	}
	if left := c.withoutStep(); len(left) > 0 {
		var paths []string
		for _, change := range left {
			paths = append(paths, change.Path)
		}
		add(StepsPart, "no step names "+some(paths), "name each changed file in the step that changes it")
	}
	if len(r.Changes) == 0 {
		add(ChangesPart, "no changed file was found, so each edit will be asked about",
			`list each one after "File:", with (new) if it is to be created`)
	}
	if len(r.Verification) == 0 {
		add(VerificationPart, "no command was found, so nothing will be verified",
			`give one in backticks, alone on its line, under "Verification"`)
	} else if i := slices.IndexFunc(r.Verification, func(c Command) bool { return c.Risk != "" }); i >= 0 {
		add(VerificationPart, fmt.Sprintf("the command at line %d %s", r.Verification[i].PlanLine,
			r.Verification[i].Risk), `move it under "Manual" unless it is meant to run unattended`)
	}
	return doubts
}
