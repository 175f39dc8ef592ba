// Package verify tells how far a passing verification can be trusted, with no model.
//
// It reads from a change which tests were weakened, and which of the scripts, targets and
// settings that the verification goes through were edited. It parts the change into the
// tests and the rest, so that the verification can be run with either one taken back.
package verify

import (
	"cmp"
	"slices"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// File is a changed file. A path is "" on the side where there is no such file.
type File struct {
	OldPath, Path string
	Old, New      []byte
}

// Tree gives a file's content by its path from the root, or nil if there is none.
type Tree func(path string) []byte

// Change is some work, with the verification that is to judge it.
type Change struct {
	Files         []File
	Before, After Tree
	// Commands are the verification's, each for a shell at the root.
	Commands []string
	// Planned reports whether the plan asks for a file to change. It may be nil.
	Planned func(path string) bool
}

// vendored matches a copy of another project, whose tests are not this one's.
var vendored = text.NewPattern(`(^|/)(node_modules|vendor|third_party|site-packages)/`)

// Caveats are the weakened tests and the edits to what the verification goes through, by path and line.
func (c Change) Caveats() []state.Caveat {
	own := slices.DeleteFunc(slices.Clone(c.Files), func(f File) bool { return vendored().MatchString(cmp.Or(f.OldPath, f.Path)) })
	found := slices.Concat(weakenedTests(own), leftOutTests(own), c.changedRoute())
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
