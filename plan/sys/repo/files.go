package repo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Files lists the tracked and untracked files that are not ignored, sorted, with
// slashes and from the root. Those of submodules and of repositories within are
// included, and nothing in a .ultraplan/ is. A tracked file is listed even if it
// has been deleted. Where git is missing or knows no repository, the folders are walked.
func (r *Repo) Files(ctx context.Context) ([]string, error) {
	files, err := r.gitFiles(ctx)
	// A root that the repository around it ignores has files all the same.
	rootIgnored := err == nil && len(files) == 0 && r.prefix != ""
	if rootIgnored || (err != nil && !r.knownToGit(ctx)) {
		files, err = walk(ctx, r.Root)
	}
	if err != nil {
		return nil, err
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func (r *Repo) knownToGit(ctx context.Context) bool {
	_, err := r.run(ctx, maxFile, "rev-parse", "--git-dir")
	return err == nil
}

func (r *Repo) gitFiles(ctx context.Context) ([]string, error) {
	args := []string{"-z", "--cached", "--others", "--exclude-standard"}
	if r.prefix != "" {
		args = append(args, "--", r.pathspec("."))
	}
	out, err := r.run(ctx, 1<<30, "ls-files", args...)
	if err != nil {
		return nil, err
	}
	listed, submodules := Records(out), r.submodules()
	files := listed[:0]
	var inner []string
	for _, entry := range listed {
		file := strings.TrimPrefix(entry, r.prefix)
		switch {
		case file == "", isOwn(file):
		case submodules[entry]:
			inner = append(inner, file+"/")
		case strings.HasSuffix(file, "/"):
			// An untracked repository. A linked worktree would only repeat every file.
			if disk.Exists(filepath.Join(r.Root, file, ".git", "HEAD")) {
				inner = append(inner, file)
			}
		default:
			files = append(files, file)
		}
	}
	for _, dir := range inner {
		files = append(files, r.innerFiles(ctx, dir)...)
	}
	return files, ctx.Err()
}

// innerFiles lists a repository within this one. It has none if it is not checked out.
func (r *Repo) innerFiles(ctx context.Context, dir string) []string {
	inner, err := At(r.absolute(dir))
	if err != nil || inner.top != r.absolute(dir) {
		return nil
	}
	files, _ := inner.Files(ctx) // one unreadable submodule does not hide the rest
	for i, file := range files {
		files[i] = dir + file
	}
	return files
}

var submodulePath = text.NewPattern(`(?m)^\s*path\s*=\s*"?(.*?)"?\s*$`)

// submodules are the paths, from the top, that .gitmodules declares.
func (r *Repo) submodules() map[string]bool {
	declared, _ := (&Repo{Root: r.top}).ReadFile(".gitmodules")
	paths := map[string]bool{}
	for _, match := range submodulePath().FindAllStringSubmatch(string(declared), -1) {
		if info, err := os.Lstat(filepath.Join(r.top, match[1])); err != nil || info.IsDir() {
			paths[match[1]] = true
		}
	}
	return paths
}

func isOwn(file string) bool {
	i := strings.Index(file, OwnFolder+"/")
	return i == 0 || (i > 0 && strings.Contains(file, "/"+OwnFolder+"/"))
}
