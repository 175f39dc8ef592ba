package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

const (
	maxNotes    = 100 << 10 // bytes restated from notes.md; the agent can read the rest
	maxRestated = 10        // refused calls
)

// renumbered is the approved plan with its references moved to where the code is now.
func (r *Run) renumbered(ctx context.Context) (markdown string, err error) {
	var baseline check.Baseline
	r.with(func() { baseline = r.history.Origin.Baseline })
	return check.Renumbered(ctx, r.repo, r.job.Plan, baseline)
}

// moved says where the code in a step's files stands now, if not where an earlier numbering of the plan has it.
func moved(earlier, now *plan.Doc, step plan.Step) (notes []string) {
	if len(earlier.References) != len(now.References) {
		return nil
	}
	for i, was := range earlier.References {
		inStep := slices.ContainsFunc(step.Files, func(file string) bool { return plan.SameFile(file, was.Path) })
		from, to := place(was), place(now.References[i])
		if note := from + " is now " + to; inStep && from != to && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

// place spells a reference with its file, which the plan may have named earlier in its sentence.
func place(ref plan.Reference) string {
	var spans []string
	for _, span := range ref.Lines {
		lines := strconv.Itoa(span.From.Value)
		if span.To.Value != span.From.Value {
			lines += "-" + strconv.Itoa(span.To.Value)
		}
		spans = append(spans, lines)
	}
	return ref.Path + ":" + strings.Join(spans, ",")
}

func (r *Run) notes() (string, error) {
	file, err := r.job.Folder().ReadText(track.NotesFile, text.MaxPlan)
	if errors.Is(err, fs.ErrNotExist) || file.Text == track.EmptyNotes {
		return "", nil
	}
	return file.Text, err
}

func (r *Run) clipNotes(notes string) string {
	if len(notes) <= maxNotes {
		return notes
	}
	return fmt.Sprintf("(The start is left out; it is in %s.)\n%s", r.job.Folder().Path(track.NotesFile), strings.ToValidUTF8(notes[len(notes)-maxNotes:], ""))
}

// brief is all that a fresh agent knows of what came before.
func (r *Run) brief(ctx context.Context) (string, error) {
	job := r.job
	notes, err := r.notes()
	if err != nil {
		return "", err
	}
	job.Plan, err = r.renumbered(ctx)
	if err != nil {
		return "", err
	}
	r.with(func() { r.briefed = job.Plan })
	return render("brief.md", struct {
		Job
		Notes string
	}{job, r.clipNotes(notes)})
}

// progress is what each message restates, since a long conversation drifts.
type progress struct {
	Snapshot
	Goal, Errors string
	Step         Step
	Again        bool // the step was begun before
}

func (r *Run) progress(step int, again bool) (progress, error) {
	notes, err := r.notes()
	s := r.Snapshot()
	s.Refusals = s.Refusals[max(len(s.Refusals)-maxRestated, 0):]
	return progress{
		Snapshot: s, Goal: cmp.Or(r.doc.Goal, headline(r.doc, r.job.Task)), Errors: r.clipNotes(track.Errors(notes)),
		Step: s.Step(step), Again: again,
	}, err
}

func (r *Run) stepPrompt(ctx context.Context, step int, again bool) (string, error) {
	at, err := r.progress(step, again)
	if err != nil {
		return "", err
	}
	markdown, err := r.renumbered(ctx)
	if err != nil {
		return "", err
	}
	var briefed string
	r.with(func() { briefed = r.briefed })
	body, now := "Carry out the whole plan.", plan.Parse(markdown)
	var notes []string
	if step <= len(now.Steps) {
		body = cmp.Or(now.Steps[step-1].Body, now.Steps[step-1].Text)
		notes = moved(plan.Parse(briefed), now, now.Steps[step-1])
	}
	return render("step.md", struct {
		progress
		Body  string
		Moved []string
	}{at, body, notes})
}

func (r *Run) followUpPrompt(step int, again bool) (string, error) {
	at, err := r.progress(step, again)
	if err != nil {
		return "", err
	}
	return render("followup.md", struct {
		progress
		Message string
	}{at, at.Step.Message})
}

func (r *Run) fixPrompt(step int, failure *state.Verification, again bool) (string, error) {
	at, err := r.progress(step, again)
	if err != nil {
		return "", err
	}
	at.Verification = failure
	return render("fix.md", at)
}
