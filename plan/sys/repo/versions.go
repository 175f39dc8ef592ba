package repo

import (
	"context"
	"strconv"
	"strings"
)

// This file says what commits hold.

// Prefix is the root as git spells it, with a final slash, or "" at the top and outside git.
func (r *Repo) Prefix() string { return r.prefix }

// Top is the folder that holds .git, or "" outside git.
func (r *Repo) Top() string { return r.top }

// Head gives the branch, "" if there is none, and the commit, "" before the first.
func (r *Repo) Head(ctx context.Context) (branch, commit string, err error) {
	if !r.IsGit() {
		return "", "", nil
	}
	out, err := r.run(ctx, maxFile, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
	commit, ref, _ := strings.Cut(out, "\n")
	if err != nil { // there is no commit yet, or else this fails too
		ref, err = r.run(ctx, maxFile, "symbolic-ref", "HEAD")
	}
	ref, _, _ = strings.Cut(ref, "\n")
	if branch, attached := strings.CutPrefix(ref, "refs/heads/"); attached {
		return branch, commit, err
	}
	return "", commit, err
}

// Descends reports whether a commit is the other or follows from it. Both are full ids.
func (h History) Descends(ctx context.Context, commit, from string) bool {
	_, err := h.repo.run(ctx, maxFile, "merge-base", "--is-ancestor", "--end-of-options", from, commit)
	return err == nil
}

// Entry is a file as git holds it, after its filters. The zero value is none.
type Entry struct{ Mode, Blob string }

// Difference is a file that two trees hold differently.
type Difference struct {
	// OldPath differs from Path only for a rename.
	Path, OldPath string
	Old, New      Entry
}

// Differences reads what a diff printed with --raw and -z.
func Differences(out string) (all []Difference) {
	entry := func(mode, blob string) Entry {
		if mode == "000000" {
			return Entry{}
		}
		return Entry{mode, blob}
	}
	for rest := Records(out); len(rest) >= 2; {
		fields := strings.Fields(rest[0][1:])
		d := Difference{Path: rest[1], OldPath: rest[1], Old: entry(fields[0], fields[2]), New: entry(fields[1], fields[3])}
		rest = rest[2:]
		if fields[4][0] == 'R' {
			d.Path, rest = rest[0], rest[1:]
		}
		all = append(all, d)
	}
	return all
}

// Between lists the files that differ between two commits, with paths from the top. With no
// first commit, it lists all that the second holds.
func (h History) Between(ctx context.Context, from, to string) ([]Difference, error) {
	from, err := h.OrEmptyTree(ctx, from)
	if err != nil {
		return nil, err
	}
	git := h.repo.Inert()
	git.env = append(git.env, "GIT_INDEX_FILE=") // git would read all of it for nothing
	out, err := git.Run(ctx, "", "diff-tree", "-r", "-z", "--no-renames", "--end-of-options", from, to)
	return Differences(out), err
}

// OrEmptyTree gives a commit as it is, and for "" the id of the tree that holds nothing.
func (h History) OrEmptyTree(ctx context.Context, commit string) (string, error) {
	if commit != "" {
		return commit, nil
	}
	empty, err := h.repo.Inert().Run(ctx, "", "hash-object", "-t", "tree", "--stdin")
	return strings.TrimSpace(empty), err
}

// Blob is a file of a commit.
type Blob struct {
	ID   string
	Size int64
	// Untouched means that the index shows the file to be as it was checked out, and that no filter has a say in it.
	// Its bytes are then the blob's if the sizes agree.
	Untouched bool
}

// Blobs lists the files that a commit holds, with paths from the root. It reads none of the working tree's.
func (h History) Blobs(ctx context.Context, commit string) (map[string]Blob, error) {
	listed, err := h.repo.run(ctx, 1<<30, "ls-tree", "-r", "-z", "--long", "--end-of-options", commit, h.repo.pathspec("."))
	if err != nil {
		return nil, err
	}
	untouched, err := h.untouched(ctx, commit)
	if err != nil {
		return nil, err
	}
	blobs := make(map[string]Blob, strings.Count(listed, "\x00"))
	for record := range strings.SplitSeq(listed, "\x00") {
		about, name, _ := strings.Cut(record, "\t")
		if _, about, isBlob := strings.Cut(about, " blob "); isBlob {
			id, size, _ := strings.Cut(about, " ")
			blob := Blob{ID: id, Untouched: untouched[name]}
			blob.Size, _ = strconv.ParseInt(strings.TrimSpace(size), 10, 64) // git prints BAD for one that a partial clone lacks
			blobs[strings.TrimPrefix(name, h.repo.prefix)] = blob
		}
	}
	return blobs, nil
}

// untouched lists the files that git knows to be as a commit has them, with no filter or flag in between.
func (h History) untouched(ctx context.Context, commit string) (map[string]bool, error) {
	changed, err := h.repo.run(ctx, 1<<30, "diff-index", "-z", "--name-only", "--no-renames", "--end-of-options", commit)
	if err != nil {
		return nil, err
	}
	unfiltered, err := h.repo.run(ctx, 1<<30, "ls-files", "-z", "-v", "--", ":(top,attr:!filter !working-tree-encoding)")
	untouched := make(map[string]bool, strings.Count(unfiltered, "\x00"))
	for record := range strings.SplitSeq(unfiltered, "\x00") {
		if name, isPlain := strings.CutPrefix(record, "H "); isPlain {
			untouched[name] = true
		}
	}
	for _, name := range Records(changed) {
		delete(untouched, name)
	}
	return untouched, err
}
