package ready

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// maxScript is more than any script in an environment's bin, and less than the programs there.
const maxScript = 256 << 10

// pythonEnvironment gives the worktree an environment over the origin's: the same packages, but for
// the editable ones, which are the worktree's. What is installed in it leaves the origin's as it is.
func pythonEnvironment(_ context.Context, tree, origin *repo.Repo) (count int, err error) {
	if disk.Exists(tree.Root+"/uv.lock") || disk.Exists(tree.Root+"/poetry.lock") {
		return 0, nil // the set-up command makes one
	}
	for _, name := range []string{".venv", "venv"} {
		from := filepath.Join(origin.Root, name)
		if !disk.Exists(from+"/pyvenv.cfg") || disk.Exists(filepath.Join(tree.Root, name)) {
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
	originsPath := regexp.MustCompile(regexp.QuoteMeta(originTop) + `([/\s"']|$)`)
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
			err = write(name, originsPath.ReplaceAll(content, []byte(strings.ReplaceAll(treeTop, "$", "$$")+"${1}")), info.Mode().Perm())
		} else {
			err = os.Symlink(source, filepath.Join(to, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func glob(dir string, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well formed
		names = append(names, matches...)
	}
	return names
}
