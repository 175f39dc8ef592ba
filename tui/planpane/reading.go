package planpane

import (
	"fmt"

	"ultraplan/plan/check"
	"ultraplan/plan/diff"
	"ultraplan/tui/keys"
)

// role is what the program takes an item for, as the word beside it says.
type role struct {
	word  string
	risky bool
}

var changeWords = map[string]string{"create": "creates", "modify": "edits", "delete": "deletes"}

// markReading gives each step, changed file, command and check by hand its word. The first word for an item stays.
func (pg *page) markReading(shown func(line int) bool) {
	reading := pg.report.Reading
	mark := func(line int, r role) {
		if shown(line) && pg.marginAt(line).role.word == "" {
			pg.marginAt(line).role = r
		}
	}
	for _, command := range reading.Verification {
		for _, line := range command.Lines {
			if command.Risk != "" {
				mark(line, role{"runs: a risk", true})
			}
			mark(line, role{word: "runs"})
		}
	}
	for _, step := range reading.Steps {
		mark(step.PlanLine, role{word: fmt.Sprint("step ", step.Number)})
	}
	for _, manual := range reading.Manual {
		mark(manual.PlanLine, role{word: "by hand"})
		if shown(manual.PlanLine) {
			m := pg.marginAt(manual.PlanLine)
			m.manual = append(m.manual, manual)
		}
	}
	for _, change := range reading.Changes {
		mark(change.PlanLine, role{word: changeWords[change.Action]})
	}
	for _, file := range pg.report.ToCreate {
		mark(file.PlanLine, role{word: "not there yet"})
	}
}

// carryReading moves an earlier reading to the lines that did not change.
func (pg *page) carryReading(old check.Reading) check.Reading {
	follow := func(line int) (int, bool) {
		at, hunk := diff.Follow(pg.edits, line-1)
		return at + 1, hunk == nil
	}
	kept := check.Reading{Title: old.Title, Foreign: old.Foreign, Doubts: old.Doubts, ProjectCommand: old.ProjectCommand}
	kept.Steps = carried(old.Steps, func(s *check.Step) *int { return &s.PlanLine }, follow)
	kept.Changes = carried(old.Changes, func(c *check.Change) *int { return &c.PlanLine }, follow)
	kept.Manual = carried(old.Manual, func(m *check.ManualCheck) *int { return &m.PlanLine }, follow)
	for _, command := range old.Verification {
		command.Lines = carried(command.Lines, func(line *int) *int { return line }, follow)
		kept.Verification = append(kept.Verification, command)
	}
	return kept
}

// carried keeps the entries whose lines are still there, with their new numbers.
func carried[T any](old []T, lineOf func(*T) *int, follow func(int) (int, bool)) (kept []T) {
	for _, entry := range old {
		if line, ok := follow(*lineOf(&entry)); ok {
			*lineOf(&entry) = line
			kept = append(kept, entry)
		}
	}
	return kept
}

// mendActions change what the program takes the plan to say.
func (p *Pane) mendActions() []keys.Action {
	reading := p.page.report.Reading
	nothingToRun := len(reading.Manual) == 0 && reading.ProjectCommand == ""
	command := keys.MakeCommand.Do(p.mender().makeCommand).Unless(nothingToRun, "the plan leaves nothing to be done by hand")
	command.Quiet = len(reading.Verification) > 0
	return []keys.Action{
		p.toLead(keys.MendReading.Do(p.mender().mendReading).Unless(!reading.InDoubt(), "no part of the plan is in doubt")).
			Unless(p.page.content.Checking, beingChecked),
		p.fixing(command),
	}
}
