package repo

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"os"
	"slices"

	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

// Unnamed ends the result of Changed when more changed than it can name: over a
// hundred files, or an old untracked one deleted from a large tree.
const Unnamed = "(further files)"

const (
	maxNamed  = 128
	buckets   = 64
	maxHashed = 4 << 20
)

// Fingerprint is the state of every file that Files lists, in a few kilobytes of
// JSON however large the tree. It does not ask git what changed, so staging and
// committing leave it alone, and edits that git status would miss do not.
//
// The file system stamps each write, rename and chmod with a change time. So a
// file that changed is among the newest of the later fingerprint, and only those
// need a name. All files count in Sums, which tell whether any other changed.
type Fingerprint struct {
	Newest map[string]FileState `json:"newest,omitempty"`
	// Horizon is the latest change time among the files left out of Newest.
	Horizon int64 `json:"horizon,omitempty,string"`
	// Missing are tracked files that are not there.
	Missing []string `json:"missing,omitempty"`
	// Sums are the files' stamps, combined by exclusive or in a bucket per path hash.
	Sums []uint32 `json:"sums,omitempty"`
}

// FileState is one file of a Fingerprint.
type FileState struct {
	Time  int64  `json:"t,string"`
	Stamp uint32 `json:"s"`
	// Content tells a rewrite with the same bytes from a change.
	Content string `json:"c"`
}

// Fingerprint records the working tree as it is now.
func (r *Repo) Fingerprint(ctx context.Context) (Fingerprint, error) {
	paths, err := r.Files(ctx)
	if err != nil {
		return Fingerprint{}, err
	}
	type file struct {
		path string
		FileState
	}
	f := Fingerprint{Newest: map[string]FileState{}, Sums: make([]uint32, buckets)}
	files := make([]file, 0, len(paths))
	for _, path := range paths {
		if ctx.Err() != nil {
			return Fingerprint{}, ctx.Err()
		}
		changed, size, err := changeTime(r.absolute(path))
		if err != nil {
			if len(f.Missing) < maxNamed {
				f.Missing = append(f.Missing, path)
			}
			continue
		}
		state := FileState{Time: changed, Stamp: hash32(fmt.Sprint(path, " ", changed, size))}
		f.Sums[bucket(path)] ^= state.Stamp
		files = append(files, file{path, state})
	}
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Compare(b.Time, a.Time) })
	if len(files) > maxNamed {
		f.Horizon, files = files[maxNamed].Time, files[:maxNamed]
	}
	for _, file := range files {
		file.Content = r.contentID(file.path, file.Stamp)
		f.Newest[file.path] = file.FileState
	}
	return f, nil
}

// contentID falls back on the stamp for what is large, secret or unreadable.
func (r *Repo) contentID(path string, stamp uint32) string {
	if target, err := os.Readlink(r.absolute(path)); err == nil {
		return text.Hash("link " + target)[:12]
	}
	if info, err := r.Stat(path); err == nil && info.Size() <= maxHashed && !secret.IsFile(path) {
		if data, err := r.ReadFile(path); err == nil {
			return text.Hash(info.Mode().String() + string(data))[:12]
		}
	}
	return fmt.Sprint(stamp)
}

// Changed names, in order, the files that were edited, added or deleted between
// two fingerprints. In a large tree, an old file that was only touched counts too.
// If either is the zero value, nothing is known and nothing is named.
func (f Fingerprint) Changed(after Fingerprint) []string {
	if len(f.Sums) != buckets || len(after.Sums) != buckets {
		return nil
	}
	unexplained := slices.Clone(f.Sums)
	for i, sum := range after.Sums {
		unexplained[i] ^= sum
	}
	changed := map[string]bool{}
	for path, now := range after.Newest {
		was, known := f.Newest[path]
		if known && was.Content == now.Content {
			unexplained[bucket(path)] ^= was.Stamp ^ now.Stamp
		} else if known || now.Time > f.Horizon {
			changed[path] = true
		}
	}
	for path, was := range f.Newest {
		if _, remains := after.Newest[path]; !remains && was.Time > after.Horizon {
			changed[path] = true
		}
	}
	for _, path := range after.Missing {
		if unexplained[bucket(path)] != 0 && !slices.Contains(f.Missing, path) {
			changed[path] = true
		}
	}
	names := slices.Sorted(maps.Keys(changed))
	for _, path := range names {
		unexplained[bucket(path)] = 0
	}
	if after.Horizon > f.latest() || slices.ContainsFunc(unexplained, func(sum uint32) bool { return sum != 0 }) {
		names = append(names, Unnamed)
	}
	return names
}

func (f Fingerprint) latest() (latest int64) {
	for _, file := range f.Newest {
		latest = max(latest, file.Time)
	}
	return latest
}

func bucket(path string) uint32 { return hash32(path) % buckets }

func hash32(s string) uint32 {
	h := fnv.New32a()
	_, _ = h.Write([]byte(s))
	return h.Sum32()
}
