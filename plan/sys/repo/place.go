package repo

import (
	"context"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// manifests are the files that make a package of their folder.
var manifests = []string{
	"package.json", "go.mod", "Cargo.toml", "pyproject.toml", "setup.py", "pom.xml", "build.gradle", "build.gradle.kts",
	"mix.exs", "Gemfile", "composer.json", "pubspec.yaml", "Package.swift", "deno.json",
}

// Package is the nearest folder with a manifest of its own, from dir up to the root. Both
// are paths from the root. It is "" if that is the root, or if there is none.
func (r *Repo) Package(dir string) string {
	for dir = path.Clean(dir); dir != "." && dir != "/" && !strings.HasPrefix(dir, ".."); dir = path.Dir(dir) {
		if slices.ContainsFunc(manifests, func(name string) bool { return r.has(dir + "/" + name) }) {
			return dir
		}
	}
	return ""
}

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

// TestCommand is the test command of a package, to be run at the root, or else that of the root.
func (r *Repo) TestCommand(pkg string) string {
	if pkg != "" && plainFolder().MatchString(pkg) {
		inner := Repo{Root: r.absolute(pkg)}
		if command := inner.Commands().Test; command != "" {
			// The lock file, which tells the package manager, lies at the root of a workspace.
			for manager, lock := range map[string]string{"pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock"} {
				if rest, ok := strings.CutPrefix(command, "npm "); ok && r.has(lock) {
					command = manager + " " + rest
				}
			}
			return "cd " + pkg + " && " + command
		}
	}
	return r.Commands().Test
}

// plainFolder matches the paths that need no quoting in a shell.
var plainFolder = text.NewPattern(`^\w[\w./@+-]*$`)
