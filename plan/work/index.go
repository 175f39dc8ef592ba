package work

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file reads and writes git's index, with the user's own git. Paths start at the top of the repository.

const gitlink = "160000"

// entries are files as git holds them. A zero entry says that there is none.
type entries map[string]repo.Entry

// listed is a file in an index.
type listed struct {
	name string
	repo.Entry
}

// gitTree is a tree that could be committed: a commit's, with some files changed.
type gitTree struct {
	repo   *repo.Repo
	store  *checkpoint.Store
	commit string // "" before the first
	// index is the user's as it was first read, by name. unstaged is what the commit has otherwise.
	index    []listed
	unstaged entries
	// changed is what the tree has otherwise than the commit.
	changed entries
	// flags has the option of update-index that marks a file as one that git does not look at.
	flags map[string]string

	staged      []repo.Difference // from the commit to the user's index
	stagedStamp string
}

// readTree gives the tree of a commit. It reads the index, which is quicker and has the flags.
func readTree(ctx context.Context, in *repo.Repo, store *checkpoint.Store, commit string) (*gitTree, error) {
	t := &gitTree{repo: in, store: store, commit: commit, unstaged: entries{}, changed: entries{}}
	for try := 0; t.stagedStamp != stampOf(in.IndexFile()); try++ {
		if try == 5 {
			return nil, errors.New("another git command keeps changing the index; try again when it is done")
		}
		if _, err := t.readStaged(ctx); err != nil {
			return nil, err
		}
		var err error
		if t.index, t.flags, err = listIndex(ctx, in.AsUser()); err != nil {
			return nil, err
		}
	}
	for _, d := range t.staged {
		t.unstaged[d.Path] = d.Old
	}
	return t, nil
}

