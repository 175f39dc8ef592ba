package theme

import (
	"image/color"
	"math"
	"testing"

	"charm.land/lipgloss/v2"
)

// luminance is WCAG's.
func luminance(c color.Color) float64 {
	linear := func(channel uint32) float64 {
		value := float64(channel) / 0xffff
		if value <= 0.04045 {
			return value / 12.92
		}
		return math.Pow((value+0.055)/1.055, 2.4)
	}
	r, g, b, _ := c.RGBA()
	return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b)
}

func TestCodeIsLegibleOnEveryLineOfADiff(t *testing.T) {
	for _, dark := range []bool{true, false} {
		theme := New(dark)
		legible := func(ink, paper lipgloss.Style) {
			a, b := luminance(ink.GetForeground())+0.05, luminance(paper.GetBackground())+0.05
			if contrast := max(a, b) / min(a, b); contrast < 4.5 {
				t.Errorf("dark %v: %v on %v has a contrast of %.1f", dark, ink.GetForeground(), paper.GetBackground(), contrast)
			}
		}
		for _, ink := range []lipgloss.Style{theme.Muted, theme.Accent, theme.Code, theme.Literal, theme.Added, theme.Removed} {
			legible(ink, theme.AddedLine)
			legible(ink, theme.RemovedLine)
		}
		legible(theme.AddedWord, theme.AddedWord)
		legible(theme.RemovedWord, theme.RemovedWord)
	}
}
