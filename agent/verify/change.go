// Package verify tells how far a passing verification can be trusted, with no model.
//
// It searches for the test that notices each hunk of a change, by having the verification run on other
// versions of the files. It reads from the change itself which tests were weakened, and which of the
// scripts, targets and settings that the verification goes through were edited.
package verify

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/diff"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// File is a changed file. A path is "" on the side where there is no such file.
type File struct {
	OldPath, Path string
	Old, New      []byte
}

// Tree gives a file's content by its path from the root, or nil if there is none.
type Tree = code.Files

// Change is some work, with the verification that is to judge it.
type Change struct {
	Files         []File
	Before, After Tree
	// Commands are the verification's, each for a shell at the root.
	Commands []string
	// Planned reports whether the plan asks for a file to change. It may be nil.
	Planned func(path string) bool
	// Uses has what the project's code makes of those changed files whose paths do not tell.
	Uses map[string]Use
}

// Use is what a file is to the code that names it.
type Use uint8

// The uses. The zero value leaves it to the path.
const (
	ByTests   Use = iota + 1 // data that only tests name
	ByProgram                // a text or a fixture that the program names
)

// Version is other contents for some files, by path. With nil there is no such file.
type Version map[string][]byte

// takeBack has a file as it was before the change.
func (v Version) takeBack(f File) {
	if f.Path != "" {
		v[f.Path] = nil
	}
	if f.OldPath != "" {
		v[f.OldPath] = f.Old
	}
}

var expectation = text.NewPattern(`(?i)(?:^|[/._-])(?:expected|golden|goldens|approved|baselines)(?:$|[/._-])`)

// isTest reports whether a file is a test, or holds what one expects.
func (c Change) isTest(file string) bool {
	if use := c.Uses[file]; use != 0 && !manifests[path.Base(file)] {
		return use == ByTests
	}
	return code.IsTest(file) || (code.KindOf(file) != code.Program && expectation().MatchString(file))
}

// edit is a changed file, read on both sides.
type edit struct {
	File
	was, is *source
	hunks   []diff.Hunk
}

// edits leaves out the files of other projects.
func (c Change) edits() (edits []edit) {
	for _, f := range c.Files {
		if vendored().MatchString(cmp.Or(f.OldPath, f.Path)) {
			continue
		}
		isUncollected := collected().MatchString(f.OldPath) && !collected().MatchString(f.Path)
		if isUncollected || (hasTestName(f.OldPath) && !hasTestName(f.Path)) { // no runner finds it any more
			f.Path, f.New = "", nil
		}
		e := edit{File: f, was: readSource(f.OldPath, f.Old, c.isTest(f.OldPath)), is: readSource(f.Path, f.New, c.isTest(f.Path))}
		e.hunks = compare(e.was, e.is)
		edits = append(edits, e)
	}
	return edits
}

func hasTestName(file string) bool {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	return languageOf(file) != nil && code.SubjectOf(name) != name
}

// collected matches the only names under which pytest finds tests by itself.
var collected = text.NewPattern(`(?:(?:^|/)test_[^/]*|_test)\.py$`)

// vendored matches a copy of another project, whose tests are not this one's.
var vendored = text.NewPattern(`(^|/)(node_modules|vendor|third_party|site-packages)/`)

// Caveats are the weakened tests and the edits to what the verification goes through, by path and line.
func (c Change) Caveats() []state.Caveat {
	found := slices.Concat(weakenedTests(c.edits()), c.changedRoute())
	slices.SortStableFunc(found, func(a, b state.Caveat) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	return slices.CompactFunc(found, func(a, b state.Caveat) bool {
		return a.Kind == b.Kind && a.Path == b.Path && a.Line == b.Line && a.Deleted == b.Deleted
	})
}

// decoded is a file's text, or "" if it is binary.
func decoded(data []byte) string {
	content, _ := text.Readable(data)
	return content
}

// quoted is a piece of code as a message shows it.
func quoted(code string) string { return "`" + text.Clip(text.Line(code), 70) + "`" }

// bag counts how often each thing occurs.
type bag map[string]int

// take removes one of a thing, and reports whether there was one.
func (b bag) take(thing string) bool {
	b[thing]--
	return b[thing] >= 0
}
