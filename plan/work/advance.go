package work

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file brings the user's index along with a commit.

// emptyBlobs are what git add -N puts into the index, under either hash.
var emptyBlobs = text.Set(`e69de29bb2d1d6434b8b29ae775ad8c2e48c5391 473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813`)

// mayBeIntended reports whether a staged file looks like one of git add -N.
func mayBeIntended(staged repo.Difference) bool {
	return staged.Old == (repo.Entry{}) && emptyBlobs[staged.New.Blob]
}

// advance is a change of the user's index.
type advance struct {
	tree          *gitTree
	before, after entries
	replaced      []string        // the files whose staged versions had to give way
	intended      map[string]bool // the files that git add -N had put there
}

// advanceIndex makes to the user's index the changes that lead from a tree's commit to a later one, around
// what they have staged. Where the two collide the commit wins, and their version is kept. With onlyClean,
// such a file stays as it is instead.
func (t *gitTree) advanceIndex(ctx context.Context, committed []repo.Difference, onlyClean bool) (advance, error) {
	a := advance{tree: t, before: entries{}, after: entries{}, intended: map[string]bool{}}
	staged, err := t.readStaged(ctx)
	if err != nil {
		return a, err
	}
	theirs := entries{}
	for _, d := range staged {
		a.intended[d.Path] = mayBeIntended(d)
		if !mayBeIntended(d) {
			theirs[d.Path] = d.New
		}
	}
	merges := make([]entryMerge, len(committed))
	for i, d := range committed {
		merges[i] = entryMerge{base: d.Old, ours: d.New, onto: d.Old}
		if entry, isStaged := theirs[d.Path]; isStaged {
			merges[i].onto = entry
		}
	}
	if err := t.mergeEntries(ctx, merges); err != nil {
		return a, err
	}
	replaced := entries{}
	for i, d := range committed {
		m := merges[i]
		if !m.clean && onlyClean {
			continue
		}
		a.before[d.Path], a.after[d.Path] = m.onto, m.result
		if !m.clean {
			replaced.set(d.Path, m.onto)
		}
	}
	a.replaced = slices.Sorted(maps.Keys(replaced))
	if _, err := keepStaged(ctx, t.store, t.repo, "a commit", replaced); err != nil {
		return a, err
	}
	return a, t.writeIndex(ctx, a.after)
}

// takeBack gives the index the entries that it had, but for those that the user has staged anew since.
func (a advance) takeBack(ctx context.Context) error {
	staged, err := a.tree.readStaged(ctx)
	if err != nil {
		return err
	}
	back := entries{}
	var intended []string
	for _, d := range staged {
		if after, written := a.after[d.Path]; !written || after != d.New {
			continue
		}
		back[d.Path] = a.before[d.Path]
		if a.intended[d.Path] {
			intended = append(intended, ":(literal)"+d.Path)
		}
	}
	if err := a.tree.writeIndex(ctx, back); err != nil || len(intended) == 0 {
		return err
	}
	_, err = a.tree.repo.AsUser().Run(ctx, repo.Input(intended), "add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

// writeIndex puts some entries into the user's index, with the flags that their files had.
func (t *gitTree) writeIndex(ctx context.Context, wanted entries) error {
	flagged := map[string][]string{}
	for name, entry := range wanted {
		if flag := t.flags[name]; flag != "" && entry != (repo.Entry{}) {
			flagged[flag] = append(flagged[flag], name)
		}
	}
	git := t.repo.AsUser()
	err := wanted.write(ctx, git, t.idLength())
	for flag, names := range flagged {
		_, errFlag := git.Run(ctx, repo.Input(names), "update-index", flag, "-z", "--stdin")
		err = cmp.Or(err, errFlag)
	}
	return err
}

// keepStaged keeps versions that may be nowhere but in the index, and gives what it kept.
func keepStaged(ctx context.Context, store *checkpoint.Store, in *repo.Repo, by string, staged entries) (kept checkpoint.Kept, err error) {
	var blobs []string
	for _, entry := range staged {
		blobs = append(blobs, entry.Blob)
	}
	contents, err := readBlobs(ctx, in, blobs)
	if err != nil {
		return kept, err
	}
	var files []checkpoint.Change
	var data [][]byte
	for _, name := range slices.Sorted(maps.Keys(staged)) {
		entry := staged[name]
		if content := contents[entry.Blob].Data; content != nil && entry.Mode != gitlink {
			entry.Blob = checkpoint.Identify(content).String()
			files = append(files, checkpoint.Change{Path: name, Old: checkpoint.VersionOf(name, entry, checkpoint.Version{})})
			data = append(data, content)
		}
	}
	if err := store.Put(ctx, data...); err != nil {
		return kept, err
	}
	kept = checkpoint.NewKept(by+", from the index", in.Top(), files)
	return kept, store.Keep(ctx, kept)
}
