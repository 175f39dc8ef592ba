package repo

import (
	"context"
	"path"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
)

// scanBatch is how many neighbouring files one worker takes at a time.
const scanBatch = 256

// Scan reads up to limit bytes of many files of the root, on all processors, at
// a fraction of the cost of ReadFile. It calls visit concurrently and once for
// each path, with its index. The data is only valid during the call, and is empty
// for a symlink and for a file that is missing, unreadable or outside.
func (r *Repo) Scan(ctx context.Context, paths []string, limit int, visit func(i int, data []byte)) error {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(paths)/scanBatch+1) {
		workers.Go(func() {
			reader := scanReader{repo: r, buffer: make([]byte, limit)}
			for ctx.Err() == nil {
				start := int(taken.Add(scanBatch)) - scanBatch
				if start >= len(paths) {
					return
				}
				for i := start; i < min(start+scanBatch, len(paths)); i++ {
					visit(i, reader.read(paths[i]))
				}
			}
		})
	}
	workers.Wait()
	return ctx.Err()
}

// scanReader checks a folder once for all the files in it.
type scanReader struct {
	repo     *Repo
	buffer   []byte
	dir      string
	resolved string // "" if dir is outside
}

func (s *scanReader) read(file string) []byte {
	dir, name := path.Split(file)
	if dir != s.dir || s.resolved == "" {
		s.dir = dir
		s.resolved, _ = s.repo.Resolve(dir)
	}
	if s.resolved == "" {
		return nil
	}
	n, err := readStart(s.resolved+string(filepath.Separator)+name, s.buffer)
	if err != nil {
		return nil
	}
	return s.buffer[:n]
}
