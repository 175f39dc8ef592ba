package decide

import (
	"fmt"
	"math"
	"slices"
)

// Scores rate an approach from 0 to 10. For Risk, lower is better.
type Scores struct {
	Feasibility  float64 `json:"feasibility"`
	Completeness float64 `json:"completeness"`
	Coherence    float64 `json:"coherence"`
	Risk         float64 `json:"risk"`
}

// The recommendations that an evaluation can make.
const (
	pursue  = "pursue"
	refine  = "refine"
	abandon = "abandon"
)

// Weighted is the overall score, from 0 to 10, rounded to two places.
func (s Scores) Weighted() float64 {
	// The conversions forbid fused multiply-add, which would round some ties
	// differently from one processor to the next.
	sum := float64(s.Feasibility*0.30) + float64(s.Completeness*0.25) +
		float64(s.Coherence*0.25) + float64((10-s.Risk)*0.20)
	return math.Round(sum*100) / 100
}

// Validate names the first score that is out of range.
func (s Scores) Validate() error {
	for _, c := range s.criteria() {
		if math.IsNaN(c.score) || c.score < 0 || c.score > 10 {
			return fmt.Errorf("%s is %v; give a score from 0 to 10", c.name, c.score)
		}
	}
	return nil
}

type criterion struct {
	name  string
	score float64
}

func (s Scores) criteria() []criterion {
	return []criterion{
		{"feasibility", s.Feasibility},
		{"completeness", s.Completeness},
		{"coherence", s.Coherence},
		{"risk", s.Risk},
	}
}

// CheckRecommendation refuses anything but pursue, refine and abandon.
func CheckRecommendation(recommendation string) error {
	if !slices.Contains([]string{pursue, refine, abandon}, recommendation) {
		return fmt.Errorf("recommendation %q is unknown; send pursue, refine or abandon", recommendation)
	}
	return nil
}
