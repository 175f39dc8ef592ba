// Package sandbox runs commands that can change only the work tree, on Linux and macOS.
//
// A view says what a command sees, and a launcher confines it to that: the system's bubblewrap, or
// Anthropic's sandbox-runtime. A command can write the work tree, a private temporary folder and private
// caches. Git's folders, the control files and what Edit rules deny are read-only. The home, other
// checkouts, untracked secret files and what Read rules deny are hidden. It has no network but
// the openings: named hosts through our proxy, and named ports of this machine's loopback.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	// Launcher is Runtime to have that on Linux too.
	Launcher string
	// Openings, which may be nil, gives what commands may reach now: hosts and loopback ports
	// as ParseAddress reads them, and secret files by their absolute paths.
	Openings func() []string
	// Project, which may be empty, is the main checkout. Its boxes share build caches, which then outlast them.
	Project string
}

// Box is a sandbox. Its temporary folder lasts until Close. It is safe for
// concurrent use, and apart from servers runs one command at a time.
type Box struct {
	spec     Spec
	launcher launcher
	self     string // this executable
	scratch  *scratch
	network  *network
	fixed    view // the mounts that are the same for every command
	// realStore, unless empty, is the user's own pnpm store, which nothing can stand in for here.
	// Commands may write it while the network has an opening.
	realStore string
	variables []string // lead every command to its temporary folder and its caches
	watch     *watch
	layered   bool
	turn      chan struct{}        // holds a value while a command runs
	latest    atomic.Pointer[view] // what the last command saw
}

// Command is a program to run in the tree of a Box.
type Command struct {
	Argv []string // the first is the program's absolute path
	Env  environ.Env
	// Server means that other commands run beside it, and reach the ports on which it listens.
	Server bool
}

// Result is how a command ended.
type Result struct {
	ExitCode int
	// Created lists, from the tree's root, the files that came into being during the
	// command and would have been read-only had they existed: no mount can protect a missing path.
	Created []string
	// Refused lists the hosts that the proxy refused during the command, as openings.
	Refused []string
}

// Open makes a sandbox and proves that its denials hold. If it cannot work here, the
// error is an *Unavailable. The caller must Close it.
func Open(ctx context.Context, spec Spec) (*Box, error) {
	launcher, err := findLauncher(ctx, spec)
	if err != nil {
		return nil, err
	}
	b, err := open(ctx, spec, launcher, nil, nil)
	bwrap, _ := launcher.(bubblewrap)
	if errors.As(err, new(*Unavailable)) && bwrap.overlays {
		// Some kernels and file systems refuse overlays, and all else works without them.
		bwrap.overlays = false
		return open(ctx, spec, bwrap, nil, nil)
	}
	return b, err
}

// open lays a layer over the tree unless it is nil. shared, which may be nil, is the watch of another box of this spec.
func open(ctx context.Context, spec Spec, launcher launcher, layer []File, shared *watch) (*Box, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	project, err := repo.At(spec.Tree, spec.Added...)
	if err != nil {
		return nil, err
	}
	spec.Tree, spec.Added = project.Root, project.Added
	if within(spec.Tree, disk.Resolve(spec.Env.Home())) {
		return nil, &Unavailable{
			Cause: "the work tree holds your home folder, which the sandbox must hide",
			Cure:  "start in the project's own folder",
		}
	}
	if spec.Policy == nil {
		spec.Policy = permit.NewPolicy(agent.Rules{}, permit.Places{Root: spec.Tree})
	}
	if spec.Openings == nil {
		spec.Openings = func() []string { return nil }
	}
	b := &Box{spec: spec, launcher: launcher, self: disk.Resolve(self), watch: shared, layered: layer != nil, turn: make(chan struct{}, 1)}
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
	err := b.layOut(git)
	if err == nil {
		b.network, err = newNetwork(b.spec, b.scratch, b.Abilities().SharesLoopback)
	}
	if err != nil {
		return fmt.Errorf("prepare the sandbox: %w", err)
	}
	if b.watch == nil {
		b.watch = newWatch(b.spec, git, b.fixed)
	}
	if err := b.lay(layer); err != nil {
		return err
	}
	return b.prove(ctx)
}

// Run runs a command with no input until it exits or ctx ends. Nothing that it
// started outlives it. If the sandbox could not start, the command has not run and
// the error is an *Unavailable. The Result holds even with ctx's error.
func (b *Box) Run(ctx context.Context, command Command, output io.Writer) (Result, error) {
	if !command.Server {
		select {
		case b.turn <- struct{}{}:
			defer func() { <-b.turn }()
		case <-ctx.Done():
			return Result{}, ctx.Err()
		}
	}
	before := b.watch.scan(ctx)
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	mounts := b.fixed.protecting(before.opening(b.openFiles()), b.layered)
	if b.realStore != "" && len(b.network.openings()) > 0 {
		mounts[b.realStore] = mount{access: writable}
	}
	b.latest.Store(&mounts)
	o := b.orderFor(command)
	disconnect, err := b.network.connect(&o, command.Server)
	if err != nil {
		return Result{}, fmt.Errorf("open the sandbox's network: %w", err)
	}
	code, err := b.launch(ctx, mounts, o, output)
	result := Result{ExitCode: code, Refused: disconnect()}
	if !b.layered {
		result.Created = b.watch.created(context.WithoutCancel(ctx), before, command.owns)
	}
	return result, err
}

// owns reports whether a secret file that appeared while the command ran is its own, and so need not be hidden from later
// ones. The user may have saved it meanwhile, so a server owns none, and a .env file takes a command that names it.
func (c Command) owns(path string) bool {
	named := strings.Contains(strings.Join(c.Argv, " "), filepath.Base(path))
	return !c.Server && (named || !isEnvFile(path))
}

// openFiles lists the files that commands may read although they are named like secrets.
func (b *Box) openFiles() (files []string) {
	for _, path := range slices.Concat(b.spec.Readable, b.spec.Openings()) {
		if filepath.IsAbs(path) {
			// A command could have made the file a link to another secret, so only its folder is resolved.
			files = append(files, filepath.Join(disk.Resolve(filepath.Dir(path)), filepath.Base(path)))
		}
	}
	return files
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

// Close waits for a running command, and deletes the temporary folder. Servers must have ended.
func (b *Box) Close() {
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	if b.network != nil {
		b.network.close()
	}
	if b.watch != nil && !b.layered {
		b.watch.close()
	}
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
