package viewer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/reader"
)

// file is a plan that someone else owns, with each version that was seen of it.
type file struct {
	folder disk.Folder
	name   string
	kept   disk.Folder // receives each text before it is overwritten

	io        sync.Mutex // orders reads and writes, so that revisions are in order
	mu        sync.Mutex // guards the rest, and is never held over the disk
	texts     []string   // of revision 1 and on
	revisions []reader.Revision
	problem   string
}

func openFile(path string, kept disk.Folder) (*file, error) {
	// An atomic save would replace a link, and its folder is not where changes happen.
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; name a plan file, or see 'ultraplan list'", path)
	} else if err != nil {
		return nil, disk.Explain(path, err)
	}
	if info, err := os.Stat(target); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a folder, a pipe or a device, not a regular file; name the plan's markdown file", path)
	}
	f := &file{folder: disk.At(filepath.Dir(target)), name: filepath.Base(target), kept: kept}
	saved, err := f.read()
	f.record(saved.Text, "as opened")
	return f, err
}

func (f *file) path() string { return f.folder.Path(f.name) }

func (f *file) read() (text.File, error) { return f.folder.ReadText(f.name, text.MaxPlan) }

// reload takes in what is on the disk. While that cannot be read, the last text stays.
func (f *file) reload() {
	f.io.Lock()
	defer f.io.Unlock()
	saved, err := f.folder.ReadSaved(f.name, text.MaxPlan, f.content().Text)
	if err == nil {
		f.record(saved.Text, "saved on disk")
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.problem = err.Error()
	if errors.Is(err, fs.ErrNotExist) {
		f.problem = f.name + " is gone. This is its last text, until it is back."
	}
}

func (f *file) record(content, author string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.problem = ""
	if n := len(f.texts); n == 0 || f.texts[n-1] != content {
		f.texts = append(f.texts, content)
		f.revisions = append(f.revisions, reader.Revision{Number: n + 1, Author: author, Time: time.Now()})
	}
}

// content is the newest revision.
func (f *file) content() reader.Content {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := len(f.texts)
	return reader.Content{Text: f.texts[n-1], Revision: n, Revisions: slices.Clip(f.revisions), Problem: f.problem}
}

// ReadRevision implements reader.Backend.
func (f *file) ReadRevision(number int) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if number < 1 || number > len(f.texts) {
		return "", fmt.Errorf("there is no revision %d of %s", number, f.name)
	}
	return f.texts[number-1], nil
}

// Edit implements reader.Backend. The file keeps its encoding and its line endings.
func (f *file) Edit(base int, edits []text.Edit) error {
	expected, err := f.ReadRevision(base)
	if err != nil {
		return err
	}
	f.io.Lock()
	defer f.io.Unlock()
	var saved text.File
	unchanged := func() (err error) {
		if saved, err = f.read(); err == nil && saved.Text != expected {
			err = fmt.Errorf("%s changed meanwhile, and was left as it is; look at it and try again", f.name)
		}
		return err
	}
	if err := unchanged(); err != nil {
		return err
	}
	data := saved.Apply(edits...)
	edited, err := text.Decode(data)
	if err != nil {
		return err
	}
	if err := f.kept.Write(text.Hash(saved.Text)[:8]+"-"+f.name, []byte(saved.Text)); err != nil {
		return err
	}
	if err := f.folder.WriteIf(f.name, data, unchanged); err != nil {
		return err
	}
	f.record(edited.Text, "you")
	return nil
}

// Restore implements reader.Backend.
func (f *file) Restore(base, number int) error {
	present, err := f.ReadRevision(base)
	if err != nil {
		return err
	}
	past, err := f.ReadRevision(number)
	if err != nil {
		return err
	}
	return f.Edit(base, []text.Edit{{End: len(present), New: past}})
}
