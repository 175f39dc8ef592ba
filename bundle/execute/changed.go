package execute

import (
	"slices"
	"strings"

	"ultraplan/plan/checkpoint"
	"ultraplan/plan/comment"
)

// Scope is a part of the work. The zero value is all of it.
type Scope struct {
	// Step is a step, a fix or a follow-up, by its number.
	Step int
	// Since is what has changed since the user's last follow-up was sent.
	Since bool
}

// ChangedFile is a file that the work changed.
type ChangedFile struct {
	checkpoint.File
	// Planned says that the plan names the file as one to change. Asked is then the
	// plan's line that does, and PlanLine its number.
	Planned  bool
	Asked    string
	PlanLine int
	// Steps are those that changed it, and By their names.
	Steps []int
	By    string
}

// Changes is the work in some scope, without what the user changed before or since.
type Changes struct {
	Files []ChangedFile
	// Untouched are the planned files that the whole work has not changed.
	Untouched []string
	// Unrecorded are files that changed, but that no checkpoint holds.
	Unrecorded []checkpoint.Omission
}

// Locate places comments in the files as these changes have them. read gives the
// content on which one was made. One on another file keeps its lines.
func (c Changes) Locate(all []comment.Comment, read func(checkpoint.ID) ([]byte, error)) []comment.Placed {
	placed := make([]comment.Placed, len(all))
	for i, one := range all {
		placed[i] = comment.Placed{Comment: one, First: one.Start, Last: one.End}
		at := slices.IndexFunc(c.Files, func(f ChangedFile) bool { return slices.Contains(f.Paths(), one.Path) })
		if at < 0 || one.Start == 0 {
			continue
		}
		version, lines := c.Files[at].New, c.Files[at].After
		if one.Deleted {
			version, lines = c.Files[at].Old, c.Files[at].Before
		}
		if version.ID.String() == one.Content {
			continue
		}
		placed[i] = comment.Locate(all[i:i+1], strings.Join(lines, ""), func(int) (string, error) {
			id, _ := checkpoint.ParseID(one.Content) // without its content, the quote is the guide
			data, err := read(id)
			return string(data), err
		})[0]
	}
	slices.SortStableFunc(placed, comment.ByPlace)
	return placed
}
