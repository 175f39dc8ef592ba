package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"ultraplan/agent/process"
)

const (
	// insideArgument makes this executable the first process of a sandbox.
	insideArgument = "__sandbox"
	// SelfInside is where this executable is found in a sandbox.
	SelfInside = "/run/ultraplan"
	// started is what that process prints once the sandbox stands.
	started = "\x00started\x00"
	// maxArguments is bubblewrap's own limit.
	maxArguments = 9000
)

// isolation gives a command namespaces of its own and no privilege in them. The first
// process is the guard of package process, so the sandbox ends with this program.
var isolation = strings.Fields(`--unshare-user --unshare-net --unshare-pid --unshare-ipc --disable-userns
	--cap-drop ALL --new-session --as-pid-1 --ro-bind / / --dev /dev --proc /proc`)

// offline keeps package managers from retrying, for minutes, a network that is not there.
var offline = []string{"npm_config_fetch_retries=0", "npm_config_update_notifier=false", "CARGO_NET_RETRY=0", "PIP_RETRIES=0"}

func (b *Box) launch(ctx context.Context, mounts view, command Command, output io.Writer) (int, error) {
	wrapper := slices.Concat([]string{b.bwrap.path}, isolation, mounts.arguments())
	// bubblewrap itself runs outside, so it must load no library from the tree.
	for _, entry := range command.Env.Only("LD_*") {
		name, value, _ := strings.Cut(entry, "=")
		wrapper = append(wrapper, "--setenv", name, value)
	}
	wrapper = append(wrapper, "--chdir", cmp.Or(command.Dir, b.spec.Tree), "--", SelfInside, insideArgument)
	wrapper = append(wrapper, "/dev", "/tmp", b.spec.Tree) // where Unix sockets may be used
	if len(wrapper)+len(command.Argv) >= maxArguments {
		return 0, &Unavailable{
			Cause: fmt.Sprintf("it would have to protect %d files one by one, which is too many for bubblewrap", len(mounts)),
			Cure:  "deny whole folders in place of patterns that fit thousands of files",
		}
	}
	env := command.Env.Without("LD_*").With(offline...).With("TMPDIR=/tmp")
	gate := &startGate{output: output}
	code, err := process.Run(ctx, process.Command{Wrapper: wrapper, Argv: command.Argv, Dir: "/", Env: env}, gate, gate)
	switch {
	case gate.open || ctx.Err() != nil:
		return code, err
	case err != nil:
		return 0, explain(err.Error(), readHost())
	}
	return 0, explain(gate.before.String(), readHost())
}

// startGate parts what bubblewrap prints when it fails from what the command prints.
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
