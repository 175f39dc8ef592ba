package store

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/journal"
	"ultraplan/plan/sys/disk"
)

// This file copies plans between the stores of two worktrees, which may be on different disks.

// CopyTo makes the current plan, with its approval, that of another store, which must hold none.
func (s Store) CopyTo(other Store) error {
	lease, err := s.Lease()
	if err != nil {
		return err
	}
	defer lease.Release()
	if err := cmp.Or(other.Prepare(), s.copyDecisions(other), copyPlan(s.Folder, other.Folder)); err != nil {
		return err
	}
	return s.VouchFor(other.Place)
}

// RestoreIn makes a copy of an archived plan the current one of the worktree in which it was made, which must hold none.
func (s Store) RestoreIn(other Store, name string) error {
	return cmp.Or(other.Prepare(), s.copyDecisions(other), copyPlan(s.InArchive(name), other.Folder))
}

// ArchiveIn copies all the plans, current and archived, into another store's archive. Each
// takes the place of a copy that stayed there when it moved. The current one's name is given.
func (s Store) ArchiveIn(other Store, task string, now time.Time) (name string, err error) {
	lease, err := s.Lease()
	if err != nil {
		return "", err
	}
	defer lease.Release()
	names, err := s.Archived()
	if err := cmp.Or(err, other.IgnoreLocalFiles(), s.copyDecisions(other)); err != nil {
		return "", err
	}
	for _, name := range names {
		cameWithCommit := !s.InArchive(name).Exists(journal.StateName) && other.Folder.Sub(archiveFolder).Exists(name)
		if cameWithCommit {
			continue
		}
		if _, err := other.adopt(s.InArchive(name), name); err != nil {
			return "", err
		}
	}
	return other.adopt(s.Folder, archiveName(task, now))
}

// adopt copies a plan into the archive, and gives its name there. It takes the place and the name of an earlier copy of it.
func (s Store) adopt(plan disk.Folder, wanted string) (name string, err error) {
	superseded, name := s.earlierCopies(plan), s.freeName(wanted)
	if err := s.archiveCopy(plan, name); err != nil || len(superseded) == 0 {
		return name, err
	}
	return superseded[0], s.Folder.Sub(archiveFolder).Do(true, func(root *os.Root) (err error) {
		for _, earlier := range superseded {
			err = cmp.Or(err, root.RemoveAll(earlier))
		}
		return cmp.Or(err, root.Rename(name, superseded[0]))
	})
}

// archiveCopy makes a copy of a plan appear in the archive whole or not at all.
func (s Store) archiveCopy(plan disk.Folder, name string) error {
	archive, partial := s.Folder.Sub(archiveFolder), "."+name
	if err := archive.Do(true, func(root *os.Root) error { return root.RemoveAll(partial) }); err != nil {
		return err
	}
	if err := copyPlan(plan, archive.Sub(partial)); err != nil {
		return err
	}
	return archive.Do(true, func(root *os.Root) error {
		return errors.Join(root.MkdirAll(partial, 0o755), root.Rename(partial, name))
	})
}

// earlierCopies names the plans in the archive whose whole journal is the start of another plan's.
func (s Store) earlierCopies(plan disk.Folder) []string {
	// The header is left out, since the format rises as a plan goes on.
	records := func(state disk.Folder) []byte {
		data, _ := state.Read(filepath.Base(s.Path())) // without it, nothing is a copy
		_, rest, _ := bytes.Cut(data, []byte("\n"))
		return rest
	}
	whole := records(plan.Sub(journal.StateName))
	names, _ := s.Archived()
	return slices.DeleteFunc(names, func(name string) bool {
		start := records(s.InArchive(name).Sub(journal.StateName))
		return len(start) == 0 || !bytes.HasPrefix(whole, start)
	})
}

func (s Store) copyDecisions(other Store) error {
	return copyFiles(s.Decisions(), other.Decisions(), func(name string) bool { return !other.Decisions().Exists(name) })
}

// copyPlan leaves out what belongs to no one plan, and the lease.
func copyPlan(from, to disk.Folder) error {
	return copyFiles(from, to, func(name string) bool {
		top, _, _ := strings.Cut(name, "/")
		return !slices.Contains(shared, top) && !journal.IsLeaseFile(name)
	})
}

// copyFiles copies the regular files whose paths are wanted.
func copyFiles(from, to disk.Folder, wanted func(name string) bool) error {
	var names []string
	err := from.Do(false, func(root *os.Root) error {
		return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && wanted(name) {
				names = append(names, name)
			}
			return err
		})
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, name := range names {
		data, err := from.Read(name)
		if err == nil {
			err = to.Write(name, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
