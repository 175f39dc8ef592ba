package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/repo"
)

// staged is a file as git holds it, after its filters. The zero value is none.
type staged struct{ mode, blob string }

// index maps paths from the top of the repository.
type index map[string]staged

const gitlink = "160000"

// readIndex leaves out the files that have a conflict.
func readIndex(ctx context.Context, git repo.UserGit) (index, error) {
	out, err := git.Run(ctx, "", "ls-files", "--stage", "-z")
	files := index{}
	for record := range strings.SplitSeq(out, "\x00") {
		about, name, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(about); len(fields) == 3 && fields[2] == "0" {
			files[name] = staged{fields[0], fields[1]}
		}
	}
	return files, err
}

// writeIndex changes some entries of an index that held before.
func writeIndex(ctx context.Context, git repo.UserGit, before, changed index) error {
	var removals, others strings.Builder
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		if file := changed[name]; file == (staged{}) {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", before[name].blob, name)
		} else {
			fmt.Fprintf(&others, "%s %s\t%s\x00", file.mode, file.blob, name)
		}
	}
	_, err := git.Run(ctx, removals.String()+others.String(), "update-index", "-z", "--index-info")
	return err
}

// resetIndex makes the private index hold HEAD. It starts as a copy of the user's,
// so that git need not read every file again, and a sparse checkout stays one.
func (c *committer) resetIndex(ctx context.Context) (index, error) {
	_, commit, err := c.repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	return c.resetIndexTo(ctx, commit)
}

func (c *committer) resetIndexTo(ctx context.Context, commit string) (index, error) {
	if data, err := os.ReadFile(filepath.Join(c.gitDir, "index")); err == nil {
		if err := os.WriteFile(c.private.Index, data, 0o600); err != nil {
			return nil, err
		}
	}
	reset := []string{"read-tree", "--reset", commit}
	if commit == "" {
		reset = []string{"read-tree", "--empty"}
	}
	if _, err := c.private.Run(ctx, "", reset...); err != nil {
		return nil, err
	}
	return readIndex(ctx, c.private)
}

// stage makes a part's changes to the private index, and to head, which lists it. It
// gives the paths that changed, and those that belong to another repository.
func (c *committer) stage(ctx context.Context, part Part, head index) (paths, nested []string, err error) {
	b := c.newBatch()
	changes, err := b.changes(part.From, part.To)
	if err == nil {
		changes, err = b.withRenames(ctx, changes)
	}
	if err != nil {
		return nil, nil, err
	}
	held := maps.Clone(head)
	changed := index{}
	var entangled []string
	for _, change := range changes {
		oldName, name := c.repo.Prefix()+change.OldPath, c.repo.Prefix()+change.Path
		if c.isNested(change.OldPath, held) {
			nested = append(nested, change.OldPath)
			oldName, change.Old = name, Version{}
		}
		if c.isNested(change.Path, held) {
			nested = append(nested, change.Path)
			name, change.New = oldName, Version{}
		}
		if !change.Old.Exists() && !change.New.Exists() {
			continue
		}
		if !change.New.Exists() { // whatever it held, which spares a process for each file of a deleted library
			changed[oldName] = staged{}
			continue
		}
		old, errOld := c.toGit(ctx, oldName, change.Old)
		now, errNew := c.toGit(ctx, name, change.New)
		if err := cmp.Or(errOld, errNew); err != nil {
			return nil, nil, err
		}
		merged, clean, err := c.merge(ctx, old, now, cmp.Or(held[oldName], held[name]))
		if err != nil {
			return nil, nil, err
		}
		if !clean {
			merged, entangled = now, append(entangled, change.Path)
		}
		changed[oldName] = staged{}
		changed[name] = merged
	}
	if len(entangled) > 0 && !c.options.WholeFiles {
		return nil, nil, &Entangled{entangled}
	}
	maps.DeleteFunc(changed, func(name string, file staged) bool { return held[name] == file })
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		paths = append(paths, strings.TrimPrefix(name, c.repo.Prefix()))
	}
	maps.Copy(head, changed)
	return paths, nested, writeIndex(ctx, c.private, held, changed)
}

func (c *committer) isNested(name string, head index) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(c.repo.Root, dir, ".git")); err == nil || head[c.repo.Prefix()+dir].mode == gitlink {
			return true
		}
	}
	return false
}

// toGit stores a version as git add would, through the filters of its path.
func (c *committer) toGit(ctx context.Context, name string, version Version) (staged, error) {
	if !version.Exists() {
		return staged{}, nil
	}
	data, err := c.Content(ctx, version.ID)
	if err != nil {
		return staged{}, err
	}
	filters := "--path=" + name
	if version.IsLink() {
		filters = "--no-filters"
	}
	blob, err := c.writeBlob(ctx, data, filters)
	return staged{version.GitMode(), blob}, err
}

func (c *committer) writeBlob(ctx context.Context, data []byte, filters string) (string, error) {
	blob, err := c.user.Run(ctx, string(data), "hash-object", "-w", "--stdin", filters)
	return strings.TrimSpace(blob), err
}

// merge makes the change from old to now to another version of the file.
func (c *committer) merge(ctx context.Context, old, now, onto staged) (merged staged, clean bool, err error) {
	none := staged{}
	switch {
	case now == none:
		return none, onto == none || onto.blob == old.blob, nil
	case onto == none:
		return now, old == none, nil
	case old == none:
		return now, onto.blob == now.blob, nil
	}
	merged.mode = onto.mode
	if old.mode != now.mode {
		merged.mode = now.mode
	}
	read := func(blob string) ([]byte, error) {
		data, err := c.user.Run(ctx, "", "cat-file", "blob", blob)
		return []byte(data), err
	}
	write := func(data []byte) (string, error) { return c.writeBlob(ctx, data, "--no-filters") }
	merged.blob, clean, err = mergeContents(old.blob, now.blob, onto.blob, read, write)
	return merged, clean, err
}

// advanceUserIndex makes a commit's changes to the user's index, around what they
// had staged. Where the two collide, what they staged stays as it is.
func (c *committer) advanceUserIndex(ctx context.Context, before, after index) error {
	held, err := readIndex(ctx, c.user)
	if err != nil {
		return err
	}
	changed := index{}
	for _, files := range []index{before, after} {
		for name := range files {
			if _, done := changed[name]; done || before[name] == after[name] {
				continue
			}
			merged, clean, err := c.merge(ctx, before[name], after[name], held[name])
			if err != nil {
				return err
			}
			if clean && merged != held[name] {
				changed[name] = merged
			}
		}
	}
	if err := writeIndex(ctx, c.user, held, changed); err != nil {
		return fmt.Errorf("the commit is made, but the index still shows the files as they were; git reset them: %w", err)
	}
	return nil
}
