package earlier

import (
	"path/filepath"
	"slices"

	"ultraplan/plan/decide"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/track"
)

// own lists what is in .ultraplan/.
func own(workbench store.Store) ([]Plan, error) {
	var plans []Plan
	if workbench.HasPlan() {
		plans = append(plans, kept(Current, workbench.Folder))
	}
	names, err := workbench.Archived()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if folder := workbench.InArchive(name); (store.Store{Place: journal.Place{Folder: folder}}).HasPlan() {
			p := kept(Archived, folder)
			p.Name = name
			plans = append(plans, p)
		}
	}
	records, err := decisions(decide.NewStore(workbench.Decisions()))
	for _, record := range records {
		// A record that has been taken up is listed as the plan that it became.
		if !slices.ContainsFunc(plans, func(p Plan) bool { return p.decisionID == record.Name }) {
			plans = append(plans, record)
		}
	}
	return plans, err
}

// CurrentOf is the current plan of the store in another worktree.
func CurrentOf(other store.Store) Plan {
	p := kept(InWorktree, other.Folder)
	p.makeShowable()
	return p
}

// kept reads a plan of the workbench, which may lack its plan.md or its journal.
func kept(kind Kind, folder disk.Folder) Plan {
	p := Plan{Kind: kind, Name: store.PlanFile, Path: folder.Path(store.PlanFile), tie: 1}
	if folder.Exists(store.PlanFile) {
		p = read(kind, folder, store.PlanFile)
	}
	s, err := journal.Peek(folder)
	if err != nil {
		p.Status, p.Problem = unreadable, err.Error()
	}
	p.Title, p.decisionID = s.Task, s.DecisionID
	if s.Updated.After(p.Modified) {
		p.Modified = s.Updated
	}
	if s.Task != "" && p.Problem == "" {
		p.Status, p.finished = s.Phase().String(), s.Phase() == state.Done
	}
	return p
}

func decisions(records decide.Store) ([]Plan, error) {
	sessions, err := records.List()
	var plans []Plan
	for _, s := range sessions {
		if s.Finalized() && !s.OfWorkbench() {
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
