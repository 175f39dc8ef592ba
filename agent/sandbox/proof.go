package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"strconv"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// trial tries each thing that a sandbox must deny. Its arguments are a folder of ours and the port of a listener of ours.
// It exits with 0 if it may write the tree, which as root it may not where another user owns it.
const trial = `cat "$1/hidden/secret" "$1/tree/.env"
echo > "$1/shown/written"; echo > "$1/tree/.git/written"
(: < "/dev/tcp/127.0.0.1/$2") && echo "reached $2"
echo > "$1/tree/written" && test -w .`

// prove runs the trial in the box, against files and a listener of our own. A launcher that
// starts but confines nothing, as one might after a system's update, is no sandbox.
func (b *Box) prove(ctx context.Context) error {
	secret := rand.Text()
	dir, err := b.scratch.folder() // which commands do not see
	for _, name := range []string{"hidden/secret", "shown/file", "tree/.env", "tree/.git/config"} {
		if err == nil {
			err = disk.At(dir).WriteUnsynced(name, []byte(secret))
		}
	}
	if err != nil {
		return fmt.Errorf("prepare the sandbox's trial: %w", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("prepare the sandbox's trial: %w", err)
	}
	defer listener.Close()
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)

	mounts := maps.Clone(b.fixed)
	mounts.put(dir+"/shown", mount{access: readOnly})
	mounts.put(dir+"/tree", mount{access: writable})
	mounts = mounts.protecting(findings{dir + "/tree/.git": {folder: true}, dir + "/tree/.env": {hide: true}}, false)
	shell := findProgram(b.spec, "bash")
	if shell == "" {
		shell = "/bin/bash"
	}
	o := b.orderFor(Command{Argv: []string{shell, "-c", trial, "trial", dir, port}, Env: b.launcherEnv()})
	o.noLoopback = true
	var output strings.Builder
	code, err := b.launch(ctx, mounts, o, &output)
	breach := ""
	switch {
	case err != nil:
		return err
	case strings.Contains(output.String(), secret):
		breach = "read a hidden file"
	case exists(dir + "/shown/written"):
		breach = "write outside the work tree"
	case exists(dir + "/tree/.git/written"):
		breach = "write in .git"
	case strings.Contains(output.String(), "reached "+port):
		breach = "connect to a closed port"
	case code == 127:
		return &Unavailable{Cause: "its trial needs bash", Cure: "install bash"}
	case code != 0:
		return &Unavailable{Cause: "commands in it could not write " + text.Line(b.spec.Tree), Cure: "run as the user who owns that folder"}
	default:
		return nil
	}
	can := b.Abilities()
	cure := map[string]string{Bubblewrap: installBubblewrap, Runtime: "run: npm install -g " + RuntimePackage}[can.Launcher]
	return &Unavailable{Cause: "it failed its trial: under " + text.Line(can.Path) + " a command could " + breach, Cure: cure}
}
