package earlier

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/blocks"
	"ultraplan/plan/decide"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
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

const (
	previewLines = 12
	maxLine      = 200

	unreadable = "unreadable"
)

// read makes a Plan of a markdown file.
func read(kind Kind, folder disk.Folder, name string) Plan {
	p := Plan{Kind: kind, Name: name, Path: folder.Path(name), tie: 1}
	if info, err := os.Lstat(p.Path); err == nil {
		p.Modified = info.ModTime()
	}
	file, err := folder.ReadText(name, text.MaxPlan)
	if err != nil {
		p.Status, p.Problem = unreadable, err.Error()
	}
	p.Markdown = file.Text
	return p
}

// readProgress takes the status from a plan's tasks, or else from its front matter.
func (p *Plan) readProgress() {
	if p.Problem != "" {
		return
	}
	list := track.Parse(p.Markdown)
	stated := strings.ReplaceAll(strings.ToLower(list.Front.Status), "_", " ")
	p.Status, p.finished = shorten(stated), stated == "completed" || stated == "abandoned"
	if len(list.Items) > 0 && stated != "abandoned" {
		p.Status, p.finished = fmt.Sprintf("%d/%d done", list.Done(), len(list.Items)), list.Complete()
	}
}

var titleLabel = text.NewPattern(`(?i)^(?:(?:implementation |task )?plan|task)\s*[:—–][\s\pZ]*`)

// opening gives a plan's first line, without marks or a label, and the lines below it.
func opening(markdown string) (title, preview string) {
	var lines []string
	_, body := blocks.Front(markdown)
	for line := range strings.Lines(markdown[body:]) {
		line = strings.TrimRight(line, " \t\n")
		switch {
		case line == "", strings.HasPrefix(line, "<!--"):
		case title == "":
			title = titleLabel().ReplaceAllString(firstLine(line), "")
		default:
			lines = append(lines, shorten(line))
		}
		if len(lines) == previewLines {
			break
		}
	}
	return title, strings.Join(lines, "\n")
}

func shorten(line string) string {
	if short := fmt.Sprintf("%.*s", maxLine, line); len(short) < len(line) {
		return short + "…"
	}
	return line
}
