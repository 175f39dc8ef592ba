package repo

import (
	"context"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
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

// Around changes with the files of the repository that lie outside the root, but for ignored ones. It is "" at the top.
func (r *Repo) Around(ctx context.Context) string {
	if r.prefix == "" {
		return ""
	}
	// A failure makes it differ.
	outside := []string{"--", ":/", ":(exclude,literal)" + r.prefix}
	staged, _ := r.run(ctx, 1<<30, "ls-files", append([]string{"-z", "--stage"}, outside...)...)
	status, _ := r.run(ctx, 1<<30, "status", append([]string{"-z", "--no-renames", "--untracked-files=all"}, outside...)...)
	top, parts := &Repo{Root: r.top}, []string{staged}
	for _, record := range Records(status) {
		if file := record[3:]; record[1] != ' ' && !isOwn(file) {
			changed, _, _ := changeTime(top.absolute(file))
			parts = append(parts, file, top.contentID(file, uint32(changed)))
		}
	}
	return text.Hash(strings.Join(parts, "\x00"))[:16]
}
