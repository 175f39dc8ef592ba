package verify

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"ultraplan/agent/environ"
	"ultraplan/plan/code"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// This file keeps the commands in a copy from finding their way to the tree.

// homeSpelt matches the home as shells and makefiles write it.
const homeSpelt = `(?:~|\$+HOME|\$+[{(]HOME[})])`

// namingOf matches a tree's path, in full or from the home, with the character on each side.
func namingOf(root, home string) *regexp.Regexp {
	spellings := regexp.QuoteMeta(root)
	if below, inHome := disk.Within(home, root); inHome {
		spellings += "|" + homeSpelt + "/" + regexp.QuoteMeta(below)
	}
	return regexp.MustCompile(`(^|[^\w.-])(?:` + spellings + `)(/|$|[^\w.-])`)
}

// Relocate has a text name the copy wherever it names the tree. Binary data stays as it is.
func (c *Copy) Relocate(words string) string {
	if !strings.Contains(words, "/"+filepath.Base(c.of)) || strings.Contains(words, "\x00") {
		return words
	}
	moved := "${1}" + strings.ReplaceAll(c.Root, "$", "$$") + "${2}"
	return c.naming.ReplaceAllString(c.naming.ReplaceAllString(words, moved), moved) // two may share the character between them
}

// mirror fills a folder with links to all that is in another, except that the way to the tree leads to the copy.
func (c *Copy) mirror(from, to, way string) error {
	if way == "." {
		return os.Symlink(c.Root, to)
	}
	next, rest, _ := strings.Cut(way, "/")
	entries, err := os.ReadDir(from)
	err = cmp.Or(err, os.Mkdir(to, 0o700))
	for _, entry := range entries {
		if err == nil && entry.Name() != next {
			err = os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
		}
	}
	return cmp.Or(err, c.mirror(filepath.Join(from, next), filepath.Join(to, next), cmp.Or(rest, ".")))
}

// Env is an environment for commands in the copy. Python writes nothing to the linked environment.
func (c *Copy) Env(env environ.Env) environ.Env {
	moved := make(environ.Env, len(env))
	for i, variable := range env {
		moved[i] = c.Relocate(variable)
	}
	if c.home != "" {
		moved = moved.With("HOME=" + c.home)
	}
	moved = moved.With("ULTRAPLAN_TREE="+c.of, "ULTRAPLAN_COPY="+c.Root) // by which a watched Python finds the copy's code, for a package that was installed from the tree
	return moved.With("PYTHONDONTWRITEBYTECODE=1", "UV_NO_SYNC=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(c.Root))
}

var (
	installing = text.NewPattern(`\b(?:pip3? install|poetry install|pdm install|uv sync|pipenv install|setup\.py develop)\b`)
	// fullPath gives the home, if a path begins there, and the rest.
	fullPath = text.NewPattern(`(?:^|[\s=:])(` + homeSpelt + `)?"?(/[^\s:"']+)`)
)

// Escape says how the verification would get from a copy of a tree to the user's own files, or gives nil.
func (c Change) Escape(root, home string, confined bool) error {
	naming := namingOf(root, home)
	realRoot, _ := filepath.EvalSymlinks(root)
	for _, call := range c.route(c.After).calls {
		if installing().MatchString(call) && !confined {
			return fmt.Errorf("in a copy of the tree, %s would alter your Python environment", quoted(call))
		}
		program, _, _ := strings.Cut(call, " ")
		onPath, _ := exec.LookPath(program)
		for _, found := range fullPath().FindAllStringSubmatch(onPath+" "+call, -1) {
			name := found[2]
			if found[1] != "" {
				name = home + name
			}
			target, err := filepath.EvalSymlinks(name)
			if _, isRelocated := disk.Within(root, name); err != nil || isRelocated {
				continue
			}
			_, leadsInside := disk.Within(realRoot, target)
			content, _ := textOf(target)
			isScript := strings.HasPrefix(content, "#!") || code.IsCodeExtension(filepath.Ext(target))
			if leadsInside || (isScript && naming.MatchString(content)) {
				return fmt.Errorf("from a copy of the tree, %s would lead back to your own; have the verification use relative paths", name)
			}
		}
	}
	return nil
}
