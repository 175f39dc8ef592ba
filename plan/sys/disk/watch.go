package disk

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// debounce is how long the files must be quiet, so that a save in several writes is read whole.
	debounce = 8 * time.Millisecond
	// poll covers network file systems, exhausted watches and a lost folder.
	poll = time.Second
)

// Watcher tells when files may have changed.
type Watcher struct {
	// Changes receives once the files are quiet after a change. The receiver reads the files and
	// compares their content. It is closed when the watcher's context ends.
	Changes <-chan struct{}
	// Degraded is why only the slow poll is at work, or nil.
	Degraded error
}

// Watch follows files by absolute path through edits, atomic saves, deletion and
// the loss of their folder. They need not exist yet.
func Watch(ctx context.Context, files ...string) Watcher {
	changes := make(chan struct{}, 1)
	w := &watch{files: files, changes: changes, seen: stats(files)}
	notify, err := fsnotify.NewWatcher()
	if err == nil {
		w.notify = notify
		err = w.attach()
	}
	go w.run(ctx)
	return Watcher{Changes: changes, Degraded: err}
}

type watch struct {
	files   []string
	seen    []os.FileInfo
	notify  *fsnotify.Watcher // nil if the system has none to give
	changes chan struct{}
}

// attach watches the files' folders, since a watch on a file dies at its first atomic save.
func (w *watch) attach() error {
	if w.notify == nil {
		return nil
	}
	watched := w.notify.WatchList()
	for _, file := range w.files {
		if dir := filepath.Dir(file); !slices.Contains(watched, dir) {
			if err := w.notify.Add(dir); err != nil && !os.IsNotExist(err) {
				return err
			}
		}
	}
	return nil
}

func (w *watch) run(ctx context.Context) {
	defer close(w.changes)
	var events <-chan fsnotify.Event
	var faults <-chan error
	if w.notify != nil {
		defer w.notify.Close()
		events, faults = w.notify.Events, w.notify.Errors
	}
	ticker := time.NewTicker(poll)
	defer ticker.Stop()
	var quiet <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			if slices.ContainsFunc(w.files, func(f string) bool { return event.Name == f || event.Name == filepath.Dir(f) }) {
				quiet = time.After(debounce)
			}
		case <-faults: // events were dropped
			quiet = time.After(debounce)
		case <-quiet:
			w.signal()
		case <-ticker.C:
			_ = w.attach() // the poll stands in for a watch that cannot be added
			if !slices.EqualFunc(w.seen, stats(w.files), unchanged) {
				w.signal()
			}
		}
	}
}

func (w *watch) signal() {
	w.seen = stats(w.files)
	Signal(w.changes)
}

// Signal wakes the receiver of a channel with room for one, unless it is due to wake already.
func Signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func stats(files []string) []os.FileInfo {
	infos := make([]os.FileInfo, len(files))
	for i, file := range files {
		infos[i], _ = os.Stat(file)
	}
	return infos
}

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
