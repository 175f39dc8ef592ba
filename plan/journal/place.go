package journal

import (
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// StateName is the name of the folder that holds a place's journal and lease.
const StateName = "state"

const journalName = "journal.jsonl"

// Place is a folder that can have a journal: .ultraplan/, or a bundle folder.
// Making one touches nothing.
type Place struct {
	Folder disk.Folder
	Trust  disk.Trust
}

// StateFolder holds what the program keeps for itself. git ignores it.
func (p Place) StateFolder() disk.Folder { return p.Folder.Sub(StateName) }

// Path is the absolute path of the journal.
func (p Place) Path() string { return p.StateFolder().Path(journalName) }

// HasJournal reports whether anything stands at Path.
func (p Place) HasJournal() bool { return p.StateFolder().Exists(journalName) }

// Prepare makes the state folder.
func (p Place) Prepare() error {
	if p.StateFolder().Exists(".gitignore") {
		return nil
	}
	return p.StateFolder().Write(".gitignore", []byte("*\n"))
}

// Draft is the half-typed text that is kept under a key.
func (p Place) Draft(key string) disk.Draft {
	return disk.Draft{Folder: p.StateFolder().Sub("drafts"), Name: text.Slug(key)}
}

// Versions is the store of file contents by their hashes.
func (p Place) Versions() Versions { return Versions{p.StateFolder()} }
