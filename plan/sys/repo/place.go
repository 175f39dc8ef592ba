package repo

import (
	"context"
	"slices"
	"strings"
)

// Ignored tells which of these paths from the root git ignores. They need not exist.
// Outside git, and where git cannot tell, none is ignored.
func (r *Repo) Ignored(ctx context.Context, paths []string) map[string]bool {
	ignored := map[string]bool{}
	for batch := range slices.Chunk(paths, 500) {
		args := []string{"--no-index", "--"}
		for _, p := range batch {
			args = append(args, "./"+r.prefix+p)
		}
		out, _ := r.run(ctx, maxFile, "check-ignore", args...) // it fails if none is ignored
		for line := range strings.Lines(out) {
			ignored[strings.TrimPrefix(strings.TrimSuffix(line, "\n"), "./"+r.prefix)] = true
		}
	}
	return ignored
}

// Submodules are the folders, from the root, that .gitmodules declares.
func (r *Repo) Submodules() (folders []string) {
	if !r.IsGit() {
		return nil
	}
	for declared := range r.submodules() {
		if folder, ok := strings.CutPrefix(declared, r.prefix); ok {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return folders
}
