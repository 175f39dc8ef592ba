package track

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// maxTries bounds how often Change starts over for a file that keeps being saved.
const maxTries = 5

var errSaved = errors.New("it keeps being saved by another program, and was left as it is; try again")

// Change applies edits to a file as it is now. A missing file counts as empty. If
// someone saves the file meanwhile, edits is called again with their text.
func Change(folder disk.Folder, name string, edits func(current string) ([]text.Edit, error)) (err error) {
	for range maxTries {
		err = changeOnce(folder, name, edits)
		if !errors.Is(err, errSaved) {
			break
		}
	}
	return err
}

func changeOnce(folder disk.Folder, name string, edits func(current string) ([]text.Edit, error)) error {
	file, err := folder.ReadText(name, text.MaxPlan)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	changes, err := edits(file.Text)
	if err != nil {
		return err
	}
	before, after := file.Apply(), file.Apply(changes...)
	if bytes.Equal(before, after) {
		return nil
	}
	return folder.WriteIf(name, after, func() error {
		if now, _ := folder.Read(name); !bytes.Equal(now, before) { // a missing file is empty here too
			return errSaved
		}
		return nil
	})
}

// File is a task list on disk.
type File struct {
	Folder disk.Folder
	Name   string
	// State is the user's state folder. It remembers a mark such as [in_progress]
	// while its task is ticked, so that unticking brings it back.
	State disk.Folder
}

// Path is where the file is.
func (f File) Path() string { return f.Folder.Path(f.Name) }

// Read parses the file as it is now.
func (f File) Read() (*List, error) {
	file, err := f.Folder.ReadText(f.Name, text.MaxPlan)
	if err != nil {
		return nil, err
	}
	return Parse(file.Text), nil
}

// Tick makes a task done or open, with a status update and the status that follows.
// It refuses if the task is no longer the one that the caller saw.
func (f File) Tick(seen Item, done bool, now time.Time) error {
	return Change(f.Folder, f.Name, func(current string) ([]text.Edit, error) {
		list := Parse(current)
		item, err := list.Item(seen.Number)
		if err != nil || item.Text != seen.Text {
			return nil, fmt.Errorf("%s changed meanwhile, so nothing was ticked; look again", f.Path())
		}
		if item.Done == done {
			return nil, nil
		}
		verb := "Reopened: "
		if done {
			verb = "Completed: "
		}
		edits := append(list.Update(now, verb+item.Text), f.flip(list, item))
		if last := done && list.Done() == len(list.Items)-1; last || !done {
			edits = append(edits, list.SetCompleted(last)...)
		}
		return edits, nil
	})
}

// flip makes a task done or open, in the spelling that it had before. Losing that memory
// costs only a spelling, so a state folder that cannot be written does not stop the tick.
func (f File) flip(list *List, item Item) text.Edit {
	marks := f.State.Sub("marks")
	key := text.Hash(fmt.Sprintf("%q %d %q", f.Path(), item.Number, item.Text))
	edit := list.Tick(item, !item.Done)
	if earlier, err := marks.Read(key); err == nil && (meaning(string(earlier)) == done) != item.Done {
		edit.New = string(earlier)
	}
	_ = marks.Remove(key)
	flipped := Parse(list.source[:edit.Start] + edit.New + list.source[edit.End:])
	if now, err := flipped.Item(item.Number); err == nil && flipped.markFor(now, item.Done) != item.Mark {
		_ = marks.Write(key, []byte(item.Mark))
	}
	return edit
}

// Init creates a task list and notes for a task in dir, and returns the names that
// it created. It never overwrites: notes that exist are kept, and a list is an error.
func Init(dir, task string, now time.Time) ([]string, error) {
	folder := disk.At(dir)
	list := Draft{Project: filepath.Base(folder.Path("")), Directory: folder.Path(""), Task: task, Phases: []Phase{
		{"Research", []Item{{Text: "Pin down what is wanted"}, {Text: "Record findings in " + NotesFile}}},
		{"Build", []Item{{Text: "Make the change"}}},
		{"Deliver", []Item{{Text: "Verify the result"}, {Text: "Write up the outcome"}}},
	}}
	if err := create(folder, ListFile, list.Markdown(now, "Created the plan")); err != nil {
		if errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("%w, and is never overwritten; go on with `ultraplan track`, or move it away", err)
		}
		return nil, err
	}
	switch err := create(folder, NotesFile, EmptyNotes); {
	case errors.Is(err, fs.ErrExist):
		return []string{ListFile}, nil
	case err != nil:
		return []string{ListFile}, err
	}
	return []string{ListFile, NotesFile}, nil
}

func create(folder disk.Folder, name, content string) error {
	return folder.Do(false, func(root *os.Root) error {
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return disk.Explain(folder.Path(name), err)
		}
		_, err = file.WriteString(content)
		err = errors.Join(err, file.Close())
		if err != nil {
			_ = root.Remove(name)
		}
		return disk.Explain(folder.Path(name), err)
	})
}
