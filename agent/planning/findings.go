package planning

import (
	"context"
	"errors"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/agent/conversation"
	"ultraplan/plan"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// findings owns what the agents learn about the code: its check, and its place in the journal, the notes and the draft.
type findings struct {
	core  *core
	gate  *gate
	file  *planFile
	reach *reach
}

type findingArguments struct {
	Topic string `json:"topic" jsonschema:"one of: Reusable code, Patterns, Coupling, Tests, Similar features; or a short topic of your own"`
	Text  string `json:"text" jsonschema:"one fact in a sentence or two, citing code as path:line in backticks"`
	Later bool   `json:"later_stage,omitempty" jsonschema:"true for a fault beside the task, to list it for a later plan"`
}

type explorerFindingArguments struct {
	findingArguments
	Last bool `json:"last,omitempty" jsonschema:"true on the finding that completes your mission; it ends your turn"`
}

const findingDescription = "Save one thing that you learnt about the code, as soon as you learn it. " +
	"Its files, lines and symbols are checked; the user sees it at once, and later agents get it, designers with the lines that it cites."

func (f *findings) leadTool() agent.Tool {
	return agent.NewTool("record_finding", findingDescription, func(ctx context.Context, a findingArguments) (string, error) {
		return f.take(ctx, state.Lead, a)
	})
}

func (f *findings) explorerTool(lane string) agent.Tool {
	return agent.NewTool("record_finding", findingDescription, func(ctx context.Context, a explorerFindingArguments) (string, error) {
		if a.Last {
			agent.EndTurn(ctx)
		}
		return f.take(ctx, lane, a.findingArguments)
	})
}

// take checks a finding and keeps it. It takes the lock.
func (f *findings) take(ctx context.Context, lane string, a findingArguments) (string, error) {
	finding := state.Finding{Lane: lane, Topic: text.Line(a.Topic), Text: strings.TrimSpace(text.Safe(a.Text))}
	if finding.Topic == "" || finding.Text == "" || len(finding.Text) > conversation.MaxWords {
		return "", errors.New("a finding needs a topic and a text of a few sentences at most; send it again")
	}
	if err := f.reach.grounded(ctx, finding.Text); err != nil {
		return "", err
	}
	return f.gate.call(ctx, func() (string, error) {
		if err := f.keep(finding); err != nil || !a.Later {
			return "Recorded.", err
		}
		return "Recorded, and listed for later.", f.core.record(state.StagesAdded{Titles: []string{finding.Text}})
	})
}

// citedInResearch is the code that the approaches and the findings cite.
func citedInResearch(s state.State) []agent.Citation {
	var texts []string
	for _, approach := range s.Approaches {
		texts = append(texts, approach.Description)
	}
	for _, finding := range s.Findings {
		texts = append(texts, finding.Text)
	}
	return agent.Cited(plan.Parse(strings.Join(texts, "\n\n")))
}

// keep saves a finding. The notes go first, since they take a repeat without harm.
func (f *findings) keep(finding state.Finding) error {
	if slices.Contains(f.core.now().Findings, finding) {
		return nil
	}
	f.file.addToNotes(finding)
	if err := f.core.record(state.Found(finding)); err != nil {
		return err
	}
	return f.file.growDraft(finding)
}
