package work

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
)

// This file finds the changes that take the user's uncommitted work along, though they merge cleanly.

// movesOfUncommitted lists the files of some changes that gain a line which another lost, and no commit holds.
func (d draft) movesOfUncommitted(ctx context.Context, changes []checkpoint.Change) (files []string, err error) {
	isLost, err := d.uncommittedLinesLost(ctx)
	if err != nil || len(isLost) == 0 {
		return nil, err
	}
	contents, err := d.contentsOf(ctx, changes)
	for _, c := range changes {
		if slices.ContainsFunc(linesOnlyIn(contents[c.New.ID], contents[c.Old.ID]), func(line string) bool { return isLost[line] }) {
			files = append(files, c.Path)
		}
	}
	return files, err
}

// uncommittedLinesLost gives the lines that the run took out of their files since its last commit, and that no commit holds there.
func (d draft) uncommittedLinesLost(ctx context.Context) (map[string]bool, error) {
	pieces := d.work.Pieces
	if len(d.work.Commits) > 0 {
		pieces = d.work.Uncommitted
	}
	inCommit := func(file string) string { return d.tree.inCommit(d.tree.name(file)).Blob }
	var dirty []checkpoint.Change
	var blobs []string
	for file, c := range Net(pieces) {
		if c.Old.HasContent() && checkpoint.ParseID(inCommit(file)) != c.Old.ID {
			dirty, blobs = append(dirty, c), append(blobs, inCommit(file))
		}
	}
	if len(dirty) == 0 {
		return nil, nil
	}
	contents, errNow := d.contentsOf(ctx, dirty)
	committed, errHeld := readBlobs(ctx, d.work.Repo, slices.DeleteFunc(blobs, func(blob string) bool { return blob == "" }))
	var lost []string
	for _, c := range dirty {
		lost = append(lost, linesOnlyIn(contents[c.Old.ID], contents[c.New.ID], committed[inCommit(c.Path)])...)
	}
	return setOf(lost), cmp.Or(errNow, errHeld)
}

// contentsOf reads both versions of some changes.
func (d draft) contentsOf(ctx context.Context, changes []checkpoint.Change) (map[checkpoint.ID]checkpoint.Content, error) {
	var versions []checkpoint.Version
	for _, c := range changes {
		versions = append(versions, c.Old, c.New)
	}
	return d.work.Store.Contents(ctx, versions...)
}

// linesOnlyIn lists the lines of a text that some others lack. Each is only its words, and short ones are left out.
func linesOnlyIn(one checkpoint.Content, others ...checkpoint.Content) []string {
	const shortest = 8
	linesOf := func(content checkpoint.Content) (lines []string) {
		for line := range strings.Lines(string(content.Data)) {
			lines = append(lines, strings.Join(word().FindAllString(line, -1), " "))
		}
		return lines
	}
	var elsewhere []string
	for _, other := range others {
		elsewhere = append(elsewhere, linesOf(other)...)
	}
	known := setOf(elsewhere)
	return slices.DeleteFunc(linesOf(one), func(line string) bool { return len(line) < shortest || known[line] })
}

// copiesOfUncommitted lists the new files among some changes that are copies of what a tree has, and no commit holds.
func (d draft) copiesOfUncommitted(from checkpoint.Tree, changes []checkpoint.Change) (copies []string) {
	created := map[checkpoint.ID]string{}
	for _, c := range changes {
		if !c.Old.Exists() && c.New.HasContent() && !emptyBlobs[c.New.ID.String()] {
			created[c.New.ID] = c.Path
		}
	}
	if len(created) == 0 {
		return nil
	}
	for _, c := range checkpoint.OfFiles(from.Uncommitted()) {
		if file, isCopied := created[c.Old.ID]; isCopied && checkpoint.ParseID(d.tree.entry(c.Path).Blob) != c.Old.ID {
			copies = append(copies, file)
		}
	}
	return copies
}

// noLongerTracked lists the files of some changes that stay, and whose removal the user has staged.
func (d draft) noLongerTracked(changes []checkpoint.Change) (files []string) {
	for _, staged := range d.tree.staged {
		if staged.New != (repo.Entry{}) {
			continue
		}
		if at := slices.IndexFunc(changes, func(c checkpoint.Change) bool { return d.tree.name(c.Path) == staged.Path }); at >= 0 && changes[at].New.Exists() {
			files = append(files, changes[at].Path)
		}
	}
	return files
}
