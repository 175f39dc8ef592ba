package earlier

import (
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/decide"
	"ultraplan/plan/disk"
	"ultraplan/plan/track"
)

// workbenchID starts the id of a record that is part of a plan of the workbench.
const workbenchID = "dp-wb-"

// own lists what is in .ultraplan/.
func own(folder disk.Folder) ([]Plan, error) {
	var plans []Plan
	if p, ok := kept(Current, folder); ok {
		plans = append(plans, p)
	}
	archive := folder.Sub("archive")
	entries, err := archive.List()
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if p, ok := kept(Archived, archive.Sub(entry.Name())); ok {
			p.Name = entry.Name()
			plans = append(plans, p)
		}
	}
	records, err := decisions(decide.NewStore(folder.Sub("decisions")))
	return append(plans, records...), err
}

// kept reads a plan of the workbench, if the folder holds one.
func kept(kind Kind, folder disk.Folder) (Plan, bool) {
	return read(kind, folder, "plan.md"), folder.Exists("plan.md")
}

func decisions(records decide.Store) ([]Plan, error) {
	sessions, err := records.List()
	var plans []Plan
	for _, s := range sessions {
		if s.Finalized() && !strings.HasPrefix(s.SessionID, workbenchID) {
			plans = append(plans, Plan{
				Kind: Decision, Name: s.SessionID, Path: records.Path(s), Title: s.Problem,
				Status: "finalized", Modified: s.UpdatedAt, Markdown: s.PlanMarkdown(), tie: 1,
			})
		}
	}
	return plans, err
}

// taskLists finds task_plan.md in the working directory and at the root.
func taskLists(root, dir string) []Plan {
	dirs := []string{root}
	if resolved, err := filepath.EvalSymlinks(disk.At(dir).Path("")); err == nil && dir != "" {
		dirs = slices.Compact([]string{resolved, root})
	}
	var plans []Plan
	for _, dir := range dirs {
		if folder := disk.At(dir); folder.Exists(track.ListFile) {
			p := read(TaskPlan, folder, track.ListFile)
			p.readProgress()
			plans = append(plans, p)
		}
	}
	return plans
}
