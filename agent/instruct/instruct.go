// Package instruct gives a model the instruction files that its agent would read
// by itself, such as CLAUDE.md and AGENTS.md. The agents are kept from loading a
// repository, so each driver says which files count, and they are read here under
// the session's read policy, with their secrets masked.
package instruct

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

const (
	// maxFile bounds what one file can add to every request.
	maxFile = 64 << 10
	// maxImportDepth is Claude Code's own limit.
	maxImportDepth = 5
)

// Layout is how one agent finds its instructions. Paths are absolute, and need not exist.
type Layout struct {
	// User are the user's own files, which may import any other.
	User []string
	// Project are the files that hold from the start, the most general first.
	Project []string
	// In gives the files of a folder, which hold once a file under it is read.
	In func(dir string) []string
	// Markup means that Claude Code's additions to markdown count: imports, comments
	// and the paths in front matter.
	Markup bool
	// OutsideImports lets a project's file import from outside the project.
	OutsideImports bool
	// Excluded are globs of files to pass over.
	Excluded []string
}

// Reader hands each file of one session over once. It is safe for concurrent use.
type Reader struct {
	layout Layout
	spec   agent.Spec
	mask   environ.Mask
	repo   *repo.Repo // nil without a working folder

	mu      sync.Mutex
	seen    map[string]bool // real paths
	waiting []document      // those whose paths no read has matched yet
	// Both as Standing left them.
	seenAtStart    map[string]bool
	waitingAtStart []document
}

// New makes the reader of a session. In the Discover mode it gives only the user's files.
func New(spec agent.Spec, mask environ.Mask, layout Layout) *Reader {
	r := &Reader{layout: layout, spec: spec, mask: mask, seen: map[string]bool{}}
	if spec.Mode == agent.Discover {
		return r
	}
	if in, err := repo.At(spec.ProjectRoot(), append([]string{spec.Dir}, spec.AddDirs...)...); err == nil {
		r.repo = spec.Access.Restrict(in)
	}
	return r
}

// Standing is the text for the system prompt: where the user started, and the files that hold from the start.
func (r *Reader) Standing() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer func() { r.seenAtStart, r.waitingAtStart = maps.Clone(r.seen), r.waiting }()
	var due []document
	for _, file := range r.layout.User {
		due = append(due, r.load(file, true, 0)...)
	}
	if r.repo == nil {
		return render(due)
	}
	for _, file := range r.layout.Project {
		due = append(due, r.load(file, false, 0)...)
	}
	if r.spec.LaunchDir() == r.spec.ProjectRoot() {
		return render(due)
	}
	return fmt.Sprintf("\n\nThe user started in %s, so the task is probably about that folder.", r.spec.LaunchDir()) + render(due)
}

// After is the text of the files that hold now that path has been read, and did not before.
func (r *Reader) After(path string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.repo == nil {
		return ""
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	var due []document
	for _, dir := range Between(r.repo.Root, filepath.Dir(path)) {
		for _, file := range r.layout.In(dir) {
			due = append(due, r.load(file, false, 0)...)
		}
	}
	var still []document
	for _, each := range r.waiting {
		if each.covers(path) {
			due = append(due, each)
		} else {
			still = append(still, each)
		}
	}
	r.waiting = still
	return render(due)
}

// Forget makes all that After has given due again.
func (r *Reader) Forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.seen, func(path string, _ bool) bool { return !r.seenAtStart[path] })
	r.waiting = slices.Clone(r.waitingAtStart)
}

// Between lists the folders from top down to dir, or none if dir lies elsewhere.
func Between(top, dir string) (folders []string) {
	if _, inside := disk.Within(top, dir); !inside {
		return nil
	}
	for ; dir != top && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	folders = append(folders, top)
	slices.Reverse(folders)
	return folders
}

// Existing keeps the paths at which there is a file.
func Existing(paths ...string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}

// load gives a file that is new, and then its imports. One that names paths is set aside.
func (r *Reader) load(file string, usersOwn bool, depth int) []document {
	resolved, err := filepath.EvalSymlinks(file)
	if err != nil || r.seen[resolved] || depth > maxImportDepth || matchesAny(r.layout.Excluded, file) {
		return nil
	}
	content, ok := readText(resolved)
	if !ok {
		return nil
	}
	if !usersOwn && !r.admits(file, resolved, depth > 0) {
		return nil
	}
	r.seen[resolved] = true
	loaded := document{file: file, text: r.mask.Text(content), usersOwn: usersOwn}
	if !r.layout.Markup {
		return []document{loaded}
	}
	imports := loaded.parse()
	all := []document{loaded}
	for _, name := range imports {
		all = append(all, r.load(disk.Locate(name, filepath.Dir(file), r.spec.Access.Home), usersOwn, depth+1)...)
	}
	if len(loaded.paths) == 0 {
		return all
	}
	for _, each := range all {
		each.paths, each.base = loaded.paths, r.ruleBase(loaded)
		r.waiting = append(r.waiting, each)
	}
	return nil
}

// admits keeps a clone from leading a link or an import to a secret or out of the
// repository. A file that is found in a folder above it is the user's own doing.
func (r *Reader) admits(file, resolved string, imported bool) bool {
	if r.repo.Private(file) || r.repo.Private(resolved) {
		return false
	}
	if _, err := r.repo.Resolve(resolved); err == nil {
		return true
	}
	if imported {
		return r.layout.OutsideImports
	}
	return !slices.ContainsFunc(append([]string{r.repo.Root, r.spec.ProjectRoot()}, r.repo.Added...), func(dir string) bool {
		_, inside := disk.Within(dir, file)
		return inside
	})
}

// ruleBase is where the paths of a rule start: beside its .claude folder, or for
// the user's own rule where the user started.
func (r *Reader) ruleBase(rule document) string {
	folder := filepath.ToSlash(rule.file)
	if i := strings.LastIndex(folder, "/.claude/"); i >= 0 && !rule.usersOwn {
		return filepath.FromSlash(folder[:i+1])
	}
	return r.spec.LaunchDir()
}

func readText(file string) (string, bool) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > text.MaxPlan {
		return "", false
	}
	data, err := os.ReadFile(file)
	content, isText := text.Readable(data)
	return content, err == nil && isText
}

func render(documents []document) string {
	var all strings.Builder
	for _, each := range documents {
		whose := "The project's"
		if each.usersOwn {
			whose = "The user's"
		}
		content := strings.TrimSpace(each.text)
		if len(content) > maxFile {
			content = content[:maxFile] + "\n[cut; the rest is in the file]"
		}
		if content != "" {
			fmt.Fprintf(&all, "\n\n%s instructions, from %s:\n\n%s", whose, each.file, strings.ToValidUTF8(content, ""))
		}
	}
	return all.String()
}
