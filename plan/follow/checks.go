package follow

import (
	"context"
	"slices"

	"ultraplan/plan/check"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// Checks calls run at once, and again whenever revised receives or a file is saved that
// the last report cites. It makes one call at a time, and returns when ctx ends.
// The errors of run are its own to show.
func Checks(ctx context.Context, in *repo.Repo, revised <-chan struct{}, run func() (check.Report, error)) {
	var cited []string
	var drift <-chan struct{}
	stopWatching := func() {}
	defer func() { stopWatching() }()
	for ctx.Err() == nil {
		report, err := run()
		if files := report.WatchedFiles(in); err == nil && !slices.Equal(files, cited) {
			stopWatching()
			watching, stop := context.WithCancel(ctx)
			cited, stopWatching = files, stop
			drift = disk.Watch(watching, files...).Changes
			continue // a save may have come between the check and the watch
		}
		select {
		case <-revised:
		case <-drift:
		case <-ctx.Done():
		}
	}
}
