package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"ultraplan/agent/planning"
	"ultraplan/agent/workspace"
	"ultraplan/bundle"
	"ultraplan/plan/earlier"
	"ultraplan/plan/store"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// This file finds the repository and the store that a command means, and spells their paths.

// here is the repository that the user is in, with further readable folders.
func here(added ...string) (*repo.Repo, error) {
	r, err := repo.Open(".", added...)
	return r, badInput(err)
}

// currentPlan reads the plan of the repository that the user is in, of which there must be one.
func currentPlan(ctx context.Context) (workspace.Snapshot, workspace.Options, error) {
	options, err := placedHere(workspace.Options{})
	if err != nil {
		return workspace.Snapshot{}, options, err
	}
	now, err := workspace.Look(ctx, options)
	if err == nil && now.Task == "" {
		err = planning.ErrNoPlan
	}
	return now, options, err
}

// home is the user's home folder, or "".
func home() string {
	dir, _ := os.UserHomeDir() // without one, there are only fewer places to look
	return dir
}

func whereToLook(task string) earlier.Options {
	return earlier.Options{Dir: disk.At(".").Path(""), Home: home(), Task: task}
}

// checkedRepo is the repository that holds the plan, or else the one that the user is in.
func checkedRepo(name string, flags scopeFlags) (*repo.Repo, error) {
	if flags.root != "" {
		return repo.At(flags.root, flags.added...)
	}
	in, err := here(flags.added...)
	if err != nil || name == "" || name == "-" {
		return in, err
	}
	dir := filepath.Dir(name)
	isOwn := filepath.Base(dir) == store.FolderName
	if isOwn {
		dir = filepath.Dir(dir)
	}
	there, err := repo.Open(dir, flags.added...)
	if err != nil || there.Root == in.Root {
		return in, nil // it knows where the user stands
	}
	// A home folder under git holds ~/.claude/plans, whose plans are about other code.
	aboutOtherCode := there.Root == home() || strings.Contains(filepath.ToSlash(there.Root), "/.claude")
	if isOwn || (there.IsGit() && !aboutOtherCode) {
		return there, nil
	}
	return in, nil
}

// realPath is absolute, and free of symlinks.
func realPath(name string) (string, error) { return filepath.EvalSymlinks(disk.At(name).Path("")) }

// plannedRoot is the repository that args name, or that the user is in, if it has
// a plan and no bundle of its own stands in the way. Otherwise it is "".
func plannedRoot(args []string) string {
	named, root := ".", ""
	if len(args) > 0 {
		named, root = args[0], args[0]
	} else if in, err := here(); err == nil {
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

// pasteable spells a path for a command that the user is to run.
func pasteable(path string) string {
	return bundle.Tool{Command: []string{short(path)}}.CommandLine()
}

// short spells a path from the working directory, if it lies below it.
func short(path string) string {
	if relative, inside := disk.Within(disk.At(".").Path(""), path); inside {
		return relative
	}
	return path
}
