// Package earlier finds the plans that a user may want to resume or refer to:
// this program's own, a task list, and other tools'. It only reads.
package earlier

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/store"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// Kind is where a plan was found.
type Kind string

// The kinds of plan.
const (
	Current    Kind = "current"   // .ultraplan/plan.md
	InWorktree Kind = "worktree"  // the current plan of another worktree
	Archived   Kind = "archived"  // .ultraplan/archive/NAME/
	TaskPlan   Kind = "task_plan" // a task_plan.md in the working directory or the root
	Claude     Kind = "claude"    // a file in ~/.claude/plans/
	Decision   Kind = "decision"  // a finalized record in .ultraplan/decisions/
)

// Plan is one earlier plan. Title, Status, Why and Preview are safe to show; Name
// and Path are as the file system has them.
type Plan struct {
	Kind Kind `json:"kind"`
	// Name is the folder in the archive, the id of the record, or else the file's name.
	Name  string `json:"name"`
	Path  string `json:"path"`
	Title string `json:"title"`
	// Status is a phase, a count of tasks, or the like. It may be empty.
	Status string `json:"status"`
	// Why says what ties another tool's plan to this repository.
	Why string `json:"why,omitempty"`
	// Problem says why the plan, or a part of it, cannot be read.
	Problem string `json:"problem,omitempty"`
	// Preview is the markdown of its first lines, below the title.
	Preview  string    `json:"preview"`
	Modified time.Time `json:"modified"`
	// Worktree is the root of the tree whose current plan it is, and Branch that tree's. Running
	// means that a process has it open, and Waiting that it needs the user. Find leaves these empty.
	Worktree string `json:"worktree"`
	Branch   string `json:"branch"`
	Running  bool   `json:"running"`
	Waiting  bool   `json:"waiting"`
	// Markdown is the whole text, to resume from or to give as context.
	Markdown string `json:"-"`

	tie        float64 // how surely it is about this repository, from 0 to 1
	finished   bool
	decisionID string
}

// Age tells when the plan was last changed, as in "3 hours ago", or is "" if that is unknown.
func (p Plan) Age(now time.Time) string {
	const day = 24 * time.Hour
	switch age := now.Sub(p.Modified); {
	case p.Modified.IsZero():
		return ""
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return text.Count(int(age/time.Minute), "minute") + " ago"
	case age < 2*day:
		return text.Count(int(age/time.Hour), "hour") + " ago"
	case age < 60*day:
		return text.Count(int(age/day), "day") + " ago"
	}
	return p.Modified.Local().Format(time.DateOnly)
}

// Options say where to look and what for. Each may be empty.
type Options struct {
	Dir  string // the working directory
	Home string // the user's home, for ~/.claude/plans/
	Task string // plans that share its words rank higher
}

// maxForeign keeps the plans of other tools, which pile up, from burying the rest.
const maxForeign = 20

// Find lists earlier plans: the current one, then the others by how well they fit.
// A plan of this project that cannot be read is listed with its Problem.
func Find(ctx context.Context, r *repo.Repo, opts Options) ([]Plan, error) {
	plans, err := own(store.Untrusting(r.Root))
	if err != nil {
		return nil, err
	}
	foreign, err := claudePlans(ctx, r, opts.Home)
	if err != nil {
		return nil, err
	}
	plans = slices.Concat(plans, taskLists(r.Root, opts.Dir), foreign)
	rank(plans, opts.Task, time.Now())
	shown := 0
	plans = slices.DeleteFunc(plans, func(p Plan) bool {
		if p.Kind == Claude {
			shown++
		}
		return p.Kind == Claude && shown > maxForeign
	})
	for i := range plans {
		plans[i].makeShowable()
	}
	return plans, nil
}

func (p *Plan) makeShowable() {
	title, preview := opening(p.Markdown)
	p.Title = text.Line(cmp.Or(firstLine(p.Title), title, p.Name))
	p.Status = text.Line(p.Status)
	p.Why = text.Line(p.Why)
	p.Problem = text.Line(p.Problem)
	p.Preview = text.Safe(preview)
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimLeft(s, "# \t\n\u00a0"), "\n")
	return shorten(line)
}
