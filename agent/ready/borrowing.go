package ready

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ultraplan/agent/environ"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Checkouts keeps the commands of a linked worktree from the code of the checkout that it came from.
// Where the two are the same, or empty, it changes and finds nothing.
type Checkouts struct{ Tree, Origin, Home string }

// twin gives the worktree's place for a path of the origin, or "" for any other path.
func (c Checkouts) twin(path string) string {
	within, inOrigin := disk.Within(c.Origin, path)
	if _, inTree := disk.Within(c.Tree, path); inTree || !inOrigin || !filepath.IsAbs(path) {
		return ""
	}
	return filepath.Join(c.Tree, within)
}

var installed = text.NewPattern(`/(\.?venv|node_modules|lib/python[^/]*)(/|$)`)

// isCode reports whether a path is the origin's, and none of what is installed there.
func (c Checkouts) isCode(path string) bool {
	return c.twin(path) != "" && !installed().MatchString(strings.TrimPrefix(path, c.Origin))
}

// words matches whatever may be a path in a command, a variable or a file of settings.
func (c Checkouts) words() *regexp.Regexp {
	return regexp.MustCompile(`(?:` + regexp.QuoteMeta(c.Origin) + `|\$\(HOME\)|[^\s'"\x60:;=&|,()<>])+`)
}

// locate gives the real path that a word names, or "". A relative one counts only if it spells out the origin's name.
func (c Checkouts) locate(word string) string {
	word = disk.FromHome(disk.Tilde(word), c.Home)
	leadsOver := strings.HasPrefix(word, "../") && strings.Contains(word, filepath.Base(c.Origin))
	if !filepath.IsAbs(word) && !leadsOver {
		return ""
	}
	path := disk.Locate(word, c.Tree, "")
	// A program is often a link out of its environment.
	if filepath.Base(filepath.Dir(path)) == "bin" {
		return filepath.Join(disk.Resolve(filepath.Dir(path)), filepath.Base(path))
	}
	return disk.Resolve(path)
}

// relocate has a text name the worktree's version of each of the origin's files and folders, where it has one.
func (c Checkouts) relocate(content string) string {
	return c.words().ReplaceAllStringFunc(content, func(word string) string {
		twin := c.twin(c.locate(word))
		if !disk.Exists(twin) {
			return word
		}
		slashes := len(word) - len(strings.TrimLeft(word, "/")) // a URL has several
		return word[:max(slashes-1, 0)] + twin
	})
}

// Env is an environment that leads to the worktree wherever it led to the origin.
func (c Checkouts) Env(env environ.Env) environ.Env {
	if c.Tree == c.Origin {
		return env
	}
	moved := environ.Env{}
	for _, entry := range env {
		moved = append(moved, c.relocate(entry))
	}
	// The worktree may yet build the programs that the origin has on PATH.
	var path []string
	for _, dir := range filepath.SplitList(moved.Get("PATH")) {
		if twin := c.twin(dir); twin != "" {
			path = append(path, twin)
		}
		path = append(path, dir)
	}
	moved = moved.With("PATH=" + strings.Join(path, ":"))
	if search := c.editableFolders(c.environments(moved)); len(search) > 0 {
		moved = moved.With("PYTHONPATH=" + strings.Join(append(search, filepath.SplitList(moved.Get("PYTHONPATH"))...), ":"))
	}
	return moved.With("ULTRAPLAN_ORIGIN="+c.Origin, "ULTRAPLAN_WORKTREE="+c.Tree) // for the watcher of a verification
}

// environments lists the folders of the Python environments that a command may use without naming them.
func (c Checkouts) environments(env environ.Env) []string {
	prefixes := []string{env.Get("VIRTUAL_ENV"), env.Get("CONDA_PREFIX"), c.Home + "/.local", c.Tree + "/.venv", c.Tree + "/venv"}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		prefixes = append(prefixes, filepath.Dir(dir))
	}
	for _, name := range glob(c.Home, ".pyenv/versions/*", "Library/Python/*") {
		prefixes = append(prefixes, filepath.Join(c.Home, name))
	}
	return slices.DeleteFunc(prefixes, func(prefix string) bool { return !filepath.IsAbs(prefix) })
}

