package execute

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/plan/track"
)

// maxNotes is how many bytes of notes.md a prompt restates. The agent can read the rest.
const maxNotes = 100 << 10

// notebook is notes.md, through which what one agent has learnt reaches any later one.
type notebook struct {
	folder disk.Folder
	mu     sync.Mutex // is held while the file is changed
}

func (n *notebook) addFinding(topic, finding string) error {
	return n.change(func(notes string) text.Edit { return track.AddFinding(notes, topic, finding) })
}

func (n *notebook) addError(kind, happened string) error {
	return n.change(func(notes string) text.Edit { return track.AddError(notes, kind, happened, "") })
}

func (n *notebook) addResolution(kind, resolution string) error {
	return n.change(func(notes string) text.Edit { return track.AddError(notes, kind, "", resolution) })
}

func (n *notebook) change(edit func(notes string) text.Edit) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return track.Change(n.folder, track.NotesFile, func(notes string) ([]text.Edit, error) { return []text.Edit{edit(notes)}, nil })
}

// create writes the file, unless it is there.
func (n *notebook) create() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.folder.Exists(track.NotesFile) {
		return nil
	}
	return n.folder.Write(track.NotesFile, []byte(track.EmptyNotes))
}

// read gives "" if nothing is noted.
func (n *notebook) read() (string, error) {
	file, err := n.folder.ReadText(track.NotesFile, text.MaxPlan)
	if errors.Is(err, fs.ErrNotExist) || file.Text == track.EmptyNotes {
		return "", nil
	}
	return file.Text, err
}

// clip shortens some notes for a prompt, and keeps their end.
func (n *notebook) clip(notes string) string {
	if len(notes) <= maxNotes {
		return notes
	}
	end := strings.ToValidUTF8(notes[len(notes)-maxNotes:], "")
	return fmt.Sprintf("(The start is left out; it is in %s.)\n%s", n.folder.Path(track.NotesFile), end)
}
