package execute

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent/permit"
	"ultraplan/agent/sandbox"
)

// regenerated are the names of caches that their tools make again by themselves.
var regenerated = strings.Fields(`__pycache__ *.pyc .pytest_cache .mypy_cache .ruff_cache .eslintcache .DS_Store *.tsbuildinfo`)

// unsaved gives a file of a deletion that lies among dependencies or build output, of which no copy is kept, or "".
// What has come into being since the run opened is the work's own, and is no loss.
func (s *shell) unsaved(deletion permit.Deletion) (lost string) {
	seen, err := s.checkpoints.Last(s.jobs.Context())
	if err != nil {
		return deletion.Path
	}
	fits := func(globs []string, file string) bool {
		return slices.ContainsFunc(strings.Split(relative(s.repo.Root, file), "/"), func(name string) bool {
			return slices.ContainsFunc(globs, func(glob string) bool {
				matched, _ := path.Match(glob, name) // a bad pattern fits nothing
				return matched
			})
		})
	}
	_ = filepath.WalkDir(deletion.Path, func(file string, entry fs.DirEntry, err error) error {
		spared := deletion.Names != nil && !fits(deletion.Names, file)
		switch {
		case err != nil: // what cannot be listed cannot be deleted
			return nil
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".ultraplan"): // they are read-only
			return fs.SkipDir
		case entry.IsDir(), fits(regenerated, file), spared:
			return nil
		}
		if !seen.Remakes(relative(s.repo.Root, file)) || sandbox.BornSince(file, s.opened) {
			return nil
		}
		lost = file
		return fs.SkipAll
	})
	return lost
}
