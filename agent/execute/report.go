package execute

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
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
	Changes     Changes
	Problem     error // why the files could not be compared
	Files       []fileRow
	Manual      []string
	NotRun      []string
	ReviewNotes []string
}

type fileRow struct {
	Path    string
	Planned bool
	Touched string // by what; empty if it was not
	Lines   string
}

func (f fileRow) Cell() string { return strings.ReplaceAll(code(f.Path), "|", `\|`) }

// writeReport replaces the report. One that the program did not write is kept beside it.
func (r *Run) writeReport(s Snapshot) error {
	data := report{Snapshot: s, Title: r.title(), Goal: r.doc.Goal, Manual: slices.Clone(s.Checks.Manual), ReviewNotes: r.job.ReviewNotes}
	// A report is due even when the program is being ended.
	data.Changes, data.Files, data.Problem = r.fileRows(context.WithoutCancel(r.ctx))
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
	return r.try(func() error {
		earlier, err := r.job.Folder().Read(ReportFile)
		if err == nil && text.Hash(string(earlier)) != r.history.Report {
			_, err = r.keep(ReportFile)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := r.job.Folder().Write(ReportFile, []byte(markdown)); err != nil {
			return err
		}
		return r.record(state.Reported{Hash: text.Hash(markdown)})
	})
}

// fileRows sets the planned files against those that the work changed, and those that others did.
func (r *Run) fileRows(ctx context.Context) (changes Changes, rows []fileRow, err error) {
	work := r.Work()
	if changes, err = work.Changes(ctx, Scope{}); err != nil {
		return changes, nil, err
	}
	listed := map[string]bool{}
	for _, f := range changes.Files {
		lines := fmt.Sprintf("+%d -%d", f.Added, f.Removed)
		switch {
		case f.Binary:
			lines = "binary"
		case f.Action() == checkpoint.Rename:
			lines += ", was " + strings.ReplaceAll(code(f.OldPath), "|", `\|`)
		case f.Action() == checkpoint.Delete:
			lines = "deleted"
		}
		rows = append(rows, fileRow{Path: f.Path, Planned: f.Planned, Touched: f.By, Lines: lines})
		listed[f.Path], listed[f.OldPath] = true, true
	}
	for _, file := range changes.Unrecorded {
		rows = append(rows, fileRow{Path: file.Path, Touched: "by the run", Lines: string(file.Reason) + ", so not recorded"})
	}
	now, err := work.Store.Record(ctx)
	if err != nil {
		return changes, rows, err
	}
	others, err := work.Store.Changes(work.First, now)
	for _, f := range work.tie(filesOf(others)) {
		if !listed[f.Path] {
			listed[f.Path] = true
			rows = append(rows, fileRow{Path: f.Path, Planned: f.Planned, Touched: "by hand, or by another program"})
		}
	}
	for _, path := range work.untouched(changes.Files) {
		if !listed[path] {
			rows = append(rows, fileRow{Path: path, Planned: true})
		}
	}
	slices.SortFunc(rows, func(a, b fileRow) int { return strings.Compare(a.Path, b.Path) })
	return changes, rows, err
}

func filesOf(changes []checkpoint.Change) []checkpoint.File {
	files := make([]checkpoint.File, len(changes))
	for i, change := range changes {
		files[i].Change = change
	}
	return files
}
