package planning

import (
	"fmt"
	"slices"

	"ultraplan/agent"
	"ultraplan/plan/state"
)

// strategies are the missions that make up the number when the lead gave too few:
// a trace of the feature, its impact, and a look across the layers.
var strategies = []string{
	"Feature trace: follow the behaviour that the task concerns from its entry point down to its data, and find the code that must change and the code to reuse.",
	"Impact: find the callers, importers and consumers that depend on the code that will change, and what would break.",
	"Breadth: find the tests, the test set-up and the similar features that the change should follow, across the data, logic and presentation layers.",
}

// exploration owns the task's size, its missions, and the explorers that go on them.
type exploration struct {
	core     *core
	crew     *crew
	lanes    *lanes
	reach    *reach
	findings *findings
}

// staffFor fits the missions to a size. An empty repository has nothing to explore.
func (x *exploration) staffFor(size state.Size, kind state.Kind, missions []string) state.Staffed {
	fewest, most, designers := size.Staff()
	if surveyed := x.core.now().Survey; surveyed != nil && surveyed.Total == 0 && len(x.reach.repo.Added) == 0 {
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

func (x *exploration) advance() error {
	s := x.core.now()
	if s.Phase() != state.Explore {
		return nil
	}
	if !s.Launched {
		// The user sees the size and the missions first, unless they set the size or are not there.
		if !x.crew.headless && s.FixedSize == "" {
			return nil
		}
		if err := x.core.record(state.Launched{}); err != nil || len(s.Explorers) == 0 {
			return err
		}
	}
	return x.lanes.run(s.Explorers, state.Succeeded(s.Explorers) > 0, x.assignment)
}

func (x *exploration) assignment(lane state.Lane) assignment {
	b := x.crew.briefing()
	b.Lane = lane
	return assignment{
		role:    state.Explorer,
		system:  "explorer.md",
		tools:   []agent.Tool{x.reach.gitTool(), x.findings.explorerTool(lane.ID), x.reach.fetchTool(lane.ID)},
		prompt:  prompt("context.md", b) + "\n\n" + prompt("mission.md", b),
		closing: "record_finding",
		closed: func() bool {
			return slices.ContainsFunc(x.core.now().Findings, func(f state.Finding) bool { return f.Lane == lane.ID })
		},
	}
}

func (x *exploration) launch() error { return x.core.record(state.Launched{}) }

func (x *exploration) resize(size state.Size) error {
	s := x.core.now()
	smallest := size == state.Sizes[0]
	// At the smallest size, lanes that failed make room. At any other, the lead's further missions come back.
	var missions []string
	for _, lane := range s.Explorers {
		if !smallest || lane.Status == state.Unfinished || lane.Status == state.Finished {
			missions = append(missions, lane.Mission)
		}
	}
	if proposed := s.Brief.Missions; !smallest && len(proposed) > len(missions) {
		missions = append(missions, proposed[len(missions):]...)
	}
	return x.restaff(size, missions)
}

func (x *exploration) setMissions(missions []string) error {
	size := x.core.now().Size
	missions = withoutBlanks(missions)
	if fewest, most, _ := size.Staff(); len(missions) < fewest || len(missions) > most {
		return fmt.Errorf("a %s task has %d to %d explorers; change the size first", size, fewest, most)
	}
	return x.restaff(size, missions)
}

// restaff changes the size or the missions, and stops the lanes that this makes obsolete.
func (x *exploration) restaff(size state.Size, missions []string) error {
	before := x.core.now()
	if err := x.core.record(x.staffFor(size, before.Brief.Kind, missions)); err != nil {
		return err
	}
	for _, old := range slices.Concat(before.Explorers, before.Designers) {
		if now, _ := x.core.now().Lane(old.ID); now.Mission != old.Mission {
			x.core.Cancel(old.ID, nil)
		}
	}
	x.core.ClearHalt()
	return nil
}
