package verify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"ultraplan/agent/environ"
	"ultraplan/agent/sandbox"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Copy is a scratch copy of a working tree, for where files cannot be laid over the tree itself.
// It has its own copy of the ignored files. Only where a sandbox keeps them from being written does it link to the dependencies.
type Copy struct {
	Root string
	// Close deletes it.
	Close func()

	of       string
	confined bool
	opened   *os.Root // Root, while it is being filled
	room     int64    // bytes that build output may still take
}

// maxIgnored bounds the bytes of build output that are copied.
const maxIgnored = 512 << 20

// rebuilt are the ignored folders that their tools make again.
var rebuilt = text.Set(`.git .ultraplan target __pycache__ .pytest_cache .mypy_cache .ruff_cache .gradle .tox .nox .cache
	.turbo .next coverage`)

// NewCopy copies the files that have just been seen in a folder. The caller must Close it.
func NewCopy(ctx context.Context, root string, seen checkpoint.Tree, env environ.Env, confined bool) (*Copy, error) {
	dir, remove, err := sandbox.Scratch(env)
	if err != nil {
		return nil, err
	}
	c := &Copy{Root: filepath.Join(dir, filepath.Base(root)), Close: remove, of: root, confined: confined, room: maxIgnored}
	if err := c.fill(ctx, seen); err != nil {
		remove()
		return nil, fmt.Errorf("copy the tree to %s: %w", dir, err)
	}
	return c, nil
}

func (c *Copy) fill(ctx context.Context, seen checkpoint.Tree) error {
	return disk.At(c.Root).Do(true, func(root *os.Root) (err error) {
		c.opened = root
		for file, version := range seen.Files() {
			if err == nil && !version.Unheld && !seen.Remakes(file) {
				err = cmp.Or(ctx.Err(), c.copyRelocated(file))
			}
		}
		for _, name := range seen.Remade() {
			if err == nil {
				err = c.addIgnored(ctx, name)
			}
		}
		return err
	})
}

// copyFile passes over a file that has gone, or that the user cannot read either.
func (c *Copy) copyFile(name string) error {
	from := filepath.Join(c.of, name)
	err := disk.Copy(from, c.opened, name, func(target string) string {
		// A link that leads out of the tree must still find its target, and one into it must stay in the copy.
		full := disk.Locate(target, filepath.Dir(from), "")
		if _, inside := disk.Within(c.of, full); !inside {
			return full
		}
		return c.Relocate(target)
	})
	if errors.As(err, new(disk.Unreadable)) {
		return nil
	}
	return err
}

func (c *Copy) addIgnored(ctx context.Context, name string) error {
	from := filepath.Join(c.of, name)
	info, err := os.Lstat(from)
	switch base := path.Base(name); {
	case err != nil || ctx.Err() != nil || rebuilt[base]:
		return ctx.Err()
	case !info.IsDir() && info.Size() > c.room:
		return nil
	case !info.IsDir():
		c.room -= info.Size()
		return c.copyRelocated(name)
	case base == "node_modules" && c.confined:
		return c.addPackages(name)
	case base == "node_modules", base == "vendor", isFile(filepath.Join(from, "pyvenv.cfg")):
		return c.addDependencies(ctx, name)
	}
	entries, _ := os.ReadDir(from) // what cannot be listed is of no use to a test either
	err = os.MkdirAll(filepath.Join(c.Root, name), 0o755)
	for _, entry := range entries {
		if err == nil {
			err = c.addIgnored(ctx, path.Join(name, entry.Name()))
		}
	}
	return err
}

func (c *Copy) addDependencies(ctx context.Context, dir string) error {
	if c.confined {
		return c.link(dir)
	}
	return fs.WalkDir(os.DirFS(c.of), dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir() || ctx.Err() != nil: // what cannot be listed is of no use to a test either
			return ctx.Err()
		case entry.Type().IsRegular() && namesItsPlace().MatchString(strings.TrimPrefix(name, dir)):
			return c.copyRelocated(name)
		}
		return c.copyFile(name)
	})
}

// namesItsPlace matches the files of a Python environment that hold its path, or the project's.
var namesItsPlace = text.NewPattern(`^/bin/[^/]+$|/site-packages/(?:[^/]+\.pth|__editable__[^/]*\.py)$`)

// maxRelocated bounds the bytes of a file in which the tree's path is looked for.
const maxRelocated = 1 << 20

