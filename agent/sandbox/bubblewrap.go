package sandbox

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"ultraplan/agent/process"
	"ultraplan/plan/sys/text"
)

// bubblewrap launches with the system's bwrap.
type bubblewrap struct {
	path, version string
	overlays      bool
	// bansNamespaces means that it can forbid further user namespaces itself.
	bansNamespaces bool
}

const (
	installBubblewrap = "install the package bubblewrap, as with: sudo apt install bubblewrap"
	// maxArguments is bubblewrap's own limit.
	maxArguments = 9000
)

func findBubblewrap(ctx context.Context, spec Spec) (launcher, error) {
	path := findProgram(spec, "bwrap")
	if path == "" {
		return nil, &Unavailable{Cause: "bwrap is not on PATH", Cure: installBubblewrap, Missing: true}
	}
	ask := exec.CommandContext(ctx, path, "--version")
	ask.Env = spec.Env.Minimal()
	banner, _ := ask.CombinedOutput() // a failure leaves no version
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return readVersion(path, string(banner))
}

func readVersion(path, banner string) (bubblewrap, error) {
	var major, minor int
	_, _ = fmt.Sscanf(banner, "bubblewrap %d.%d", &major, &minor) // what is not read stays 0
	atLeast := func(wanted int) bool { return major > 0 || minor >= wanted }
	if !atLeast(4) {
		cause := fmt.Sprintf("%s gives its version as %q", text.Line(path), text.Line(banner))
		return bubblewrap{}, &Unavailable{Cause: cause, Cure: "install bubblewrap 0.4 or later"}
	}
	return bubblewrap{path: path, version: strings.Fields(banner)[1], overlays: atLeast(11), bansNamespaces: atLeast(8)}, nil
}

func (w bubblewrap) abilities() Abilities {
	return Abilities{Launcher: Bubblewrap, Path: w.path, Version: w.version, Overlays: w.overlays, ClosesSockets: closesSockets()}
}

// isolation gives a command namespaces of its own and no privilege in them. The first
// process is the guard of package process, so the sandbox ends with this program.
var isolation = strings.Fields(`--unshare-user --unshare-net --unshare-pid --unshare-ipc
	--cap-drop ALL --new-session --as-pid-1 --ro-bind / / --dev /dev --proc /proc`)

func (w bubblewrap) command(b *Box, mounts view, o order) (process.Command, error) {
	wrapper := slices.Concat([]string{w.path}, isolation, mountArguments(mounts, b.scratch, o.Serves != ""))
	if w.bansNamespaces {
		wrapper = append(wrapper, "--disable-userns")
	}
	wrapper = append(wrapper, "--", b.self, insideArgument, o.file)
	if len(wrapper)+len(o.Argv) >= maxArguments {
		return process.Command{}, &Unavailable{
			Cause: fmt.Sprintf("it would have to protect %d files one by one, which is too many for bubblewrap", len(mounts)),
			Cure:  "deny whole folders in place of patterns that fit thousands of files",
		}
	}
	o.BanNamespaces = !w.bansNamespaces
	return process.Command{Wrapper: wrapper, Argv: o.Argv, Dir: "/", Env: b.launcherEnv()}, o.write()
}

// mountArguments spells a view, each folder before what lies in it. Only one mount at
// a time may write a layer, so a command that runs beside others gets one in memory on top.
func mountArguments(v view, scratch *scratch, besideOthers bool) []string {
	var mounts, last []string
	for _, path := range slices.Sorted(maps.Keys(v)) {
		switch m := v[path]; {
		case m.access == readOnly:
			mounts = append(mounts, "--ro-bind-try", path, path)
		case m.access == writable:
			mounts = append(mounts, "--bind", path, path)
		case m.access == private:
			mounts = append(mounts, "--bind", m.source, path)
		case m.access == layered && besideOthers:
			mounts = append(mounts, "--overlay-src", path, "--overlay-src", m.source, "--tmp-overlay", path)
		case m.access == layered:
			mounts = append(mounts, "--overlay-src", path, "--overlay", m.source, m.work, path)
		case m.access == link:
			mounts = append(mounts, "--symlink", m.source, path)
		case m.file && isEnvFile(path):
			// Loaders of these fail on one that they cannot open, and pytest on anything that is no regular file.
			mounts = append(mounts, "--ro-bind", scratch.shared(emptyFile), path)
		case m.file:
			mounts = append(mounts, "--ro-bind", scratch.shared(closedFile), path)
		default:
			mounts = append(mounts, "--tmpfs", path)
			last = append(last, "--remount-ro", path)
		}
	}
	return append(mounts, last...)
}
