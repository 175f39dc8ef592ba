package execute

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// ReportFile is the deliverable, in the job's Folder.
const ReportFile = "report.md"

// pullRequestEnd parts the report's first part, which is fit for a pull request, from the rest.
const pullRequestEnd = "\n---\n"

// PullRequestText is the first part of a report.
func PullRequestText(report string) string {
	first, _, _ := strings.Cut(report, pullRequestEnd)
	return strings.TrimSpace(first) + "\n"
}

// report is what report.md.tmpl is filled from.
type report struct {
	Snapshot
	Title, Goal string
	Changes     work.Changes
	// Passed is the verification of what a pull request would hold, if that is verified.
	Passed      *state.Verification
	Problem     error // why the files could not be compared
	Files       []fileRow
	Manual      []string
	NotRun      []string
	ReviewNotes []string
	Roles       []roleRow
}

// roleRow is what one role has spent on the whole plan.
type roleRow struct {
	Role state.Role
	state.Usage
}

// roleRows lists the roles that have spent tokens, and then their sum.
func roleRows(s state.State) (rows []roleRow) {
	for _, role := range state.Roles {
		if used := s.RoleCosts[role]; used.AllTokens() > 0 {
			rows = append(rows, roleRow{role, used})
		}
	}
	if len(rows) > 1 {
		rows = append(rows, roleRow{"all", s.Usage()})
	}
	return rows
}

type fileRow struct {
	Path    string
	Planned bool
	Touched string // by what; empty if it was not
	Lines   string
}

func (f fileRow) Cell() string { return codeCell(f.Path) }

func codeCell(s string) string { return strings.ReplaceAll(code(s), "|", `\|`) }

// reporter keeps the report. It is safe for concurrent use.
type reporter struct {
	*core
	reviewNotes []string // of the plan's reviewer
	writing     *sync.Mutex
}

// write replaces the report. One that the program did not write is kept beside it.
func (r reporter) write() error {
	r.writing.Lock()
	defer r.writing.Unlock()
	s := r.status.idle()
	data := report{Snapshot: s, Title: r.plan.title, Goal: r.plan.doc.Goal, Manual: slices.Clone(s.Checks.Manual), ReviewNotes: r.reviewNotes}
	data.Roles = roleRows(r.journal.State())
	// A report is due even when the program is being ended.
	data.Problem = data.compare(context.Background(), r.work())
	for _, item := range s.Added {
		if !item.Done {
			data.Manual = append(data.Manual, item.Text)
		}
	}
	if s.Verification != nil {
		data.NotRun = s.Checks.Commands[len(s.Verification.Results):]
	}
	markdown, err := render("report.md.tmpl", data)
	if err != nil {
		return err
	}
	markdown = text.Safe(markdown)
	folder := r.journal.Folder
	earlier, err := folder.Read(ReportFile)
	if err == nil && text.Hash(string(earlier)) != r.execution().Report {
		_, err = keepCopy(folder, ReportFile)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := folder.Write(ReportFile, []byte(markdown)); err != nil {
		return err
	}
	return r.record(state.Reported{Hash: text.Hash(markdown)})
}

// compare sets the planned files against those that the work changed, and those that others did.
func (data *report) compare(ctx context.Context, w *work.Work) error {
	now, err := w.Glance(ctx)
	if err != nil {
		return err
	}
	data.Stale = w.Basis().Stale(ctx, now)
	data.Passed = passed(data.Snapshot, w)
	data.Changes, err = w.Differ().ChangesIn(ctx, now, work.Scope{})
	if err != nil {
		return err
	}
	others, err := w.Differ().Others(ctx, data.Changes)
	listed := map[string]bool{}
	for _, f := range slices.Concat(data.Changes.Files, others) {
		if !listed[f.Path] {
			data.Files = append(data.Files, rowOf(f))
		}
		listed[f.Path], listed[f.OldPath] = true, true
	}
	for _, path := range w.Differ().Untouched(data.Changes.Files) {
		if !listed[path] {
			data.Files = append(data.Files, fileRow{Path: path, Planned: true})
		}
	}
	slices.SortFunc(data.Files, func(a, b fileRow) int { return strings.Compare(a.Path, b.Path) })
	return err
}

// passed is the verification of the last commit, once that holds all the work, and until then that of the working tree.
func passed(s Snapshot, w *work.Work) *state.Verification {
	switch {
	case s.CommitNote != "":
		return nil
	case s.Passed():
		return s.Verification
	case s.Committed && w.CommitTree != nil:
		return &w.CommitTree.Verification
	case s.Committed:
		return s.Verification
	}
	return nil
}

func rowOf(f work.File) fileRow {
	row := fileRow{Path: f.Path, Planned: f.Planned, Touched: f.Authors(), Lines: fmt.Sprintf("+%d -%d", f.Added, f.Removed)}
	switch {
	case f.Action() == checkpoint.Delete:
		row.Lines = "deleted"
	case f.Binary:
		row.Lines = "binary"
	case f.Action() == checkpoint.Rename:
		row.Lines += ", was " + codeCell(f.OldPath)
	}
	switch f.Owner {
	case work.Unsure:
		row.Touched = "during a command, by it or by hand"
	case work.User:
		row.Touched = "by hand, or by another program"
	}
	if f.Ignored {
		row.Lines += "; git ignores it"
	}
	return row
}
