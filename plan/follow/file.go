// Package follow keeps up with a plan that other programs may save at any moment,
// and with the code that it cites.
package follow

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// slowestSave is how long a file may stay missing or empty in the middle of a save.
// On a busy disk that is longer than any debounce.
const slowestSave = 2 * time.Second

var (
	// ErrSaving is for a file that has only just gone or been emptied.
	ErrSaving = errors.New("it is being saved")
	// ErrChanged is for a write that was called off, since someone else had just saved.
	ErrChanged = errors.New("changed meanwhile, and was left as it is; look at it and try again")
)

// File is a plan's file. Its reads must come one at a time.
type File struct {
	folder disk.Folder
	name   string

	saveEnds   time.Time   // when its absence will be believed; zero while it has text
	overdue    *time.Timer // fires then
	wasMissing bool        // at the last read
}

// NewFile is the file of that name in a folder. It touches nothing.
func NewFile(folder disk.Folder, name string) *File {
	f := &File{folder: folder, name: name, overdue: time.NewTimer(slowestSave)}
	f.overdue.Stop()
	return f
}

// Read gives the content of the file, which last held the text known. It never waits.
// A file that has lost that text gives ErrSaving for as long as a save can take.
func (f *File) Read(known string) (text.File, error) {
	file, err := f.folder.ReadText(f.name, text.MaxPlan)
	missing := errors.Is(err, fs.ErrNotExist)
	empty := err == nil && file.Text == ""
	cameBack := f.wasMissing && empty // a file is made before it is written
	f.wasMissing = missing
	lostText := known != "" && (missing || empty)
	if !lostText {
		f.saveEnds = time.Time{}
		return file, err
	}
	if f.saveEnds.IsZero() || cameBack {
		f.saveEnds = time.Now().Add(slowestSave)
		f.overdue.Reset(slowestSave)
	}
	if time.Now().Before(f.saveEnds) {
		return text.File{}, ErrSaving
	}
	return file, err
}

// AwaitSave waits while the file is emptied of the text known, and says why it cannot
// be read, if so. A missing file is no error, and counts as gone from then on.
func (f *File) AwaitSave(known string) error {
	const pause = 5 * time.Millisecond
	_, err := f.Read(known)
	for errors.Is(err, ErrSaving) && !f.wasMissing {
		time.Sleep(pause)
		_, err = f.Read(known)
	}
	f.saveEnds = time.Now()
	if f.wasMissing {
		return nil
	}
	return err
}

// OnSave calls reread after each change that the watcher sees, and when a save has
// had its time. It returns when the watcher ends.
func (f *File) OnSave(watcher disk.Watcher, reread func()) {
	for {
		select {
		case <-f.overdue.C:
		case _, open := <-watcher.Changes:
			if !open {
				return
			}
		}
		reread()
	}
}

// Edit applies edits to base, keeping its encoding and line endings, and saves the result
// if the file still holds base or is missing. Just before that it calls announce, whose error calls it off.
func (f *File) Edit(base text.File, edits []text.Edit, announce func(edited text.File) error) (text.File, error) {
	data := base.Apply(edits...)
	edited, err := text.Decode(data)
	if err != nil {
		return text.File{}, err
	}
	if len(data) > text.MaxPlan {
		return text.File{}, fmt.Errorf("the plan would be over the limit of %d MB; shorten it", text.MaxPlan>>20)
	}
	if err := announce(edited); err != nil {
		return text.File{}, err
	}
	err = f.folder.WriteIf(f.name, data, func() error {
		now, err := f.folder.ReadText(f.name, text.MaxPlan)
		if errors.Is(err, fs.ErrNotExist) || (err == nil && now.Text == base.Text) {
			return nil
		}
		return ErrChanged
	})
	if errors.Is(err, ErrChanged) {
		return text.File{}, f.Changed()
	}
	return edited, err
}

// Changed is ErrChanged with the file's name.
func (f *File) Changed() error { return fmt.Errorf("%s %w", f.name, ErrChanged) }
