package ready

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent/environ"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

var environmentNames = []string{".venv", "venv"}

// maxScript is more than any script in an environment's bin, and less than the programs there.
const maxScript = 256 << 10

// pythonEnvironment gives the worktree an environment over the origin's: the same packages, but for
// the editable ones, which are the worktree's. What is installed in it leaves the origin's as it is.
func pythonEnvironment(_ context.Context, tree, origin *repo.Repo) (count int, err error) {
	if exists(tree.Root+"/uv.lock") || exists(tree.Root+"/poetry.lock") {
		return 0, nil // the set-up command makes one
	}
	for _, name := range environmentNames {
		from := filepath.Join(origin.Root, name)
		if !exists(from+"/pyvenv.cfg") || exists(filepath.Join(tree.Root, name)) {
			continue
		}
		if err := layEnvironment(from, filepath.Join(tree.Root, name), origin.Top(), tree.Top()); err != nil {
			return count, err
		}
		count++
	}
	return count, nil
}

func layEnvironment(from, to, originTop, treeTop string) error {
	write := func(name string, content []byte, mode fs.FileMode) error {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o777); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, name), content, mode)
	}
	if err := write(".gitignore", []byte("*\n"), 0o666); err != nil {
		return err
	}
	for _, packages := range glob(from, "lib/python*/site-packages") {
		// Python reads such files by name, and none in a folder that one of them adds.
		if err := write(packages+"/~origin.pth", []byte(filepath.Join(from, packages)+"\n"), 0o666); err != nil {
			return err
		}
	}
	if err := os.Mkdir(to+"/bin", 0o777); err != nil {
		return err
	}
	const packages = "lib/python*/site-packages/"
	for _, name := range glob(from, "pyvenv.cfg", "bin/*", packages+"*.pth", packages+"__editable__*.py", packages+"_virtualenv.py") {
		source := filepath.Join(from, name)
		info, err := os.Lstat(source)
		if err != nil {
			return err
		}
		content, _ := os.ReadFile(source) // a folder has none
		if info.Mode().IsRegular() && len(content) <= maxScript && !bytes.Contains(content, []byte{0}) {
			err = write(name, []byte(relocate(string(content), originTop, treeTop)), info.Mode().Perm())
		} else {
			err = os.Symlink(source, filepath.Join(to, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// relocate replaces a folder's path wherever it is not the start of a longer name.
func relocate(content, from, to string) string {
	parts := strings.Split(content, from)
	moved := parts[0]
	for _, rest := range parts[1:] {
		if rest == "" || strings.ContainsAny(rest[:1], "/\n\r\"' ") {
			moved += to + rest
		} else {
			moved += from + rest
		}
	}
	return moved
}

func glob(dir string, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well formed
		names = append(names, matches...)
	}
	return names
}

// Borrowing is how the tests of a worktree would load the code of the checkout that it came from.
type Borrowing struct {
	// Search are the worktree's folders that Python must look in first.
	Search []string
	// Through, unless empty, is a file that leads to that checkout's code whatever Search says.
	Through string
}

var (
	// mappedPackage matches an entry of the table in which setuptools says where an editable package is.
	mappedPackage = text.NewPattern(`'([\w.]+)': '(/[^']+)'`)
	ownSearchPath = text.NewPattern(`\bPYTHONPATH=|\bpython[\d.]* +-[a-zA-Z]*[IE]\b|\benv +-i\b`)
)

// Borrowed looks for editable installs of the origin in the Python environments that some commands may use, and for links to it.
func Borrowed(tree, origin string, env environ.Env, commands []string) (b Borrowing) {
	isOrigins := func(path string) bool {
		within, inOrigin := disk.Within(origin, path)
		_, inTree := disk.Within(tree, path)
		installed := strings.Contains("/"+within+"/", "/node_modules/") || strings.Contains(within, "site-packages")
		return filepath.IsAbs(path) && inOrigin && !inTree && !installed
	}
	script := strings.Join(commands, "\n")
	for _, file := range pathFiles(tree, origin, env, script) {
		folders, exact := editableFolders(file, origin, isOrigins)
		for _, dir := range folders {
			b.Search = append(b.Search, relocate(dir, origin, tree))
		}
		if !exact || (len(folders) > 0 && ownSearchPath().MatchString(script)) {
			b.Through = file
		}
	}
	for _, name := range glob(tree, "node_modules/*", "node_modules/@*/*") {
		if target, err := filepath.EvalSymlinks(filepath.Join(tree, name)); err == nil && isOrigins(target) {
			b.Through = filepath.Join(tree, name)
		}
	}
	return b
}

// pathFiles lists the files by which installed packages can be somewhere else.
func pathFiles(tree, origin string, env environ.Env, script string) (files []string) {
	prefixes := []string{env.Get("VIRTUAL_ENV"), env.Get("CONDA_PREFIX"), env.Home() + "/.local", "/usr/local"}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		prefixes = append(prefixes, filepath.Dir(dir))
	}
	for _, name := range environmentNames {
		prefixes = append(prefixes, filepath.Join(tree, name))
		if strings.Contains(script, filepath.Base(origin)+"/"+name) {
			prefixes = append(prefixes, filepath.Join(origin, name))
		}
	}
	for _, name := range glob(env.Home(), ".pyenv/versions/*", "Library/Python/*") {
		prefixes = append(prefixes, filepath.Join(env.Home(), name))
	}
	slices.Sort(prefixes)
	for _, prefix := range slices.Compact(prefixes) {
		if !filepath.IsAbs(prefix) {
			continue
		}
		const packages = "lib/python*/*-packages/"
		for _, name := range glob(prefix, packages+"*.pth", packages+"_*editable*.py") {
			files = append(files, filepath.Join(prefix, name))
		}
	}
	return files
}

// editableFolders gives the origin's folders from which a file has Python import. exact is false if it also leads there in another way.
func editableFolders(file, origin string, isOrigins func(string) bool) (folders []string, exact bool) {
	content, _ := os.ReadFile(file) // Python cannot read it either
	exact = true
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSpace(line)
		switch {
		case isOrigins(line):
			folders = append(folders, line)
		case strings.HasPrefix(line, "MAPPING"):
			for _, entry := range mappedPackage().FindAllStringSubmatch(line, -1) {
				dir, named := strings.CutSuffix(entry[2], "/"+strings.ReplaceAll(entry[1], ".", "/"))
				if isOrigins(entry[2]) {
					folders, exact = append(folders, dir), exact && named
				}
			}
		case !filepath.IsAbs(line) && !strings.HasPrefix(line, "NAMESPACES") && strings.Contains(line, origin+"/"):
			exact = false
		}
	}
	return folders, exact
}

// Env is an environment in which Python finds the worktree's code first.
func (b Borrowing) Env(env environ.Env) environ.Env {
	if len(b.Search) == 0 {
		return env
	}
	search := slices.Concat(b.Search, filepath.SplitList(env.Get("PYTHONPATH")))
	return env.With("PYTHONPATH=" + strings.Join(search, string(filepath.ListSeparator)))
}
