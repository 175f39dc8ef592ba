package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// settling is how long after a change a file's timestamps may fail to show the next.
const settling = 2 * time.Second

// status is what the file system says of a file.
type status struct {
	mode              fs.FileMode
	size              int64
	changed, modified int64
	inode             uint64
}

// stamp changes whenever the file does. It is never 0.
func (s status) stamp() uint64 {
	var sum uint64
	for _, part := range [...]uint64{uint64(s.mode), uint64(s.size), uint64(s.changed), uint64(s.modified), s.inode} {
		sum = (sum ^ part) * 0x9e3779b97f4a7c15
		sum ^= sum >> 29
	}
	return sum | 1
}

// file is a path with the version that it had at a stamp. With stamp 0 it must be read again.
type file struct {
	path  string
	stamp uint64
	Version
}

func byPath(f file, path string) int { return strings.Compare(f.path, path) }

// scan is one pass over the tree. It reads only the files whose stamps it does not know.
type scan struct {
	root    string
	known   []file
	settled int64 // a file that changed later is read again next time
	// keep gets each content that was read, with the version known before. It must be
	// safe for concurrent use.
	keep func(id ID, data []byte, before Version) error

	mu      sync.Mutex
	omitted []Omission
	read    atomic.Int64
}

// run gives those of the sorted paths that are files.
func (s *scan) run(ctx context.Context, paths []string) ([]file, error) {
	const chunk = 256
	s.settled = time.Now().Add(-settling).UnixNano()
	files := make([]file, len(paths))
	failures := make([]error, runtime.GOMAXPROCS(0))
	var next atomic.Int64
	var workers sync.WaitGroup
	for worker := range failures {
		workers.Go(func() {
			reader := reader{scan: s, folders: map[string]bool{".": true}}
			for failures[worker] == nil {
				start := int(next.Add(chunk)) - chunk
				if start >= len(paths) {
					return
				}
				end := min(start+chunk, len(paths))
				failures[worker] = cmp.Or(reader.fill(files[start:end], paths[start:end]), ctx.Err())
			}
		})
	}
	workers.Wait()
	return slices.DeleteFunc(files, func(f file) bool { return !f.Exists() }), cmp.Or(failures...)
}

func (s *scan) omit(o Omission) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.omitted = append(s.omitted, o)
}

// reader is one worker of a scan.
type reader struct {
	*scan
	folders map[string]bool // whether each is reached through no link
	buffer  bytes.Buffer
}

func (r *reader) fill(files []file, paths []string) (err error) {
	at, _ := slices.BinarySearchFunc(r.known, paths[0], byPath)
	for i, name := range paths {
		for at < len(r.known) && r.known[at].path < name {
			at++
		}
		before := file{path: name}
		if at < len(r.known) && r.known[at].path == name {
			before = r.known[at]
		}
		files[i], err = r.look(before)
		if err != nil {
			return err
		}
	}
	return nil
}

// isFolder is false for a folder that git tracks but that has become a link.
func (r *reader) isFolder(dir string) bool {
	is, known := r.folders[dir]
	if !known {
		info, err := lstat(filepath.Join(r.root, dir))
		is = (err != nil || info.mode.IsDir()) && r.isFolder(path.Dir(dir))
		r.folders[dir] = is
	}
	return is
}

// look gives a file as it is now, or the zero file if there is none to record.
func (r *reader) look(before file) (file, error) {
	name := before.path
	if slash := strings.LastIndexByte(name, '/'); slash > 0 && !r.isFolder(name[:slash]) {
		return file{}, nil
	}
	full := r.root + "/" + name
	info, err := lstat(full)
	switch {
	case err != nil:
	case info.stamp() == before.stamp:
		return before, nil
	case info.mode.IsDir(), info.mode == fs.ModeIrregular, path.Base(name) == restoring:
		return file{}, nil
	case info.size > MaxSize:
		r.omit(Omission{Path: name, Reason: Large, Stamp: fmt.Sprint(info.size, "@", info.modified)})
		return file{}, nil
	default:
		err = readInto(&r.buffer, full, info.mode)
	}
	if err != nil {
		if !isAbsent(err) {
			r.omit(Omission{Path: name, Reason: Unreadable})
		}
		return file{}, nil
	}
	r.read.Add(1)
	now := file{path: name, Version: Version{identify(r.buffer.Bytes()), info.mode}}
	if info.changed < r.settled {
		now.stamp = info.stamp()
	}
	return now, r.keep(now.ID, r.buffer.Bytes(), before.Version)
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// readInto replaces the buffer's content with a file's bytes, or a link's target.
func readInto(buffer *bytes.Buffer, path string, mode fs.FileMode) error {
	buffer.Reset()
	if mode == fs.ModeSymlink {
		target, err := os.Readlink(path)
		buffer.WriteString(target)
		return err
	}
	opened, err := os.OpenFile(path, openFlags, 0)
	if err != nil {
		return err
	}
	defer opened.Close()
	_, err = buffer.ReadFrom(io.LimitReader(opened, 2*MaxSize))
	return err
}
