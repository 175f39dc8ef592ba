package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/agent/permit"
	"ultraplan/plan/sys/text"
)

// Unavailable says why a sandbox cannot start. Its strings are safe to print.
type Unavailable struct {
	Cause string
	Cure  string // empty if there is none
}

func (u *Unavailable) Error() string {
	return strings.TrimSuffix("the sandbox cannot start: "+u.Cause+"; "+u.Cure, "; ")
}

// Abilities are what a working sandbox can do on this machine.
type Abilities struct {
	Version string // bubblewrap's
	// Overlays means that build caches start warm, and that Box.Layered works.
	Overlays bool
	// ClosesSockets means that a Unix socket is out of reach even in a folder that is not hidden.
	ClosesSockets bool
}

// Abilities says what the box can do.
func (b *Box) Abilities() Abilities {
	return Abilities{Version: b.bwrap.version, Overlays: b.bwrap.overlays, ClosesSockets: closesSockets()}
}

// Probe opens a sandbox and closes it again. Its errors are those of Open.
func Probe(ctx context.Context, spec Spec) (Abilities, error) {
	b, err := Open(ctx, spec)
	if err != nil {
		return Abilities{}, err
	}
	defer b.Close()
	return b.Abilities(), nil
}

// try runs a command that only looks whether it may write the tree.
func (b *Box) try(ctx context.Context) error {
	// As root, the user namespace takes away the right to write other users' files.
	command := Command{Argv: []string{"/bin/sh", "-c", "test -w ."}, Env: b.spec.Env.Minimal()}
	code, err := b.launch(ctx, b.fixed, command, io.Discard)
	if err == nil && code != 0 {
		return &Unavailable{
			Cause: "commands in it could not write " + text.Line(b.spec.Tree),
			Cure:  "run as the user who owns that folder",
		}
	}
	return err
}

// bubblewrap is the system's program.
type bubblewrap struct {
	path, version string
	overlays      bool
}

const installCure = "install the package bubblewrap, version 0.8 or later"

// findBubblewrap takes none from the tree, where a command could have put it.
func findBubblewrap(ctx context.Context, spec Spec) (bubblewrap, error) {
	if !supported {
		return bubblewrap{}, &Unavailable{Cause: "only Linux has one"}
	}
	for _, dir := range searchPath(spec.Env) {
		path, err := exec.LookPath(filepath.Join(dir, "bwrap"))
		if err != nil || within(permit.Resolve(spec.Tree), permit.Resolve(path)) {
			continue
		}
		path = permit.Resolve(path)
		ask := exec.CommandContext(ctx, path, "--version")
		ask.Env = spec.Env.Minimal()
		banner, _ := ask.CombinedOutput() // a failure leaves no version
		if ctx.Err() != nil {
			return bubblewrap{}, ctx.Err()
		}
		return readVersion(path, string(banner))
	}
	return bubblewrap{}, &Unavailable{Cause: "bwrap is not on PATH", Cure: installCure}
}

func readVersion(path, banner string) (bubblewrap, error) {
	var major, minor int
	_, _ = fmt.Sscanf(banner, "bubblewrap %d.%d", &major, &minor) // what is not read stays 0
	atLeast := func(wanted int) bool { return major > 0 || minor >= wanted }
	if !atLeast(8) {
		cause := fmt.Sprintf("%s gives its version as %q", text.Line(path), text.Line(banner))
		return bubblewrap{}, &Unavailable{Cause: cause, Cure: installCure}
	}
	return bubblewrap{path: path, version: strings.Fields(banner)[1], overlays: atLeast(11)}, nil
}

// host holds the facts about a machine that tell apart the causes of one complaint.
type host struct {
	appArmor  bool // it restricts user namespaces
	container bool
	switchOff string // the sysctl that turns user namespaces off, if one does
}

func readHost() host {
	sysctl := func(name string) string {
		value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/")) // most kernels lack some
		return strings.TrimSpace(string(value))
	}
	h := host{
		appArmor:  sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1",
		container: exists("/.dockerenv") || exists("/run/.containerenv"),
	}
	for _, name := range []string{"kernel.unprivileged_userns_clone", "user.max_user_namespaces"} {
		if sysctl(name) == "0" {
			h.switchOff = name
		}
	}
	return h
}

// explain finds the cause and the cure of bubblewrap's complaint.
func explain(complaint string, h host) *Unavailable {
	complaint = cmp.Or(text.Clip(text.Line(complaint), 300), "bwrap ended without a word")
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(complaint, phrase) })
	}
	because := func(cause, cure string) *Unavailable {
		return &Unavailable{Cause: cause + " (" + complaint + ")", Cure: cure}
	}
	refused := says("new namespace", "uid map", "RTM_NEWADDR", "RTM_NEWLINK", "make / slave", "pivot_root")
	switch {
	case says("setuid"):
		return because("this bubblewrap is setuid, so it cannot forbid further namespaces", "install a build that is not setuid")
	case h.container && (refused || says("mount proc", "max_user_namespaces")):
		return because("this container forbids what bubblewrap needs", "start it with --security-opt seccomp=unconfined "+
			"--security-opt apparmor=unconfined --security-opt systempaths=unconfined")
	case refused && h.switchOff != "":
		value := map[bool]string{true: "1", false: "15000"}[strings.HasSuffix(h.switchOff, "clone")]
		return because("user namespaces are turned off", "run: sudo sysctl "+h.switchOff+"="+value)
	case refused && h.appArmor:
		return because("AppArmor restricts user namespaces", "run: sudo apt install apparmor-profiles && "+
			"sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "+
			"sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict")
	case refused:
		return because("the system refuses a user namespace", "start outside any other sandbox, or have user namespaces allowed")
	}
	return &Unavailable{Cause: complaint, Cure: "mend what it names, or go without the sandbox"}
}
