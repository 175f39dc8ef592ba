// Package ready gives a new worktree what its tests need and git does not bring, and
// finds what a project needs of the machine: its dependencies, and the servers that it names.
package ready

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"ultraplan/agent/environ"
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
		if !filepath.IsLocal(dir) || !disk.Exists(from+"/.git") || disk.Exists(to+"/.git") {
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
	_, count, err := copyIgnored(ctx, tree, origin, func(string) bool { return true }, "--", ":(top,literal)"+dir)
	return count, err
}

// localFiles copies the ignored .env files and .npmrc, which then name the worktree's folders. The sandbox hides them there too, until one is opened.
func localFiles(ctx context.Context, tree, origin *repo.Repo) (int, error) {
	isSettings := func(name string) bool {
		return name == ".npmrc" || (strings.Contains(name, ".env") && secret.IsFile(name))
	}
	files, count, err := copyIgnored(ctx, tree, origin, isSettings, "--directory")
	checkouts := Checkouts{Tree: tree.Top(), Origin: origin.Top(), Home: environ.Env(os.Environ()).Home()}
	for _, name := range files {
		// A link leads to a file that is not the worktree's.
		file := filepath.Join(tree.Top(), name)
		if moved := checkouts.relocate(read(file)); moved != read(file) && disk.Resolve(file) == file {
			err = errors.Join(err, os.WriteFile(file, []byte(moved), 0o600))
		}
	}
	return count, err
}

// copyIgnored copies the wanted ones of the origin's ignored files that ls-files lists with some arguments, and names them from the top.
func copyIgnored(ctx context.Context, tree, origin *repo.Repo, wanted func(name string) bool, arguments ...string) (names []string, copied int, err error) {
	listed, err := origin.Inert().Run(ctx, "", append(strings.Fields("ls-files -z --others --ignored --exclude-standard"), arguments...)...)
	if err != nil {
		return nil, 0, err
	}
	var files []string
	for _, name := range repo.Records(listed) {
		if wanted(path.Base(name)) && !strings.HasSuffix(name, "/") {
			names, files = append(names, name), append(files, filepath.Join(origin.Top(), name))
		}
	}
	copied, err = origin.Brancher().CopyTo(tree, files)
	return names, copied, err
}
