package plan

import (
	"path"
	"slices"
)

// ChangesOf lists each file that the references change once, under the fullest path that the plan gives it.
func (d *Doc) ChangesOf(references []Reference) []Change {
	var changes []Change
	byName := map[string][]int{}
	aside, undone := linesUnder(d.Sections, isAside), linesUnder(d.Sections, isUndone)
	for _, ref := range references {
		// Execution may edit the changed files, so a risk adds to them only by an order.
		isOrdered := ref.Listed || (!d.Own && (ref.Assumed || d.stepAt(ref.PlanLine) != nil))
		inPassing := (aside[ref.PlanLine] && !isOrdered) || (undone[ref.PlanLine] && !d.Own)
		onlyAPlace := ref.Kind == Folder && (ref.Intent == Modify || ref.Intent == Write)
		if !ref.Intent.Changes() || ref.Doubtful || ref.Inherited || inPassing || onlyAPlace {
			continue
		}
		name := path.Base(ref.Path)
		same := slices.IndexFunc(byName[name], func(i int) bool { return sameChange(changes[i], ref) })
		if same < 0 {
			same = len(byName[name])
			byName[name] = append(byName[name], len(changes))
			changes = append(changes, Change{Path: ref.Path, Line: ref.PlanLine})
		}
		change := &changes[byName[name][same]]
		if len(ref.Path) > len(change.Path) {
			change.Path = ref.Path
		}
		change.New = change.New || ref.Intent == Create
		change.Deleted = change.Deleted || ref.Intent == Delete
	}
	return changes
}

// linesUnder gives the lines of the chosen sections, other than the title's.
func linesUnder(sections []Section, chosen func(heading *block) bool) map[int]bool {
	lines := map[int]bool{}
	for i, s := range sections {
		if (i > 0 || s.Level > 1) && chosen(s.heading) {
			for line := s.Line; line <= s.EndLine; line++ {
				lines[line] = true
			}
		}
	}
	return lines
}

// sameChange keeps main.go and cmd/main.go apart when a list of files gives both.
func sameChange(change Change, ref Reference) bool {
	return change.Path == ref.Path || (!ref.Listed && SameFile(change.Path, ref.Path))
}

// dropDescribedChanges takes a file for a mere mention where only the words that describe a change in the workbench's own
// plan suggest that it changes too. Such a plan lists or marks each file that it changes, or names it in a step.
func dropDescribedChanges(doc *Doc) {
	changes, found := doc.Section(ChangesRole)
	if !doc.Own || !found {
		return
	}
	for i, ref := range doc.References {
		describes := ref.PlanLine >= changes.Line && ref.PlanLine <= changes.EndLine && !ref.Listed && !ref.Marked
		inStep := slices.ContainsFunc(doc.Steps, func(step Step) bool { return slices.Contains(step.Files, ref.Path) })
		if describes && !inStep && ref.Intent.Changes() {
			doc.References[i].Intent = Mention
		}
	}
}
