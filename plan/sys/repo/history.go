package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// maxStatus bounds Context.Status, which goes into prompts and the journal.
const maxStatus = 50

// Context is where the work stands in git. It is stored, so the state declares it.
type Context = state.Git

// Context reads the branch, status and last commits. Outside git it is empty.
func (r *Repo) Context(ctx context.Context) (Context, error) {
	if !r.IsGit() {
		return Context{}, nil
	}
	var c Context
	var err error
	c.Head, err = r.History().commit(ctx, "HEAD")
	if err != nil {
		return Context{}, err
	}
	branch, err := r.run(ctx, maxFile, "symbolic-ref", "--quiet", "--short", "HEAD")
	if foundNothing(err) {
		branch = fmt.Sprintf("detached@%.7s", c.Head)
	} else if err != nil {
		return Context{}, err
	}
	c.Branch = text.Line(branch)
	c.Status, err = r.status(ctx, r.pathspec("."), r.notOwnFolder())
	if err != nil {
		return Context{}, err
	}
	if more := len(c.Status) - maxStatus; more > 0 {
		c.Status = append(c.Status[:maxStatus:maxStatus], fmt.Sprintf("... and %d more", more))
	}
	c.Commits = r.History().Latest(ctx)
	return c, nil
}

// Latest are the last five commits, each as its id and its subject. Where git can tell none, there are none.
func (h History) Latest(ctx context.Context) (commits []string) {
	if !h.repo.IsGit() {
		return nil
	}
	log, _ := h.repo.run(ctx, maxFile, "log", "-z", "-n5", "--format=%h %<(200,trunc)%s", "HEAD", "--")
	for _, line := range Records(log) {
		commits = append(commits, text.Line(line))
	}
	return commits
}

// status gives git's short status, with paths from the root.
func (r *Repo) status(ctx context.Context, pathspecs ...string) ([]string, error) {
	out, err := r.run(ctx, maxFile, "status",
		append([]string{"-z", "--no-renames", "--untracked-files=normal", "--"}, pathspecs...)...)
	var lines []string
	for _, entry := range Records(out) {
		code, path := entry[:3], strings.TrimPrefix(entry[3:], r.prefix)
		if path == "" {
			path = "./"
		}
		lines = append(lines, code+text.Line(path))
	}
	return lines, err
}

// History answers questions about a repository's past commits.
type History struct{ repo *Repo }

// History is that of the repository.
func (r *Repo) History() History { return History{r} }

// CommitsSince counts the commits that HEAD has and the given commit has not.
// With "", which is the Head of a repository without commits, it counts them all.
func (h History) CommitsSince(ctx context.Context, commit string) (int, error) {
	head, err := h.commitIfGit(ctx, "HEAD")
	if err != nil || head == "" {
		return 0, err
	}
	args := []string{"--count", head}
	if commit != "" {
		id, err := h.knownCommit(ctx, commit)
		if err != nil {
			return 0, err
		}
		args = append(args, "^"+id)
	}
	out, err := h.repo.run(ctx, maxFile, "rev-list", append(args, "--")...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(out))
}

// Touch is a commit's subject, and the files under the root that it changed.
type Touch struct {
	Subject string
	Files   []string
}

// Touches are those of the latest commits that are no merges, newest first, as far as about a megabyte lists them.
func (h History) Touches(ctx context.Context, commits int) (touches []Touch, err error) {
	out, err := h.repo.run(ctx, 1<<20, "log", "--no-merges", "--no-renames", "--name-only", "--format=%x00%s", "-n", strconv.Itoa(commits))
	if err != nil && !errors.Is(err, errCut) {
		return nil, err
	}
	for _, commit := range strings.Split(out, "\x00")[1:] {
		subject, files, _ := strings.Cut(commit, "\n")
		touch := Touch{Subject: subject}
		for file := range strings.SplitSeq(files, "\n") {
			if below, inRoot := strings.CutPrefix(file, h.repo.prefix); inRoot && below != "" {
				touch.Files = append(touch.Files, below)
			}
		}
		touches = append(touches, touch)
	}
	return touches, nil
}

