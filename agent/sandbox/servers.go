package sandbox

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"
)

// servers ends each server that could read a secret file. A sandbox hides only the files that were there at its start:
// one that is created later is in sight, and so is one that an editor saves under the same name. It is safe for concurrent use.
type servers struct {
	mu      sync.Mutex
	running []*server
	exposed string // the file for which one was last ended, until that is told
}

type server struct {
	hidden map[string]fs.FileInfo // at its start
	end    func()                 // returns once it has ended
}

// hiddenFiles looks at the files that are to be hidden.
func (found findings) hiddenFiles() map[string]fs.FileInfo {
	files := map[string]fs.FileInfo{}
	for path, f := range found {
		if info, err := os.Lstat(path); err == nil && f.hide && info.Mode().IsRegular() {
			files[path] = info
		}
	}
	return files
}

// endExposed ends those that started before one of the hidden files came to be as it is.
func (all *servers) endExposed(found findings) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.running) == 0 {
		return
	}
	for path, now := range found.hiddenFiles() {
		var left []*server
		for _, s := range all.running {
			if was := s.hidden[path]; os.SameFile(was, now) && was.ModTime().Equal(now.ModTime()) {
				left = append(left, s)
				continue
			}
			s.end()
			all.exposed = path
		}
		all.running = left
	}
}

// takeExposed gives the file for which a server was ended since the last call, or "".
func (all *servers) takeExposed() string {
	all.mu.Lock()
	defer all.mu.Unlock()
	path := all.exposed
	all.exposed = ""
	return path
}

// guard gives the context for a server that starts with some findings. ended must be called when it has ended.
func (b *Box) guard(ctx context.Context, found findings) (_ context.Context, ended func()) {
	ctx, cancel := context.WithCancel(ctx)
	over := make(chan struct{})
	s := &server{hidden: found.hiddenFiles(), end: func() {
		cancel()
		<-over
	}}
	b.servers.mu.Lock()
	defer b.servers.mu.Unlock()
	b.servers.running = append(b.servers.running, s)
	go func() {
		for ctx.Err() == nil {
			start := time.Now()
			b.servers.endExposed(b.watch.scan(ctx).opening(b.openFiles()))
			time.Sleep(doorInterval + 10*time.Since(start)) // a large tree must not keep a core busy
		}
	}()
	return ctx, func() {
		cancel()
		close(over)
		b.servers.mu.Lock()
		defer b.servers.mu.Unlock()
		b.servers.running = slices.DeleteFunc(b.servers.running, func(other *server) bool { return other == s })
	}
}
