package work

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file turns changes of files into changes of git's entries. Each function starts a fixed number of gits.

// Entangled names the files in which the work changed lines that the user had not committed.
type Entangled struct{ Paths []string }

func (e *Entangled) Error() string {
	return "the run's changes to " + text.Few(e.Paths) + " build on changes of yours that are not committed"
}

// stage gives the entries by which a tree gains some changes, and nothing else that is in those files. Some
// files go in whole. So do those that cannot be parted from what is around them, which it lists.
func (t *gitTree) stage(ctx context.Context, changes []checkpoint.Change, whole map[string]bool) (staged entries, entangled []string, err error) {
	moves, err := t.store.Moves(ctx, changes)
	if err != nil {
		return nil, nil, err
	}
	prefix := t.repo.Prefix()
	olds, news := map[string]checkpoint.Version{}, map[string]checkpoint.Version{}
	for _, m := range moves {
		if m.New.Exists() {
			news[prefix+m.Path] = m.New
		}
		if (m.New.Exists() || t.holds(m.OldPath)) && m.Old.HasContent() && t.at(prefix+m.OldPath).Blob != m.Old.ID.String() {
			olds[prefix+m.OldPath] = m.Old
		}
	}
	bases, err := t.toGit(ctx, olds)
	if err != nil {
		return nil, nil, err
	}
	ours, err := t.toGit(ctx, news)
	if err != nil {
		return nil, nil, err
	}
	merges := make([]entryMerge, len(moves))
	for i, m := range moves {
		e := entryMerge{ours: ours[prefix+m.Path], onto: cmp.Or(t.at(prefix+m.OldPath), t.at(prefix+m.Path))}
		if m.Old.Exists() {
			e.base = cmp.Or(bases[prefix+m.OldPath], e.onto)
			if m.Old.GitMode() == m.New.GitMode() {
				e.base.Mode = e.ours.Mode
			}
		}
		merges[i] = e
	}
	if err := t.mergeEntries(ctx, merges); err != nil {
		return nil, nil, err
	}
	staged = entries{}
	for i, m := range moves {
		result := merges[i].result
		if !merges[i].clean && !whole[m.Path] {
			entangled = append(entangled, m.Path)
		}
		if !merges[i].clean || whole[m.Path] {
			result = merges[i].ours
		}
		staged[prefix+m.OldPath] = repo.Entry{}
		staged[prefix+m.Path] = result
	}
	maps.DeleteFunc(staged, func(name string, entry repo.Entry) bool { return t.at(name) == entry })
	return staged, entangled, nil
}

// toGit stores versions as git add would onto a tree: through the filters of their paths, and with the modes that its settings give.
func (t *gitTree) toGit(ctx context.Context, versions map[string]checkpoint.Version) (entries, error) {
	if len(versions) == 0 {
		return nil, nil
	}
	names, stored := slices.Sorted(maps.Keys(versions)), entries{}
	err := scratch(func(dir string) error {
		var files []checkpoint.Change
		held := entries{}
		for _, name := range names {
			files = append(files, checkpoint.Change{Path: name, New: versions[name]})
			held.set(name, t.at(name))
		}
		tree := filepath.Join(dir, "tree")
		if left, err := t.store.Write(ctx, tree, files); err != nil {
			return err
		} else if len(left) > 0 {
			return fmt.Errorf("%s is too large to copy, or cannot be read; leave it out with --without, and commit it yourself", text.Few(left))
		}
		t.copyAttributes(tree, names)
		git := t.repo.AsUser().WithIndex(filepath.Join(dir, "index")).WithFiles(ctx, tree)
		if err := held.write(ctx, git, 0); err != nil {
			return err
		}
		if _, err := git.Run(ctx, repo.Input(names), "update-index", "--add", "-z", "--stdin"); err != nil {
			return err
		}
		added, _, err := listIndex(ctx, git)
		for _, file := range added {
			stored[file.name] = file.Entry
		}
		return err
	})
	return stored, err
}

// copyAttributes gives a folder the working tree's .gitattributes that bear on some files, unless it has its own.
func (t *gitTree) copyAttributes(to string, names []string) {
	copied := map[string]bool{}
	for _, name := range names {
		for dir := path.Dir(name); !copied[dir]; dir = path.Dir(dir) {
			copied[dir] = true
			file := path.Join(dir, ".gitattributes")
			if data, err := os.ReadFile(filepath.Join(t.repo.Top(), file)); err == nil && !slices.Contains(names, file) {
				_ = os.WriteFile(filepath.Join(to, file), data, 0o600) // the folder has just taken the files beside it
			}
		}
	}
}

// entryMerge makes the change from base to ours to another version of a file. Where they collide, ours wins.
type entryMerge struct {
	base, ours, onto repo.Entry

	result repo.Entry
	clean  bool
}

// settle gives the result if it takes no reading of the contents.
func (m *entryMerge) settle() (settled bool) {
	var none repo.Entry
	m.result = m.ours
	switch {
	case m.ours == none:
		m.clean = m.onto == none || m.onto.Blob == m.base.Blob
		return true
	case m.onto == none:
		m.clean = m.base == none
		return true
	case m.base == none:
		m.clean = m.onto.Blob == m.ours.Blob
		return true
	case m.base.Mode == m.ours.Mode:
		m.result.Mode = m.onto.Mode
	}
	if m.ours.Blob == m.base.Blob {
		m.result.Blob = m.onto.Blob
	}
	m.clean = m.ours.Blob == m.base.Blob || m.onto.Blob == m.base.Blob || m.onto.Blob == m.ours.Blob
	return m.clean
}

func (t *gitTree) mergeEntries(ctx context.Context, merges []entryMerge) error {
	var open []*entryMerge
	var blobs []string
	for i := range merges {
		if m := &merges[i]; !m.settle() {
			open, blobs = append(open, m), append(blobs, m.base.Blob, m.ours.Blob, m.onto.Blob)
		}
	}
	if len(open) == 0 {
		return nil
	}
	contents, err := readBlobs(ctx, t.repo, blobs)
	if err != nil {
		return err
	}
	return scratch(func(dir string) error {
		var files strings.Builder
		for i, m := range open {
			var merged []byte
			if merged, m.clean = mergeTexts(contents[m.base.Blob], contents[m.ours.Blob], contents[m.onto.Blob]); merged == nil {
				merged = contents[m.ours.Blob].Data
			}
			file := filepath.Join(dir, strconv.Itoa(i))
			if err := os.WriteFile(file, merged, 0o600); err != nil {
				return err
			}
			fmt.Fprintln(&files, file)
		}
		out, err := t.repo.AsUser().Run(ctx, files.String(), "hash-object", "-w", "--no-filters", "--stdin-paths")
		for i, blob := range strings.Fields(out) {
			open[i].result.Blob = blob
		}
		return err
	})
}

// readBlobs reads contents as the user's repository stores them.
func readBlobs(ctx context.Context, in *repo.Repo, blobs []string) (map[string]checkpoint.Content, error) {
	contents := map[string]checkpoint.Content{}
	if len(blobs) == 0 {
		return contents, nil
	}
	rest, err := in.AsUser().Run(ctx, strings.Join(blobs, "\n")+"\n", "cat-file", "--batch=%(objectname) %(objectsize)")
	for rest != "" {
		var header, blob string
		var size int
		header, rest, _ = strings.Cut(rest, "\n")
		if n, _ := fmt.Sscan(header, &blob, &size); n == 2 {
			contents[blob] = checkpoint.Content{Data: append([]byte{}, rest[:size]...), Size: int64(size)}
			rest = rest[size+1:]
		}
	}
	return contents, err
}
