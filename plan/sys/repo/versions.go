package repo

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// Prefix is the root as git spells it, with a final slash, or "" at the top and outside git.
func (r *Repo) Prefix() string { return r.prefix }

// Inventory gives what Files gives, and also what is there but ignored. An ignored
// folder has a final slash, and nothing in it is listed. Both lists are sorted.
func (r *Repo) Inventory(ctx context.Context) (files, ignored []string, err error) {
	var both sync.WaitGroup
	var errIgnored error
	both.Go(func() { ignored, errIgnored = r.gitIgnored(ctx) })
	files, err = r.gitFiles(ctx)
	both.Wait()
	if cmp.Or(err, errIgnored) != nil || len(files) == 0 && r.prefix != "" {
		files, ignored, err = walk(ctx, r.Root)
	}
	ignored = slices.DeleteFunc(ignored, func(path string) bool { return path == "" || isOwn(path) })
	slices.Sort(files)
	slices.Sort(ignored)
	return slices.Compact(files), ignored, err
}

func (r *Repo) gitIgnored(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, 1<<30, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory",
		"--", r.pathspec("."))
	if err != nil {
		return nil, err
	}
	listed := records(out)
	slices.Sort(listed)
	var ignored []string
	for i, entry := range listed {
		// A folder that merely holds nothing but ignored files is listed along with them.
		if strings.HasSuffix(entry, "/") && i+1 < len(listed) && strings.HasPrefix(listed[i+1], entry) {
			continue
		}
		ignored = append(ignored, strings.TrimPrefix(entry, r.prefix))
	}
	for declared := range r.submodules() {
		dir, below := strings.CutPrefix(declared, r.prefix)
		if inner, err := At(r.absolute(dir)); below && err == nil && inner.top == r.absolute(dir) {
			paths, _ := inner.gitIgnored(ctx) // as in Files, one unreadable submodule does not hide the rest
			for _, path := range paths {
				ignored = append(ignored, dir+"/"+path)
			}
		}
	}
	return ignored, nil
}

// Head gives the branch, "" if there is none, and the commit, "" before the first.
func (r *Repo) Head(ctx context.Context) (branch, commit string, err error) {
	if commit, err = r.commitIfGit(ctx, "HEAD"); err != nil || !r.IsGit() {
		return "", "", err
	}
	ref, err := r.run(ctx, maxFile, "symbolic-ref", "--quiet", "HEAD")
	if foundNothing(err) {
		err = nil
	}
	return strings.TrimPrefix(strings.TrimSpace(ref), "refs/heads/"), commit, err
}

// Descends reports whether a commit is the other or follows from it. Both are full ids.
func (r *Repo) Descends(ctx context.Context, commit, from string) bool {
	_, err := r.run(ctx, maxFile, "merge-base", "--is-ancestor", "--end-of-options", from, commit)
	return err == nil
}

// BlobIDs lists the contents that a commit holds below the root.
func (r *Repo) BlobIDs(ctx context.Context, commit string) ([]string, error) {
	out, err := r.run(ctx, 1<<30, "ls-tree", "-r", "-z", "--end-of-options", commit, r.pathspec("."))
	var ids []string
	for _, entry := range records(out) {
		if _, rest, isBlob := strings.Cut(entry[:min(len(entry), 80)], " blob "); isBlob {
			id, _, _ := strings.Cut(rest, "\t")
			ids = append(ids, id)
		}
	}
	return ids, err
}

// ReadBlobs calls use with the bytes of each of these contents that git has, as
// they are stored: no filter runs.
func (r *Repo) ReadBlobs(ctx context.Context, ids []string, use func(id string, data []byte) error) error {
	if !r.IsGit() || len(ids) == 0 {
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd, stderr := r.piped(ctx, strings.Join(ids, "\n")+"\n", "cat-file", "--batch")
	cmd.Env = r.environment(inert)
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return &gitError{command: "cat-file", cause: err}
	}
	if err = readBatch(bufio.NewReader(stdout), use); err != nil {
		stop()
	}
	if exit := cmd.Wait(); err == nil && exit != nil {
		return &gitError{command: "cat-file", said: stderr.String(), cause: exit}
	}
	return err
}

func readBatch(in *bufio.Reader, use func(id string, data []byte) error) error {
	for {
		header, err := in.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var id, kind string
		var size int
		if n, _ := fmt.Sscan(header, &id, &kind, &size); n < 3 {
			continue // it is missing
		}
		data := make([]byte, size+1)
		if _, err := io.ReadFull(in, data); err != nil {
			return err
		}
		if err := use(id, data[:size]); err != nil {
			return err
		}
	}
}

// piped is a git command at the top of the tree that reads input.
func (r *Repo) piped(ctx context.Context, input string, args ...string) (cmd *exec.Cmd, stderr *bytes.Buffer) {
	stderr = &bytes.Buffer{}
	cmd = exec.CommandContext(ctx, "git", append([]string{"--no-pager"}, args...)...)
	cmd.Dir = r.top
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = stderr
	cmd.SysProcAttr = ownGroup()
	cmd.WaitDelay = 5 * time.Second
	return cmd, stderr
}
