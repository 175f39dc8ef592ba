package check

import (
	"slices"

	"ultraplan/plan/sys/repo"
)

// maxWatched is how many cited files are watched for drift. On macOS a watch costs
// a descriptor for each file in the folder.
const maxWatched = 200

// WatchedFiles are the absolute paths of the cited files, in order, whose saving calls for a new check.
func (r Report) WatchedFiles(in *repo.Repo) []string {
	var files []string
	for _, reference := range r.References {
		if reference.Path == "" || reference.Status == Outside || len(files) == maxWatched {
			continue
		}
		if file, err := in.Resolve(reference.Path); err == nil && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}
