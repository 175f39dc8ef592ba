package repo

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"os"
	"slices"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

const (
	maxNamed  = 128
	buckets   = 64
	maxHashed = 4 << 20
)

type (
	// Fingerprint is stored, so the state declares it.
	Fingerprint = state.Fingerprint
	// FileState is stored, so the state declares it.
	FileState = state.FileState
)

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
func Changed(before, after Fingerprint) []string {
	if len(before.Sums) != buckets || len(after.Sums) != buckets {
		return nil
	}
	unexplained := slices.Clone(before.Sums)
	for i, sum := range after.Sums {
		unexplained[i] ^= sum
	}
	changed := map[string]bool{}
	for path, now := range after.Newest {
		was, known := before.Newest[path]
		if known && was.Content == now.Content {
			unexplained[bucket(path)] ^= was.Stamp ^ now.Stamp
		} else if known || now.Time > before.Horizon {
			changed[path] = true
		}
	}
	for path, was := range before.Newest {
		if _, remains := after.Newest[path]; !remains && was.Time > after.Horizon {
			changed[path] = true
		}
	}
	for _, path := range after.Missing {
		if unexplained[bucket(path)] != 0 && !slices.Contains(before.Missing, path) {
			changed[path] = true
		}
	}
	names := slices.Sorted(maps.Keys(changed))
	for _, path := range names {
		unexplained[bucket(path)] = 0
	}
	if after.Horizon > latestChange(before) || slices.ContainsFunc(unexplained, func(sum uint32) bool { return sum != 0 }) {
		names = append(names, state.Unnamed)
	}
	return names
}

func latestChange(f Fingerprint) (latest int64) {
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
