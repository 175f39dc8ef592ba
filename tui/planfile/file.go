package planfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"ultraplan/plan/check"
	"ultraplan/plan/follow"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
	"ultraplan/tui/planpane"
)

// headStart lets the text reach the screen before its check takes the processor,
// and spares the check of a revision that is replaced at once.
const headStart = 80 * time.Millisecond

// file is a plan that someone else owns, with each version that was seen of it and the check of the newest.
type file struct {
	path    string
	options Options
	watcher disk.Watcher
	changed chan struct{} // receives when the text or the problem may differ
	checked chan struct{} // receives when a check has ended; it stands apart, so that no save waits for its frame
	revised chan struct{} // receives when there is more to check

	io     sync.Mutex // orders reads and writes, so that revisions are in order
	onDisk *follow.File

	mu           sync.Mutex // guards the rest, and is never held over the disk
	texts        []string   // of revision 1 and on
	now          planpane.Content
	stopChecking context.CancelFunc
	checkFailure error // until it has been shown
}

func openFile(ctx context.Context, options Options) (*file, error) {
	// An atomic save would replace a link, and its folder is not where changes happen.
	target, err := filepath.EvalSymlinks(options.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; name a plan file, or see 'ultraplan list'", options.Path)
	} else if err != nil {
		return nil, disk.Explain(options.Path, err)
	}
	if info, err := os.Stat(target); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a folder, a pipe or a device, not a regular file; name the plan's markdown file", options.Path)
	}
	folder, name := disk.At(filepath.Dir(target)), filepath.Base(target)
	f := &file{
		path: folder.Path(name), options: options, onDisk: follow.NewFile(folder, name),
		stopChecking: func() {},
		changed:      make(chan struct{}, 1), checked: make(chan struct{}, 1), revised: make(chan struct{}, 1),
	}
	f.watcher = disk.Watch(ctx, f.path) // first, so that no save falls between the reading and the watch
	saved, err := f.onDisk.Read("")
	f.record(saved.Text, "as opened")
	<-f.changed // the first showing and the first check come unasked
	<-f.revised
	return f, err
}

// update changes what the mutex guards, and tells the screen.
func (f *file) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	disk.Signal(f.changed)
}

// reload takes in what is on the disk. While that cannot be read, the last text stays.
func (f *file) reload() {
	f.io.Lock()
	defer f.io.Unlock()
	switch saved, err := f.onDisk.Read(f.content().Text); {
	case err == nil:
		f.record(saved.Text, "saved on disk")
	case errors.Is(err, fs.ErrNotExist):
		f.update(func() { f.now.Problem = filepath.Base(f.path) + " is gone. This is its last text, until it is back." })
	case !errors.Is(err, follow.ErrSaving):
		f.update(func() { f.now.Problem = err.Error() })
	}
}

func (f *file) record(markdown, author string) {
	f.update(func() {
		f.now.Problem = ""
		if len(f.texts) > 0 && f.now.Text == markdown {
			return
		}
		f.texts = append(f.texts, markdown)
		f.now.Text, f.now.Revision = markdown, len(f.texts)
		f.now.Revisions = append(f.now.Revisions, planpane.Revision{Number: len(f.texts), Author: author, Time: time.Now()})
		f.now.Report, f.now.Checking = check.Report{}, true
		f.stopChecking()
		disk.Signal(f.revised)
	})
}

// content is the newest revision.
func (f *file) content() planpane.Content {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.now
}

// check checks the newest revision, and gives up if another comes meanwhile.
func (f *file) check(ctx context.Context) (check.Report, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	f.mu.Lock()
	markdown := f.now.Text
	f.stopChecking = stop
	f.mu.Unlock()
	select {
	case <-ctx.Done():
		return check.Report{}, ctx.Err()
	case <-time.After(headStart):
	}
	report, err := check.Run(ctx, f.options.Repo, markdown, f.options.Check)
	f.mu.Lock()
	defer f.mu.Unlock()
	if ctx.Err() != nil {
		return check.Report{}, ctx.Err()
	}
	f.now.Report, f.now.Checking, f.checkFailure = report, false, err
	if err == nil {
		f.options.Check.Baseline = report.Baseline
	}
	disk.Signal(f.checked)
	return report, err
}

// takeCheckFailure gives the error of the last check, once.
func (f *file) takeCheckFailure() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.checkFailure
	f.checkFailure = nil
	return err
}

// ReadRevision implements planpane.Backend.
func (f *file) ReadRevision(number int) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if number < 1 || number > len(f.texts) {
		return "", fmt.Errorf("there is no revision %d of %s", number, filepath.Base(f.path))
	}
	return f.texts[number-1], nil
}

// Edit implements planpane.Backend. The text that it overwrites is kept in the user's state folder.
func (f *file) Edit(base int, edits []text.Edit) error {
	expected, err := f.ReadRevision(base)
	if err != nil {
		return err
	}
	f.io.Lock()
	defer f.io.Unlock()
	saved, err := f.onDisk.Read(expected)
	if err != nil && !errors.Is(err, follow.ErrSaving) {
		return err
	}
	if saved.Text != expected {
		return f.onDisk.Changed()
	}
	edited, err := f.onDisk.Edit(saved, edits, func(text.File) error {
		return f.options.State.Sub("view/replaced").Write(text.Hash(expected)[:8]+"-"+filepath.Base(f.path), []byte(expected))
	})
	if err == nil {
		f.record(edited.Text, "you")
	}
	return err
}
