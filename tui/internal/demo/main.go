// Command demo opens the workbench on a sample repository, with the real Claude
// Code talking to a scripted model. It needs no login, and costs nothing.
//
//	go run ./tui/internal/demo [flags of ultraplan]     a new sample
//	go run ./tui/internal/demo -C FOLDER [arguments]    a sample made earlier
package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/charmbracelet/x/term"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/demo/shop"
)

// binaryVariable hands the built program to the rerun of this one without a network.
const binaryVariable = "ULTRAPLAN_DEMO_BINARY"

const before = `The model in this demo is scripted. Claude Code, its tools, the checks and the
edits are real, but every word of the model was written in advance, whatever you
answer. The costs shown are made up, and nothing leaves this machine.
The task: ` + shop.Task

const afterwards = `
The model was scripted, so this run says nothing about a real model's plans.
The sample repository stays in %[1]s
To go on where you stopped: go run ./tui/internal/demo -C %[1]s
`

func main() {
	if os.Getenv(binaryVariable) == "" {
		introduce()
	}
	// These reach the workbench too. The demo outlives it, in order to clean up.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGHUP)
	os.Exit(buildAndRun())
}

// introduce waits until a person has read it, since the workbench then covers the screen.
func introduce() {
	fmt.Fprintln(os.Stderr, before)
	if term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stdout.Fd()) {
		fmt.Fprint(os.Stderr, "Press enter to begin. ")
		_, _ = bufio.NewReader(os.Stdin).ReadString('\n') // the end of input serves as well
	}
}

func buildAndRun() int {
	if os.Getenv(binaryVariable) == "" {
		dir, err := os.MkdirTemp("", "ultraplan-build-")
		if err != nil {
			return fail(err)
		}
		defer os.RemoveAll(dir)
		fmt.Fprintln(os.Stderr, "Building ultraplan. The first run also installs the agents from npm.")
		binary := filepath.Join(dir, "ultraplan")
		if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "ultraplan").CombinedOutput(); err != nil {
			return fail(fmt.Errorf("build the program: %w; run the demo from the checkout\n%s", err, out))
		}
		if err := os.Setenv(binaryVariable, binary); err != nil {
			return fail(err)
		}
	}
	return agenttest.Main(demo{binary: os.Getenv(binaryVariable), args: os.Args[1:]})
}

func fail(err error) int {
	fmt.Fprintln(os.Stderr, "demo:", err)
	return 1
}

type demo struct {
	binary string
	args   []string
}

// Run is called once the network is out of reach, where the system allows that.
func (d demo) Run() int {
	var s scope
	defer s.close()
	api := agenttest.NewAPI(&s)
	user := agenttest.Claude(&s, api)
	if _, err := exec.LookPath("bwrap"); err == nil {
		user.AddBubblewrap()
	}
	dir, args, err := d.sample(user)
	if err != nil {
		return fail(err)
	}
	api.Add(shop.Model{Dir: dir, Paced: true, Cheats: true}.Rule())
	// Approvals are kept beside the sample, since the scratch home lasts for one run.
	user = user.With("ULTRAPLAN_LABEL=scripted", "XDG_STATE_HOME="+stateFolder(dir)).With(terminalSettings()...)

	fmt.Fprintln(os.Stderr, "The sample repository:", dir)
	defer fmt.Fprintf(os.Stderr, afterwards, dir)
	cmd := user.Command(dir, d.binary, args...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return fail(err)
	}
	return cmd.ProcessState.ExitCode()
}

func stateFolder(sample string) string { return filepath.Join(filepath.Dir(sample), "demo-state") }

// sample makes the repository, or finds the one that -C names, and gives the program's arguments.
func (d demo) sample(user agenttest.Setup) (dir string, args []string, err error) {
	if len(d.args) < 2 || d.args[0] != "-C" {
		dir, err = newSample(user)
		return dir, append(d.args, shop.Task), err
	}
	dir, err = filepath.Abs(d.args[1])
	if err != nil {
		return "", nil, err
	}
	if _, err := os.Stat(stateFolder(dir)); err != nil {
		return "", nil, fmt.Errorf("%s is not a sample of the demo, and the script fits no other; leave out -C", dir)
	}
	return dir, d.args[2:], nil
}

func newSample(user agenttest.Setup) (string, error) {
	base, err := os.MkdirTemp("", "ultraplan-demo-")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(base, "shop")
	err = os.Mkdir(stateFolder(dir), 0o700)
	for name, content := range shop.Files() {
		file := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644))
	}
	if err != nil {
		return "", err
	}
	if out, err := user.Command(dir, "sh", "-c", "git init -q && git add -A && git commit -q -m 'Serve products and orders'").CombinedOutput(); err != nil {
		return "", fmt.Errorf("commit the sample: %w; the demo needs git\n%s", err, out)
	}
	return dir, nil
}
