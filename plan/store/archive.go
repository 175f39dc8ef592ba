package store

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/journal"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// A plan is wherever its state folder is, and that moves in one step. While its
// other files are on their way, movingFile names the archived folder that has them,
// and whoever next takes the lease brings them back from there.
const (
	archiveFolder = "archive"
	movingFile    = "state/moving"
)

// shared are the entries of the folder that belong to no one plan.
var shared = []string{archiveFolder, "decisions", ignoreFile}

// Archive moves the current plan, whole, to archive/<date>-<slug>/ and returns that name.
func (s Store) Archive(task string, now time.Time) (string, error) {
	lease, err := s.Lease()
	if err != nil {
		return "", err
	}
	defer lease.Release()
	if err := s.finishMove(); err != nil {
		return "", err
	}
	name := s.freeName(archiveName(task, now))
	target := s.InArchive(name)
	if err := s.Folder.Write(movingFile, []byte(name)); err != nil {
		return "", err
	}
	if err := target.Do(true, func(*os.Root) error { return nil }); err != nil {
		return "", err
	}
	files, err := planFiles(s.Folder)
	if err == nil {
		err = s.move(".", path.Join(archiveFolder, name), append(files, journal.StateName))
	}
	if err != nil {
		return "", errors.Join(err, s.finishMove())
	}
	return name, target.Remove(movingFile)
}

func archiveName(task string, now time.Time) string {
	return now.Format(time.DateOnly) + "-" + text.Slug(task)
}

// freeName is a name that the archive does not have yet.
func (s Store) freeName(base string) string {
	name := base
	for n := 2; s.Folder.Sub(archiveFolder).Exists(name); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}

// InArchive is the folder of an archived plan.
func (s Store) InArchive(name string) disk.Folder { return s.Folder.Sub(archiveFolder).Sub(name) }

// Archived lists the names of the archived plans, the oldest first.
func (s Store) Archived() ([]string, error) {
	entries, err := s.Folder.Sub(archiveFolder).List()
	var names []string
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") { // that is a copy which was cut short
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// FindArchived returns the archived plan that has this name, or the only one with it in its name.
func (s Store) FindArchived(name string) (string, error) {
	names, err := s.Archived()
	if err != nil || slices.Contains(names, name) {
		return name, err
	}
	names = slices.DeleteFunc(names, func(n string) bool { return !strings.Contains(n, name) })
	switch len(names) {
	case 0:
		return "", fmt.Errorf("no archived plan is named %q; 'ultraplan list' shows the names", name)
	case 1:
		return names[0], nil
	}
	return "", fmt.Errorf("%q fits several archived plans; name one of %s", name, strings.Join(names, ", "))
}

// Unarchive makes an archived plan the current one, of which there must be none.
func (s Store) Unarchive(name string) error {
	if s.HasPlan() {
		return fmt.Errorf("%s holds a plan; archive it first", s.Folder.Path(""))
	}
	if busy := s.Holder(); busy != nil {
		return busy
	}
	source := s.InArchive(name)
	files, err := planFiles(source)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(files, s.Folder.Exists); i >= 0 {
		return fmt.Errorf("%s is in the way; move it elsewhere and try again", s.Folder.Path(files[i]))
	}
	if err := cmp.Or(source.Sub(journal.StateName).Write(path.Base(movingFile), []byte(name)), s.Folder.Remove(journal.StateName)); err != nil {
		return err
	}
	if err := s.move(path.Join(archiveFolder, name), ".", []string{journal.StateName}); err != nil {
		return err
	}
	return s.finishMove()
}

// finishMove brings in the files of the current plan that a move has left in the archive. It overwrites none.
func (s Store) finishMove() error {
	name, err := s.Folder.Read(movingFile)
	if err != nil {
		return nil // no move is under way
	}
	names, err := s.Archived()
	if source := path.Join(archiveFolder, string(name)); slices.Contains(names, string(name)) && !s.Folder.Sub(source).Exists(journal.StateName) {
		var files []string
		files, err = planFiles(s.Folder.Sub(source))
		if err == nil {
			err = s.move(source, ".", slices.DeleteFunc(files, s.Folder.Exists))
		}
		_ = s.Folder.Do(false, func(root *os.Root) error { return root.Remove(source) }) // it stays if anything is left in it
	}
	if err != nil {
		return err
	}
	return s.Folder.Remove(movingFile)
}

// planFiles lists what belongs to the plan in a folder, apart from its state.
func planFiles(folder disk.Folder) (names []string, err error) {
	entries, err := folder.List()
	for _, entry := range entries {
		if name := entry.Name(); name != journal.StateName && !slices.Contains(shared, name) {
			names = append(names, name)
		}
	}
	return names, err
}

func (s Store) move(from, to string, names []string) error {
	return s.Folder.Do(false, func(root *os.Root) error {
		for _, name := range names {
			if err := root.Rename(path.Join(from, name), path.Join(to, name)); err != nil {
				return disk.Explain(s.Folder.Path(path.Join(from, name)), err)
			}
		}
		return cmp.Or(s.Folder.Sub(to).Sync(), s.Folder.Sub(from).Sync())
	})
}
