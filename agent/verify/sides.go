package verify

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file parts a change into the tests and the rest.

// Sides says which files to take back for each of the proof's runs. Each maps a path to nil if the
// file is to be as it was before the change, and else to the content that it is to have.
type Sides struct {
	// WithoutChange takes back the code, and keeps the tests and all else that the verification runs.
	WithoutChange map[string][]byte
	// WithOldTests keeps the code, and takes back the rest. It is empty unless some of that was edited or deleted.
	WithOldTests map[string][]byte
	// Edited are the files that make WithOldTests worth a run.
	Edited []string
	// OnlyProse means that the code which changed is documents alone.
	OnlyProse bool
	// OnlyTests means that nothing but tests changed: no code, and no script or setting.
	OnlyTests bool
}

var manifests = text.Set(`go.mod go.sum go.work Cargo.toml Cargo.lock package.json package-lock.json pnpm-lock.yaml yarn.lock
	pyproject.toml uv.lock poetry.lock requirements.txt requirements-dev.txt pom.xml build.gradle build.gradle.kts`)

// Sides parts the change.
func (c Change) Sides() Sides {
	s := Sides{WithoutChange: map[string][]byte{}, WithOldTests: map[string][]byte{}}
	route := c.changedRoute()
	var grown []File // lists of dependencies that only gained lines
	for _, f := range c.Files {
		name := cmp.Or(f.Path, f.OldPath)
		onRoute := slices.ContainsFunc(route, func(c state.Caveat) bool { return c.Path == f.Path || c.Path == f.OldPath })
		switch {
		case code.IsTest(name), onRoute:
			s.addTest(f)
		case path.Ext(name) == ".rs" && (f.Path == f.OldPath || f.OldPath == ""):
			s.addRust(f, c.Files)
		case manifests[path.Base(name)] && f.OldPath != "" && onlyGrew(f):
			grown = append(grown, f)
		default:
			takeBack(s.WithoutChange, f)
		}
	}
	// New tests may need a new dependency, and failing for the want of it would prove nothing.
	if len(s.WithoutChange) == 0 {
		for _, f := range grown {
			takeBack(s.WithoutChange, f)
		}
	}
	s.OnlyTests = len(s.WithoutChange)+len(route) == 0
	s.OnlyProse = len(s.WithoutChange) > 0
	for file := range s.WithoutChange {
		s.OnlyProse = s.OnlyProse && code.IsProse(file)
	}
	if len(s.Edited) == 0 {
		clear(s.WithOldTests)
	}
	return s
}

// Blamed is the first of the Edited files that a failure's output names, or else the first of all.
func (s Sides) Blamed(output string) string {
	at := slices.IndexFunc(s.Edited, func(file string) bool { return strings.Contains(output, path.Base(file)) })
	return s.Edited[max(at, 0)]
}

func takeBack(side map[string][]byte, f File) {
	for _, file := range []string{f.OldPath, f.Path} {
		if file != "" {
			side[file] = nil
		}
	}
}

func (s *Sides) addTest(f File) {
	takeBack(s.WithOldTests, f)
	if f.OldPath != "" {
		s.Edited = append(s.Edited, f.OldPath)
	} else if !code.IsTest(f.Path) || path.Base(f.Path) == "conftest.py" {
		// A new file of settings can pass the tests that were there. A new script has no old one to run.
		if slices.ContainsFunc(settingsFiles, func(kind settingsFile) bool { _, ok := kind.governs(f.Path); return ok }) {
			s.Edited = append(s.Edited, f.Path)
		} else {
			delete(s.WithOldTests, f.Path)
		}
	}
}

// addRust handles a file that may hold both code and its tests.
func (s *Sides) addRust(f File, all []File) {
	oldCode, oldTests := rustParts(f.Old)
	newCode, newTests := rustParts(f.New)
	modules := newTestedModules(f, all)
	if oldTests == newTests && modules == "" {
		takeBack(s.WithoutChange, f)
		return
	}
	if strings.TrimSpace(oldCode) != strings.TrimSpace(newCode) {
		s.WithoutChange[f.Path] = []byte(oldCode + modules + newTests)
	}
	s.WithOldTests[f.Path] = []byte(newCode + oldTests)
	if oldTests != "" {
		s.Edited = append(s.Edited, f.Path)
	}
}

var rustModule = text.NewPattern(`(?m)^(?:pub(?:\(\w+\))? )?mod (\w+);`)

// newTestedModules declares the new files with tests that a file declares. Without that their tests are not built.
func newTestedModules(parent File, all []File) (declarations string) {
	code, _ := rustParts(parent.New)
	for _, found := range rustModule().FindAllStringSubmatch(code, -1) {
		for _, dir := range []string{path.Dir(parent.Path), strings.TrimSuffix(parent.Path, ".rs")} {
			names := []string{path.Join(dir, found[1]+".rs"), path.Join(dir, found[1], "mod.rs")}
			at := slices.IndexFunc(all, func(f File) bool { return f.OldPath == "" && f.Path != parent.Path && slices.Contains(names, f.Path) })
			if at < 0 {
				continue
			}
			if _, tests := rustParts(all[at].New); tests != "" || newTestedModules(all[at], slices.Delete(slices.Clone(all), at, at+1)) != "" {
				declarations += "\n" + found[0] + "\n"
			}
		}
	}
	return declarations
}

func onlyGrew(f File) bool {
	lines := bag{}
	for line := range bytes.Lines(f.New) {
		lines.add(strings.Trim(string(line), ", \t\r\n"))
	}
	for line := range bytes.Lines(f.Old) {
		if !lines.take(strings.Trim(string(line), ", \t\r\n")) {
			return false
		}
	}
	return true
}
