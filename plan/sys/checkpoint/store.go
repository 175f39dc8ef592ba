package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ultraplan/plan/diff"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// maxCopied bounds the bytes that one look copies. So does a tenth of the disk's free space.
const maxCopied = 4 << 30

// Store holds the versions of one tree's files. It is safe for concurrent use, and several
// processes and trees may share its folder.
type Store struct {
	repo   *repo.Repo
	folder disk.Folder
	git    repo.Inert
	own    []string

	looking   sync.Mutex
	seen      Tree             // at the last look; it has no root before the first
	followed  paths            // even where they lie in a folder that is passed over
	rewritten map[string]int64 // by path, when each file that had to be read again was written
	remade    map[string]bool  // what git has said of the folders that are named like output
	quiet     quiet

	sizes       memo[ID, int64] // of contents that the store has
	contents    memo[ID, []byte]
	folders     memo[ID, bool] // the trees that the store has
	comparisons memo[string, string]
	diffs       memo[[2]ID, *diff.File]
}

// Open gives the store in a folder outside the tree. Nothing is read or made yet. own are
// paths of the program's, which are never seen; a folder has a final slash.
func Open(r *repo.Repo, folder disk.Folder, own ...string) *Store {
	return &Store{repo: r, folder: folder, git: repo.Private(folder.Path("")), own: own, followed: paths{}, remade: map[string]bool{}, rewritten: map[string]int64{}}
}

// Of gives the store of another tree of the repository, in the same folder. For its own tree it is itself.
func (s *Store) Of(other *repo.Repo) *Store {
	if other.Root == s.repo.Root {
		return s
	}
	return Open(other, s.folder)
}

func (s *Store) isOwn(dir, name string) bool {
	if name == ".git" || name == repo.OwnFolder || name == restoring {
		return true
	}
	return slices.ContainsFunc(s.own, func(own string) bool {
		rest, within := strings.CutPrefix(own, dir)
		return within && strings.TrimSuffix(rest, "/") == name
	})
}

// Owns reports whether a path is git's or the program's, and so is never seen.
func (s *Store) Owns(file string) bool {
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if s.isOwn(path.Split(file)) {
			return true
		}
	}
	return false
}

// Follow has every later look see some files, even among dependencies or build output.
func (s *Store) Follow(files ...string) {
	s.looking.Lock()
	defer s.looking.Unlock()
	for _, file := range files {
		if filepath.IsLocal(file) && !s.Owns(file) {
			s.followed.add(path.Clean(file))
			s.quiet.disturb(filepath.Join(s.repo.Root, file))
		}
	}
}

// Look gives the tree as it is now. Every version in it can be read back.
func (s *Store) Look(ctx context.Context) (Tree, error) { return s.look(ctx, nil) }

// Glance is a look at only the folders that hold some files, and at new ones in them. Its cost does not grow with the tree.
func (s *Store) Glance(ctx context.Context, files []string) (Tree, error) {
	only := paths{}
	for _, file := range files {
		only.add(file)
	}
	return s.look(ctx, only)
}

// LookAt gives a tree of only some files, in a folder that may be too large to look at whole.
func (s *Store) LookAt(ctx context.Context, files []string) (Tree, error) {
	s.looking.Lock()
	defer s.looking.Unlock()
	if err := s.prepare(ctx); err != nil {
		return Tree{}, err
	}
	for _, file := range files {
		s.followed.add(file)
	}
	defer s.quiet.forget() // what this reads does not go into the tree that was last seen
	opened, err := openFolder(s.repo.Root)
	if err != nil {
		return Tree{}, disk.Explain(s.repo.Root, err)
	}
	defer opened.close()
	pass := s.newScan(ctx, nil)
	defer pass.copies.close()
	root, err := pass.folder(opened, "", noFolder, status{}, true)
	return Tree{root: root}, cmp.Or(err, pass.copies.close())
}

func (s *Store) newScan(ctx context.Context, only paths) *scan {
	return &scan{
		Store: s, ctx: ctx, only: only, settled: time.Now().Add(-settling).UnixNano(),
		copies: s.newWriter(ctx), room: min(maxCopied, freeSpace(s.folder.Path(""))/10),
	}
}

// Last gives the tree as it was last seen. It looks only if this process never has.
func (s *Store) Last(ctx context.Context) (Tree, error) {
	s.looking.Lock()
	seen := s.seen
	s.looking.Unlock()
	if seen.root == nil {
		return s.Look(ctx)
	}
	return seen, nil
}

func (s *Store) look(ctx context.Context, only paths) (Tree, error) {
	s.looking.Lock()
	defer s.looking.Unlock()
	s.quiet.heed()
	now, err := s.lookLocked(ctx, only)
	if err != nil {
		s.quiet.forget()
	}
	return now, err
}

