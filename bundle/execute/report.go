package execute

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/disk"
	"ultraplan/plan/state"
	"ultraplan/plan/text"
)

// ReportFile is the deliverable, in the job's Folder.
const ReportFile = "report.md"

// report is what report.md.tmpl is filled from.
type report struct {
	Snapshot
	Title  string
	Files  []fileRow
	Manual []string
	NotRun []string
	run    *Run
}

func (r report) Name(step int) string { return r.run.name(step) }

type fileRow struct {
	Path    string
	Planned bool
	Touched string // by what; empty if it was not
}

func (f fileRow) Cell() string { return strings.ReplaceAll(code(f.Path), "|", `\|`) }

// writeReport replaces the report. One that the program did not write is kept beside it.
func (r *Run) writeReport(s Snapshot) error {
	files, err := r.fileRows(s)
	if err != nil {
		return err
	}
	data := report{Snapshot: s, Title: headline(r.doc, r.job.Task), Files: files, Manual: slices.Clone(s.Checks.Manual), run: r}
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

// fileRows sets the planned files against the touched ones. The tree is compared
// as a whole, since commands and people change files too.
func (r *Run) fileRows(s Snapshot) ([]fileRow, error) {
	var from *state.Origin
	r.with(func() { from = r.history.Origin })
	// A report is due even when the program is being ended.
	tree, err := r.repo.Fingerprint(context.WithoutCancel(r.ctx))
	if err != nil {
		return nil, err
	}
	var rows []fileRow
	row := func(path string) *fileRow {
		at := slices.IndexFunc(rows, func(f fileRow) bool { return f.Path == path })
		if at < 0 {
			at, rows = len(rows), append(rows, fileRow{Path: path, Planned: planned(from.Planned, path)})
		}
		return &rows[at]
	}
	for _, step := range slices.Concat(s.Steps, s.Fixes) {
		for _, path := range step.Files {
			row(path).Touched = strings.TrimPrefix(row(path).Touched+", "+strings.ToLower(r.name(step.Number)), ", ")
		}
	}
	otherwise := "by a command or by hand"
	if from.Revised {
		otherwise += ", or under an earlier revision"
	}
	for _, path := range from.Tree.Changed(tree) {
		if !r.isOwn(path) && row(path).Touched == "" {
			row(path).Touched = otherwise
		}
	}
	for _, change := range from.Planned {
		if !slices.ContainsFunc(rows, func(f fileRow) bool { return planned([]plan.Change{change}, f.Path) }) {
			row(change.Path)
		}
	}
	slices.SortFunc(rows, func(a, b fileRow) int { return strings.Compare(a.Path, b.Path) })
	return rows, nil
}

func planned(changes []plan.Change, path string) bool {
	return slices.ContainsFunc(changes, func(c plan.Change) bool {
		return c.Path == path || strings.HasPrefix(path, strings.TrimSuffix(c.Path, "/")+"/")
	})
}

// isOwn reports whether a file of the tree is one that this program keeps.
func (r *Run) isOwn(path string) bool {
	path = filepath.Join(r.job.Dir, path)
	return slices.ContainsFunc(r.protectedPaths(r.job.Dir), func(protected string) bool {
		_, inside := disk.Within(strings.TrimSuffix(protected, "/**"), path)
		return inside
	})
}
