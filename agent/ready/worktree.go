// Package ready gives a new worktree what its tests need and git does not bring, and
// finds what a project needs of the machine: its dependencies, and the servers that it names.
package ready

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

// Worktree gives a worktree the submodules, LFS files, hooks, local settings and Python environment of the checkout
// that it came from. It runs the user's own git, so it comes after their approval. It says what it did, a phrase each.
// What fails does not keep it from the rest.
func Worktree(ctx context.Context, tree, origin *repo.Repo) (done []string, err error) {
	for _, part := range []struct {
		what  string
		bring func(ctx context.Context, tree, origin *repo.Repo) (int, error)
	}{
		{"submodule", submodules},
		{"LFS file", largeFiles},
		{"filtered file", filteredFiles},
		{"hook file", hooks},
		{"local settings file", localFiles},
		{"Python environment", pythonEnvironment},
	} {
		count, failure := part.bring(ctx, tree, origin)
		if count > 0 {
			done = append(done, text.Count(count, part.what))
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("the worktree lacks a %s: %w", part.what, failure))
		}
	}
	return done, err
}

// submodules clones those that the origin has checked out from there, which needs no network and has the commits that were never pushed.
func submodules(ctx context.Context, tree, origin *repo.Repo) (count int, err error) {
	git := tree.AsUser()
	listed, _ := git.Run(ctx, "", "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`) // it fails if there are none
	for _, entry := range repo.Records(listed) {
		key, dir, _ := strings.Cut(entry, "\n")
		from, to := filepath.Join(origin.Top(), dir), filepath.Join(tree.Top(), dir)
		if !filepath.IsLocal(dir) || !exists(from+"/.git") || exists(to+"/.git") {
			continue
		}
		local := strings.TrimSuffix(key, "path") + "url=" + from
		if _, err := git.Run(ctx, "", "-c", "protocol.file.allow=always", "-c", local, "submodule", "update", "--checkout", "--", dir); err != nil {
			return count, err
		}
		inner, err := innerSubmodules(ctx, to, from)
		count += 1 + inner
		if err != nil {
			return count, err
		}
	}
	return count, nil
}

// innerSubmodules points a fresh clone of a submodule at its real remote, and gives it its own submodules.
func innerSubmodules(ctx context.Context, dir, clonedFrom string) (int, error) {
	clone, errClone := repo.At(dir)
	origin, errOrigin := repo.At(clonedFrom)
	if err := errors.Join(errClone, errOrigin); err != nil {
		return 0, err
	}
	if remote, err := origin.AsUser().Run(ctx, "", "remote", "get-url", "origin"); err == nil {
		if _, err := clone.AsUser().Run(ctx, "", "remote", "set-url", "--", "origin", strings.TrimSpace(remote)); err != nil {
			return 0, err
		}
	}
	return submodules(ctx, clone, origin)
}

// largeFiles puts the content of Git LFS's files in the place of their pointers, from the store that all worktrees share.
func largeFiles(ctx context.Context, tree, _ *repo.Repo) (int, error) {
	listed, err := tree.Inert().Run(ctx, "", "ls-files", "-z", "--", ":(top,attr:filter=lfs)")
	if err != nil || listed == "" {
		return 0, err
	}
	if _, err := tree.AsUser().Run(ctx, "", "lfs", "checkout"); err != nil {
		return 0, fmt.Errorf("%w; run 'git lfs install' and 'git lfs pull' there", err)
	}
	return len(repo.Records(listed)), nil
}

// filteredFiles puts the files of any other filter, such as git-crypt's, through it. As git stores them, they would be
// filtered twice at a commit. One that has been edited stays as it is.
func filteredFiles(ctx context.Context, tree, _ *repo.Repo) (count int, err error) {
	git := tree.AsUser()
	listed, err := git.Run(ctx, "", "ls-files", "-z", "--", ":/", ":(top,exclude,attr:!filter)", ":(top,exclude,attr:filter=lfs)")
	if err != nil {
		return 0, err
	}
	for _, name := range repo.Records(listed) {
		file := filepath.Join(tree.Top(), name)
		stored, errStored := git.Run(ctx, "", "cat-file", "blob", ":0:"+name)
		now, errNow := os.ReadFile(file)
		if errStored != nil || errNow != nil || string(now) != stored {
			continue
		}
		filtered, err := git.Run(ctx, "", "cat-file", "--filters", ":0:"+name)
		if err != nil {
			return count, err
		}
		if filtered == stored {
			continue
		}
		if err := os.WriteFile(file, []byte(filtered), 0o666); err != nil {
			return count, err
		}
		// The index still has the stored file's size, by which git would call it changed.
		if _, err := git.Run(ctx, "", "update-index", "--", name); err != nil {
			return count, err
		}
		count++
	}
	return count, nil
}

// hooks copies a folder of hooks that lies in the tree and that git does not track, as husky's. Without it, git skips them in silence.
func hooks(ctx context.Context, tree, origin *repo.Repo) (int, error) {
	setting, _ := tree.AsUser().Run(ctx, "", "config", "core.hooksPath") // unset, it fails
	dir := strings.TrimSpace(setting)
	if !filepath.IsLocal(dir) || filepath.Clean(dir) == "." {
		return 0, nil
	}
	var files []string
	_ = filepath.WalkDir(filepath.Join(origin.Top(), dir), func(file string, entry fs.DirEntry, err error) error {
		if within, _ := disk.Within(origin.Top(), file); err == nil && !entry.IsDir() {
			files = append(files, filepath.ToSlash(within))
		}
		return nil // what cannot be listed does not run there either
	})
	return copyIgnored(ctx, tree, origin, files)
}

// localFiles copies the ignored .env files and .npmrc, which then name the worktree's folders. The sandbox hides them there too, until one is opened.
func localFiles(ctx context.Context, tree, origin *repo.Repo) (int, error) {
	listed, err := origin.Inert().Run(ctx, "", "ls-files", "-z", "--full-name", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return 0, err
	}
	var files []string
	for _, file := range repo.Records(listed) {
		name := path.Base(file)
		isSettings := strings.Contains(name, ".env") || name == ".npmrc"
		if isSettings && secret.IsFile(name) && !strings.HasSuffix(file, "/") {
			files = append(files, file)
		}
	}
	count, err := copyIgnored(ctx, tree, origin, files)
	checkouts := Checkouts{Tree: tree.Top(), Origin: origin.Top(), Home: environ.Env(os.Environ()).Home()}
	for _, name := range files {
		// A link leads to a file that is not the worktree's.
		file := filepath.Join(tree.Top(), name)
		if moved := checkouts.relocate(read(file)); moved != read(file) && permit.Resolve(file) == file {
			err = errors.Join(err, os.WriteFile(file, []byte(moved), 0o600))
		}
	}
	return count, err
}

// copyIgnored copies those of some files, named from the top, that git ignores in the origin. The others are uncommitted work.
func copyIgnored(ctx context.Context, tree, origin *repo.Repo, names []string) (int, error) {
	top, err := repo.At(origin.Top())
	if err != nil {
		return 0, err
	}
	var files []string
	for name, ignored := range top.Ignored(ctx, names) {
		if ignored {
			files = append(files, filepath.Join(top.Root, name))
		}
	}
	return origin.Brancher().CopyTo(tree, files)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
