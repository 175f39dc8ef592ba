package work

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

// This file finds what the work may rest on, and a fresh clone would lack.

// compareUntracked notes the files that a tree lacks. What git ignores belongs to the user's set-up, as .env and the
// dependencies do, unless the work or a verification made it, the work mentions it, or it is code that the work changed.
func (w *Work) compareUntracked(ctx context.Context, c *Check, untracked []string) error {
	ignored, err := w.Store.Ignored(ctx, c.now, untracked)
	if err != nil {
		return err
	}
	changed, byProducts := net(w.WithUnsure().Pieces), setOf(w.ByProducts)
	var setUp []string
	for _, file := range untracked {
		change, isChanged := changed[file]
		switch {
		case !ignored[file]:
			c.Differs = append(c.Differs, file)
		case checkpoint.IsLitter(file), secret.IsFile(file):
		case byProducts[file]:
			c.ignored[file] = checkpoint.Version{}
		case isChanged && (!change.Old.Exists() || plan.IsSource(file)):
			c.ignored[file] = change.Old
		case !c.now.Remakes(file):
			setUp = append(setUp, file)
		}
	}
	if folders := w.emptyFolders(); len(setUp)+len(folders)+len(c.now.Remade()) > 0 {
		added, err := w.addedText(ctx, c.now)
		if err != nil {
			return err
		}
		c.stale = w.builtFrom(c.now, w.lacking(c))
		built := slices.Concat(w.builtCode(c.now, added), c.stale)
		w.Store.Follow(built...)
		if c.now, err = w.withFiles(ctx, c.now, built); err != nil {
			return err
		}
		unrecorded := slices.Concat(built, added.among(folders))
		c.unrecorded = len(unrecorded) > 0
		for _, file := range slices.Concat(added.among(setUp), unrecorded) {
			c.ignored[file] = checkpoint.Version{}
		}
	}
	maps.DeleteFunc(c.ignored, func(file string, version checkpoint.Version) bool { return c.now.Get(file) == version })
	c.Differs = slices.AppendSeq(c.Differs, maps.Keys(c.ignored))
	return nil
}

func (w *Work) withFiles(ctx context.Context, now checkpoint.Tree, files []string) (checkpoint.Tree, error) {
	if len(files) == 0 {
		return now, nil
	}
	return w.Store.Glance(ctx, files)
}

// emptyFolders lists those that the work made, and that git cannot hold.
func (w *Work) emptyFolders() (folders []string) {
	for _, piece := range w.Pieces {
		for _, c := range slices.Concat(piece.Own, piece.Unsure) {
			if !c.IsFolder() || c.Old.Exists() {
				continue
			}
			if inside, err := os.ReadDir(filepath.Join(w.Repo.Root, c.Path)); err == nil && len(inside) == 0 {
				folders = append(folders, c.Path)
			}
		}
	}
	return folders
}

// builtCode lists the code in folders of build output of which a text mentions both the folder and the file.
func (w *Work) builtCode(now checkpoint.Tree, added mentions) []string {
	return added.among(w.outputIn(added.among(now.Remade()), plan.IsSource))
}

// lacking lists the code that the working tree has or had, and the tree of a check has not.
func (w *Work) lacking(c *Check) []string {
	files := slices.Concat(c.Differs, slices.Collect(maps.Keys(net(w.Pieces))))
	for name := range c.tree.changed {
		files = append(files, strings.TrimPrefix(name, w.Repo.Prefix()))
	}
	return slices.DeleteFunc(files, func(file string) bool {
		_, held := c.tree.held[w.Repo.Prefix()+file]
		return held || !plan.IsSource(file) || c.now.Remakes(file)
	})
}

// builtFrom lists the build output that is named after some files, and so could stand in for them.
func (w *Work) builtFrom(now checkpoint.Tree, sources []string) []string {
	if len(sources) == 0 {
		return nil
	}
	stems := map[string]bool{}
	for _, file := range sources {
		stems[stemOf(file)] = true
	}
	return w.outputIn(now.Remade(), func(file string) bool { return stems[stemOf(file)] })
}

// outputIn lists the wanted files in those of some folders that hold build output.
func (w *Work) outputIn(folders []string, wanted func(file string) bool) (files []string) {
	for _, dir := range folders {
		if !w.Store.IsBuilt(dir) {
			continue
		}
		_ = fs.WalkDir(os.DirFS(w.Repo.Root), path.Clean(dir), func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && wanted(file) {
				files = append(files, file)
			}
			return nil // what cannot be listed is of no use to a test either
		})
	}
	return files
}

func stemOf(file string) string {
	stem, _, _ := strings.Cut(strings.TrimPrefix(path.Base(file), "."), ".")
	return stem
}

// addedText is the lines that the work added.
func (w *Work) addedText(ctx context.Context, now checkpoint.Tree) (mentions, error) {
	changes, err := w.ChangesIn(ctx, now, Scope{})
	var lines []string
	for _, f := range changes.Files {
		for _, hunk := range f.Hunks {
			lines = append(lines, f.After[hunk.New.Start:hunk.New.End]...)
		}
	}
	return mentions(strings.Join(lines, "\n")), err
}

// mentions is a text that may name files.
type mentions string

var word = text.NewPattern(`[\w-]+`)

// among lists those of some files and folders that the text names. Code is named without its extension too.
func (m mentions) among(files []string) []string {
	words := setOf(word().FindAllString(string(m), -1))
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		isNamed := words[stemOf(file)] && (plan.IsSource(file) || strings.Contains(string(m), path.Base(file)))
		return !isNamed
	})
}
