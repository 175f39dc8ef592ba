package journal

import (
	"fmt"
	"os"
	"path"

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

// Versions keeps the texts that a journal names by hash, such as the plan's revisions.
type Versions struct{ state disk.Folder }

// Folder is where they are. Only its owner can read it, since any file may be among them.
func (v Versions) Folder() disk.Folder { return v.state.Sub("revisions") }

// Keep stores a content, and returns its hash.
func (v Versions) Keep(content string) (string, error) {
	hash := text.Hash(content)
	if _, err := v.Load(hash); err == nil {
		return hash, nil
	}
	err := v.Folder().Do(true, func(root *os.Root) error { return root.Chmod(".", 0o700) })
	if err != nil {
		return "", disk.Explain(v.Folder().Path(""), err)
	}
	return hash, v.Folder().Write(hash+".md", []byte(content))
}

// Load returns the content with that hash, and never another.
func (v Versions) Load(hash string) (string, error) {
	data, err := v.Folder().Read(path.Base(hash) + ".md")
	if err != nil || text.Hash(string(data)) != hash {
		return "", fmt.Errorf("that version is missing or has been altered in %s", v.Folder().Path(""))
	}
	return string(data), nil
}
