package execute

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
)

// stepFiles holds a step that the agent calls done to the files that it should have created or deleted.
type stepFiles struct{ *core }

// exists reports whether there is something of exactly that name, even on a disk that ignores case.
func (f stepFiles) exists(path string) bool {
	dir, name := filepath.Split(filepath.Join(f.repo.Root, path))
	entries, _ := os.ReadDir(dir) // a folder that is not there holds nothing
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == name })
}

// unmet lists the files that a step should have created or deleted, and did not.
func (f stepFiles) unmet(step int) (faults []string) {
	for _, change := range f.execution().Origin.Planned {
		if change.New == change.Deleted || !filepath.IsLocal(change.Path) || f.stepFor(change) != step {
			continue
		}
		switch exists := f.exists(change.Path); {
		case change.New && !exists && !f.created(change.Path):
			faults = append(faults, change.Path+" should have been created, and there is no such file")
		case change.Deleted && exists:
			faults = append(faults, change.Path+" should have been deleted, and is still there")
		}
	}
	return faults
}

// openName matches a path of which a tool or the agent is to choose a part, as the number of a migration.
var openName = text.NewPattern(`[<{*]|(?i:xxx|nnn|yyyy|timestamp)|(?:^|/)V?\d{3,}[_-]`)

// created reports whether the work made a file that a plan may mean by a shortened path, or by an open name.
func (f stepFiles) created(path string) bool {
	means := func(file string) bool { return plan.SameFile(file, path) }
	if open := openName().FindStringIndex(path); open != nil {
		folder := path[:strings.LastIndexByte(path[:open[0]+1], '/')+1]
		means = func(file string) bool {
			return strings.Contains("/"+file, "/"+folder) && filepath.Ext(file) == filepath.Ext(path)
		}
	}
	for _, piece := range f.execution().Pieces {
		changed := checkpoint.Paths(slices.Concat(piece.Own, piece.Unsure))
		if slices.ContainsFunc(changed, func(file string) bool { return means(file) && f.exists(file) }) {
			return true
		}
	}
	return false
}

// stepFor is the step that creates or deletes a file: the last that says so, or else the last that names it, or 0.
func (f stepFiles) stepFor(change plan.Change) (number int) {
	if len(f.plan.doc.Steps) <= 1 {
		return 1
	}
	says := false
	for _, ref := range f.plan.doc.References {
		at := slices.IndexFunc(f.plan.doc.Steps, func(s plan.Step) bool { return ref.PlanLine >= s.Line && ref.PlanLine <= s.EndLine })
		if at < 0 || !plan.SameFile(change.Path, ref.Path) {
			continue
		}
		if states := ref.Intent == plan.Create || ref.Intent == plan.Delete; states || !says {
			number, says = at+1, states
		}
	}
	return number
}

var claimsCreation = text.NewPattern("(?i)\\b(?:created|wrote|added(?: the)?(?: new)? file) `?([\\w./-]*/[\\w.-]*\\w\\.\\w+|[\\w-]+\\.\\w{2,4})\\b")

// faults lists what speaks against an ending of a step, and of those that it closes too.
// What the note claims is only a guess from its words, so it counts only here, and never blocks the step.
func (f stepFiles) faults(step int, end ending) (faults []string) {
	for closed := step; closed <= max(step, end.through); closed++ {
		faults = append(faults, f.unmet(closed)...)
	}
	if len(faults) > 0 {
		return faults
	}
	for _, claim := range claimsCreation().FindAllStringSubmatch(end.note, -1) {
		path := claim[1]
		checkable := plan.IsSource(path) && !filepath.IsAbs(path)
		if checkable && !f.exists(path) && !f.created(path) {
			return []string{"the note says that " + path + " was created, and there is no such file"}
		}
	}
	return nil
}

// checked is the ending of a step as its files have it.
func (f stepFiles) checked(step int, end ending) ending {
	if faults := f.unmet(step); end.done && len(faults) > 0 {
		end.done, end.note = false, "The agent called it done, but "+strings.Join(faults, "; ")+"."
	}
	return end
}