func stampOf(file string) string {
	info, err := os.Stat(file)
	if err != nil {
		return "none"
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// readStaged gives what the user's index has otherwise than the commit. It asks git only if the index has changed.
func (t *gitTree) readStaged(ctx context.Context) ([]repo.Difference, error) {
	stamp := stampOf(t.repo.IndexFile())
	if stamp == t.stagedStamp {
		return t.staged, nil
	}
	commit, err := t.repo.History().OrEmptyTree(ctx, t.commit)
	if err != nil {
		return nil, err
	}
	out, err := t.repo.AsUser().Run(ctx, "", "diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none", commit)
	if err != nil {
		return nil, err
	}
	t.staged, t.stagedStamp = repo.Differences(out), stamp
	return t.staged, nil
}

func listIndex(ctx context.Context, git repo.UserGit) (files []listed, flags map[string]string, err error) {
	out, err := git.Run(ctx, "", "ls-files", "--stage", "-v", "-z")
	records := repo.Records(out)
	files, flags = make([]listed, 0, len(records)), map[string]string{}
	for _, record := range records {
		about, name, _ := strings.Cut(record, "\t")
		switch tag := about[0]; {
		case !strings.HasSuffix(about, " 0"):
			return nil, nil, fmt.Errorf("%s has a conflict that is not resolved; resolve it and 'git add' it first", text.Line(name))
		case tag == 'S' || tag == 's':
			flags[name] = "--skip-worktree"
		case tag == 'h':
			flags[name] = "--assume-unchanged"
		}
		files = append(files, listed{name, repo.Entry{Mode: about[2:8], Blob: about[9 : len(about)-2]}})
	}
	return files, flags, err
}

func (e entries) set(name string, entry repo.Entry) {
	if entry == (repo.Entry{}) {
		delete(e, name)
	} else {
		e[name] = entry
	}
}

// name spells a path from the root as git does, from the top.
func (t *gitTree) name(file string) string { return t.repo.Prefix() + file }

// inCommit gives a file as the commit has it.
func (t *gitTree) inCommit(name string) repo.Entry {
	if entry, differs := t.unstaged[name]; differs {
		return entry
	}
	at, found := slices.BinarySearchFunc(t.index, name, func(file listed, name string) int { return strings.Compare(file.name, name) })
	if !found {
		return repo.Entry{}
	}
	return t.index[at].Entry
}

// at gives a file as the tree has it.
func (t *gitTree) at(name string) repo.Entry {
	if entry, differs := t.changed[name]; differs {
		return entry
	}
	return t.inCommit(name)
}

// names lists the tree's files, in no order.
func (t *gitTree) names(yield func(string) bool) {
	others := maps.Clone(t.unstaged)
	maps.Copy(others, t.changed)
	for _, file := range t.index {
		if _, differs := others[file.name]; !differs && !yield(file.name) {
			return
		}
	}
	for name, entry := range others {
		if entry != (repo.Entry{}) && !yield(name) {
			return
		}
	}
}

// differences lead from the commit to the tree.
func (t *gitTree) differences() (all []repo.Difference) {
	for name, entry := range t.changed {
		if old := t.inCommit(name); old != entry {
			all = append(all, repo.Difference{Path: name, OldPath: name, Old: old, New: entry})
		}
	}
	return all
}

// entry gives a file by its path from the root.
func (t *gitTree) entry(file string) repo.Entry { return t.at(t.name(file)) }

// holds reports whether the tree has a file, by its path from the root.
func (t *gitTree) holds(file string) bool { return t.entry(file) != repo.Entry{} }

// write puts some entries into an index.
func (e entries) write(ctx context.Context, git repo.UserGit, idLength int) error {
	if len(e) == 0 {
		return nil
	}
	var removals, others strings.Builder
	for _, name := range slices.Sorted(maps.Keys(e)) {
		if file := e[name]; file == (repo.Entry{}) {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", strings.Repeat("0", idLength), name)
		} else {
			fmt.Fprintf(&others, "%s %s\t%s\x00", file.Mode, file.Blob, name)
		}
	}
	_, err := git.Run(ctx, removals.String()+others.String(), "update-index", "-z", "--index-info")
	return err
}

// idLength is that of the repository's ids, in hexadecimal.
func (t *gitTree) idLength() int {
	length := len(t.commit)
	for _, d := range t.staged {
		length = max(length, len(d.New.Blob))
	}
	for _, entry := range t.changed {
		length = max(length, len(entry.Blob))
	}
	return length
}

// scratch calls use with an empty folder, which is then deleted.
func scratch(use func(dir string) error) error {
	dir, err := os.MkdirTemp("", "ultraplan-git-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return use(dir)
}

// inIndex calls use with git on a private index that holds the commit with some changes. That starts as a
// copy of the user's, so that git need not read every file again, and a sparse checkout stays one.
func (t *gitTree) inIndex(ctx context.Context, changes entries, use func(git repo.UserGit) error) error {
	return scratch(func(dir string) error {
		file, stamp := filepath.Join(dir, "index"), stampOf(t.repo.IndexFile())
		if err := t.copyIndex(dir); err != nil {
			return err
		}
		staged, err := t.readStaged(ctx)
		if err != nil {
			return err
		}
		if stamp != stampOf(t.repo.IndexFile()) {
			return errors.New("another git command has changed the index just now; try again")
		}
		wanted := entries{}
		for _, d := range staged {
			wanted[d.Path] = d.Old
		}
		maps.Copy(wanted, changes)
		for _, d := range staged {
			if wanted[d.Path] == d.New && !mayBeIntended(d) {
				delete(wanted, d.Path)
			}
		}
		git := t.repo.AsUser().WithIndex(file)
		if err := wanted.write(ctx, git, t.idLength()); err != nil {
			return err
		}
		return use(git)
	})
}

// copyIndex copies the user's index, if there is one, into a folder. It keeps the time, by which git knows which entries to doubt.
func (t *gitTree) copyIndex(dir string) error {
	err := disk.At(dir).Do(false, func(root *os.Root) error {
		return disk.Copy(t.repo.IndexFile(), root, "index", func(link string) string { return link })
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// id has git write the tree.
func (t *gitTree) id(ctx context.Context) (id string, err error) {
	if len(t.changed) == 0 && t.commit != "" {
		id, err = t.repo.AsUser().Run(ctx, "", "rev-parse", t.commit+"^{tree}")
		return strings.TrimSpace(id), err
	}
	err = t.inIndex(ctx, t.changed, func(git repo.UserGit) error {
		id, err = git.Run(ctx, "", "write-tree")
		return err
	})
	return strings.TrimSpace(id), err
}
