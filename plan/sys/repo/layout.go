package repo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/disk"
)

// Layout says where git keeps a repository. Its paths are absolute. Outside git it is empty.
type Layout struct {
	Top  string // the top of the working tree
	Main string // the top of the main working tree, which differs in a linked one
	// Folders hold git's data: this tree's, the shared data of all worktrees, and borrowed objects.
	Folders []string
	// Settings are the files of settings that git reads, and its folders of hooks. Some may not exist.
	Settings []string
}

// Layout asks git. Where git is missing or refuses, it gives only the tops.
func (r *Repo) Layout(ctx context.Context) Layout {
	layout := Layout{Top: r.top, Main: r.top}
	out, err := r.run(ctx, maxFile, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
	own, common, found := strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	if err != nil || !found {
		return layout
	}
	layout.Folders = []string{common, own}
	if filepath.Base(common) == ".git" {
		layout.Main = filepath.Dir(common)
	}
	borrowed, _ := os.ReadFile(filepath.Join(common, "objects", "info", "alternates")) // there are mostly none
	for dir := range strings.Lines(string(borrowed)) {
		if dir = strings.TrimSpace(dir); filepath.IsAbs(dir) {
			layout.Folders = append(layout.Folders, dir)
		}
	}
	out, _ = r.run(ctx, maxFile, "config", "-z", "--show-origin", "--list") // what git cannot read it does not obey
	for pair := range slices.Chunk(Records(out), 2) {
		file, inFile := strings.CutPrefix(pair[0], "file:")
		if !inFile || len(pair) < 2 {
			continue
		}
		layout.Settings = append(layout.Settings, disk.Locate(file, r.top, ""))
		if hooks, ok := strings.CutPrefix(pair[1], "core.hookspath\n"); ok {
			layout.Settings = append(layout.Settings, disk.Locate(hooks, r.top, ""))
		}
	}
	slices.Sort(layout.Settings)
	layout.Settings = slices.Compact(layout.Settings)
	return layout
}

// Tracked tells which of these absolute paths are in the index of the repository that
// holds them. A file about which git cannot be asked is not.
func Tracked(ctx context.Context, paths []string) map[string]bool {
	byTop := map[string][]string{}
	for _, path := range paths {
		top := gitTop(filepath.Dir(path))
		if relative, ok := disk.Within(top, path); ok && top != "" {
			byTop[top] = append(byTop[top], ":(literal)"+relative)
		}
	}
	tracked := map[string]bool{}
	for top, pathspecs := range byTop {
		r := &Repo{Root: top, top: top}
		for some := range slices.Chunk(pathspecs, 500) {
			out, _ := r.run(ctx, maxFile, "ls-files", append([]string{"-z", "--cached", "--"}, some...)...)
			for _, file := range Records(out) {
				tracked[filepath.Join(top, file)] = true
			}
		}
	}
	return tracked
}

// Identity names the repository at a root, alike for all of its worktrees. It runs no git.
func Identity(root string) string {
	top := gitTop(root)
	pointer, _ := os.ReadFile(filepath.Join(top, ".git")) // in the main worktree it is a folder
	gitDir := strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:"))
	main, _, linked := strings.Cut(gitDir, "/.git/worktrees/")
	// The main worktree must know of this one, or any folder could claim its rules.
	back, _ := os.ReadFile(filepath.Join(gitDir, "gitdir"))
	if !linked || strings.TrimSpace(string(back)) != filepath.Join(top, ".git") {
		return root
	}
	return main + strings.TrimPrefix(root, top)
}
