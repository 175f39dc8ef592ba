package checkpoint

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// keptFor is how long a store is kept after its last use.
const keptFor = 90 * 24 * time.Hour

// Shelf is the folder of all the user's stores. It lies in their own state folder,
// where neither git clean nor a clone reaches it.
func Shelf(userState disk.Folder) disk.Folder { return userState.Sub("checkpoints") }

// StoreName names the store for work that begins in a repository at some time. The work of
// one month shares a store, so that only the first of it copies the files.
func StoreName(r *repo.Repo, at time.Time) string { return r.Key() + at.UTC().Format("-2006-01.git") }

// Prune deletes the stores that have not been used for 90 days, but for one.
func Prune(shelf disk.Folder, inUse string, now time.Time) {
	shelf.Prune(now.Add(-keptFor), func(name string) bool { return name == inUse })
}

// Each file of a store whose name starts with keptPrefix has a Kept on each line.
const (
	keptPrefix = "kept"
	keptFile   = keptPrefix + ".jsonl"
)

// Kept is what was about to be overwritten or removed at one time.
type Kept struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// By says what did that, such as "the undo of step 2".
	By string `json:"by"`
	// Dir is the folder in which the files were, and Place its repo.PlaceKey.
	Dir   string `json:"dir"`
	Place string `json:"place"`
	// Files have what is kept as their Old.
	Files []Change `json:"files,omitempty"`
	// Head is a branch that was deleted, if any.
	Head
	// Whole means that Files are all that could have been replaced, since a kill came before it was known which were.
	Whole bool `json:"whole,omitempty"`

	Store string `json:"-"` // the name of the store that has it
}

// NewKept names what is about to be replaced in a folder.
func NewKept(by, dir string, changes []Change) Kept {
	var id [3]byte
	_, _ = rand.Read(id[:]) // it never fails
	kept := Kept{ID: hex.EncodeToString(id[:]), Time: time.Now(), By: by, Dir: dir, Place: repo.PlaceKey(dir)}
	for _, c := range changes {
		if c.Old.HasContent() || c.Old.Mode.IsDir() {
			kept.Files = append(kept.Files, Change{Path: c.Path, Old: c.Old})
		}
	}
	return kept
}

// IsEmpty reports whether it holds no file and no branch.
func (k Kept) IsEmpty() bool { return len(Paths(k.Files)) == 0 && k.Commit == "" }

// Keep lists versions that the store has seen, for good. It does nothing if there are none.
func (s *Store) Keep(ctx context.Context, kept Kept) error {
	if kept.IsEmpty() {
		return nil
	}
	if _, err := s.gather(ctx, contentIDs(versionsOf(kept.Files))); err != nil {
		return err
	}
	line, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	_ = os.Chtimes(s.folder.Path(""), kept.Time, kept.Time) // at worst it is pruned by the time of an earlier use
	return s.folder.Append(keptFile, append(line, '\n'))
}

// KeepMeanwhile lists copies that the store has made, until release. A kill leaves them listed for good.
func (s *Store) KeepMeanwhile(kept Kept) (release func() error, err error) {
	kept.Whole = true
	line, err := json.Marshal(kept)
	if err != nil {
		return nil, err
	}
	name := keptPrefix + "-" + kept.ID
	return func() error { return s.folder.Remove(name) }, s.folder.Write(name, line)
}

// AllKept lists what is kept for any worktree of a repository, the latest first.
func AllKept(shelf disk.Folder, r *repo.Repo) (all []Kept, err error) {
	stores, err := shelf.List()
	for _, store := range stores {
		if !strings.HasPrefix(store.Name(), r.Key()) {
			continue
		}
		all = append(all, keptIn(shelf, store.Name())...)
	}
	slices.SortStableFunc(all, func(a, b Kept) int { return b.Time.Compare(a.Time) })
	return all, err
}

func keptIn(shelf disk.Folder, store string) (all []Kept) {
	files, _ := shelf.Sub(store).List() // one that has just been pruned has none
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), keptPrefix) {
			continue
		}
		lines, _ := shelf.Sub(store).Read(file.Name())
		for line := range bytes.Lines(lines) {
			if kept := (Kept{Store: store}); json.Unmarshal(line, &kept) == nil {
				all = append(all, kept)
			}
		}
	}
	return all
}

// Pulse notes that a run is alive at this moment.
func (s *Store) Pulse(run string) { _ = s.folder.WriteUnsynced("pulse-"+run, nil) } // without it, a kill is taken to have come earlier

// LastPulse is the time of a run's last pulse, by the clock of the file system, or zero.
func (s *Store) LastPulse(run string) time.Time {
	info, err := os.Stat(s.folder.Path("pulse-" + run))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
