package earlier

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/survey"
)

// A plan's score is its tie to the repository, from 0 to 1, plus up to these.
const (
	forTask     = 4.0 // it has the task's words, in its title above all
	forRecency  = 0.5 // halved each halfLife
	forOpenWork = 0.25
	forBeingOwn = 0.2 // it lies in the repository

	halfLife = 14 * 24 * time.Hour
)

// rank sorts plans, the current one first and the others by score.
func rank(plans []Plan, task string, now time.Time) {
	titles, bodies := make([]string, len(plans)), make([]string, len(plans))
	for i, p := range plans {
		heading, _ := opening(p.Markdown)
		titles[i], bodies[i] = p.Title+"\n"+heading, p.Markdown
	}
	inTitle, inBody := survey.Coverage(task, titles), survey.Coverage(task, bodies)
	scores := make(map[string]float64, len(plans))
	for i, p := range plans {
		scores[p.Path] = p.standing(now) + forTask*(inTitle[i]+inBody[i])/2
	}
	slices.SortFunc(plans, func(a, b Plan) int {
		return cmp.Or(cmp.Compare(scores[b.Path], scores[a.Path]), strings.Compare(a.Path, b.Path))
	})
}

// standing is the score whatever the task.
func (p Plan) standing(now time.Time) float64 {
	if p.Kind == Current {
		return math.Inf(1)
	}
	score := p.tie + forRecency*math.Exp2(-float64(max(now.Sub(p.Modified), 0))/float64(halfLife))
	if !p.finished {
		score += forOpenWork
	}
	if p.Kind != Claude {
		score += forBeingOwn
	}
	return score
}
