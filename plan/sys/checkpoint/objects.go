package checkpoint

import (
	"archive/zip"
	"cmp"
	"compress/flate"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"ultraplan/plan/sys/disk"
)

// ErrLost says that a checkpoint needs a content that is not there any more.
var ErrLost = errors.New("a saved copy of the files is gone or damaged")

func isLost(err error) bool { return errors.Is(err, ErrLost) }

// objects are the contents and folder listings that a store holds. They lie in
// zip files that never change, each entry named by its ID.
type objects struct {
	folder disk.Folder

	mu     sync.RWMutex
	packs  map[string]bool
	places map[ID]place
}

// place is where an object's compressed bytes lie.
type place struct {
	pack         string
	offset, size int64
}

// refresh learns of the packs that others wrote, and reports whether any has gone.
func (o *objects) refresh() (shrunk bool, err error) {
	entries, err := o.folder.List()
	if err != nil {
		return false, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for pack := range o.packs {
		shrunk = shrunk || !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == pack })
	}
	if shrunk || o.packs == nil {
		o.packs, o.places = map[string]bool{}, map[ID]place{}
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".zip") && entry.Type().IsRegular() && !o.packs[name] {
			// A damaged pack holds nothing. What needs it says so.
			o.packs[name] = o.withPack(name, func(file *os.File) error { return o.index(name, file) }) == nil
		}
	}
	return shrunk, nil
}

func (o *objects) withPack(name string, use func(*os.File) error) error {
	return o.folder.Do(false, func(root *os.Root) error {
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return use(file)
	})
}

func (o *objects) index(pack string, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return err
	}
	for _, entry := range archive.File {
		id, errName := ParseID(entry.Name)
		offset, err := entry.DataOffset()
		if err := cmp.Or(errName, err); err != nil {
			return err
		}
		o.places[id] = place{pack, offset, int64(entry.CompressedSize64)}
	}
	return nil
}

func (o *objects) find(id ID) (place, bool) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	at, found := o.places[id]
	return at, found
}

func (o *objects) isEmpty() bool {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return len(o.places) == 0
}

func (o *objects) read(id ID) (data []byte, err error) {
	if _, found := o.find(id); !found {
		if _, err := o.refresh(); err != nil {
			return nil, err
		}
	}
	if at, found := o.find(id); found {
		err = o.withPack(at.pack, func(file *os.File) error {
			data, err = io.ReadAll(io.LimitReader(flate.NewReader(io.NewSectionReader(file, at.offset, at.size)), 1<<30))
			return err
		})
		if err == nil && identify(data) == id {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%w: %.10s is not in %s", ErrLost, id, o.folder.Path(""))
}

// batch adds objects to a store: all of them at finish, or none. The folder
// listings among them can be read back before then.
type batch struct {
	*Store

	mu       sync.Mutex
	added    map[ID]bool
	folders  map[ID][]entry
	contents map[ID][]byte
	name     string
	file     *os.File
	archive  *zip.Writer
}

func (s *Store) newBatch() *batch {
	return &batch{Store: s, added: map[ID]bool{}, folders: map[ID][]entry{}, contents: map[ID][]byte{}}
}

func (b *batch) has(id ID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, found := b.objects.find(id)
	return found || b.added[id]
}

// put adds an object unless the store has it. It is safe for concurrent use.
func (b *batch) put(id ID, data []byte) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, found := b.objects.find(id); found || b.added[id] {
		return nil
	}
	if b.file == nil {
		if err := b.begin(); err != nil {
			return err
		}
	}
	b.added[id] = true
	entry, err := b.archive.Create(id.String())
	if err == nil {
		_, err = entry.Write(data)
	}
	return disk.Explain(b.objects.folder.Path(""), err)
}

func (b *batch) begin() error {
	b.name = strings.ToLower(rand.Text()[:16])
	return b.objects.folder.Do(true, func(root *os.Root) (err error) {
		// Only the user may read it, since some of their files may be private.
		b.file, err = root.OpenFile(b.name+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return disk.Explain(b.objects.folder.Path(""), err)
		}
		b.archive = zip.NewWriter(b.file)
		packer, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
		b.archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) {
			packer.Reset(to)
			return packer, nil
		})
		return nil
	})
}

// finish puts the batch on disk for good.
func (b *batch) finish() error {
	if b.file == nil {
		return nil
	}
	err := b.objects.folder.Do(false, func(root *os.Root) error {
		if err := cmp.Or(b.archive.Close(), b.file.Sync(), b.file.Close()); err != nil {
			return err
		}
		if err := root.Rename(b.name+".tmp", b.name+".zip"); err != nil {
			return err
		}
		if dir, err := root.Open("."); err == nil {
			_ = dir.Sync() // not every system can
			dir.Close()
		}
		return nil
	})
	if err != nil {
		return disk.Explain(b.objects.folder.Path(""), err)
	}
	b.file = nil
	_, err = b.objects.refresh()
	return err
}

// discard drops a batch that was not finished.
func (b *batch) discard() {
	if b.file != nil {
		b.file.Close()
		_ = b.objects.folder.Remove(b.name + ".tmp") // a leftover is never read
	}
}
