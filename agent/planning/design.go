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

// designs owns the designers, their approaches, and the choice among them.
type designs struct {
	core    *core
	gate    *gate
	lead    *lead
	crew    *crew
	lanes   *lanes
	reach   *reach
	records decide.Store
}

func (d *designs) advance() error {
	s := d.core.now()
	if s.Phase() != state.Design {
		return nil
	}
	if state.Open(s.Designers) == 0 && len(s.Approaches) == 1 {
		return d.decide(state.Chose{Chosen: s.Approaches[0].BranchID, Why: "It is the only approach that was proposed."})
	}
	return d.lanes.run(s.Designers, len(s.Approaches) > 0, d.assignment)
}

func (d *designs) assignment(lane state.Lane) assignment {
	b := d.crew.briefing()
	b.Lane = lane
	found := state.State{Findings: b.Findings}                                         // no designer is swayed by another's approach
	b.Survey = &state.Survey{Total: b.Survey.Total, TestCommand: b.Survey.TestCommand} // the findings have overtaken its guesses
	return assignment{
		role:    state.Designer,
		system:  "designer.md",
		tools:   []agent.Tool{d.reach.gitTool(), d.reach.fetchTool(lane.ID), d.proposeTool(lane.ID)},
		prompt:  prompt("context.md", b) + "\n\n" + prompt("perspective.md", b),
		cited:   func() []agent.Citation { return citedInResearch(found) },
		closing: "propose_approach",
		closed: func() bool {
			now, _ := d.core.now().Lane(lane.ID)
			return now.Status == state.Finished
		},
	}
}

type proposeArguments struct {
	Name          string   `json:"name" jsonschema:"two or three words"`
	Description   string   `json:"description" jsonschema:"what changes where, what is reused, and in which order; cite code as path:line in backticks"`
	Pros          []string `json:"pros"`
	Cons          []string `json:"cons" jsonschema:"honest costs and risks; every approach has some"`
	CriticalFiles []string `json:"critical_files" jsonschema:"up to 5 files that matter most, from the repository's root; add ' (new)' after one that does not exist yet"`
}

// approach is what a lane proposes, if that is whole.
func (a proposeArguments) approach(lane string) (state.Approach, error) {
	approach := state.Approach{
		BranchID: lane, Name: a.Name, Description: a.Description,
		Pros: withoutBlanks(a.Pros), Cons: withoutBlanks(a.Cons), CriticalFiles: withoutBlanks(a.CriticalFiles),
	}
	described := !isBlank(a.Name) && !isBlank(a.Description)
	weighed := len(approach.Pros) > 0 && len(approach.Cons) > 0
	switch files := len(approach.CriticalFiles); {
	case !described || !weighed:
		return approach, errors.New("an approach needs a name, a description, a pro and a con; send it again, whole")
	case files == 0 || files > 5:
		return approach, fmt.Errorf("you named %s; name 1 to 5, tests and new files included", text.Count(files, "critical file"))
	}
	return approach, nil
}

// asPlan spells an approach as a plan would, for the check.
func asPlan(approach state.Approach) string {
	var out strings.Builder
	for _, file := range approach.CriticalFiles {
		verb := "Modify"
		path, isNew := strings.CutSuffix(strings.TrimSpace(file), "(new)")
		if isNew {
			verb = "Create"
		}
		fmt.Fprintf(&out, "- %s: `%s`\n", verb, strings.Trim(path, "` "))
	}
	return out.String() + "\n" + approach.Description
}

func (d *designs) proposeTool(lane string) agent.Tool {
	const description = "Submit your one approach. Its critical files and the code that it cites are checked against the repository."
	return agent.NewTool("propose_approach", description, func(ctx context.Context, a proposeArguments) (string, error) {
		approach, err := a.approach(lane)
		if err != nil {
			return "", err
		}
		if err := d.reach.grounded(ctx, asPlan(approach)); err != nil {
			return "", err
		}
		return d.gate.call(ctx, func() (string, error) {
			if now, staffed := d.core.now().Lane(lane); !staffed || now.Status != state.Unfinished {
				return "", errors.New("your approach is already submitted; end your turn")
			}
			agent.EndTurn(ctx)
			return "Submitted.", d.decide(state.Proposed{Lane: lane, Approach: approach})
		})
	})
}

// decide records a step of the design, in the journal and in the decision record.
func (d *designs) decide(event state.Event) error {
	if err := d.core.record(event); err != nil {
		return err
	}
	if err := d.records.Save(decide.Session(d.core.now().Decision())); err != nil {
		d.core.notice("the decision record was not saved, though the journal has it: %v", err)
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

func (a chooseArguments) evaluate(approaches []state.Approach) (evaluations []state.Evaluation, err error) {
	var ids []string
	for _, approach := range approaches {
		ids = append(ids, approach.BranchID)
	}
	if !slices.Contains(ids, a.Chosen) || isBlank(a.Why) {
		return nil, fmt.Errorf("chosen must be one of %s, and why must give the reason", strings.Join(ids, ", "))
	}
	for _, id := range ids {
		i := slices.IndexFunc(a.Scores, func(s score) bool { return s.ID == id })
		if i < 0 || len(a.Scores) != len(ids) {
			return nil, fmt.Errorf("scores must hold exactly one entry for each of %s", strings.Join(ids, ", "))
		}
		s := a.Scores[i]
		scores := state.Scores{Feasibility: s.Feasibility, Completeness: s.Completeness, Coherence: s.Coherence, Risk: s.Risk}
		if err := cmp.Or(scores.Validate(), decide.CheckRecommendation(s.Recommendation)); err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
		evaluations = append(evaluations, state.Evaluation{
			BranchID: id, Scores: scores, WeightedScore: scores.Weighted(), Rationale: s.Rationale, Recommendation: s.Recommendation,
		})
	}
	return evaluations, nil
}

func (d *designs) chooseTool() agent.Tool {
	const description = "Score every approach that the designers proposed, and choose the one that the plan will follow."
	return agent.NewTool(string(chooseDuty), description, func(ctx context.Context, a chooseArguments) (string, error) {
		return d.gate.call(ctx, func() (string, error) { return d.choose(a) })
	})
}

func (d *designs) choose(a chooseArguments) (string, error) {
	s := d.core.now()
	if dutyIn(s) != chooseDuty || d.lead.dismissed() {
		return "", errors.New("there is no choice to make now; you will be told when there is")
	}
	evaluations, err := a.evaluate(s.Approaches)
	if err != nil {
		return "", err
	}
	if err := d.decide(state.Chose{Scores: evaluations, Chosen: a.Chosen, Why: a.Why}); err != nil {
		return "", err
	}
	d.lead.owe(noDuty)
	d.lead.learnsChoice(a.Chosen)
	return "The choice is recorded.\n\n" + d.lead.news(), nil
}

// overrule takes the user's choice of approach.
func (d *designs) overrule(id string) error {
	s := d.core.now()
	approach, proposed := s.Decision().Approach(id)
	switch {
	case d.crew.absent():
		return errNoAgent
	case s.Executing:
		return errExecuting
	case !proposed || s.Chosen == "":
		return errors.New("the lead has not scored the approaches yet; you can overrule it once it has")
	case id == s.Chosen:
		return errors.New("that approach is the chosen one already")
	}
	d.core.ClearHalt()
	d.lead.learnsChoice(id) // the message describes it
	return d.decide(state.Chose{Chosen: id, Why: "The user chose it.", Message: prompt("overruled.md", approach)})
}
