package decide

import (
	"fmt"
	"slices"
)

// The recommendations that an evaluation can make.
const (
	pursue  = "pursue"
	refine  = "refine"
	abandon = "abandon"
)

// CheckRecommendation refuses anything but pursue, refine and abandon.
func CheckRecommendation(recommendation string) error {
	if !slices.Contains([]string{pursue, refine, abandon}, recommendation) {
		return fmt.Errorf("recommendation %q is unknown; send pursue, refine or abandon", recommendation)
	}
	return nil
}
