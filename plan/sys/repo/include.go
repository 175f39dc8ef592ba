package repo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// This file gives a new worktree what git does not bring.

// includeFile names, in the form of .gitignore, the ignored files that a new worktree needs.
const includeFile = ".worktreeinclude"

// maxInclude is small because the patterns become arguments of git.
const maxInclude = 1 << 20

// Included lists the files, by absolute path, that git ignores and that .worktreeinclude names.
func (r *Repo) Included(ctx context.Context) ([]string, error) {
	list, err := text.ReadFile(filepath.Join(r.top, includeFile), maxInclude)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	args := []string{"-z", "--others", "--ignored"}
	for line := range strings.Lines(list.Text) {
		if pattern := strings.TrimSpace(line); pattern != "" && !strings.HasPrefix(pattern, "#") {
			args = append(args, "--exclude="+pattern)
		}
	}
	if len(args) == 3 {
		return nil, nil
	}
	out, err := r.run(ctx, 64*maxFile, "ls-files", args...)
	named := slices.DeleteFunc(Records(out), func(file string) bool { return slices.Contains(strings.Split(file, "/"), OwnFolder) })
	ignored := (&Repo{Root: r.top, top: r.top}).Ignored(ctx, named)
	var files []string
	for _, file := range named {
		if ignored[file] && !strings.HasSuffix(file, "/") {
			files = append(files, filepath.Join(r.top, file))
		}
	}
	return files, err
}

// CopyTo copies files of this tree, given by absolute path, to their places in another, with
// their modes. It leaves what is there already, follows no link out of that tree, and counts the copies.
func (r *Repo) CopyTo(other *Repo, files []string) (copied int, err error) {
	target, err := os.OpenRoot(other.top)
	if err != nil {
		return 0, err
	}
	defer target.Close()
	for _, file := range files {
		name, inside := disk.Within(r.top, file)
		if _, err := target.Lstat(name); !inside || err == nil || !exists(file) {
			continue
		}
		if err := copyInto(target, name, file); err != nil {
			return copied, disk.Explain(file, err)
		}
		copied++
	}
	return copied, nil
}

func copyInto(target *os.Root, name, source string) error {
	if err := target.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if link, err := os.Readlink(source); err == nil {
		return target.Symlink(link, name)
	}
	info, err := os.Stat(source)
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := target.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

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
func (r *Repo) InstallCommand() string {
	for _, installer := range installers {
		if r.has(installer[0]) {
			return installer[1]
		}
	}
	return ""
}
