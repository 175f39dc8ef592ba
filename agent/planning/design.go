package planning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ultraplan/agent"
	"ultraplan/plan/decide"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// perspectives are the designers' lenses for a kind of change, in the order in which they are staffed.
func perspectives(kind state.Kind) []string {
	switch kind {
	case "bug":
		return []string{
			"Root cause: remove what makes the fault possible.",
			"Workaround: the smallest change that can ship today.",
			"Prevention: mend it, and add guards against its whole kind.",
		}
	case "refactor":
		return []string{
			"Minimal: the smallest diff that does the job.",
			"Clean architecture: give each concern its proper place.",
			"Incremental: a migration in stages, each of which can ship.",
		}
	}
	return []string{
		"Simplicity: the fewest files and the least risk.",
		"Performance: the most efficient flow of data.",
		"Maintainability: easy to read, to test and to extend.",
	}
}

func (e *Engine) advanceDesigners() error {
	s := e.state
	if s.Phase() != state.Design {
		return nil
	}
	if state.Open(s.Designers) == 0 && len(s.Approaches) == 1 {
		return e.decide(state.Chose{Chosen: s.Approaches[0].BranchID, Why: "It is the only approach that was proposed."})
	}
	return e.runLanes(s.Designers, len(s.Approaches) > 0, func(lane state.Lane) assignment {
		b := e.briefing()
		b.Lane = lane
		b.Survey = &state.Survey{Total: s.Survey.Total, TestCommand: s.Survey.TestCommand} // the findings have overtaken its guesses
		return assignment{
			role:    state.Designer,
			spec:    e.spec(prompt("designer.md", nil), e.gitTool(), e.fetchTool(lane.ID), e.proposeTool(lane.ID)),
			prompt:  prompt("context.md", b) + "\n\n" + prompt("perspective.md", b),
			closing: "propose_approach",
			closed: func() bool {
				now, _ := e.state.Lane(lane.ID)
				return now.Status == state.Finished
			},
		}
	})
}

type proposeArguments struct {
	Name          string   `json:"name" jsonschema:"two or three words"`
	Description   string   `json:"description" jsonschema:"what changes where, what is reused, and in which order; cite code as path:line in backticks"`
	Pros          []string `json:"pros"`
	Cons          []string `json:"cons" jsonschema:"honest costs and risks; every approach has some"`
	CriticalFiles []string `json:"critical_files" jsonschema:"up to 5 files that matter most, from the repository's root; add ' (new)' after one that does not exist yet"`
}

func (e *Engine) proposeTool(lane string) agent.Tool {
	const description = "Submit your one approach. Its critical files and the code that it cites are checked against the repository."
	return agent.NewTool("propose_approach", description, func(ctx context.Context, a proposeArguments) (string, error) {
		a.Pros = withoutBlanks(a.Pros)
		a.Cons = withoutBlanks(a.Cons)
		a.CriticalFiles = withoutBlanks(a.CriticalFiles)
		switch {
		case strings.TrimSpace(a.Name) == "" || strings.TrimSpace(a.Description) == "" || len(a.Pros) == 0 || len(a.Cons) == 0:
			return "", errors.New("an approach needs a name, a description, a pro and a con; send it again, whole")
		case len(a.CriticalFiles) == 0 || len(a.CriticalFiles) > 5:
			return "", fmt.Errorf("you named %s; name 1 to 5, tests and new files included", text.Count(len(a.CriticalFiles), "critical file"))
		}
		var cited strings.Builder
		for _, file := range a.CriticalFiles {
			if path, isNew := strings.CutSuffix(strings.TrimSpace(file), "(new)"); isNew {
				fmt.Fprintf(&cited, "- Create: `%s`\n", strings.Trim(path, "` "))
			} else {
				fmt.Fprintf(&cited, "- Modify: `%s`\n", strings.Trim(path, "` "))
			}
		}
		if err := e.grounded(ctx, cited.String()+"\n"+a.Description); err != nil {
			return "", err
		}
		approach := decide.Approach{BranchID: lane, Name: a.Name, Description: a.Description, Pros: a.Pros, Cons: a.Cons, CriticalFiles: a.CriticalFiles}
		return e.call(ctx, func() (string, error) {
			if now, ok := e.state.Lane(lane); !ok || now.Status != state.Unfinished {
				return "", errors.New("your approach is already submitted; end your turn")
			}
			agent.EndTurn(ctx)
			return "Submitted.", e.decide(state.Proposed{Lane: lane, Approach: approach})
		})
	})
}

