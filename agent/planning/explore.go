package planning

import (
	"cmp"
	"fmt"
	"slices"

	"ultraplan/agent"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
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

// staffAsNeeded leaves out of a simple or a medium task the agents that its lead can do without, unless the user has set the size.
func (x *exploration) staffAsNeeded(size state.Size, brief state.Brief, secondView bool) state.Staffed {
	fixed := x.core.now().FixedSize
	staff := x.staffFor(cmp.Or(fixed, size), brief.Kind, brief.Missions)
	if fixed != "" {
		return staff
	}
	if size == "simple" || (size == "medium" && len(brief.Missions) == 0) {
		staff.Missions = nil
	}
	if size == "medium" && !secondView {
		staff.Perspectives = nil
	}
	return staff
}

// adviseCheaper says what a cheaper model would have saved on the explorers, once in a repository and only if none is set for them.
func (x *exploration) adviseCheaper(s state.State) {
	const advice = "a cheaper model for explorers"
	offer, spent, roles := x.crew.cheaper[state.Explorer], s.RoleCosts[state.Explorer].USD, x.crew.roles
	delete(x.crew.cheaper, state.Explorer)
	chosen := roles[state.Explorer] != roles[state.Lead] || s.ModelOf(state.Explorer, x.crew.leadAgent()) != s.ModelOf(state.Lead, x.crew.leadAgent())
	saving := spent * (1 - offer.Share)
	if offer.Model == "" || chosen || saving < 0.01 || slices.Contains(x.crew.memory().Recall(disk.Advised), advice) {
		return
	}
	x.core.notice("explorers on %s would have saved about $%.2f of $%.2f; see [models]", offer.Model, saving, spent)
	_ = x.crew.memory().Add(disk.Advised, advice) // at worst it is said again
}

func (x *exploration) advance() error {
	s := x.core.now()
	if s.Phase() != state.Explore {
		x.adviseCheaper(s)
		return nil
	}
	if !s.Launched {
		// The user sees several missions first, unless they set the size or are not there.
		if !x.crew.headless && s.FixedSize == "" && len(s.Explorers) > 1 {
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
	return x.restaff(x.staffFor(size, s.Brief.Kind, missions))
}

func (x *exploration) setMissions(missions []string) error {
	s := x.core.now()
	staff := state.Staffed{Size: s.Size, Missions: withoutBlanks(missions), Perspectives: perspectives(s.Brief.Kind)[:len(s.Designers)]}
	if _, most, _ := s.Size.Staff(); len(staff.Missions) < s.FewestExplorers() || len(staff.Missions) > most {
		return fmt.Errorf("a %s task has %d to %d explorers; change the size first", s.Size, s.FewestExplorers(), most)
	}
	return x.restaff(staff)
}

// restaff changes the size or the missions, and stops the lanes that this makes obsolete.
func (x *exploration) restaff(staff state.Staffed) error {
	before := x.core.now()
	if err := x.core.record(staff); err != nil {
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