// LastCommit is the id of the last commit that changed a file. It is "" if none
// did, as for an untracked file or outside git.
func (h History) LastCommit(ctx context.Context, path string) (string, error) {
	rel, err := h.repo.inRoot(path)
	if err != nil {
		return "", err
	}
	head, err := h.commitIfGit(ctx, "HEAD")
	if err != nil || head == "" {
		return "", err
	}
	out, err := h.repo.run(ctx, maxFile, "rev-list", "-n1", head, "--", h.repo.pathspec(rel))
	return strings.TrimSpace(out), err
}

// FileAt is a file's content at a commit, or fs.ErrNotExist if it had none.
func (h History) FileAt(ctx context.Context, commit, path string) ([]byte, error) {
	rel, err := h.repo.inRoot(path)
	if err != nil {
		return nil, err
	}
	id, err := h.knownCommit(ctx, commit)
	if err != nil {
		return nil, err
	}
	blob, err := h.repo.run(ctx, maxFile, "rev-parse", "--quiet", "--verify", id+":"+h.repo.prefix+rel)
	if foundNothing(err) {
		return nil, fmt.Errorf("%s at %.7s: %w", path, id, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	out, err := h.repo.run(ctx, maxFile, "cat-file", "blob", strings.TrimSpace(blob))
	if err != nil {
		return nil, err
	}
	return []byte(out), nil
}

// commit gives the id of the commit that a revision names, or "" if it names
// none. Files and blobs, which could be secrets, are no commits.
func (h History) commit(ctx context.Context, revision string) (string, error) {
	if strings.ContainsAny(revision, ":\x00") || strings.HasPrefix(revision, "^") {
		return "", nil
	}
	out, err := h.repo.run(ctx, maxFile, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	if foundNothing(err) {
		return "", nil
	}
	return strings.TrimSpace(out), err
}

func (h History) commitIfGit(ctx context.Context, revision string) (string, error) {
	if !h.repo.IsGit() {
		return "", nil
	}
	return h.commit(ctx, revision)
}

func (h History) knownCommit(ctx context.Context, revision string) (string, error) {
	id, err := h.commit(ctx, revision)
	if err == nil && id == "" {
		err = fmt.Errorf("%q names no commit of this repository; see git log for those that exist", revision)
	}
	return id, err
}

// inRoot gives a path from the root, as git knows it: a final symlink stays itself.
func (r *Repo) inRoot(path string) (string, error) {
	resolved, err := r.Resolve(path)
	if err != nil {
		return "", err
	}
	target, ok := disk.Within(r.Root, resolved)
	if !ok {
		return "", fmt.Errorf("%s: %w", path, ErrOutside)
	}
	if rel, ok := disk.Within(r.Root, r.absolute(path)); ok {
		return rel, nil
	}
	return target, nil
}

// pathspec names exactly one file or folder, given from the root.
func (r *Repo) pathspec(rel string) string { return ":(literal)" + r.prefix + rel }

func (r *Repo) notOwnFolder() string { return ":(exclude,literal)" + r.prefix + OwnFolder }

// OriginName is the repository's name at the remote "origin", or "" if it has none.
// It stays the same in a worktree, and in a clone under another name.
func (h History) OriginName(ctx context.Context) string {
	url, _ := h.repo.run(ctx, maxToolOutput, "config", "--get", "remote.origin.url")
	url = strings.TrimSuffix(strings.TrimRight(url, "/\n"), ".git")
	return url[strings.LastIndexAny(url, `/:\`)+1:]
}

// ChangedOn lists the files, from the root, that the commits of a revision have changed since it parted from a commit.
func (h History) ChangedOn(ctx context.Context, revision, since string) ([]string, error) {
	out, err := h.repo.run(ctx, maxFile, "diff", "-z", "--name-only", "--no-renames", "--end-of-options", since+"..."+revision, "--", h.repo.pathspec("."))
	files := Records(out)
	for i, file := range files {
		files[i] = strings.TrimPrefix(file, h.repo.prefix)
	}
	return files, err
}

// Tips has the commit of each branch. It is empty where git cannot tell.
func (h History) Tips(ctx context.Context) map[string]string {
	out, _ := h.repo.run(ctx, 64*maxFile, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		commit, branch, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[branch] = commit
	}
	return tips
}
