package planning

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan"
	"ultraplan/plan/ask"
	"ultraplan/plan/check"
	"ultraplan/plan/follow"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
)

type writeArguments struct {
	Markdown string `json:"markdown" jsonschema:"the whole plan"`
	Final    bool   `json:"final,omitempty" jsonschema:"true to offer it for approval; false for a draft that saves your thinking so far"`
}

func (e *Engine) writeTool() agent.Tool {
	const description = "Replace the whole plan that the user sees. The answer holds the findings of the check on its files, lines, symbols and shape. " +
		"A final plan with errors comes back to you."
	return agent.NewTool(string(writeDuty), description, func(ctx context.Context, a writeArguments) (string, error) {
		if strings.TrimSpace(a.Markdown) == "" {
			return "", errors.New("markdown is empty; send the whole plan")
		}
		// A plan that has been offered can only be replaced by another that is.
		a.Final = a.Final || e.Snapshot().Final
		return e.offer(ctx, a, "")
	})
}

type replacement struct {
	Old string `json:"old" jsonschema:"exact text that stands once in the plan"`
	New string `json:"new" jsonschema:"the text to put in its place"`
}

type editArguments struct {
	Edits []replacement `json:"edits" jsonschema:"all the changes, made in this order"`
}

func (e *Engine) editTool() agent.Tool {
	const description = "Replace parts of the plan, and offer the result for approval as write_plan does with final true, under the same check. " +
		"Use it for any change that leaves most of the plan as it is."
	return agent.NewTool("edit_plan", description, func(ctx context.Context, a editArguments) (string, error) {
		base, err := e.call(ctx, func() (string, error) { return e.file.Text, e.mayWrite(true) })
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
		return e.offer(ctx, writeArguments{Markdown: markdown, Final: true}, base)
	})
}

// unmatched is an edit whose old text does not stand exactly once in the plan.
type unmatched struct {
	Number, Count int
	Plan          string
}

// offer checks a text and makes it the plan. A base that is not "" must still be the plan then. It takes the mutex itself.
func (e *Engine) offer(ctx context.Context, a writeArguments, base string) (string, error) {
	a.Markdown = strings.TrimRight(strings.ReplaceAll(a.Markdown, "\r\n", "\n"), "\n") + "\n"
	report, err := e.inspect(ctx, a.Markdown, check.Options{Strict: a.Final, MayWaive: e.writtenByUser()})
	if err != nil {
		return "", err
	}
	return e.call(ctx, func() (string, error) {
		if err := e.mayWrite(a.Final); err != nil {
			return "", err
		}
		if base != "" && base != e.file.Text {
			return "", errors.New(prompt("edited.md", e.file.Text))
		}
		return e.takePlan(ctx, a, report)
	})
}

// writtenByUser tells the lines of the user's last revision, since a model may not
// waive its own findings. It takes the mutex itself.
func (e *Engine) writtenByUser() func(line string) bool {
	var lines []string
	for _, revision := range slices.Backward(e.Snapshot().Revisions) {
		if revision.Author == state.ByUser {
			markdown, _ := e.ReadRevision(revision.Number) // a lost revision waives nothing
			lines = strings.Split(markdown, "\n")
			break
		}
	}
	return func(line string) bool { return slices.Contains(lines, line) }
}

func (e *Engine) takePlan(ctx context.Context, a writeArguments, report check.Report) (string, error) {
	err := e.rewrite(state.ByLead, a.Markdown)
	if errors.Is(err, follow.ErrChanged) {
		// The user's save came in the last moment, so it is refused as any other is.
		err = errors.Join(e.syncFiles(), e.mayWrite(a.Final), err)
	}
	if err != nil {
		return "", err
	}
	findings := report.Listed(true)
	switch {
	case !a.Final:
		return strings.TrimSpace("The draft is saved.\n" + findings), nil
	case !report.OK && e.state.Bounces < state.MaxRounds:
		if err := e.record(state.Bounced{}); err != nil {
			return "", err
		}
		e.lead.duty = writeDuty
		return "", errors.New(prompt("bounced.md", findings))
	case findings != "":
		findings = "\nThey also see these findings, which you need not act on unless they ask:\n" + findings
	}
	agent.EndTurn(ctx)
	return "The plan is before the user." + findings, e.present()
}

// mayWrite holds the order of the phases, and keeps the lead from overwriting what it has not seen.
func (e *Engine) mayWrite(final bool) error {
	phase := e.state.Phase()
	switch {
	case e.lead == nil || e.state.Executing:
		return errors.New("the plan is being executed and cannot be changed now")
	case e.state.NoChange != nil:
		return errors.New("you have concluded that no change is needed; end your turn, and the user decides")
	case final && phase == state.Interview:
		return errors.New("it is too early for a final plan: call finish_interview first, and the program then runs the phases that are due")
	case final && phase < state.Plan:
		return fmt.Errorf("it is too early for a final plan: the %s phase is not over, and you will be told when to write. If you owe choose_approach, call it; otherwise end your turn", phase)
	case e.editedSince(e.lead.told.revision):
		e.lead.told.revision = len(e.state.Revisions)
		return errors.New(prompt("edited.md", e.file.Text))
	}
	return nil
}

// present puts the plan before the user, with a quick plan's open questions first.
func (e *Engine) present() error {
	e.discharge()
	e.lead.presentedFor = e.lead.told.messages
	if e.rebasing {
		e.rebasing = false
		disk.Signal(e.recheck)
		if err := e.rebase(check.Baseline{Commit: e.baseline.Commit}); err != nil {
			return err
		}
	}
	if questions := e.openQuestions(); len(questions) > 0 {
		return e.record(state.Presented{}, state.Asked{Questions: questions})
	}
	return e.record(state.Presented{})
}

func (e *Engine) openQuestions() (questions []ask.Question) {
	if !e.state.Quick {
		return nil
	}
	for _, question := range plan.Parse(e.file.Text).Questions {
		same := func(q ask.Question) bool { return q.Question == question }
		if !slices.ContainsFunc(e.state.Rounds, func(r state.Round) bool { return slices.ContainsFunc(r.Questions, same) }) {
			questions = append(questions, ask.Question{Question: question})
		}
	}
	return questions
}

// Deepen turns a quick plan into a full run, which starts from it.
func (e *Engine) Deepen() error {
	return e.command(func() error {
		switch {
		case e.options.Roles == nil:
			return errNoAgent
		case !e.state.Quick || e.state.Executing:
			return errors.New("only a quick plan that is not being executed can become a full run")
		}
		e.stopLanes()
		e.dismissLead()
		e.halt = nil
		return e.record(state.Deepened{Full: true})
	})
}
