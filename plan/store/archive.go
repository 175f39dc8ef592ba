package store

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"ultraplan/plan/disk"
	"ultraplan/plan/text"
)

const archiveFolder = "archive"

// shared are the entries of the folder that belong to no one plan.
var shared = []string{archiveFolder, "decisions"}

// Archive moves the current plan, whole, to archive/<date>-<slug>/ and returns that name.
func (s Store) Archive(task string, now time.Time) (string, error) {
	held, err := s.lock()
	if err != nil {
		return "", err
	}
	defer held.release()
	base := now.Format(time.DateOnly) + "-" + text.Slug(task)
	name := base
	for n := 2; s.Folder.Sub(archiveFolder).Exists(name); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	target := path.Join(archiveFolder, name)
	if err := s.Folder.Sub(target).Do(true, func(*os.Root) error { return nil }); err != nil {
		return "", err
	}
	return name, s.move(".", target)
}

// Archived lists the names of the archived plans, the oldest first.
func (s Store) Archived() ([]string, error) {
	entries, err := s.Folder.Sub(archiveFolder).List()
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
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
	source := path.Join(archiveFolder, name)
	if err := s.Folder.Remove(stateFolder); err != nil {
		return err
	}
	if err := s.move(source, "."); err != nil {
		return err
	}
	_ = s.Folder.Do(false, func(root *os.Root) error { return root.Remove(source) }) // it stays if it holds more than a plan
	return nil
}

// move renames a plan's entries. plan.md and the journal go last, so that a plan
// that is cut off in the middle is still found where it was.
func (s Store) move(from, to string) error {
	entries, err := s.Folder.Sub(from).List()
	if err != nil {
		return err
	}
	var first, last []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == PlanFile || name == stateFolder:
			last = append(last, name)
		case !slices.Contains(shared, name):
			first = append(first, name)
		}
	}
	names := slices.Concat(first, last)
	if i := slices.IndexFunc(names, s.Folder.Sub(to).Exists); i >= 0 {
		return fmt.Errorf("%s is in the way; move it elsewhere and try again", s.Folder.Sub(to).Path(names[i]))
	}
	return s.Folder.Do(false, func(root *os.Root) error {
		for _, name := range names {
			if err := root.Rename(path.Join(from, name), path.Join(to, name)); err != nil {
				return disk.Explain(s.Folder.Path(name), err)
			}
		}
		return nil
	})
}
