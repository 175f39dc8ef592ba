package plan

import "slices"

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
