package checkpoint

import (
	"maps"
	"slices"
	"strings"
)

// Reason says why something is not in a checkpoint.
type Reason string

// A file is Large above MaxSize.
const (
	Ignored    Reason = "ignored"
	Large      Reason = "very large"
	Unreadable Reason = "unreadable"
)

// Omission is a file that a checkpoint left out, or with a final slash a folder.
type Omission struct {
	Path   string
	Reason Reason
	// Stamp changes when a large file does.
	Stamp string
}

// omissions are by path.
type omissions map[string]Omission

// covers reports whether a file, or a folder above it, is omitted.
func (o omissions) covers(path string) bool {
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end-1], '/') + 1 {
		if _, found := o[path[:end]]; found {
			return true
		}
	}
	return false
}

func (o omissions) sorted() []Omission {
	return slices.SortedFunc(maps.Values(o), func(a, b Omission) int { return strings.Compare(a.Path, b.Path) })
}

// putOmissions stores each as its three fields, with a zero byte after each.
func (b *batch) putOmissions(ignored []string, others []Omission) (ID, error) {
	all := omissions{}
	for _, path := range ignored {
		all[path] = Omission{Path: path, Reason: Ignored}
	}
	for _, o := range others {
		all[o.Path] = o
	}
	if len(all) == 0 {
		return ID{}, nil
	}
	var data []byte
	for _, o := range all.sorted() {
		data = append(data, o.Path+"\x00"+string(o.Reason)+"\x00"+o.Stamp+"\x00"...)
	}
	id := identify(data)
	return id, b.put(id, data)
}

func (s *Store) omissions(at Checkpoint) (omissions, error) {
	all := omissions{}
	if at.Omitted == (ID{}) {
		return all, nil
	}
	data, err := s.objects.read(at.Omitted)
	for fields := strings.Split(string(data), "\x00"); len(fields) > 3; fields = fields[3:] {
		all[fields[0]] = Omission{Path: fields[0], Reason: Reason(fields[1]), Stamp: fields[2]}
	}
	return all, err
}

// LeftOut reports whether a checkpoint left out a path, or a folder above it.
func (s *Store) LeftOut(at Checkpoint, path string) (bool, error) {
	all, err := s.omissions(at)
	return all.covers(path), err
}

// Unrecorded lists the very large or unreadable files that came, went or changed in
// these spans. No diff shows them, and no undo takes them back.
func (s *Store) Unrecorded(spans []Span) ([]Omission, error) {
	changed := omissions{}
	for _, span := range spans {
		if span.From.Omitted == span.To.Omitted {
			continue
		}
		before, err := s.omissions(span.From)
		if err != nil {
			return nil, err
		}
		after, err := s.omissions(span.To)
		if err != nil {
			return nil, err
		}
		for _, o := range slices.Concat(before.sorted(), after.sorted()) {
			if o.Reason != Ignored && before[o.Path] != after[o.Path] {
				changed[o.Path] = o
			}
		}
	}
	return changed.sorted(), nil
}
