package planpane

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// This file finds and names revisions.

// bases are the revisions that d compares with, in turn: the last look and the
// approval, or failing those the revision before.
func (c Content) bases(wanted lens) (bases []int) {
	if wanted.past == 0 {
		bases = slices.DeleteFunc(slices.Compact([]int{c.lastLook(), c.Approved}), func(n int) bool { return n == 0 || n == c.Revision })
	}
	if previous := c.neighbour(wanted, -1); len(bases) == 0 && previous != 0 {
		return []int{previous}
	}
	return bases
}

// neighbour is the number of the revision before or after the one asked for, or 0.
func (c Content) neighbour(wanted lens, direction int) int {
	revisions, number := c.Revisions, cmp.Or(wanted.past, c.Revision)
	at := slices.IndexFunc(revisions, func(r Revision) bool { return r.Number == number })
	if at < 0 || at+direction < 0 || at+direction >= len(revisions) {
		return 0
	}
	return revisions[at+direction].Number
}

func (c Content) label(r Revision) string {
	layout := "15:04:05"
	if time.Since(r.Time) > 12*time.Hour {
		layout = "2 Jan 2006 15:04"
	}
	label := fmt.Sprintf("rev %d · %s · %s", r.Number, r.Time.Local().Format(layout), r.Author)
	if r.Number == c.Approved {
		label += " · approved"
	}
	if r.Number == c.Revision {
		label += " · current"
	}
	return label
}

// aboutLens says what the page shows, if that is not the present plan whole.
func (c Content) aboutLens(pg *page) string {
	span := fmt.Sprintf("rev %d → %d", pg.base, pg.revision())
	if at := slices.IndexFunc(c.Revisions, func(r Revision) bool { return r.Number == pg.past }); at >= 0 {
		label := "History: " + c.label(c.Revisions[at])
		if pg.base != 0 {
			label += fmt.Sprintf(" · changes from rev %d", pg.base)
		}
		return label
	}
	switch pg.base {
	case 0:
		return ""
	case c.Approved:
		return "Changes since approval: " + span
	case c.Seen:
		return "Changes since you last looked: " + span
	}
	return "The last change: " + span
}
