package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"sync"
)

// Record takes a checkpoint of the tree as it is now. It is on disk when Record
// returns. If nothing has changed since an earlier one, nothing is stored.
func (s *Store) Record(ctx context.Context) (Checkpoint, error) {
	s.recording.Lock()
	defer s.recording.Unlock()
	known, err := s.lastListing()
	if err != nil {
		return Checkpoint{}, err
	}
	var now Checkpoint
	var errHead error
	var head sync.WaitGroup
	head.Go(func() { now.Branch, now.Commit, errHead = s.repo.Head(ctx) })
	paths, ignored, err := s.inventory(ctx)
	head.Wait()
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return now, err
	}
	first := known.files == nil
	if errHead != nil { // git refuses this folder, which is then recorded like any other
		now = Checkpoint{}
	}
	var committed map[ID]bool
	if first || known.commit != now.Commit {
		committed = s.committed(ctx, now.Commit)
	}

	b := s.newBatch()
	defer b.discard()
	pass := scan{root: s.repo.Root, known: known.files, keep: func(id ID, data []byte, before Version) error {
		if id == before.ID || first && committed[id] {
			return nil
		}
		return b.put(id, data)
	}}
	files, err := pass.run(ctx, paths)
	if err != nil {
		return now, err
	}
	if err := b.copyBorrowed(ctx, known.files, files, committed); err != nil {
		return now, err
	}
	now.Tree, err = buildTree(files, 0, b.put)
	if err != nil {
		return now, err
	}
	now.Omitted, err = b.putOmissions(ignored, pass.omitted)
	if err != nil {
		return now, err
	}
	if err := b.finish(); err != nil {
		return now, err
	}
	s.known = &listing{commit: now.Commit, files: files}
	// The saved listing only spares reading, so it may lag behind by a few files.
	if committed != nil || int(pass.read.Load()) > 64+len(files)/50 {
		_ = s.objects.folder.WriteUnsynced(listingFile, s.known.encode())
	}
	return now, nil
}

// ChangedSince lists the files that are no longer as a checkpoint has them. It costs
// about what git status does, and writes nothing.
func (s *Store) ChangedSince(ctx context.Context, since Checkpoint) (changed []string, err error) {
	s.recording.Lock()
	defer s.recording.Unlock()
	known, err := s.lastListing()
	if err != nil {
		return nil, err
	}
	paths, _, err := s.inventory(ctx)
	if err != nil {
		return nil, err
	}
	pass := scan{root: s.repo.Root, known: known.files, keep: func(ID, []byte, Version) error { return nil }}
	files, err := pass.run(ctx, paths)
	if err != nil {
		return nil, err
	}
	listings := map[ID][]byte{}
	tree, err := buildTree(files, 0, func(id ID, listing []byte) error {
		listings[id] = listing
		return nil
	})
	if err != nil || tree == since.Tree {
		return nil, err
	}
	b := s.newBatch()
	for id, listing := range listings {
		b.folders[id], _ = decodeEntries(listing) // they were encoded just now
	}
	err = b.differences(since.Tree, tree, "", func(c Change) { changed = append(changed, c.Path) })
	return changed, err
}

func (s *Store) inventory(ctx context.Context) (paths, ignored []string, err error) {
	paths, ignored, err = s.repo.Inventory(ctx)
	isOwn := func(path string) bool {
		return slices.ContainsFunc(s.own, func(own string) bool {
			return path == own || strings.HasSuffix(own, "/") && strings.HasPrefix(path, own)
		})
	}
	return slices.DeleteFunc(paths, isOwn), slices.DeleteFunc(ignored, isOwn), err
}

// committed is the set of contents that git holds for a commit. If it cannot be
// read it is empty, and everything is copied.
func (s *Store) committed(ctx context.Context, commit string) map[ID]bool {
	set := map[ID]bool{}
	if commit == "" {
		return set
	}
	ids, _ := s.repo.BlobIDs(ctx, commit)
	for _, spelled := range ids {
		if id, err := ParseID(spelled); err == nil {
			set[id] = true
		}
	}
	return set
}

// copyBorrowed stores the contents that were left to git and may be so no longer:
// those of files that have changed, and those that a new commit lacks.
func (b *batch) copyBorrowed(ctx context.Context, before, now []file, committed map[ID]bool) error {
	var fromGit []string
	var buffer bytes.Buffer
	for _, was := range before {
		for len(now) > 0 && now[0].path < was.path {
			now = now[1:]
		}
		stays := len(now) > 0 && now[0].path == was.path && now[0].ID == was.ID
		if stays && (committed == nil || committed[was.ID]) || b.has(was.ID) {
			continue
		}
		if !stays || readInto(&buffer, b.repo.Root+"/"+was.path, now[0].Mode) != nil || identify(buffer.Bytes()) != was.ID {
			fromGit = append(fromGit, was.ID.String())
		} else if err := b.put(was.ID, buffer.Bytes()); err != nil {
			return err
		}
	}
	return b.repo.ReadBlobs(ctx, fromGit, func(_ string, data []byte) error { return b.put(identify(data), data) })
}

const listingFile = "listing"

// listing is the files of the last checkpoint. Each content is in the store, or in the commit.
type listing struct {
	commit string
	files  []file
}

func (s *Store) lastListing() (*listing, error) {
	shrunk, err := s.objects.refresh()
	switch {
	case err != nil:
		return nil, err
	case shrunk || s.objects.isEmpty():
		s.known = &listing{}
	case s.known == nil:
		data, _ := s.objects.folder.Read(listingFile) // without it every file is read
		s.known = decodeListing(data)
	}
	return s.known, nil
}

// encode writes the commit, the stamps and the files as one folder, under a checksum.
func (l *listing) encode() []byte {
	data := binary.BigEndian.AppendUint32(append([]byte(l.commit), 0), uint32(len(l.files)))
	entries := make([]entry, len(l.files))
	for i, f := range l.files {
		data = binary.BigEndian.AppendUint64(data, f.stamp)
		entries[i] = entry{f.path, f.Version}
	}
	data = append(data, encodeFolder(entries)...)
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// decodeListing gives an empty listing for anything that encode did not write.
func decodeListing(data []byte) *listing {
	end := len(data) - 4
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return &listing{}
	}
	commit, rest, _ := bytes.Cut(data[:end], []byte{0})
	if len(rest) < 4 || uint64(len(rest)-4) < 8*uint64(binary.BigEndian.Uint32(rest)) {
		return &listing{}
	}
	count := int(binary.BigEndian.Uint32(rest))
	stamps := rest[4 : 4+8*count]
	entries, whole := decodeEntries(rest[4+8*count:])
	if !whole || len(entries) != count ||
		!slices.IsSortedFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) }) {
		return &listing{}
	}
	files := make([]file, count)
	for i, e := range entries {
		files[i] = file{e.name, binary.BigEndian.Uint64(stamps[8*i:]), e.Version}
	}
	return &listing{commit: string(commit), files: files}
}
