package cli

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"ultraplan/agent"
	"ultraplan/agent/workspace"
	"ultraplan/plan/check"
	"ultraplan/plan/state"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/text"
)

// status is the JSON of `status`, `approve` and a headless run.
type status struct {
	Task         string             `json:"task"`
	Phase        string             `json:"phase"`
	Revision     int                `json:"revision"`
	Approved     bool               `json:"approved"`
	Model        string             `json:"model"` // the one last used, or empty
	Login        string             `json:"login,omitempty"`
	CostUSD      float64            `json:"cost_usd"`
	Subscription bool               `json:"subscription"` // the cost is the API equivalent
	ExtraUSD     float64            `json:"extra_usage_usd,omitempty"`
	Costs        map[string]float64 `json:"costs,omitempty"`
	Tokens       int64              `json:"tokens"` // of the agents that report no cost
	Path         string             `json:"path"`
	Next         string             `json:"next"`
	Running      bool               `json:"running"` // another process has the plan open
	Waiting      bool               `json:"waiting"`
	Waits        string             `json:"waits,omitempty"` // what it needs of the user
	Size         state.Size         `json:"size,omitempty"`
	Outline      bool               `json:"outline"`
	Assumptions  []string           `json:"assumptions,omitempty"`
	Review       *state.Review      `json:"review,omitempty"`
	NoChange     *state.NoChange    `json:"no_change,omitempty"`
	Proof        *state.Proof       `json:"working_tree,omitempty"`
	Stages       []stage            `json:"stages"`
	Outcome      *outcome           `json:"outcome,omitempty"`

	Markdown string        `json:"markdown,omitempty"`
	Check    *check.Report `json:"check,omitempty"`
	Error    string        `json:"error,omitempty"`
}

// stage is one of a task's plans.
type stage struct {
	Title string `json:"title"`
	State string `json:"state"` // done, unfinished, present or later
}

func stagesOf(now workspace.Snapshot) (stages []stage) {
	for _, title := range now.Stages.Done {
		stages = append(stages, stage{title, now.Stages.Ending(title)})
	}
	stages = append(stages, stage{now.StageTitle(workspace.TitleOf(now.State, now.Text)), "present"})
	for _, title := range now.Stages.Later {
		stages = append(stages, stage{title, "later"})
	}
	return stages
}

// outcome is how the execution ended, and how that stands now.
type outcome struct {
	state.Outcome
	Caveats  []state.Caveat    `json:"caveats"`
	Proof    state.ProofStatus `json:"proof"`
	Tests    *state.Tests      `json:"tests,omitempty"`
	Evidence []state.Hunk      `json:"evidence"`
	Stale    bool              `json:"stale"`
}

func outcomeOf(now workspace.Snapshot) *outcome {
	if now.Outcome == nil {
		return nil
	}
	v := now.Execution.Verification
	o := &outcome{Outcome: *now.Outcome, Caveats: v.AllCaveats(), Proof: v.Proven().Status, Stale: now.Stale != ""}
	o.Tests, o.Evidence = v.Tests(), append([]state.Hunk{}, v.Proven().Evidence...)
	o.Summary = now.OutcomeWith(now.Stale)
	return o
}

func newStatus(now workspace.Snapshot, plans store.Store) status {
	s := status{
		Task: now.Task, Phase: now.Phase().String(), Revision: now.Current().Number, Approved: now.Approved() && now.Problem == nil,
		CostUSD: dollars(now.Usage().USD), Tokens: now.Usage().Tokens, Subscription: now.Subscription, Costs: map[string]float64{},
		Path: plans.PlanPath(), Next: now.NextCommand(), Size: now.Size, Outline: now.Outline,
		Assumptions: now.Assumptions(), Outcome: outcomeOf(now), NoChange: now.NoChange, Stages: stagesOf(now),
		Model: now.Account.Model, Login: now.Account.Login, ExtraUSD: dollars(now.Usage().ExtraUSD),
	}
	s.Waits = workspace.RecordedWait(now.State).Need()
	s.Waiting = s.Waits != ""
	for lane, used := range now.Costs {
		s.Costs[lane] = dollars(used.USD)
	}
	if now.Proof != nil {
		s.Proof = &state.Proof{Changed: append([]string{}, now.Proof.Changed...)} // a list, never null
	}
	if review, reviewed := now.Review(); reviewed {
		s.Review = &review
	}
	if now.Problem != nil {
		s.Error = now.Problem.Error()
	}
	return s
}

// dollars drops the noise that summing leaves.
func dollars(usd float64) float64 { return math.Round(usd*1e6) / 1e6 }

type statusCommand struct{ *app }

func newStatusCommand(a *app) *cobra.Command {
	c := &statusCommand{app: a}
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Say where the current plan stands",
		Example: "  ultraplan status --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			now, options, err := currentPlan(cmd.Context())
			if err != nil {
				return err
			}
			for _, notice := range now.Notices {
				c.warn("Note: %s", notice)
			}
			s, standing := newStatus(now, options.Store()), options.StandingAt(options.Repo.Root, now.State)
			s.Running, s.Waiting, s.Waits = standing.PID != 0, standing.NeedsUser, standing.Need()
			if asJSON {
				return c.printJSON(s)
			}
			if s.Running {
				s.Phase += fmt.Sprintf(", in process %d (%s)", standing.PID, text.Line(standing.Words(false)))
			}
			if standing.Outlives {
				s.Next = "run 'ultraplan' to open it, or 'ultraplan stop' to end it"
			}
			c.printStatus(s)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (c *statusCommand) printStatus(s status) {
	row := func(label, format string, args ...any) { c.printf("%-9s %s\n", label, fmt.Sprintf(format, args...)) }
	approval, cost := "not approved", ""
	if s.Approved {
		approval = "approved"
	}
	if s.Subscription {
		cost = " (API equivalent)"
	}
	row("Task", "%s", headline(s.Task))
	for i, each := range s.Stages {
		if len(s.Stages) > 1 {
			row(fmt.Sprint("Stage ", i+1), "%s: %s", each.State, text.Line(each.Title))
		}
	}
	row("Phase", "%s", s.Phase)
	row("Plan", "%s, revision %d, %s", short(s.Path), s.Revision, approval)
	if s.Error != "" {
		row("Problem", "%s", s.Error)
	}
	if s.NoChange != nil {
		row("Outcome", "no change is needed: %s", text.Line(s.NoChange.Evidence))
	}
	if s.Review != nil {
		row("Review", "%s%s", s.Review.Verdict, byAgent(s.Review.By))
	}
	if s.Outcome != nil {
		row("Outcome", "%s", s.Outcome.Summary)
		c.printCaveats(nil, s.Outcome.Caveats)
	}
	if s.Model != "" {
		row("Model", "%s", text.Line(agent.Account{Model: s.Model, Login: s.Login}.String()))
	}
	row("Cost", "%s%s", state.Usage{USD: s.CostUSD, ExtraUSD: s.ExtraUSD, Tokens: s.Tokens}, cost)
	row("Next", "%s", s.Next)
}

// byAgent follows a verdict, if another agent than the author gave it.
func byAgent(name string) string {
	if name == "" {
		return ""
	}
	return ", by " + text.Line(name)
}
