package work

import (
	"path"
	"slices"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/text"
)

// This file has the reasons, beyond timing, for which a change during a command is the run's.

// lockFiles are what a package manager writes by the way. The value is the manifest that it may rewrite with each.
var lockFiles = map[string]string{
	"go.sum": "go.mod", "go.work.sum": "go.work", "Cargo.lock": "Cargo.toml", "Gemfile.lock": "Gemfile", "composer.lock": "composer.json",
	"package-lock.json": "package.json", "npm-shrinkwrap.json": "package.json", "pnpm-lock.yaml": "package.json", "yarn.lock": "package.json",
	"bun.lock": "package.json", "bun.lockb": "package.json", "deno.lock": "deno.json", "uv.lock": "pyproject.toml", "poetry.lock": "pyproject.toml",
	"pdm.lock": "pyproject.toml", "Pipfile.lock": "Pipfile", "pubspec.lock": "pubspec.yaml", "mix.lock": "", "Podfile.lock": "",
	"Package.resolved": "", "flake.lock": "", "gradle.lockfile": "", "packages.lock.json": "",
}

var (
	doubleQuoted = text.NewPattern(`"[^"\n]*"`)
	singleQuoted = text.NewPattern(`'[^'\n]*'`)
	notInAPath   = text.NewPattern("[\\s\"'`;|&<>()=,:{}]+")
	// narrowGlob matches a pattern for one kind of file, as opposed to all that lie somewhere.
	narrowGlob = text.NewPattern(`^[^*]*\*[^*/]*\.\w+$`)
)

// naming is the paths, from the root, that some commands spell out.
type naming struct {
	paths map[string]bool
	globs []string
}

// namedBy reads every word of some commands as a path, from each folder in which they may run.
func namedBy(commands []string, root string) naming {
	named := naming{paths: map[string]bool{}}
	fromRoot := func(dir, word string) string {
		if within, absolute := strings.CutPrefix(word, root+"/"); absolute || word == root {
			return path.Clean(strings.TrimPrefix(within, root))
		}
		return path.Join(dir, word)
	}
	for _, command := range commands {
		entersFirst := strings.HasPrefix(command, "cd ")
		command = whatMayWrite(command)
		words := notInAPath().Split(command, -1)
		dirs := []string{""}
		for i, word := range words[1:] {
			if words[i] == "cd" || words[i] == "-C" {
				dirs = append(dirs, fromRoot(dirs[len(dirs)-1], word), fromRoot("", word))
			}
			// A patch spells its paths with one folder more.
			if _, patched, found := strings.Cut(word, "/"); found && (words[i] == "---" || words[i] == "+++") {
				words = append(words, patched)
			}
		}
		if entersFirst && len(dirs) > 1 { // nothing of it runs at the root
			dirs = dirs[1:]
		}
		for _, phrase := range slices.Concat(doubleQuoted().FindAllString(command, -1), singleQuoted().FindAllString(command, -1)) {
			words = append(words, phrase[1:len(phrase)-1])
		}
		for _, word := range words {
			for _, dir := range dirs {
				named.add(fromRoot(dir, word))
			}
		}
	}
	return named
}

func (n *naming) add(name string) {
	if narrowGlob().MatchString(name) {
		n.globs = append(n.globs, name)
	}
	n.paths[name] = true
}

func (n naming) matches(file string) bool {
	return slices.ContainsFunc(n.globs, func(glob string) bool {
		matched, _ := path.Match(glob, file) // a bad pattern names nothing
		return matched
	})
}

// among lists the files of some changes that are named. A folder names its files only if it came or went
// whole, or if a file of that name was put into it: `pytest tests/` names no test. A pattern names no new file.
func (n naming) among(changes []checkpoint.Change) map[string]bool {
	bases := map[string]bool{}
	for name := range n.paths {
		bases[path.Base(name)] = true
	}
	var wholeFolders []string
	named := map[string]bool{}
	for _, c := range changes {
		name := path.Clean(c.Path)
		if c.IsFolder() && n.paths[name] && c.Old.Exists() != c.New.Exists() {
			wholeFolders = append(wholeFolders, name)
		}
		putInto := !c.Old.Exists() && bases[path.Base(name)] && n.paths[path.Dir(name)]
		inWhole := slices.ContainsFunc(wholeFolders, func(dir string) bool { return covers(dir, name) })
		matched := c.Old.Exists() && n.matches(name)
		if n.paths[name] || matched || putInto || inWhole {
			named[c.Path] = true
		}
	}
	return named
}

// byProducts lists the lock files among some changes, and the manifests that changed with them.
func byProducts(changes []checkpoint.Change) map[string]bool {
	products := map[string]bool{}
	for _, c := range changes {
		if manifest, isLock := lockFiles[path.Base(c.Path)]; isLock {
			products[c.Path] = true
			products[path.Join(path.Dir(c.Path), manifest)] = true
		}
	}
	return products
}

// edited lists the files of some changes that the file tools among some calls wrote. On a disk that
// ignores case, a tool may have spelled the name otherwise, and the file may have taken that spelling.
func edited(calls state.Calls, changes []checkpoint.Change, now checkpoint.Tree) map[string]bool {
	files := setOf(calls.Edits)
	for _, edit := range calls.Edits {
		for _, c := range changes {
			oneIsMissing := !now.Get(edit).Exists() || !c.New.Exists()
			if oneIsMissing && strings.EqualFold(c.Path, edit) {
				files[c.Path] = true
			}
		}
	}
	return files
}
