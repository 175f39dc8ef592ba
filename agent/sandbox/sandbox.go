// Package sandbox runs commands that can change only the work tree, on Linux.
//
// Each command gets new namespaces from the system's bubblewrap. It can write the
// work tree, a private temporary folder and private layers over the build caches.
// Git's folders, the control files and what Edit rules deny are read-only. The home, other
// checkouts, untracked secret files and what Read rules deny are hidden. Its only network is a
// loopback of its own, and where the kernel can, Landlock closes the host's sockets.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"ultraplan/agent"
	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// Spec describes a sandbox. Its paths are absolute.
type Spec struct {
	// Tree is the folder that commands may change.
	Tree string
	// Added are further folders of code. They are read-only, and their secret files are hidden.
	Added []string
	// Readable are further read-only files and folders, such as toolchains that PATH does not lead to.
	Readable []string
	// Policy gives the deny rules about files. It may be nil.
	Policy *permit.Policy
	// Env is the user's environment, which locates the home, the toolchains and the caches.
	Env environ.Env
}

// Box is a sandbox. Its temporary folder and cache layers last until Close. It is
// safe for concurrent use, and runs one command at a time.
type Box struct {
	spec    Spec
	bwrap   bubblewrap
	scratch *scratch
	fixed   view // the mounts that are the same for every command
	watch   *watch
	layered bool
	turn    chan struct{}        // holds a value while a command runs
	latest  atomic.Pointer[view] // what the last command saw
}

// Command is a program to run in a Box.
type Command struct {
	Argv []string // the first is the program's absolute path
	Dir  string   // empty for the tree
	Env  environ.Env
}

// Result is how a command ended.
type Result struct {
	ExitCode int
	// Created lists, from the tree's root, the files that came into being during the
	// command and would have been read-only had they existed: no mount can protect a missing path.
	Created []string
}

// Open makes a sandbox and proves it by running a command that does nothing. If it
// cannot work here, the error is an *Unavailable. The caller must Close it.
func Open(ctx context.Context, spec Spec) (*Box, error) {
	bwrap, err := findBubblewrap(ctx, spec)
	if err != nil {
		return nil, err
	}
	b, err := open(ctx, spec, bwrap, nil, nil)
	if _, failed := errors.AsType[*Unavailable](err); failed && bwrap.overlays {
		// Some kernels and file systems refuse overlays, and all else works without them.
		bwrap.overlays = false
		return open(ctx, spec, bwrap, nil, nil)
	}
	return b, err
}

// open lays a layer over the tree unless it is nil. shared, which may be nil, is the watch of another box of this spec.
func open(ctx context.Context, spec Spec, bwrap bubblewrap, layer []File, shared *watch) (*Box, error) {
	project, err := repo.At(spec.Tree, spec.Added...)
	if err != nil {
		return nil, err
	}
	spec.Tree, spec.Added = project.Root, project.Added
	if within(spec.Tree, permit.Resolve(spec.Env.Home())) {
		return nil, &Unavailable{
			Cause: "the work tree holds your home folder, which the sandbox must hide",
			Cure:  "start in the project's own folder",
		}
	}
	if spec.Policy == nil {
		spec.Policy = permit.NewPolicy(agent.Rules{}, permit.Places{Root: spec.Tree})
	}
	b := &Box{spec: spec, bwrap: bwrap, watch: shared, layered: layer != nil, turn: make(chan struct{}, 1)}
	b.scratch, err = newScratch(spec.Env)
	if err != nil {
		return nil, &Unavailable{Cause: err.Error(), Cure: "set XDG_CACHE_HOME to a folder that you can write"}
	}
	if err := b.prepare(ctx, project, layer); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Box) prepare(ctx context.Context, project *repo.Repo, layer []File) error {
	git := project.Layout(ctx)
	fixed, err := b.fixedView(git)
	if err != nil {
		return fmt.Errorf("prepare the sandbox: %w", err)
	}
	b.fixed = fixed
	if b.watch == nil {
		b.watch = newWatch(b.spec, git, fixed)
	}
	if err := b.lay(layer); err != nil {
		return err
	}
	return b.try(ctx)
}

// Run runs a command with no input until it exits or ctx ends. Nothing that it
// started outlives it. If the sandbox could not start, the command has not run and
// the error is an *Unavailable. The Result holds even with ctx's error.
func (b *Box) Run(ctx context.Context, command Command, output io.Writer) (Result, error) {
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
	before := b.watch.scan(ctx)
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	mounts := b.fixed.protecting(before, b.layered)
	b.latest.Store(&mounts)
	code, err := b.launch(ctx, mounts, command, output)
	result := Result{ExitCode: code}
	if !b.layered {
		result.Created = b.watch.created(context.WithoutCancel(ctx), before)
	}
	return result, err
}

// Protects reports whether a path in the tree is one that commands may not change,
// apart from what its name or a rule says: a folder of hooks, or of programs on PATH.
func (b *Box) Protects(path string) bool {
	if mounts := b.latest.Load(); mounts != nil {
		if m, _ := mounts.at(path); m.access != writable {
			return true
		}
	}
	return slices.ContainsFunc(b.watch.obeyed, func(dir string) bool { return within(dir, path) })
}

// Close waits for a running command, and deletes the temporary folder and the layers.
func (b *Box) Close() {
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	b.scratch.remove()
}

// within reports whether a path is a folder or lies in it. Both are clean and absolute.
func within(folder, path string) bool {
	_, inside := disk.Within(folder, path)
	return inside
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// searchPath lists the absolute folders of PATH.
func searchPath(env environ.Env) []string {
	return slices.DeleteFunc(filepath.SplitList(env.Get("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
}
