package cli

import (
	"os"
	"path/filepath"
	"strings"

	"ultraplan/agent/planning"
	"ultraplan/bundle"
	"ultraplan/plan/disk"
	"ultraplan/plan/earlier"
	"ultraplan/plan/repo"
	"ultraplan/plan/store"
)

// This file finds the repository and the store that a command means, and spells their paths.

// workplace finds the repository and its store.
func (a *app) workplace(added ...string) (*repo.Repo, store.Store, error) {
	r, err := repo.Open(".", added...)
	if err != nil {
		return nil, store.Store{}, badInput(err)
	}
	trust, err := a.trust()
	return r, store.At(r.Root, trust), err
}

// current finds the repository, its store and the plan in it, of which there must be one.
func (a *app) current() (planning.Snapshot, *repo.Repo, store.Store, error) {
	r, plans, err := a.workplace()
	if err != nil {
		return planning.Snapshot{}, nil, plans, err
	}
	now, err := planning.Look(plans, r)
	if err == nil && now.Task == "" {
		err = planning.ErrNoPlan
	}
	return now, r, plans, err
}

func whereToLook(task string) earlier.Options {
	// Without either folder, there are only fewer places to look.
	dir, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	return earlier.Options{Dir: dir, Home: home, Task: task}
}

// checkedRepo is the repository that holds the plan, or else the one that the user is in.
func checkedRepo(name string, flags checkFlags) (*repo.Repo, error) {
	if flags.root != "" {
		return repo.At(flags.root, flags.added...)
	}
	here, err := repo.Open(".", flags.added...)
	if err != nil || name == "" || name == "-" {
		return here, err
	}
	dir := filepath.Dir(name)
	isOwn := filepath.Base(dir) == store.FolderName
	if isOwn {
		dir = filepath.Dir(dir)
	}
	// A home folder under git holds ~/.claude/plans, whose plans are about other code.
	home, _ := os.UserHomeDir()
	if there, err := repo.Open(dir, flags.added...); err == nil && (isOwn || there.IsGit() && there.Root != home && !strings.Contains(filepath.ToSlash(there.Root), "/.claude")) {
		if there.Root == here.Root {
			return here, nil // it knows where the user stands
		}
		return there, nil
	}
	return here, nil
}

// realPath is absolute, and free of symlinks.
func realPath(name string) (string, error) { return filepath.EvalSymlinks(disk.At(name).Path("")) }

// plannedRoot is the repository that args name, or that the user is in, if it has
// a plan and no bundle of its own stands in the way. Otherwise it is "".
func plannedRoot(args []string) string {
	named, root := ".", ""
	if len(args) > 0 {
		named, root = args[0], args[0]
	} else if in, err := repo.Open("."); err == nil {
		root = in.Root
	}
	if disk.At(named).Exists(bundle.File) || !disk.At(root).Exists(store.FolderName+"/"+store.PlanFile) {
		return ""
	}
	return root
}

// workbenchRoot is the repository whose workbench keeps its bundle in folder, or "".
func workbenchRoot(folder disk.Folder) string {
	dir, _ := filepath.EvalSymlinks(folder.Path("")) // a missing folder is nobody's
	if parent := strings.TrimSuffix(dir, string(filepath.Separator)+"bundle"); filepath.Base(parent) == store.FolderName {
		return filepath.Dir(parent)
	}
	return ""
}

// trust is the user's own record of approvals.
func (a *app) trust() (disk.Trust, error) {
	state, err := disk.UserState()
	return disk.NewTrust(state), err
}

// pasteable spells a path for a command that the user is to run.
func pasteable(path string) string {
	return bundle.Tool{Command: []string{short(path)}}.CommandLine()
}

// short spells a path from the working directory, if it lies below it.
func short(path string) string {
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
