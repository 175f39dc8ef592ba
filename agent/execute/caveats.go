package execute

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/agent/verify"
	"ultraplan/plan"
	source "ultraplan/plan/code"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/work"
)

// This file finds the caveats that need no command to be run.

func readerOf(ctx context.Context, store *checkpoint.Store, tree checkpoint.Tree) verify.Tree {
	read := map[string][]byte{}
	return func(path string) []byte {
		if _, known := read[path]; !known {
			read[path], _ = store.Read(ctx, tree.Get(path)) // most names that are tried are no files
		}
		return read[path]
	}
}

// proofChange gives some changes in the terms of package verify. It leaves out ignored data.
func proofChange(ctx context.Context, w *work.Work, changes work.Changes) (verify.Change, error) {
	c := verify.Change{
		Before: readerOf(ctx, w.Store, changes.From), After: readerOf(ctx, w.Store, changes.To),
		Commands: plan.Parse(w.Origin.Text).Without(w.Origin.Lacking).Verification.Commands, Planned: w.IsPlanned, Uses: map[string]verify.Use{},
	}
	var versions []checkpoint.Version
	for _, f := range changes.Files {
		versions = append(versions, f.Old, f.New)
	}
	contents, err := w.Store.Contents(ctx, versions...)
	for _, f := range changes.Files {
		var file verify.File
		if f.Old.Exists() {
			file.OldPath, file.Old = f.OldPath, contents[f.Old.ID].Data
		}
		if f.New.Exists() {
			file.Path, file.New = f.Path, contents[f.New.ID].Data
		}
		if !isData(f) {
			c.Files = append(c.Files, file)
		}
		c.Uses[f.Path] = useOf(ctx, w, f)
	}
	return c, err
}

// useOf finds what names a file of data, or one of code that only its folder makes a test.
func useOf(ctx context.Context, w *work.Work, f work.File) verify.Use {
	name, extension := path.Base(f.Path), path.Ext(f.Path)
	isFixture := source.IsTest(f.Path) && !source.IsTest(name) && source.IsCodeExtension(extension)
	holdsData := extension == ".txt" || (source.KindOf(f.Path) == source.Settings && f.Old.Exists())
	isInDoubt := isFixture || (holdsData && !source.IsTest(f.Path))
	if f.Ignored || !isInDoubt {
		return 0
	}
	pattern := regexp.QuoteMeta(name)
	if isFixture {
		pattern = regexp.QuoteMeta(path.Base(path.Dir(f.Path))) + `([./]| import )` + regexp.QuoteMeta(strings.TrimSuffix(name, extension))
	}
	found, _ := w.Repo.Inert().Run(ctx, "", "grep", "--untracked", "-l", "-z", "-E", "-e", pattern) // it fails if it finds none
	users := repo.Records(found)
	switch {
	case slices.ContainsFunc(users, func(file string) bool { return source.KindOf(file) == source.Program && !source.IsTest(file) }):
		return verify.ByProgram
	case slices.ContainsFunc(users, source.IsTest):
		return verify.ByTests
	}
	return 0
}

// isData reports whether git ignores a file that the plan does not name, and that is no text.
func isData(f work.File) bool { return f.Ignored && f.Binary && !f.Planned }

// hiddenFromOldFailures has a caveat if tests that count as old failures may only lack a file that the sandbox hides.
func (vr *verifier) hiddenFromOldFailures(ctx context.Context, v *state.Verification) []state.Caveat {
	box := vr.shell.box.Load()
	if box == nil || !v.Sandboxed || !v.Passed() || v.Verified() {
		return nil
	}
	var hidden []string
	for file := range box.Hidden(ctx) {
		if name, inside := disk.Within(vr.repo.Root, file); inside {
			hidden = append(hidden, name)
		}
	}
	if len(hidden) == 0 {
		return nil
	}
	slices.Sort(hidden)
	message := "the old failures were seen only in the sandbox, which hides " + text.Few(hidden) +
		"; if those tests pass for you, verify again with --reach ./" + hidden[0] + ", or outside it"
	return []state.Caveat{{Kind: state.TestsNotRun, Message: message}}
}

// caveats are those of a verification of a tree, the gravest first.
func (vr *verifier) caveats(ctx context.Context, tree checkpoint.Tree, v *state.Verification) []state.Caveat {
	w := vr.work()
	found, err := fileCaveats(ctx, w, tree, v)
	if err != nil {
		found = append(found, state.Caveat{Kind: state.TreeWasMoved, Message: "the change could not be searched for weakened tests: " + err.Error()})
	}
	if job := vr.prover.job; job.Headless && !job.provesUnasked() { // nobody waits, and no proof will compare the tests
		found = append(found, vr.oldFailures.newSkips(ctx, v)...)
	}
	found = append(found, vr.hiddenFromOldFailures(ctx, v)...)
	for _, step := range vr.status.snapshot().Steps {
		if step.State == Skipped {
			found = append(found, state.Caveat{Kind: state.StepNotRun, Message: fmt.Sprintf("step %d was skipped", step.Number)})
		} else if step.ByHand && vr.hadAgent && !w.IsByHand() {
			message := fmt.Sprintf("step %d is ticked, but the agent did not finish it under this plan", step.Number)
			found = append(found, state.Caveat{Kind: state.StepNotRun, Message: message})
		}
	}
	for _, reason := range slices.Compact(slices.Clone(w.Moves)) {
		found = append(found, state.Caveat{Kind: state.TreeWasMoved, Message: "the run paused once (" + reason + ")"})
	}
	slices.SortStableFunc(found, func(a, b state.Caveat) int { return cmp.Compare(a.Kind.Rank(), b.Kind.Rank()) })
	return found
}

