package verify

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/code/results"
	"ultraplan/plan/diff"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file finds the caveats that show when the tests are run as they were before the change.

// oldTests keeps the code, and takes back the tests and what runs them. edited are the files that make that worth a run.
func (c Change) oldTests() (files Version, edited []string) {
	files, route := Version{}, c.changedRoute()
	for _, e := range c.edits() {
		onRoute := slices.ContainsFunc(route, func(c state.Caveat) bool { return c.Path == e.Path || c.Path == e.OldPath })
		isSettings := slices.ContainsFunc(settingsFiles, func(kind settingsFile) bool { return kind.is(e.Path) })
		was := e.was.written(true)
		switch {
		case onRoute && (isSettings || e.OldPath != ""), c.isTest(e.OldPath):
			files.takeBack(e.File)
			edited = append(edited, cmp.Or(e.OldPath, e.Path))
		case e.OldPath == "" && c.isTest(e.Path):
			files.takeBack(e.File)
		case e.Path != "" && was != "" && was != e.is.written(true): // Rust has them beside the code
			files[e.Path] = []byte(e.is.written(false) + "\n" + was)
			edited = append(edited, e.Path)
		}
	}
	return files, edited
}

// oldTestsFail gives the caveat, and the tests that may owe their pass to rewritten files of expected values.
func (s *Search) oldTestsFail(ctx context.Context, files Version, edited []string) (_ []state.Caveat, rewritten []string, _ error) {
	if len(edited) == 0 {
		return nil, nil, nil
	}
	trial, err := s.try(ctx, "with the old tests", files)
	last := trial.Failure
	if last == nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(edited, s.holdsExpectations) {
		rewritten = last.Failures
	}
	what, how := "this file", quoted(last.Command)+" "+last.Ending()
	if len(edited) > 1 {
		what += " and " + text.Count(len(edited)-1, "other")
	}
	if len(last.Failures) > 0 {
		how = text.Few(last.Failures) + " failed"
	}
	blamed := slices.IndexFunc(edited, func(file string) bool { return strings.Contains(last.Output, path.Base(file)) })
	return []state.Caveat{{
		Kind: state.OldTestsFail, Path: edited[max(blamed, 0)], Output: last.Output,
		Message: fmt.Sprintf("with %s as before the change, %s; that may be intended", what, how),
	}}, rewritten, nil
}

func (c Change) holdsExpectations(file string) bool {
	return c.isTest(file) && !code.IsCodeExtension(path.Ext(file))
}

// lostTests names the tests that passed before the change, and are now skipped or gone.
func (s *Search) lostTests(ctx context.Context) (found []state.Caveat, err error) {
	if !s.Known {
		return nil, nil
	}
	files := Version{}
	for _, f := range s.Files {
		files.takeBack(f)
	}
	trial, err := s.try(ctx, "the files as they were", files)
	before, now := trial.Tests, s.finished
	report := func(message string) { found = append(found, weakened("", 0, message)) }
	if !before.NamesAll() || !now.NamesAll() {
		if was, is := before.Counts().Passed, now.Counts().Passed; is < was && !now.Uncounted {
			report(fmt.Sprintf("%s passed before the change, and only %d do now", text.Count(was, "test"), is))
		}
		return found, err
	}
	// A test has only been renamed or moved if a new one has its place, or its name.
	arrived, existed := bag{}, map[string]bool{}
	for _, test := range before.Tests {
		existed[test.ID] = true
	}
	mayRename := slices.ContainsFunc(s.edits(), func(e edit) bool {
		return (e.OldPath != "" && e.OldPath != e.Path) || slices.ContainsFunc(e.hunks, func(h diff.Hunk) bool { return len(testLines(e.was, h.Old)) > 0 })
	})
	for _, test := range now.Tests {
		if mayRename && !existed[test.ID] && test.Outcome == results.Passed {
			arrived[placeOf(test.ID)]++
			arrived[strings.TrimPrefix(test.ID, placeOf(test.ID))]++
		}
	}
	var skipped, gone []string
	for _, test := range before.Tests {
		passes, runs := s.passing[test.ID]
		switch place := placeOf(test.ID); {
		case test.Outcome != results.Passed || test.Group || passes:
		case runs:
			skipped = append(skipped, test.ID)
		case !arrived.take(strings.TrimPrefix(test.ID, place)) && !arrived.take(place):
			gone = append(gone, test.ID)
		}
	}
	if len(skipped) > 0 {
		report("passed before the change, and now skipped: " + text.Few(skipped))
	}
	if len(gone) > 0 {
		report("passed before the change, and no longer run: " + text.Few(gone))
	}
	return found, err
}

var testPlace = text.NewPattern(`^\S+\.\w+ |^[\w.]+\.|^`)

// placeOf is the file, the class or the package with which a test's id begins, or "".
func placeOf(id string) string { return testPlace().FindString(id) }