// decide records a step of the design, in the journal and in the decision record.
func (e *Engine) decide(event state.Event) error {
	if err := e.record(event); err != nil {
		return err
	}
	if err := decide.NewStore(e.options.Store.Decisions()).Save(decide.Session(e.state.Decision())); err != nil {
		e.notice("the decision record was not saved, though the journal has it: %v", err)
	}
	return nil
}

type score struct {
	ID             string  `json:"id" jsonschema:"the approach's id"`
	Feasibility    float64 `json:"feasibility" jsonschema:"0 to 10: how surely it can be built here"`
	Completeness   float64 `json:"completeness" jsonschema:"0 to 10: how much of the task it meets"`
	Coherence      float64 `json:"coherence" jsonschema:"0 to 10: how well it fits the existing code"`
	Risk           float64 `json:"risk" jsonschema:"0 to 10, and lower is better"`
	Rationale      string  `json:"rationale" jsonschema:"the reason for these scores"`
	Recommendation string  `json:"recommendation" jsonschema:"pursue, refine or abandon"`
}

type chooseArguments struct {
	Scores []score `json:"scores" jsonschema:"one for every approach"`
	Chosen string  `json:"chosen" jsonschema:"the id of the approach that the plan will follow"`
	Why    string  `json:"why" jsonschema:"one sentence"`
}

func (a chooseArguments) evaluate(approaches []decide.Approach) (evaluations []decide.Evaluation, err error) {
	var ids []string
	for _, approach := range approaches {
		ids = append(ids, approach.BranchID)
	}
	if !slices.Contains(ids, a.Chosen) || strings.TrimSpace(a.Why) == "" {
		return nil, fmt.Errorf("chosen must be one of %s, and why must give the reason", strings.Join(ids, ", "))
	}
	for _, id := range ids {
		i := slices.IndexFunc(a.Scores, func(s score) bool { return s.ID == id })
		if i < 0 || len(a.Scores) != len(ids) {
			return nil, fmt.Errorf("scores must hold exactly one entry for each of %s", strings.Join(ids, ", "))
		}
		s := a.Scores[i]
		scores := decide.Scores{Feasibility: s.Feasibility, Completeness: s.Completeness, Coherence: s.Coherence, Risk: s.Risk}
		if err := cmp.Or(scores.Validate(), decide.CheckRecommendation(s.Recommendation)); err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
		evaluations = append(evaluations, decide.Evaluation{
			BranchID: id, Scores: scores, WeightedScore: scores.Weighted(), Rationale: s.Rationale, Recommendation: s.Recommendation,
		})
	}
	return evaluations, nil
}

func (e *Engine) chooseTool() agent.Tool {
	const description = "Score every approach that the designers proposed, and choose the one that the plan will follow."
	return agent.NewTool(string(chooseDuty), description, func(ctx context.Context, a chooseArguments) (string, error) {
		return e.call(ctx, func() (string, error) {
			if e.duty() != chooseDuty || e.lead == nil {
				return "", errors.New("there is no choice to make now; you will be told when there is")
			}
			evaluations, err := a.evaluate(e.state.Approaches)
			if err == nil {
				err = e.decide(state.Chose{Scores: evaluations, Chosen: a.Chosen, Why: a.Why})
			}
			if err != nil {
				return "", err
			}
			e.discharge()
			e.lead.told.chosen = a.Chosen
			return "The choice is recorded.\n\n" + e.news(), nil
		})
	})
}

// Choose overrules the lead's choice of approach, and has the plan rewritten.
func (e *Engine) Choose(id string) error {
	return e.command(func() error {
		approach, proposed := e.state.Decision().Approach(id)
		switch {
		case e.options.Roles == nil:
			return errNoAgent
		case e.state.Executing:
			return errExecuting
		case !proposed || e.state.Chosen == "":
			return errors.New("the lead has not scored the approaches yet; you can overrule it once it has")
		case id == e.state.Chosen:
			return errors.New("that approach is the chosen one already")
		}
		e.halt = nil
		if e.lead != nil {
			e.lead.told.chosen = id // the message describes it
		}
		return e.decide(state.Chose{Chosen: id, Why: "The user chose it.", Message: prompt("overruled.md", approach)})
	})
}
