package work

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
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
func (c *Check) compareUntracked(ctx context.Context, untracked []string) error {
	ignored, err := c.work.Store.Ignored(ctx, c.now, untracked)
	if err != nil {
		return err
	}
	changed, byProducts := Net(c.work.WithUnsure().Pieces), setOf(c.work.ByProducts)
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
	own, unsure := c.bareFolders()
	if len(setUp)+len(own)+len(unsure)+len(c.now.Remade()) > 0 {
		added, err := c.addedText(ctx)
		if err != nil {
			return err
		}
		c.stale = c.builtFrom(c.lacking())
		built := slices.Concat(c.builtCode(added), c.stale)
		if err := c.see(ctx, built); err != nil {
			return err
		}
		bare := slices.Concat(own, added.among(unsure))
		unrecorded := slices.Concat(built, bare, c.filesIn(bare...))
		c.unrecorded = len(unrecorded) > 0
		for _, file := range slices.Concat(added.among(setUp), unrecorded) {
			c.ignored[file] = checkpoint.Version{}
		}
	}
	maps.DeleteFunc(c.ignored, func(file string, version checkpoint.Version) bool { return c.now.Get(file) == version })
	c.Differs = slices.AppendSeq(c.Differs, maps.Keys(c.ignored))
	return nil
}

// see adds to the working tree some files that a look passes over.
func (c *Check) see(ctx context.Context, files []string) (err error) {
	if len(files) > 0 {
		c.work.Store.Follow(files...)
		c.now, err = c.work.Store.Glance(ctx, files)
	}
	return err
}

// bareFolders lists those that a clone lacks since the tree has no file in them: those that the work made or emptied, and others.
func (c *Check) bareFolders() (own, unsure []string) {
	bare := func(changes []checkpoint.Change) (folders []string) {
		for _, made := range changes {
			isThere := made.IsFolder() && !made.Old.Exists() && c.now.Get(made.Path).Exists()
			if isThere && !c.now.Remakes(made.Path) && !slices.ContainsFunc(c.filesIn(made.Path), c.tree.holds) {
				folders = append(folders, made.Path)
			}
		}
		return folders
	}
	for _, piece := range c.work.Pieces {
		own, unsure = append(own, bare(piece.Own)...), append(unsure, bare(piece.Unsure)...)
	}
	changed := slices.Collect(maps.Keys(Net(c.work.Pieces)))
	for _, dir := range c.now.EmptyFolders() {
		switch {
		case c.tree.holds(path.Clean(dir)), c.tree.inSubmodule(c.tree.name(path.Clean(dir))), c.now.Remakes(dir):
		case slices.ContainsFunc(changed, func(file string) bool { return covers(dir, file) }):
			own = append(own, dir)
		default:
			unsure = append(unsure, dir)
		}
	}
	return own, unsure
}

// filesIn lists all that the working tree has below some folders.
func (c *Check) filesIn(folders ...string) (paths []string) {
	for _, dir := range folders {
		paths = append(paths, c.now.Below(dir)...)
	}
	return paths
}

// builtCode lists the code in folders of build output of which a text mentions both the folder and the file.
func (c *Check) builtCode(added mentions) []string {
	return added.among(c.outputIn(added.among(c.now.Remade()), plan.IsSource))
}

// lacking lists the code that the working tree has or had, and the tree of a check has not.
func (c *Check) lacking() []string {
	files := slices.Concat(c.Differs, slices.Collect(maps.Keys(Net(c.work.Pieces))))
	for name := range c.tree.changed {
		files = append(files, strings.TrimPrefix(name, c.work.Repo.Prefix()))
	}
	return slices.DeleteFunc(files, func(file string) bool {
		return c.tree.holds(file) || !plan.IsSource(file) || c.now.Remakes(file)
	})
}

// builtFrom lists the build output that is named after some files, and so could stand in for them.
func (c *Check) builtFrom(sources []string) []string {
	if len(sources) == 0 {
		return nil
	}
	stems := map[string]bool{}
	for _, file := range sources {
		stems[stemOf(file)] = true
	}
	return c.outputIn(c.now.Remade(), func(file string) bool { return stems[stemOf(file)] })
}

// outputIn lists the wanted files in those of some folders that hold build output.
func (c *Check) outputIn(folders []string, wanted func(file string) bool) (files []string) {
	for _, dir := range folders {
		if !c.work.Store.IsBuilt(dir) {
			continue
		}
		_ = fs.WalkDir(os.DirFS(c.work.Repo.Root), path.Clean(dir), func(file string, entry fs.DirEntry, err error) error {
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
func (c *Check) addedText(ctx context.Context) (mentions, error) {
	changes, err := c.work.Differ().ChangesIn(ctx, c.now, Scope{})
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
