// Package store is .ultraplan/ on disk: the plan, its journal and the archive.
// Files own their text; the journal owns the rest.
package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"ultraplan/plan/check"
	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// Names within the folder, and within each archived plan.
const (
	FolderName = repo.OwnFolder
	PlanFile   = "plan.md"

	ignoreFile   = ".gitignore"
	baselineFile = "state/baseline.json"
	writerFile   = "state/writer"
)

// Store is the .ultraplan/ of one repository. Making one touches nothing.
type Store struct{ journal.Place }

// At is the store of the repository with that root.
func At(root string, trust disk.Trust) Store {
	return Store{journal.Place{Folder: disk.At(root).Sub(FolderName), Trust: trust}}
}

// Untrusting gives the store of the repository with that root to a reader that approves nothing. It believes no claim.
func Untrusting(root string) Store { return At(root, disk.Trust{}) }

// PlanPath is the absolute path of plan.md.
func (s Store) PlanPath() string { return s.Folder.Path(PlanFile) }

// CheckOptions are those for the plan at an absolute path, free of symlinks. The
// store's own plan is held to its shape, and to its record of cited lines.
func (s Store) CheckOptions(path string) check.Options {
	if path != s.PlanPath() {
		return check.Options{PlanPath: path}
	}
	return check.Options{PlanPath: path, Shape: true, Baseline: s.Baseline()}
}

// Bundle is the folder of the plan's bundle.
func (s Store) Bundle() disk.Folder { return s.Folder.Sub("bundle") }

// Decisions is the folder of the decision records.
func (s Store) Decisions() disk.Folder { return s.Folder.Sub("decisions") }

// HasPlan reports whether there is a plan to resume, even a bare plan.md.
func (s Store) HasPlan() bool {
	if s.Folder.Exists(PlanFile) || s.Folder.Exists(movingFile) {
		return true
	}
	journalled, err := journal.Peek(s.Folder)
	return journalled.Task != "" || (err != nil && s.HasJournal())
}

// Open takes the lease and opens the plan's journal. If another process has the
// plan, the error is a *journal.Busy.
func (s Store) Open(ctx context.Context) (*journal.Journal, error) {
	j, err := s.Place.Open(ctx)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.finishMove(), s.IgnoreLocalFiles()); err != nil {
		j.Close()
		return nil, err
	}
	s.Folder.RemoveTemporaryFiles()
	return j, nil
}

// localFiles are what only the program reads, or is bound to this machine. A bundle's skills are the user's own work.
const localFiles = `# These are the program's own. The plan, the notes, the report and the decisions can be committed.
/.gitignore
/archive/
/decisions/*.json*
/bundle/*
!/bundle/skills/
task_plan*.md
`

// earlierLocalFiles is the hash of that text as formats 1 and 2 had it.
const earlierLocalFiles = "0625fc19f183b61897a5d6a182c3020a9ac410247d8cf7eb9626b213c044eeb9"

// IgnoreLocalFiles makes git ignore those, unless the folder has a .gitignore of the user's.
func (s Store) IgnoreLocalFiles() error {
	if found, _ := s.Folder.Read(ignoreFile); s.Folder.Exists(ignoreFile) && text.Hash(string(found)) != earlierLocalFiles {
		return nil
	}
	return s.Folder.WriteUnsynced(ignoreFile, []byte(localFiles))
}

// Plan reads plan.md. If there is none, the error is fs.ErrNotExist.
func (s Store) Plan() (text.File, error) { return s.Folder.ReadText(PlanFile, text.MaxPlan) }

// Announce notes who is about to write a revision to plan.md, in case the journal never hears of it.
func (s Store) Announce(number int, revision string, author state.Author) error {
	return s.Folder.WriteUnsynced(writerFile, []byte(announcement(number, revision)+string(author)))
}

// AuthorOf says who wrote a revision that the journal lacks: the user, unless another announced it.
func (s Store) AuthorOf(number int, revision string) state.Author {
	data, _ := s.Folder.Read(writerFile)
	for _, author := range []state.Author{state.ByProgram, state.ByLead} {
		if string(data) == announcement(number, revision)+string(author) {
			return author
		}
	}
	return state.ByUser
}

func announcement(number int, revision string) string {
	return fmt.Sprintf("%d %s ", number, text.Hash(revision))
}

// Baseline returns what the plan's cited lines held when they were first checked.
// One that is missing or damaged is empty, and the next check starts it anew.
func (s Store) Baseline() (baseline check.Baseline) {
	data, err := s.Folder.Read(baselineFile)
	if err != nil || json.Unmarshal(data, &baseline) != nil {
		return check.Baseline{}
	}
	return baseline
}

// SaveBaseline stores the baseline, if it has changed.
func (s Store) SaveBaseline(baseline check.Baseline) error {
	data, err := json.Marshal(baseline)
	if old, _ := s.Folder.Read(baselineFile); err != nil || bytes.Equal(old, data) {
		return err
	}
	return s.Folder.Write(baselineFile, data)
}
