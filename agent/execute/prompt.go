package execute

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"ultraplan/agent"
	"ultraplan/plan"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/track"
)

// maxRestated is how many refused calls a prompt restates.
const maxRestated = 10

// prompts words the messages to the executing agent.
type prompts struct {
	*core
	job   Job
	notes *notebook

	briefed atomic.Pointer[string] // the plan, as the last brief numbered it
}

// renumbered is the approved plan with its references moved to where the code is now.
func (p *prompts) renumbered(ctx context.Context) (markdown string, err error) {
	return check.Renumbered(ctx, p.repo, p.plan.markdown, p.execution().Origin.Baseline)
}

// moved says where the code in a step's files stands now, if not where an earlier numbering of the plan has it.
func moved(earlier, now *plan.Doc, step plan.Step) (notes []string) {
	if len(earlier.References) != len(now.References) {
		return nil
	}
	for i, was := range earlier.References {
		inStep := slices.ContainsFunc(step.Files, func(file string) bool { return plan.SameFile(file, was.Path) })
		from, to := place(was), place(now.References[i])
		if now.IsLost(now.References[i]) {
			to = "perhaps elsewhere, or gone"
		}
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

// brief is all that a fresh agent knows of what came before.
func (p *prompts) brief(ctx context.Context) (string, error) {
	job := p.job
	notes, err := p.notes.read()
	if err != nil {
		return "", err
	}
	job.Plan, err = p.renumbered(ctx)
	if err != nil {
		return "", err
	}
	p.briefed.Store(&job.Plan)
	return render("brief.md", struct {
		Job
		Notes, Stage      string
		Subjects, GivenUp []string
	}{job, p.notes.clip(notes), p.journal.State().Stages.Label(), agent.Subjects(ctx, p.repo), givenUp(p.execution())})
}

// givenUp are the files that were changed by steps which the plan no longer has.
func givenUp(x state.Execution) (files []string) {
	for step := 1; step <= x.Count(); step++ {
		if x.Extra(step).Kind == state.Earlier {
			files = append(files, x.FilesOf(step)...)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// cited is the code that a turn needs: for a fresh agent all that the plan cites, less the files that only
// closed steps change, and later that in the step's own files and what is only reused, which may have changed since.
func (p *prompts) cited(ctx context.Context, step int, fresh bool) []agent.Citation {
	markdown, _ := p.renumbered(ctx) // the prompt has met any fault
	doc, boxes := plan.Parse(markdown), p.status.snapshot().Steps
	var ofStep, ofOpen, ofClosed []string
	for i, each := range doc.Steps {
		switch state := boxes[i].State; {
		case each.Number == step:
			ofStep = each.Files
		case state == Done || state == Skipped:
			ofClosed = append(ofClosed, each.Files...)
		default:
			ofOpen = append(ofOpen, each.Files...)
		}
	}
	return slices.DeleteFunc(agent.Cited(doc), func(c agent.Citation) bool {
		isCited := func(file string) bool { return plan.SameFile(file, c.Path) }
		closed := slices.ContainsFunc(ofClosed, isCited) && !slices.ContainsFunc(ofOpen, isCited)
		afterPlan := step > len(boxes)
		isDue := fresh || !c.Changed
		return !slices.ContainsFunc(ofStep, isCited) && (!isDue || closed || afterPlan)
	})
}

// progress is what each message restates, since a long conversation drifts.
type progress struct {
	Snapshot
	Goal, Errors string
	Step         Step
	Again        bool // the step was begun before
	printed      *printed
}

// Unnumbered is a step as the checklist has it: without its line numbers, which only the step's own message keeps current.
func (progress) Unnumbered(step Step) string {
	return lineReference().ReplaceAllString(step.Text, "$1`")
}

// Shown is what the agent is given of a failed command's output.
func (p progress) Shown(failed state.Result) string { return p.printed.ofCheck(failed) }

func (p *prompts) progress(step int, again bool) (progress, error) {
	notes, err := p.notes.read()
	s := p.status.snapshot()
	s.Refusals = s.Refusals[max(len(s.Refusals)-maxRestated, 0):]
	return progress{
		Snapshot: s, Goal: cmp.Or(p.plan.doc.Goal, p.plan.task), Errors: p.notes.clip(track.Errors(notes)),
		Step: s.Step(step), Again: again, printed: p.printed,
	}, err
}

func (p *prompts) step(ctx context.Context, step int, again bool) (string, error) {
	at, err := p.progress(step, again)
	if err != nil {
		return "", err
	}
	markdown, err := p.renumbered(ctx)
	if err != nil {
		return "", err
	}
	body, now := "Carry out the whole plan.", plan.Parse(markdown)
	var notes []string
	if step <= len(now.Steps) {
		body = cmp.Or(now.Steps[step-1].Body, now.Steps[step-1].Text)
		notes = moved(plan.Parse(*p.briefed.Load()), now, now.Steps[step-1])
	}
	return render("step.md", struct {
		progress
		Body  string
		Moved []string
	}{at, body, notes})
}

func (p *prompts) followUp(step int, again bool) (string, error) {
	at, err := p.progress(step, again)
	if err != nil {
		return "", err
	}
	return render("followup.md", at)
}

func (p *prompts) fix(step int, failure *state.Verification, again bool) (string, error) {
	at, err := p.progress(step, again)
	if err != nil {
		return "", err
	}
	at.Verification = failure
	return render("fix.md", at)
}

// native is the whole request, for the agent's own interface.
func (p *prompts) native(ctx context.Context) (string, error) {
	brief, err := p.brief(ctx)
	if err != nil {
		return "", err
	}
	request, err := render("native.md", p.status.snapshot())
	return brief + "\n" + request, err
}

// replan tells the lead how far the work has come, and why the user wants the rest planned anew.
func (p *prompts) replan(reason string) (string, error) {
	git, _ := agent.GitContext(p.jobs.Context(), p.repo) // the lead can do without it
	return render("replan.md", struct {
		Snapshot
		Git    repo.Context
		Reason string
	}{p.status.snapshot(), git, strings.TrimSpace(reason)})
}