func fileCaveats(ctx context.Context, w *work.Work, tree checkpoint.Tree, v *state.Verification) ([]state.Caveat, error) {
	own, err := w.Differ().ChangesIn(ctx, tree, work.Scope{})
	if err != nil {
		return nil, err
	}
	others, err := w.Differ().Others(ctx, own)
	if err != nil {
		return nil, err
	}
	// A command can weaken a test without naming it.
	suspect, err := w.WithUnsure().Differ().ChangesIn(ctx, tree, work.Scope{})
	if err != nil {
		return nil, err
	}
	change, err := proofChange(ctx, w, suspect)
	if err != nil {
		return nil, err
	}
	found := change.Caveats()
	found = append(found, stillAccepted(w, found)...)
	if v.Passed() {
		found = append(found, change.NotRun(v, w.Repo.Project().TestCommand(""))...)
	}
	if v.Passed() && change.AsksGitForFiles() {
		found = append(found, unlisted(ctx, w, own.Files)...)
	}
	for _, f := range slices.Concat(own.Files, others) {
		if caveat := caveatOf(w, f); caveat.Kind != "" {
			found = append(found, caveat)
		}
	}
	edited := slices.DeleteFunc(w.Store.EditedDependencies(tree, w.Began), func(file string) bool {
		return slices.ContainsFunc(found, func(c state.Caveat) bool { return c.Path == file })
	})
	if len(edited) > 0 {
		message := "a dependency was edited since the run began, which no commit holds and no undo takes back: " + text.Few(edited)
		found = append(found, state.Caveat{Kind: state.IgnoredChange, Message: message})
	}
	if w.Stopped { // the later steps have their files still to change
		return found, nil
	}
	for _, file := range w.Differ().Untouched(slices.Concat(own.Files, others)) {
		message := "the plan asks for a change to this file, and there is none"
		found = append(found, state.Caveat{Kind: state.PlannedUntouched, Path: file, Message: message})
	}
	return found, nil
}

// unlisted is the caveat on those of some files that git's index lacks, if any.
func unlisted(ctx context.Context, w *work.Work, files []work.File) []state.Caveat {
	var paths, missed []string
	for _, f := range files {
		paths = append(paths, filepath.Join(w.Repo.Root, f.Path))
	}
	tracked := repo.Tracked(ctx, paths)
	for i, f := range files {
		if f.In && f.New.Exists() && !tracked[paths[i]] {
			missed = append(missed, f.Path)
		}
	}
	if len(missed) == 0 {
		return nil
	}
	message := "the verification asks git for its files, and so may have missed " + text.Few(missed) + "; run 'git add -N' on them, and verify again"
	return []state.Caveat{{Kind: state.TestsNotRun, Message: message}}
}

// caveatOf gives the caveat that a changed file is by itself, or the zero value.
func caveatOf(w *work.Work, f work.File) state.Caveat {
	caveat := state.Caveat{Path: f.Path}
	by := cmp.Or(f.By, "the run") + " changed it"
	if f.Owner == work.Unsure {
		by = "it changed during a command, perhaps by your hand"
	}
	newData := isData(f) && !f.Old.Exists()
	byProduct := f.Ignored && f.Owner == work.Unsure && !plan.IsSource(f.Path)
	switch {
	case f.Owner == work.User, newData, byProduct:
	case f.Ignored && !f.In:
		caveat.Kind, caveat.Message = state.IgnoredChange, "git ignores this file, and "+by
	case f.Owner == work.Unsure && !f.In: // like the user's own, it is shown apart and stays out of the commit
	case len(w.Origin.Planned) == 0 && f.Owner == work.Run: // a plan that lists no files has left the choice open
	case !f.Planned && !isAskedTest(w, f):
		caveat.Kind, caveat.Message = state.UnplannedChange, "this file is not among the plan's changes, and "+by
	}
	return caveat
}

// isAskedTest reports whether a file is a test that only the user's follow-ups changed.
func isAskedTest(w *work.Work, f work.File) bool {
	return source.IsTest(f.Path) && !slices.ContainsFunc(f.Steps, func(step int) bool { return w.Extra(step).Kind != state.FollowUp })
}

// stillAccepted are the weakenings that the user let a fix make, and that the whole change does not
// show: those of tests that the work itself had added.
func stillAccepted(w *work.Work, shown []state.Caveat) (hidden []state.Caveat) {
	for _, caveat := range w.Accepted {
		stands := slices.ContainsFunc(w.Pieces, func(p state.Piece) bool {
			return w.Extra(p.Step).Kind == state.Fix && slices.Contains(p.Files(), caveat.Path)
		})
		same := func(other state.Caveat) bool { return other.Kind == caveat.Kind && other.Path == caveat.Path }
		if stands && !slices.ContainsFunc(shown, same) {
			caveat.Line, caveat.Deleted = 0, false
			hidden = append(hidden, caveat)
		}
	}
	return hidden
}

func logCaveats(log *conversation.Log, caveats []state.Caveat) {
	const most = 10
	for _, caveat := range caveats[:min(len(caveats), most)] {
		log.Add(conversation.Warning, fmt.Sprintf("Caveat, %s: %s", caveat.Kind, caveat))
	}
	if len(caveats) > most {
		log.Add(conversation.Warning, fmt.Sprintf("%s has %d more.", ReportFile, len(caveats)-most))
	}
}
