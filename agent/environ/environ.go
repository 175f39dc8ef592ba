// Package environ chooses the variables that an agent and its commands see.
package environ

import (
	"os"
	"os/exec"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Env is an environment, as NAME=value entries. Its methods return copies.
type Env []string

// Get is the value of a variable, or empty. The last entry of a name counts.
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// Names lists the variables.
func (e Env) Names() []string {
	names := make([]string, len(e))
	for i, entry := range e {
		names[i], _, _ = strings.Cut(entry, "=")
	}
	return names
}

// With sets variables from NAME=value entries.
func (e Env) With(entries ...string) Env {
	names := Env(entries).Names()
	return append(e.where(func(name string) bool { return !slices.Contains(names, name) }), entries...)
}

// Only keeps the variables whose names match a pattern such as "LC_*".
func (e Env) Only(patterns ...string) Env {
	return e.where(func(name string) bool { return matches(name, patterns) })
}

// Without drops the variables whose names match a pattern.
func (e Env) Without(patterns ...string) Env {
	return e.where(func(name string) bool { return !matches(name, patterns) })
}

// where never returns nil, which os/exec takes for this process's own environment.
func (e Env) where(keep func(name string) bool) Env {
	kept := Env{}
	for i, name := range e.Names() {
		if keep(name) {
			kept = append(kept, e[i])
		}
	}
	return kept
}

func matches(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// Home is the user's home. It is always absolute, or a repository's files would
// be taken for the user's own.
func (e Env) Home() string {
	if home := e.Get("HOME"); filepath.IsAbs(home) {
		return home
	}
	if account, err := user.Current(); err == nil && filepath.IsAbs(account.HomeDir) {
		return account.HomeDir
	}
	return string(filepath.Separator)
}

// Folder is the absolute path in a variable, or else a path within HOME.
func (e Env) Folder(variable, inHome string) string {
	if dir := e.Get(variable); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(e.Home(), inHome)
}

// maxTempDir leaves room for a folder and a name in the 104 bytes of a socket's path.
const maxTempDir = 60

// TempDir makes a private folder in this environment's temporary folder, or in /tmp if that one is too deep for a socket.
func (e Env) TempDir() (string, error) {
	parent := e.Get("TMPDIR")
	if len(parent) > maxTempDir {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "up-")
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// LookPath finds a program on this environment's PATH, or gives "".
func (e Env) LookPath(program string) string {
	for _, dir := range e.SearchPath() {
		if file, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return file
		}
	}
	return ""
}

// SearchPath lists the folders of PATH. It leaves out relative entries, which would find programs in the repository.
func (e Env) SearchPath() []string {
	return slices.DeleteFunc(filepath.SplitList(e.Get("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
}
