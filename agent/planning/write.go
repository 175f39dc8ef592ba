package planning

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan/check"
	"ultraplan/plan/follow"
	"ultraplan/plan/state"
)

// writing owns the lead's two ways to write the plan, and the check that each must pass.
type writing struct {
	core    *core
	gate    *gate
	lead    *lead
	file    *planFile
	reach   *reach
	checker *checker
}

type writeArguments struct {
	Markdown string `json:"markdown" jsonschema:"the whole plan"`
	Final    bool   `json:"final,omitempty" jsonschema:"true to offer it for approval; false for a draft that saves your thinking so far"`

	LaterStages []string `json:"later_stages,omitempty" jsonschema:"only for work that does not fit in this plan: a line for each further plan"`
}

func (w *writing) writeTool() agent.Tool {
	const description = "Replace the whole plan that the user sees. The answer holds the findings of the check on its files, lines, symbols and shape. " +
		"A final plan with errors comes back to you."
	return agent.NewTool(string(writeDuty), description, func(ctx context.Context, a writeArguments) (string, error) {
		if isBlank(a.Markdown) {
			return "", errors.New("markdown is empty; send the whole plan")
		}
		// A plan that has been offered can only be replaced by another that is.
		a.Final = a.Final || w.core.now().Final
		return w.offer(ctx, a, "")
	})
}

type replacement struct {
	Old string `json:"old" jsonschema:"exact text that stands once in the plan"`
	New string `json:"new" jsonschema:"the text to put in its place"`
}

type editArguments struct {
	Edits []replacement `json:"edits" jsonschema:"all the changes, made in this order"`
}

func (w *writing) editTool() agent.Tool {
	const description = "Replace parts of the plan, and offer the result for approval as write_plan does with final true, under the same check. " +
		"Use it for any change that leaves most of the plan as it is."
	return agent.NewTool("edit_plan", description, func(ctx context.Context, a editArguments) (string, error) {
		base, err := w.gate.call(ctx, func() (string, error) { return w.file.text(), w.mayWrite(true) })
		if err != nil {
			return "", err
		}
		if isDraft(base) || len(a.Edits) == 0 {
			return "", errors.New("there is no plan of yours yet, or edits is empty; call write_plan with the whole plan")
		}
		markdown := strings.ReplaceAll(base, "\r\n", "\n")
		for i, edit := range a.Edits {
			if count := strings.Count(markdown, edit.Old); count != 1 || edit.Old == "" {
				return "", errors.New(prompt("unmatched.md", unmatched{Number: i + 1, Count: count, Plan: base}))
			}
			markdown = strings.Replace(markdown, edit.Old, edit.New, 1)
		}
		return w.offer(ctx, writeArguments{Markdown: markdown, Final: true}, base)
	})
}

// unmatched is an edit whose old text does not stand exactly once in the plan.
type unmatched struct {
	Number, Count int
	Plan          string
}

// offer checks a text and makes it the plan. A base that is not "" must still be the plan then. It takes the lock.
func (w *writing) offer(ctx context.Context, a writeArguments, base string) (string, error) {
	a.Markdown = strings.TrimRight(strings.ReplaceAll(a.Markdown, "\r\n", "\n"), "\n") + "\n"
	report, err := w.checker.inspect(ctx, a.Markdown, check.Options{Strict: a.Final, MayWaive: w.writtenByUser()})
	if err != nil {
		return "", err
	}
	return w.gate.call(ctx, func() (string, error) {
		if err := w.mayWrite(a.Final); err != nil {
			return "", err
		}
		if base != "" && base != w.file.text() {
			return "", errors.New(prompt("edited.md", w.file.text()))
		}
		// A plan that was sent back is put before the user as it stands, if the lead gives up.
		if s := w.core.now(); leadExplores(s) && (a.Final || s.Bounces > 0) {
			if err := w.lead.checkOpened(ctx, append(wholeFolders(a.Markdown), report.Changes...), w.file.text()); err != nil {
				return "", err
			}
		}
		return w.take(ctx, a, report)
	})
}

// writtenByUser tells the lines of the user's last revision, since a model may not
// waive its own findings. It needs no lock.
func (w *writing) writtenByUser() func(line string) bool {
	var lines []string
	for _, revision := range slices.Backward(w.core.published.snapshot().Revisions) {
		if revision.Author == state.ByUser {
			markdown, _ := w.file.readRevision(revision.Number) // a lost revision waives nothing
			lines = strings.Split(markdown, "\n")
			break
		}
	}
	return func(line string) bool { return slices.Contains(lines, line) }
}

func (w *writing) take(ctx context.Context, a writeArguments, report check.Report) (string, error) {
	err := w.file.rewrite(state.ByLead, a.Markdown)
	if errors.Is(err, follow.ErrChanged) {
		// The user's save came in the last moment, so it is refused as any other is.
		err = errors.Join(w.file.sync(), w.mayWrite(a.Final), err)
	}
	if err != nil {
		return "", err
	}
	if len(a.LaterStages) > 0 {
		if err := w.core.record(withStages(a.LaterStages)...); err != nil {
			return "", err
		}
	}
	findings := report.Listed(true)
	switch {
	case !a.Final:
		return strings.TrimSpace("The draft is saved.\n" + findings), nil
	case !report.OK && w.core.now().Bounces < state.MaxRounds:
		if err := w.core.record(state.Bounced{}); err != nil {
			return "", err
		}
		w.lead.owe(writeDuty)
		return "", errors.New(prompt("bounced.md", findings))
	case findings != "":
		findings = "\nThey also see these findings, which you need not act on unless they ask:\n" + findings
	}
	agent.EndTurn(ctx)
	return "The plan is before the user." + findings, w.lead.present()
}

// mayWrite holds the order of the phases, and keeps the lead from overwriting what it has not seen.
func (w *writing) mayWrite(final bool) error {
	s := w.core.now()
	switch phase := s.Phase(); {
	case w.lead.dismissed() || s.Executing:
		return errors.New("the plan is being executed and cannot be changed now")
	case s.NoChange != nil:
		return errors.New("you have concluded that no change is needed; end your turn, and the user decides")
	case final && phase == state.Interview:
		return errors.New("it is too early for a final plan: call finish_interview first, and the program then runs the phases that are due")
	case final && phase < state.Plan:
		return fmt.Errorf("it is too early for a final plan: the %s phase is not over, and you will be told when to write. If you owe choose_approach, call it; otherwise end your turn", phase)
	case w.lead.missesEdit():
		w.lead.learnsPlan()
		return errors.New(prompt("edited.md", w.file.text()))
	}
	return nil
}
