package code

import (
	"path"
	"path/filepath"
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
func (p Project) Package(dir string) string {
	for dir = path.Clean(dir); dir != "." && dir != "/" && !strings.HasPrefix(dir, ".."); dir = path.Dir(dir) {
		if slices.ContainsFunc(manifests, func(name string) bool { return p.has(dir + "/" + name) }) {
			return dir
		}
	}
	return ""
}

// TestCommand is the test command of a package, to be run at the root, or else that of the root.
func (p Project) TestCommand(pkg string) string {
	if pkg != "" && plainFolder().MatchString(pkg) {
		inner := Project{Root: filepath.Join(p.Root, pkg), Read: func(name string) ([]byte, error) { return p.Read(pkg + "/" + name) }}
		if command := inner.Commands().Test; command != "" {
			// The lock file, which tells the package manager, lies at the root of a workspace.
			for manager, lock := range map[string]string{"pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock"} {
				if rest, ok := strings.CutPrefix(command, "npm "); ok && p.has(lock) {
					command = manager + " " + rest
				}
			}
			return "cd " + pkg + " && " + command
		}
	}
	return p.Commands().Test
}

// plainFolder matches the paths that need no quoting in a shell.
var plainFolder = text.NewPattern(`^\w[\w./@+-]*$`)

// installers are by the lock file that calls for each.
var installers = [][2]string{
	{"pnpm-lock.yaml", "pnpm install --frozen-lockfile"},
	{"yarn.lock", "yarn install"},
	{"bun.lock", "bun install"},
	{"bun.lockb", "bun install"},
	{"package-lock.json", "npm ci"},
	{"uv.lock", "uv sync"},
	{"poetry.lock", "poetry install"},
	{"Gemfile.lock", "bundle install"},
	{"composer.lock", "composer install"},
	{"mix.lock", "mix deps.get"},
	{"package.json", "npm install"},
}

// InstallCommand brings a fresh tree its dependencies. It is "" where the build does that itself.
func (p Project) InstallCommand() string {
	for _, installer := range installers {
		if p.has(installer[0]) {
			return installer[1]
		}
	}
	return ""
}
