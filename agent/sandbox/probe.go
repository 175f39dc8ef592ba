package sandbox

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"ultraplan/plan/sys/text"
)

// Unavailable says why a sandbox cannot start. Its strings are safe to print.
type Unavailable struct {
	Cause string
	Cure  string // empty if there is none
	// Missing means that the launcher is not installed.
	Missing bool
}

func (u *Unavailable) Error() string {
	return strings.TrimSuffix("the sandbox cannot start: "+u.Cause+"; "+u.Cure, "; ")
}

// Abilities are what a working sandbox can do on this machine.
type Abilities struct {
	Launcher, Path, Version string
	// Overlays means that build caches start warm, and that Box.Layered works.
	Overlays bool
	// ClosesSockets means that a Unix socket is out of reach even in a folder that is not hidden.
	ClosesSockets bool
	// SharesLoopback means that commands reach every port of this machine's loopback, as on macOS.
	SharesLoopback bool
}

// Abilities says what the box can do.
func (b *Box) Abilities() Abilities { return b.launcher.abilities() }

// Probe opens a sandbox and closes it again. Its errors are those of Open.
func Probe(ctx context.Context, spec Spec) (Abilities, error) {
	b, err := Open(ctx, spec)
	if err != nil {
		return Abilities{}, err
	}
	defer b.Close()
	return b.Abilities(), nil
}

// host holds the facts about a machine that tell apart the causes of one complaint.
type host struct {
	appArmor  bool // it restricts user namespaces
	container bool
	switchOff string // the sysctl that turns user namespaces off, if one does
}

func sysctl(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/")) // most kernels lack some
	return strings.TrimSpace(string(value))
}

// allowBubblewrap is the command that gives bwrap, and no other program, the user namespaces that Ubuntu withholds.
const allowBubblewrap = `echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | ` +
	`sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`

func readHost() host {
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

// explain finds the cause and the cure of a launcher's complaint.
func explain(complaint string, h host) *Unavailable {
	complaint = cmp.Or(text.Clip(text.Line(complaint), 300), "the launcher ended without a word")
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(complaint, phrase) })
	}
	because := func(cause, cure string) *Unavailable {
		return &Unavailable{Cause: cause + " (" + complaint + ")", Cure: cure}
	}
	refused := says("new namespace", "uid map", "RTM_NEWADDR", "RTM_NEWLINK", "make / slave", "pivot_root")
	switch {
	case says("socat", "ripgrep"):
		return because("on Linux srt needs further programs", "run: sudo apt install bubblewrap socat ripgrep")
	case says("node: ", "'node'", "SyntaxError"):
		return because("srt needs Node.js", "install Node.js 22.12 or later")
	case says("setuid"):
		return because("this bubblewrap is setuid, so it cannot forbid further namespaces", "install a build that is not setuid")
	case h.container && (refused || says("mount proc", "max_user_namespaces")):
		return because("this container forbids what bubblewrap needs", "start it with --security-opt seccomp=unconfined "+
			"--security-opt apparmor=unconfined --security-opt systempaths=unconfined")
	case refused && h.switchOff != "":
		value := map[bool]string{true: "1", false: "15000"}[strings.HasSuffix(h.switchOff, "clone")]
		return because("user namespaces are turned off", "run: sudo sysctl "+h.switchOff+"="+value)
	case refused && h.appArmor:
		return because("AppArmor restricts user namespaces", "run: "+allowBubblewrap)
	case refused:
		return because("the system refuses a user namespace", "start outside any other sandbox, or have user namespaces allowed")
	}
	return &Unavailable{Cause: complaint, Cure: "mend what it names, or go without the sandbox"}
}