// copyRelocated copies a file. If that is a text which names the tree, such as a Makefile, its copy names the copy.
func (c *Copy) copyRelocated(name string) error {
	from := filepath.Join(c.of, name)
	info, err := os.Lstat(from)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxRelocated {
		return c.copyFile(name)
	}
	data, _ := os.ReadFile(from) // one that cannot be read names nothing
	if !c.namesTree(data) {
		return c.copyFile(name)
	}
	return c.Lay([]sandbox.File{{Path: name, Mode: info.Mode().Perm(), Content: data}})
}

func (c *Copy) namesTree(content []byte) bool {
	return bytes.Contains(content, []byte(c.of)) && !bytes.Contains(content, []byte{0})
}

// addPackages links each of Node's packages apart. So a workspace's own packages, which are
// links, lead to the copy's code, and the caches that tools keep among them are new.
func (c *Copy) addPackages(dir string) (err error) {
	entries, _ := os.ReadDir(filepath.Join(c.of, dir))
	for _, entry := range entries {
		base, name := entry.Name(), path.Join(dir, entry.Name())
		switch {
		case err != nil:
		case !entry.IsDir():
			err = c.copyFile(name)
		case base == ".bin" || base[0] == '@':
			err = c.addPackages(name)
		case base[0] != '.' || base == ".pnpm" || base == ".prisma" || base == ".bun":
			err = c.link(name)
		}
	}
	return err
}

func (c *Copy) link(name string) error {
	to := filepath.Join(c.Root, name)
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.Symlink(filepath.Join(c.of, name), to)
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// Lay puts other versions of files in the copy. A text that names the tree names the copy there.
func (c *Copy) Lay(files []sandbox.File) error {
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		// This fails below a file, where there is nothing to remove. Any other failure shows in writing.
		_ = root.RemoveAll(file.Path)
	}
	for _, file := range files {
		if file.Mode.IsRegular() && c.namesTree(file.Content) {
			file.Content = []byte(c.Relocate(string(file.Content)))
		}
		if !file.Absent {
			if err := file.Write(root); err != nil {
				return fmt.Errorf("write %s in a copy of the tree: %w", file.Path, err)
			}
		}
	}
	return nil
}

// Relocate has a command or a variable name the copy wherever it names the tree.
func (c *Copy) Relocate(words string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(words, c.of)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		inName := func(b byte) bool { return isWordByte(b) || b == '-' || b == '.' }
		if (after != "" && inName(after[0])) || (before != "" && inName(before[len(before)-1])) {
			out.WriteString(c.of)
		} else {
			out.WriteString(c.Root)
		}
		words = after
	}
}

// Env is an environment for commands in the copy. Python finds the copy's code before a
// package that was installed from the tree, and writes nothing to the linked environment.
func (c *Copy) Env(env environ.Env) environ.Env {
	moved := make(environ.Env, len(env))
	for i, variable := range env {
		moved[i] = c.Relocate(variable)
	}
	search := filepath.SplitList(moved.Get("PYTHONPATH"))
	for _, dir := range c.installedInPlace(env) {
		search = append(search, c.Relocate(dir))
	}
	if len(search) > 0 {
		moved = moved.With("PYTHONPATH=" + strings.Join(search, string(filepath.ListSeparator)))
	}
	moved = moved.With("ULTRAPLAN_TREE="+c.of, "ULTRAPLAN_COPY="+c.Root) // by which a watched Python corrects its search path
	return moved.With("PYTHONDONTWRITEBYTECODE=1", "UV_NO_SYNC=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(c.Root))
}

// installedInPlace lists the folders of the tree from which Python may import an editable package.
func (c *Copy) installedInPlace(env environ.Env) (dirs []string) {
	for _, venv := range []string{env.Get("VIRTUAL_ENV"), filepath.Join(c.of, ".venv"), filepath.Join(c.of, "venv")} {
		lists, _ := fs.Glob(os.DirFS(cmp.Or(venv, c.of)), "lib/python*/site-packages/*.pth")
		for _, list := range lists {
			data, _ := os.ReadFile(filepath.Join(cmp.Or(venv, c.of), list))
			for line := range strings.Lines(string(data)) {
				if _, inside := disk.Within(c.of, strings.TrimSpace(line)); inside && filepath.IsAbs(line) {
					dirs = append(dirs, strings.TrimSpace(line))
				}
			}
		}
	}
	if !isFile(filepath.Join(c.of, "pyproject.toml")) && !isFile(filepath.Join(c.of, "setup.py")) {
		return dirs
	}
	return append(dirs, filepath.Join(c.of, "src"), c.of)
}
