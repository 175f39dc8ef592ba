package follow

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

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
		began := time.Now()
		report, err := run()
		if files := report.WatchedFiles(in); err == nil && !slices.Equal(files, cited) {
			stopWatching()
			watching, stop := context.WithCancel(ctx)
			cited, stopWatching = files, stop
			drift = disk.Watch(watching, files...).Changes
			if slices.ContainsFunc(files, func(file string) bool { return mayHaveChanged(file, began) }) {
				continue // a save came between the check and the watch
			}
		}
		select {
		case <-revised:
		case <-drift:
		case <-ctx.Done():
		}
	}
}

// mayHaveChanged reports whether a file or its folder was written since a time, by a disk's coarse clock.
func mayHaveChanged(file string, since time.Time) bool {
	const coarseness = 2 * time.Second
	return slices.ContainsFunc([]string{file, filepath.Dir(file)}, func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && info.ModTime().After(since.Add(-coarseness))
	})
}