// editableFolders gives the worktree's twins of the folders from which some environments import the origin's code.
func (c Checkouts) editableFolders(environments []string) (folders []string) {
	const packages = "lib/python*/*-packages/"
	for _, prefix := range environments {
		for _, name := range glob(prefix, packages+"*.pth", packages+"_*editable*.py") {
			for _, path := range c.codeIn(read(filepath.Join(prefix, name))) {
				if filepath.Ext(name) == ".py" && path != c.Origin { // a finder names the package itself
					path = filepath.Dir(path)
				}
				folders = append(folders, c.twin(path))
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// codeIn lists the paths of the origin's code that a text names.
func (c Checkouts) codeIn(content string) (paths []string) {
	for _, word := range c.words().FindAllString(content, -1) {
		if path := c.locate(word); c.isCode(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Named gives a path of the origin's code that the worktree has too, and that is named in the texts of a
// verification, in the worktree's settings or by a link among its packages or the user's programs. It is "" if there is none.
func (c Checkouts) Named(texts []string) string {
	named := c.codeIn(c.withSettings(texts))
	for _, name := range glob(c.Tree, "node_modules/*", "node_modules/@*/*") {
		if target := disk.Resolve(filepath.Join(c.Tree, name)); c.isCode(target) {
			named = append(named, target)
		}
	}
	words := c.words().FindAllString(strings.Join(texts, "\n"), -1)
	for _, name := range glob(c.Home, ".local/bin/*", "bin/*") {
		if target := disk.Resolve(filepath.Join(c.Home, name)); c.isCode(target) && slices.Contains(words, filepath.Base(name)) {
			named = append(named, target)
		}
	}
	for _, path := range named {
		if disk.Exists(c.twin(path)) {
			return path
		}
	}
	return ""
}

func (c Checkouts) withSettings(texts []string) string {
	all := strings.Join(slices.Concat(texts, environ.InFiles(c.Tree)), "\n")
	for _, name := range glob(c.Tree, "go.work", "go.mod", "*/go.mod", "*/*/go.mod", "Cargo.toml", "*/Cargo.toml", "*/*/Cargo.toml") {
		all += "\n" + read(filepath.Join(c.Tree, name))
	}
	return all
}

// ownSearchPath matches what starts Python without our PYTHONPATH. Its group is the value, if there is one.
var ownSearchPath = text.NewPattern(`\bPYTHONPATH *[:?]?= *(\S*)|\bpython[\d.]* +-[a-zA-Z]*[IE]\b|\benv +-i\b`)

// Editable gives a folder of the worktree in whose place Python would import the origin's, as an environment has that
// installed and the texts of a verification keep both Env and its watcher from it. It is "" if there is none.
func (c Checkouts) Editable(texts []string, env environ.Env) string {
	all, environments := c.withSettings(texts), c.environments(c.Env(env))
	for _, word := range c.words().FindAllString(all, -1) {
		if prefix, _, found := strings.Cut(c.locate(word), "/bin/"); found {
			environments = append(environments, prefix)
		}
	}
	here := strings.NewReplacer("$PWD", ".", "${PWD}", ".", "$(PWD)", ".", "$(pwd)", ".", "$(CURDIR)", ".", `"`, "", "'", "")
	for _, own := range ownSearchPath().FindAllStringSubmatch(all, -1) {
		for _, folder := range c.editableFolders(environments) {
			keeps := func(dir string) bool {
				return strings.Contains(dir, "PYTHONPATH") || disk.Locate(dir, c.Tree, c.Home) == folder
			}
			if !slices.ContainsFunc(filepath.SplitList(here.Replace(own[1])), keeps) {
				return folder
			}
		}
	}
	return ""
}

// read gives "" for a file that cannot be read, which names nothing.
func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}
