// Package check holds a plan against its repository: every file, line and symbol
// that it cites, the drift of those lines since it was written, and its shape.
// It only reads, and only within the root and the added folders.
package check

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// Options say how a plan is checked.
type Options struct {
	// PlanPath is the plan's file, absolute or from the root, if it has one. Links
	// may be relative to it, and its last commit stands in for an empty Baseline.
	PlanPath string
	// Shape adds the rules of the plan's form, as warnings. Strict adds them as errors.
	Shape, Strict bool
	Baseline      Baseline
	// MayWaive, unless nil, says whether the comment on a line of the plan counts as a waiver.
	MayWaive func(line string) bool
}

type checker struct {
	*resolver
	opts     Options
	markdown string
	lines    []string
	report   Report
	reported map[Finding]bool
	absent   map[string]*absence
	warned   map[string]bool // the messages that are given once
}

// Run checks a plan. What is wrong with the plan is in the report, not the error.
func Run(ctx context.Context, r *repo.Repo, markdown string, opts Options) (Report, error) {
	files, err := r.Files(ctx)
	if err != nil {
		return Report{}, fmt.Errorf("list the files of %s: %w", r.Root, err)
	}
	t := newTree(r, files)
	c := checker{
		resolver: newResolver(t, plan.Parse(markdown), planFolder(r, opts.PlanPath), opts.Strict),
		opts:     opts, markdown: markdown, lines: strings.Split(markdown, "\n"), reported: map[Finding]bool{}, warned: map[string]bool{}, absent: map[string]*absence{},
		report: Report{References: []Reference{}, Findings: []Finding{}, ToCreate: []Unmade{}},
	}
	c.report.Lacking = c.doc.Lacking(r.Root)
	if opts.MayWaive != nil {
		maps.DeleteFunc(c.doc.Waivers, func(line int, _ bool) bool { return !opts.MayWaive(c.lines[line-1]) })
	}
	if err := c.resolveAll(ctx); err != nil {
		return Report{}, err
	}
	c.weighAbsences(ctx)
	drifts := c.trackDrift(ctx)
	for i, ref := range c.doc.References {
		if err := ctx.Err(); err != nil {
			return Report{}, err
		}
		c.reference(ref, c.targets[i], drifts[i])
	}
	c.report.Changes = c.changes()
	for _, line := range c.doc.Swallowed {
		c.warn("swallowed", line, "this heading stands inside a code block, so it is no step", "close the block above it")
	}
	if err := c.checkExisting(ctx); err != nil {
		return Report{}, err
	}
	c.checkCommands()
	if opts.Shape || opts.Strict {
		c.shape()
	}
	c.doc.Without(c.report.Lacking)
	c.report.Reading = c.reading()
	slices.SortStableFunc(c.report.Findings, func(a, b Finding) int { return a.PlanLine - b.PlanLine })
	c.report.OK = c.report.Count(Error) == 0
	return c.report, nil
}

// planFolder is the plan's folder from the root, or "." if it has none there.
func planFolder(r *repo.Repo, planPath string) string {
	if resolved, err := r.Resolve(planPath); err == nil && planPath != "" {
		if rel, err := filepath.Rel(r.Root, resolved); err == nil && filepath.IsLocal(rel) {
			return path.Dir(filepath.ToSlash(rel))
		}
	}
	return "."
}

// add reports a finding, once for its line, unless the line waives it.
func (c *checker) add(f Finding) {
	key := f
	key.Fix = nil
	switch {
	case c.reported[key]:
	case c.doc.Waivers[f.PlanLine]:
		c.report.Waived++
	default:
		c.report.Findings = append(c.report.Findings, f)
	}
	c.reported[key] = true
}

// warn reports a warning, once however many lines would have it.
func (c *checker) warn(rule string, line int, message, suggestion string) {
	c.once(Finding{Rule: rule, Severity: Warning, PlanLine: line, Message: message, Suggestion: suggestion})
}

func (c *checker) once(f Finding) {
	if !c.warned[f.Message] {
		c.add(f)
	}
	c.warned[f.Message] = c.warned[f.Message] || !c.doc.Waivers[f.PlanLine]
}

func errorIf(sure bool) Severity {
	if sure {
		return Error
	}
	return Warning
}

// reference reports on one of the plan's references: its file, each cited span, and its symbols.
func (c *checker) reference(ref plan.Reference, to target, drifts []drift) {
	if to.status == "" {
		return
	}
	if !ref.Inherited {
		c.reportPath(ref, to)
	}
	whole := Reference{
		Text: ref.Text, PlanLine: ref.PlanLine, Start: ref.Start, End: ref.End,
		Path: to.path, Status: to.status, Candidates: to.candidates, Waived: c.doc.Waivers[ref.PlanLine],
	}
	if to.wrongCase {
		whole.Status = Missing
	}
	if p := c.unreadable(ref, to); p != "" {
		whole.Status = Unchecked
		c.warn("unchecked", ref.PlanLine, p+" cannot be read as text, so its lines and names were not checked",
			"it may be binary, unreadable or over 128 MB")
	}
	first := len(c.report.References)
	for i, span := range ref.Lines {
		out := whole
		out.Line = span.From.Value
		if span.To != span.From {
			out.EndLine = span.To.Value
		}
		if drifts == nil || !c.reportDrift(&out, span, drifts[i]) {
			c.checkLines(&out, ref, span, to)
		}
		c.report.References = append(c.report.References, out)
	}
	if len(ref.Lines) == 0 {
		c.report.References = append(c.report.References, whole)
	}
	for _, symbol := range ref.Symbols {
		c.checkSymbol(c.report.References[first:], ref, symbol, to)
	}
}

// unreadable returns a file whose lines or names a reference cites, and that has no text to hold them against.
func (c *checker) unreadable(ref plan.Reference, to target) string {
	if len(ref.Lines) > 0 || len(ref.Symbols) > 0 {
		for _, p := range to.files() {
			if c.file(p) == nil {
				return p
			}
		}
	}
	return ""
}

// some lists a few of the names.
func some(names []string) string { return text.List(names, 4) }

// changes resolves the plan's changed files. Those outside the repository are left out.
func (c *checker) changes() (changes []plan.Change) {
	cited := map[string]target{}
	references := slices.Clone(c.doc.References)
	for i, ref := range references {
		to := c.targets[i]
		// What is spelt as .gitignore or bin/setup is a file if there is one.
		references[i].Doubtful = ref.Doubtful && (to.status != OK || to.several)
		if _, seen := cited[ref.Path]; !seen && ref.Intent.Changes() {
			cited[ref.Path] = to
		}
	}
	index := map[string]int{}
	for _, change := range c.doc.ChangesOf(references) {
		to := cited[change.Path]
		if to.status == "" || to.status == Outside {
			continue
		}
		// A missing file that nothing takes to exist will have to be made.
		change.Path, change.New = to.path, to.status == New || (to.status == Missing && c.absent[to.path].verdict != phantom)
		if i, seen := index[to.path]; seen {
			changes[i].Deleted = changes[i].Deleted || change.Deleted
			continue
		}
		index[to.path] = len(changes)
		changes = append(changes, change)
	}
	return changes
}
