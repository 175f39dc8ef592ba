package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"ultraplan/agent/environ"
	"ultraplan/agent/sandbox"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Copy is a scratch copy of a working tree, for where files cannot be laid over the tree itself.
// It has its own copy of the ignored files. Only where a sandbox keeps it from being written does it link to a Python environment.
type Copy struct {
	Root string
	// Close deletes it.
	Close func()

	of       string
	naming   *regexp.Regexp // the ways to write of
	home     string         // that stands in for the user's, or ""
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
	c.naming = namingOf(root, env.Get("HOME"))
	err = c.fill(ctx, seen)
	if below, inHome := disk.Within(env.Get("HOME"), root); err == nil && inHome && !confined {
		c.home = filepath.Join(dir, ".home")
		err = c.mirror(env.Get("HOME"), c.home, below)
	}
	if err != nil {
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
				err = cmp.Or(ctx.Err(), c.copyFile(file))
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

// maxRelocated bounds the bytes of a file in which the tree's path is looked for.
const maxRelocated = 1 << 20

// textOf reads a small file, and gives "" for anything else.
func textOf(file string) (string, fs.FileMode) {
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxRelocated {
		return "", 0
	}
	data, _ := os.ReadFile(file) // one that cannot be read names nothing
	return string(data), info.Mode()
}

// copyFile passes over a file that has gone, or that the user cannot read either.
// If it is a text which names the tree, such as a Makefile or a script of a Python environment, its copy names the copy.
func (c *Copy) copyFile(name string) error {
	from := filepath.Join(c.of, name)
	content, mode := textOf(from)
	if moved := c.Relocate(content); moved != content {
		return sandbox.File{Path: name, Mode: mode, Content: []byte(moved)}.Write(c.opened)
	}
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

// addIgnored copies dependencies whole, and build output while there is room. What cannot be listed is of no use to a test either.
func (c *Copy) addIgnored(ctx context.Context, name string) error {
	from := filepath.Join(c.of, name)
	info, err := os.Lstat(from)
	_, errMark := os.Stat(filepath.Join(from, "pyvenv.cfg"))
	base, isEnvironment := path.Base(name), errMark == nil
	switch {
	case err != nil || ctx.Err() != nil || rebuilt[base]:
		return ctx.Err()
	case !info.IsDir() && info.Size() > c.room:
		return nil
	case !info.IsDir():
		c.room -= info.Size()
		return c.copyFile(name)
	case isEnvironment && c.confined:
		return cmp.Or(c.opened.MkdirAll(path.Dir(name), 0o755), c.opened.Symlink(from, name))
	case isEnvironment, base == "node_modules", base == "vendor":
		return fs.WalkDir(os.DirFS(c.of), name, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || ctx.Err() != nil {
				return ctx.Err()
			}
			return c.copyFile(file)
		})
	}
	entries, _ := os.ReadDir(from)
	err = os.MkdirAll(filepath.Join(c.Root, name), 0o755)
	for _, entry := range entries {
		if err == nil {
			err = c.addIgnored(ctx, path.Join(name, entry.Name()))
		}
	}
	return err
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
		if file.Absent {
			continue
		}
		file.Content = []byte(c.Relocate(string(file.Content)))
		if err := file.Write(root); err != nil {
			return fmt.Errorf("write %s in a copy of the tree: %w", file.Path, err)
		}
	}
	return nil
}
