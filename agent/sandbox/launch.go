package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"ultraplan/agent/environ"
	"ultraplan/agent/process"
	"ultraplan/plan/sys/disk"
)

// The launchers, by the names that the user's settings give them.
const (
	Bubblewrap = "bubblewrap"
	Runtime    = "srt" // Anthropic's sandbox-runtime
)

// launcher is a program that confines a command to a view.
type launcher interface {
	abilities() Abilities
	// command makes what starts this executable in the view, where it carries out the order.
	command(b *Box, mounts view, o order) (process.Command, error)
}

// findLauncher gives the one that the spec names, or else the system's own.
func findLauncher(ctx context.Context, spec Spec) (launcher, error) {
	switch {
	case runtime.GOOS == "darwin", runtime.GOOS == "linux" && spec.Launcher == Runtime:
		return findRuntime(spec)
	case runtime.GOOS == "linux":
		return findBubblewrap(ctx, spec)
	}
	return nil, &Unavailable{Cause: "only Linux and macOS have one", Missing: true}
}

// trustedEnv has only those folders on PATH that lie outside the tree, in which no command could have put a program.
func trustedEnv(spec Spec) environ.Env {
	inTree := func(dir string) bool { return leadsThrough(disk.Resolve(spec.Tree), dir) }
	return spec.Env.With("PATH=" + strings.Join(slices.DeleteFunc(spec.Env.SearchPath(), inTree), ":"))
}

// findProgram gives the real path of a program outside the tree, or "".
func findProgram(spec Spec, name string) string {
	path := trustedEnv(spec).LookPath(name)
	if path == "" || within(disk.Resolve(spec.Tree), disk.Resolve(path)) {
		return ""
	}
	return disk.Resolve(path)
}

// offline keeps package managers from retrying, for minutes, a network that is not there.
var offline = []string{"npm_config_fetch_retries=0", "npm_config_update_notifier=false", "CARGO_NET_RETRY=0", "PIP_RETRIES=0"}

// orderFor says what the sandbox's first process is to do for a command.
func (b *Box) orderFor(command Command) order {
	env := command.Env.With(offline...).With(b.variables...)
	path := withSnapsUnwrapped(filepath.SplitList(env.Get("PATH")))
	for i, dir := range path {
		// Only a mount can put back a link that lies in a hidden folder.
		if m, _ := b.fixed.at(dir); m.access == link && b.Abilities().Launcher == Runtime {
			path[i] = disk.Resolve(dir)
		}
	}
	return order{
		Argv: command.Argv, Dir: b.spec.Tree, Env: env.With("PATH=" + strings.Join(path, ":")),
		Sockets: []string{"/dev", "/tmp", b.scratch.short, b.spec.Tree},
	}
}

// launch carries out an order in a view, and gives the exit code.
func (b *Box) launch(ctx context.Context, mounts view, o order, output io.Writer) (int, error) {
	dir, err := os.MkdirTemp(b.scratch.shared(ordersFolder), "")
	if err != nil {
		return 0, fmt.Errorf("prepare the sandbox: %w", err)
	}
	defer os.RemoveAll(dir)
	o.file = filepath.Join(dir, "order")
	command, err := b.launcher.command(b, mounts, o)
	if err != nil {
		return 0, err
	}
	gate := &startGate{output: output}
	code, err := process.Run(ctx, command, gate, gate)
	switch {
	case gate.open || ctx.Err() != nil:
		return code, err
	case err != nil:
		return 0, explain(err.Error(), readHost())
	}
	return 0, explain(gate.before.String(), readHost())
}

// launcherEnv is for the launcher itself, which runs outside and so must load nothing from the tree.
func (b *Box) launcherEnv() environ.Env {
	path := append(trustedEnv(b.spec).SearchPath(), "/usr/bin", "/bin")
	return environ.Env{"HOME=" + b.spec.Env.Home(), "PATH=" + strings.Join(path, ":")}
}

// startGate parts what a launcher prints when it fails from what the command prints.
type startGate struct {
	output io.Writer
	before bytes.Buffer
	open   bool
}

func (g *startGate) Write(data []byte) (int, error) {
	if g.open {
		return g.output.Write(data)
	}
	g.before.Write(data)
	_, rest, found := bytes.Cut(g.before.Bytes(), []byte(started))
	if !found {
		return len(data), nil
	}
	g.open = true
	_, err := g.output.Write(rest)
	return len(data), err
}
