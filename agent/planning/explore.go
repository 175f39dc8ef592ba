package planning

import (
	"fmt"
	"slices"

	"ultraplan/plan/state"
)

// strategies are the missions that make up the number when the lead gave too few:
// a trace of the feature, its impact, and a look across the layers.
var strategies = []string{
	"Feature trace: follow the behaviour that the task concerns from its entry point down to its data, and find the code that must change and the code to reuse.",
	"Impact: find the callers, importers and consumers that depend on the code that will change, and what would break.",
	"Breadth: find the tests, the test set-up and the similar features that the change should follow, across the data, logic and presentation layers.",
}

// staffFor fits the missions to a size. An empty repository has nothing to explore.
func (e *Engine) staffFor(size state.Size, kind state.Kind, missions []string) state.Staffed {
	fewest, most, designers := size.Staff()
	if e.state.Survey != nil && e.state.Survey.Total == 0 && len(e.repo.Added) == 0 {
		fewest, most = 0, 0
	}
	missions = slices.Clone(missions[:min(len(missions), most)])
	for _, strategy := range strategies {
		if len(missions) < fewest && !slices.Contains(missions, strategy) {
			missions = append(missions, strategy)
		}
	}
	return state.Staffed{Size: size, Missions: missions, Perspectives: perspectives(kind)[:designers]}
}

func (e *Engine) advanceExplorers() error {
	s := e.state
	if s.Phase() != state.Explore {
		return nil
	}
	if !s.Launched {
		// The user sees the size and the missions first, unless they set the size or are not there.
		if !e.options.Headless && s.FixedSize == "" {
			return nil
		}
		if err := e.record(state.Launched{}); err != nil || len(s.Explorers) == 0 {
			return err
		}
	}
	return e.runLanes(s.Explorers, state.Succeeded(s.Explorers) > 0, func(lane state.Lane) assignment {
		b := e.briefing()
		b.Lane = lane
		return assignment{
			role:    state.Explorer,
			spec:    e.spec(prompt("explorer.md", nil), e.gitTool(), e.explorerFindingTool(lane.ID), e.fetchTool(lane.ID)),
			prompt:  prompt("context.md", b) + "\n\n" + prompt("mission.md", b),
			closing: "record_finding",
			closed: func() bool {
				return slices.ContainsFunc(e.state.Findings, func(f state.Finding) bool { return f.Lane == lane.ID })
			},
		}
	})
}

// Launch lets the explorers start, once the user has seen the size and the missions.
func (e *Engine) Launch() error {
	return e.command(func() error {
		if err := e.canRestaff(); err != nil {
			return err
		}
		return e.record(state.Launched{})
	})
}

// Resize changes the size, and with it the numbers of explorers and designers.
func (e *Engine) Resize(size state.Size) error {
	return e.command(func() error {
		if err := e.canRestaff(); err != nil {
			return err
		}
		// Lanes that failed make room, and the lead's further missions come back with a larger size.
		var missions []string
		for _, lane := range e.state.Explorers {
			if size != state.Sizes[0] || lane.Status == state.Unfinished || lane.Status == state.Finished {
				missions = append(missions, lane.Mission)
			}
		}
		if proposed := e.state.Brief.Missions; size != state.Sizes[0] && len(proposed) > len(missions) {
			missions = append(missions, proposed[len(missions):]...)
		}
		return e.restaff(size, missions)
	})
}

// SetMissions replaces the explorers' missions. An explorer whose mission changes starts again.
func (e *Engine) SetMissions(missions []string) error {
	return e.command(func() error {
		if err := e.canRestaff(); err != nil {
			return err
		}
		missions = withoutBlanks(missions)
		if fewest, most, _ := e.state.Size.Staff(); len(missions) < fewest || len(missions) > most {
			return fmt.Errorf("a %s task has %d to %d explorers; change the size first", e.state.Size, fewest, most)
		}
		return e.restaff(e.state.Size, missions)
	})
}