func (s *Store) lookLocked(ctx context.Context, only paths) (Tree, error) {
	if err := s.prepare(ctx); err != nil {
		return Tree{}, err
	}
	before := s.seen
	if before.root == nil {
		before, only = s.readListing(), nil
	}
	pass := s.newScan(ctx, only)
	defer pass.copies.close()
	now := Tree{root: before.root, seenAt: time.Now().UnixNano()}
	now.Branch, now.Commit, _ = s.repo.Head(ctx) // a folder that git refuses is seen like any other
	moved := before.root == nil || now.Commit != before.Commit
	if moved {
		now.root = pass.borrowFrom(before, now.Commit)
	}
	root, err := pass.run(now.root)
	if err := cmp.Or(err, pass.copies.close()); err != nil {
		return Tree{}, fmt.Errorf("the files cannot be saved in %s: %w", s.folder.Path(""), err)
	}
	now.root = root
	if _, err := s.gather(ctx, before.replacedLoans(now)); err != nil {
		return Tree{}, err
	}
	s.seen = now
	// The saved listing only spares reading, so it may lag behind by a few files.
	if before.root == nil || pass.work > 4<<20 {
		s.writeListing(now)
	}
	return now, nil
}

// prepare makes the private repository, anew if it has been deleted.
func (s *Store) prepare(ctx context.Context) error {
	if s.folder.Exists("ready") {
		return nil
	}
	s.seen = Tree{}
	s.quiet.forget()
	s.sizes.forget()
	s.folders.forget()
	// Only the user may read it, since some of their files are private.
	if err := s.folder.Do(true, func(root *os.Root) error { return root.Chmod(".", 0o700) }); err != nil {
		return err
	}
	const config = "[core]\n\tbare = true\n\tfsync = loose-object\n\tlooseCompression = 1\n\tbigFileThreshold = 32m\n[pack]\n\tcompression = 0\n"
	if _, err := s.git.Run(ctx, "", "init", "--quiet", "--bare", "--template=", "--object-format=sha1"); err != nil {
		return err
	}
	return cmp.Or(s.folder.Write("config", []byte(config)), s.folder.Write("ready", nil))
}

// borrowFrom readies a scan at another commit than the last. It gives the folders to start from,
// in which no file is borrowed that the commit lacks.
func (s *scan) borrowFrom(before Tree, commit string) *folder {
	clear(s.remade)
	s.quiet.forget()
	if before.root != nil && commit != "" {
		if differences, err := s.repo.History().Between(s.ctx, before.Commit, commit); err == nil {
			var forgotten []Change
			s.committed = map[string]repo.Blob{}
			for _, d := range differences {
				if path, below := strings.CutPrefix(d.Path, s.repo.Prefix()); below {
					forgotten = append(forgotten, Change{Path: path})
					s.committed[path] = repo.Blob{ID: d.New.Blob}
					s.only.add(path)
				}
			}
			return before.With(forgotten).root
		}
	}
	s.only = nil
	if commit != "" {
		s.committed, _ = s.repo.History().Blobs(s.ctx, commit) // without them everything is copied
	}
	return noFolder
}

// run scans from the root, and again if git says that a folder named like output is none.
func (s *scan) run(root *folder) (*folder, error) {
	for {
		opened, err := openFolder(s.repo.Root)
		if err != nil {
			return nil, disk.Explain(s.repo.Root, err)
		}
		if !s.quiet.follow(s.repo.Root) {
			s.quiet.forget()
		}
		info, _ := opened.status(".") // without it the names are read
		root, err = s.folder(opened, "", root, info, false)
		opened.close()
		if err != nil {
			return nil, err
		}
		if again, err := s.decide(); !again || err != nil {
			return root, err
		}
		s.quiet.forget()
	}
}

// replacedLoans lists the contents that were borrowed, and that a later tree no longer has.
func (t Tree) replacedLoans(later Tree) (ids []ID) {
	if t.root == nil {
		return nil
	}
	for _, c := range Between(t, later) {
		if !c.IsFolder() && t.find(c.Path).borrowed {
			ids = append(ids, c.Old.ID)
		}
	}
	return ids
}

// Rewritten lists the files that later looks have found written since one began, even with the content
// that they had. They may have been otherwise in between, as between git stash and git stash pop.
func (s *Store) Rewritten(since Tree) (files []string) {
	s.looking.Lock()
	defer s.looking.Unlock()
	for file, at := range s.rewritten {
		if at >= since.seenAt {
			files = append(files, file)
		}
	}
	return files
}

// ChangedAt is when a path last changed. For one that is gone, it is when the nearest folder did.
func (s *Store) ChangedAt(file string) time.Time {
	for file = path.Clean(file); ; file = path.Dir(file) {
		if info, err := s.status(file); err == nil || file == "." {
			return time.Unix(0, info.changed)
		}
	}
}

func (s *Store) status(file string) (status, error) {
	dir, err := openFolder(filepath.Join(s.repo.Root, path.Dir(file)))
	if err != nil {
		return status{}, err
	}
	defer dir.close()
	return dir.status(path.Base(file))
}
