package work

import (
	"context"
	"slices"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/repo"
)

// This file tells what a pull or a checkout did to the files from what the run did.

// pulled gives, by path from the root, what a tree's commit has otherwise than an earlier one.
func pulled(ctx context.Context, in *repo.Repo, earlier checkpoint.Head, now checkpoint.Tree) map[string]repo.Difference {
	byPath := map[string]repo.Difference{}
	if earlier.Commit == now.Commit || now.Commit == "" {
		return byPath
	}
	differences, _ := in.History().Between(ctx, earlier.Commit, now.Commit) // without the earlier commit, none is known
	for _, d := range differences {
		byPath[strings.TrimPrefix(d.Path, in.Prefix())] = d
	}
	return byPath
}

// givenByGit lists the files that are as a new commit has them, and that an earlier one had otherwise.
func givenByGit(ctx context.Context, in *repo.Repo, earlier checkpoint.Head, now checkpoint.Tree) map[string]bool {
	given := map[string]bool{}
	for path, d := range pulled(ctx, in, earlier, now) {
		given[path] = now.Get(path).ID == checkpoint.ParseID(d.New.Blob)
	}
	return given
}

// IsInGit reports whether the user's own commits hold all the run's uncommitted files, as these were last seen.
func (w *Work) IsInGit(ctx context.Context) bool {
	now, err := w.Store.Last(ctx)
	files := w.UncommittedFiles()
	if err != nil || len(files) == 0 {
		return false
	}
	given := givenByGit(ctx, w.Repo, w.First.Head, now)
	return !slices.ContainsFunc(files, func(file string) bool { return !given[file] })
}

// lessPulled is a piece without the lines that a commit brought during its calls, unless they ran git themselves.
func (a attribution) lessPulled(ctx context.Context, piece state.Piece, calls state.Calls, now checkpoint.Tree) state.Piece {
	if runsGit(calls) {
		return piece
	}
	brought := pulled(ctx, a.work.Repo, calls.From.Head, now)
	less := func(changes []checkpoint.Change) (rest []checkpoint.Change) {
		for _, c := range changes {
			if d, wasPulled := brought[c.Path]; wasPulled {
				c.Old = a.afterPull(ctx, c.Old, c.New, d)
			}
			if c.Old != c.New {
				rest = append(rest, c)
			}
		}
		return rest
	}
	piece.Own, piece.Unsure = less(piece.Own), less(piece.Unsure)
	return piece
}

// doubtStaged makes unsure what some commands changed without naming it, if git's index has it just so or in conflict.
// A merge, a rebase or a checkout of one file leaves that, and HEAD need not have moved.
func (a attribution) doubtStaged(ctx context.Context, piece state.Piece, calls state.Calls) state.Piece {
	if len(piece.Own) == 0 || len(calls.Commands) == 0 || runsGit(calls) || !a.work.Repo.IsGit() {
		return piece
	}
	named := namedBy(calls.Commands, a.work.Repo.Root).among(piece.Own)
	unnamed := slices.DeleteFunc(checkpoint.Paths(checkpoint.OfFiles(piece.Own)), func(file string) bool {
		return named[file] || slices.Contains(calls.Edits, file)
	})
	if len(unnamed) == 0 {
		return piece
	}
	staged, conflicting := inIndex(ctx, a.work.Repo, unnamed)
	doubtful, own := state.Split(piece.Own, func(c checkpoint.Change) bool {
		id, isStaged := staged[c.Path]
		return conflicting[c.Path] || (isStaged && id == c.New.ID)
	})
	piece.Own, piece.Unsure = own, append(piece.Unsure, doubtful...)
	return piece
}

// inIndex gives the staged contents of some files, and those of them that are in conflict. Paths start at the root.
func inIndex(ctx context.Context, in *repo.Repo, files []string) (staged map[string]checkpoint.ID, conflicting map[string]bool) {
	args := []string{"--literal-pathspecs", "ls-files", "--stage", "-z", "--"}
	for _, file := range files {
		args = append(args, in.Prefix()+file)
	}
	out, _ := in.Inert().Run(ctx, "", args...) // without it, nothing is known to be staged
	staged, conflicting = map[string]checkpoint.ID{}, map[string]bool{}
	for _, record := range repo.Records(out) {
		about, name, _ := strings.Cut(record, "\t")
		file, fields := strings.TrimPrefix(name, in.Prefix()), strings.Fields(about)
		blob, stage := fields[1], fields[2]
		staged[file], conflicting[file] = checkpoint.ParseID(blob), stage != "0"
	}
	return staged, conflicting
}

func runsGit(calls state.Calls) bool {
	return slices.ContainsFunc(calls.Commands, func(command string) bool { return strings.Contains(command, "git ") })
}

// afterPull is a version with a commit's difference in it, or the same version if they collide.
func (a attribution) afterPull(ctx context.Context, old, now checkpoint.Version, d repo.Difference) checkpoint.Version {
	if old.ID == checkpoint.ParseID(d.Old.Blob) && now.ID == checkpoint.ParseID(d.New.Blob) {
		return now
	}
	base, errBase := a.work.Repo.Inert().Run(ctx, "", "cat-file", "blob", d.Old.Blob)
	theirs, errTheirs := a.work.Repo.Inert().Run(ctx, "", "cat-file", "blob", d.New.Blob)
	ours, errOurs := a.work.Store.Read(ctx, old)
	if errBase != nil || errTheirs != nil || errOurs != nil || !old.HasContent() {
		return old
	}
	merged, clean := mergeTexts(checkpoint.Content{Data: []byte(base)}, checkpoint.Content{Data: []byte(theirs)}, checkpoint.Content{Data: ours})
	if !clean {
		return old
	}
	if err := a.work.Store.Put(ctx, merged); err != nil {
		return old
	}
	return checkpoint.Version{ID: checkpoint.Identify(merged), Mode: old.Mode}
}
