package earlier

import (
	"context"
	"path/filepath"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// claudePlans lists the plans in ~/.claude/plans/ that are about this repository.
// That one folder holds the plans of all the user's projects, under random names.
// What cannot be read there cannot be tied to this one, and is passed over.
func claudePlans(ctx context.Context, r *repo.Repo, home string) ([]Plan, error) {
	if home == "" {
		return nil, nil
	}
	folder := disk.At(filepath.Join(home, ".claude", "plans"))
	entries, _ := folder.List()
	if len(entries) == 0 {
		return nil, nil
	}
	here, err := newProject(ctx, r, home)
	if err != nil {
		return nil, err
	}
	var plans []Plan
	for _, entry := range entries {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if !strings.EqualFold(filepath.Ext(entry.Name()), ".md") {
			continue
		}
		p := read(Claude, folder, entry.Name())
		p.tie, p.Why = here.tie(p.Markdown)
		if p.tie >= minTie {
			p.readProgress()
			plans = append(plans, p)
		}
	}
	return plans, nil
}
