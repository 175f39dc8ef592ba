package checkpoint

import (
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"slices"
	"strings"

	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file saves the last look, so that the next process reads only what has changed since.

// listingName differs for each tree that shares the store, and for each set of own paths.
func (s *Store) listingName() string {
	return "listing-" + text.Hash(repo.PlaceKey(s.repo.Root) + strings.Join(s.own, "\x00"))[:16]
}

// The bits of an entry's flags.
const (
	isBorrowed = 1 << iota
	isUnheld
	isPassedOver
)

func flag(bit byte, set bool) byte {
	if set {
		return bit
	}
	return 0
}

// writeListing writes the commit and the folders, under a checksum.
func (s *Store) writeListing(t Tree) {
	size := 0
	t.root.walk("", func(_ string, e entry) bool {
		size += len(e.name) + 40
		return true
	})
	data := t.root.encode(slices.Grow(append([]byte(t.Commit), 0), size))
	data = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	_ = s.folder.WriteUnsynced(s.listingName(), data) // without it every file is read
}

func (f *folder) encode(data []byte) []byte {
	data = append(data, f.saved[:]...)
	data = binary.LittleEndian.AppendUint64(data, f.stamp)
	data = binary.LittleEndian.AppendUint32(data, uint32(len(f.entries)))
	for _, e := range f.entries {
		data = append(append(data, e.name...), 0)
		data = append(data, flag(isBorrowed, e.borrowed)|flag(isUnheld, e.Unheld)|flag(isPassedOver, e.folder != nil && e.folder.passedOver))
		data = binary.LittleEndian.AppendUint32(data, uint32(e.Mode))
		if e.folder != nil {
			data = e.folder.encode(data)
		} else {
			data = binary.LittleEndian.AppendUint64(append(data, e.ID[:]...), e.stamp)
		}
	}
	return data
}

// readListing gives the zero Tree if there is no sound listing.
func (s *Store) readListing() Tree {
	data, _ := s.folder.Read(s.listingName())
	end := len(data) - 4
	if end <= 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return Tree{}
	}
	d := decoder{data: data, text: string(data)}
	return Tree{Head: Head{Commit: d.name()}, root: d.folder()}
}

// decoder reads a listing whose checksum holds. text is the same bytes, from which all names are cut.
type decoder struct {
	data []byte
	text string
	at   int
}

func (d *decoder) take(n int) []byte {
	d.at += n
	return d.data[d.at-n : d.at]
}

func (d *decoder) name() string {
	name, _, _ := strings.Cut(d.text[d.at:], "\x00")
	d.at += len(name) + 1
	return name
}

func (d *decoder) folder() *folder {
	f := &folder{saved: ID(d.take(len(ID{}))), stamp: binary.LittleEndian.Uint64(d.take(8))}
	f.entries = make([]entry, binary.LittleEndian.Uint32(d.take(4)))
	for i := range f.entries {
		e := &f.entries[i]
		e.name = d.name()
		flags := d.take(1)[0]
		e.borrowed, e.Unheld = flags&isBorrowed != 0, flags&isUnheld != 0
		e.Mode = fs.FileMode(binary.LittleEndian.Uint32(d.take(4)))
		if e.Mode.IsDir() {
			e.folder = d.folder()
			e.folder.passedOver = flags&isPassedOver != 0
		} else {
			e.ID, e.stamp = ID(d.take(len(ID{}))), binary.LittleEndian.Uint64(d.take(8))
		}
	}
	return f
}
