package sandbox

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"ultraplan/agent/process"
)

const (
	// insideArgument makes this executable the first process of a sandbox. The file of its order follows.
	insideArgument = "__sandbox"
	// started is what that process prints once the sandbox stands.
	started = "\x00started\x00"
)

// order tells the first process of a sandbox what to run. It comes in a file, so that no launcher sees the command's variables.
type order struct {
	Argv, Env []string
	Dir       string
	Sockets   []string // the folders in which Unix sockets may be used
	Doors     []string // folders of doors, each of which gets its port on the sandbox's loopback
	Serves    string   // the folder for doors to the command's own ports, if it is a server
	// BanNamespaces asks for what the launcher cannot do: to forbid further user namespaces.
	BanNamespaces bool

	file       string
	proxied    bool // its variables lead to our proxy
	noLoopback bool // it may not use the loopback even where that is the host's
}

func (o order) write() error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(o); err != nil {
		return err
	}
	return os.WriteFile(o.file, content.Bytes(), 0o600)
}

// init never returns if this process was started as the first of a sandbox. So every
// executable that can open a sandbox can also play that part in it.
func init() {
	if len(os.Args) < 3 || os.Args[1] != insideArgument {
		return
	}
	o, err := enter(os.Args[2])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	fmt.Fprint(os.Stderr, started)
	// A launcher that passes on the guard's arguments has left the guarding to this process.
	os.Args = os.Args[2:]
	process.RunGuard()
	syscall.Exit(runToEnd(o.Argv))
}

// enter reads an order, and gives this process all that the command is to inherit.
func enter(file string) (o order, err error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return o, err
	}
	if err := gob.NewDecoder(bytes.NewReader(content)).Decode(&o); err != nil {
		return o, err
	}
	os.Clearenv()
	for _, entry := range o.Env {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value) // one without a name is of no use to any program
	}
	if err := os.Chdir(o.Dir); err != nil {
		return o, err
	}
	if err := confine(o); err != nil {
		return o, err
	}
	keepDoors(o)
	return o, nil
}

// runToEnd gives a program's exit code as a shell would.
func runToEnd(argv []string) int {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = process.OwnSession()
	if err := cmd.Run(); cmd.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		return 127
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}
