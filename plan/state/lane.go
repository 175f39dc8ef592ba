package state

import (
	"fmt"
	"slices"
)

// The lanes that are not explorers or designers, for costs and activity.
const (
	Lead      = "lead"
	Reviewer  = "reviewer"
	Discovery = "discovery"
	Executor  = "executor"
)

// Role is a kind of work that an agent does. The lanes above are roles too.
type Role string

// The roles that have several lanes.
const (
	Explorer Role = "explorer"
	Designer Role = "designer"
)

// Roles lists them all, in the order of the work.
var Roles = []Role{Lead, Explorer, Designer, Reviewer, Discovery, Executor}

// LaneStatus is how far an explorer or a designer has come.
type LaneStatus string

// The statuses. A lane that is waiting or running is Unfinished.
const (
	Unfinished LaneStatus = ""
	Finished   LaneStatus = "done"
	Failed     LaneStatus = "failed"
	Stalled    LaneStatus = "stalled" // it would not call its closing tool
	Stopped    LaneStatus = "stopped"
)

// Lane is an explorer with its mission, or a designer with its perspective.
type Lane struct {
	ID      string
	Mission string
	Status  LaneStatus
	Note    string // why it failed, or its last words
	Reply   string // what the user told it on retrying
}

// Open counts the unfinished lanes.
func Open(lanes []Lane) int { return count(lanes, Unfinished) }

// Succeeded counts the lanes that finished their work.
func Succeeded(lanes []Lane) int { return count(lanes, Finished) }

func count(lanes []Lane, status LaneStatus) (n int) {
	for _, lane := range lanes {
		if lane.Status == status {
			n++
		}
	}
	return n
}

// Lane finds an explorer or a designer.
func (s State) Lane(id string) (Lane, bool) {
	return find(slices.Concat(s.Explorers, s.Designers), func(lane Lane) bool { return lane.ID == id })
}

func (s *State) changeLane(id string, change func(*Lane)) {
	for _, lanes := range []*[]Lane{&s.Explorers, &s.Designers} {
		if i := slices.IndexFunc(*lanes, func(l Lane) bool { return l.ID == id }); i >= 0 {
			*lanes = slices.Clone(*lanes)
			change(&(*lanes)[i])
		}
	}
}

// maxLanes bounds the agents that any journal can have started at once.
const maxLanes = 3

// staff gives each mission a lane, keeping the old lane where its mission is the same.
func staff(role string, old []Lane, missions []string) []Lane {
	var lanes []Lane
	for i, mission := range missions[:min(len(missions), maxLanes)] {
		if i < len(old) && old[i].Mission == mission {
			lanes = append(lanes, old[i])
		} else {
			lanes = append(lanes, Lane{ID: fmt.Sprintf("%s-%d", role, i+1), Mission: mission})
		}
	}
	return lanes
}

// Size is how large a task is.
type Size string

// Sizes lists the sizes, the smallest first.
var Sizes = []Size{"simple", "medium", "complex", "major"}

// Staff is the fewest and the most explorers of a size, and its designers.
func (z Size) Staff() (fewest, most, designers int) {
	switch z {
	case "medium":
		return 1, 2, 1
	case "complex":
		return 2, 3, 2
	case "major":
		return 3, 3, 3
	}
	return 0, 1, 0
}

// FewestExplorers is how many the plan must have. A medium task can do without, unless --size has set it.
func (s State) FewestExplorers() int {
	fewest, _, _ := s.Size.Staff()
	if s.Size == "medium" && s.FixedSize == "" {
		return 0
	}
	return fewest
}

// Kind is what sort of change a task is.
type Kind string

// Kinds lists the kinds.
var Kinds = []Kind{"feature", "bug", "refactor"}
