//go:build linux || darwin

package process

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestMain(m *testing.M) {
	RunGuard()
	os.Exit(m.Run())
}

func shell(script string) Command {
	return Command{Argv: []string{"/bin/sh", "-c", script}, Env: os.Environ()}
}

func TestNothingIsLeft(t *testing.T) {
	scripts := map[string]string{
		"a child that ignores SIGTERM":   `trap '' TERM; sleep 600 & echo $!; wait`,
		"an orphan of a finished script": `sleep 600 & echo $!`,
	}
	if runtime.GOOS == "linux" {
		scripts["a daemon in a session of its own"] = `(setsid sh -c 'echo $$; exec sleep 600' &); sleep 600`
	}
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			command := shell(script)
			command.Scratch = t.TempDir()
			p, err := Start(command)
			if err != nil {
				t.Fatal(err)
			}
			var pid int
			if _, err := fmt.Fscan(bufio.NewReader(p.Stdout), &pid); err != nil {
				t.Fatal(err)
			}
			p.Stop(0)
			if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
				t.Errorf("process %d lives on: %v", pid, err)
			}
			if _, err := os.Stat(command.Scratch); err == nil {
				t.Error("the scratch folder is left")
			}
		})
	}
}

func TestOutput(t *testing.T) {
	if got, err := Output(t.Context(), shell(`echo said; exit 1`)); got != "said" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Output(t.Context(), shell(`echo why >&2; exit 4`)); err == nil || err.Error() != "exit code 4: why" {
		t.Errorf("got %v", err)
	}
	if _, err := Output(t.Context(), Command{Argv: []string{"/no/such/program"}}); err == nil || !strings.Contains(err.Error(), "no such file") {
		t.Errorf("got %v", err)
	}
}

func TestClip(t *testing.T) {
	clip := NewClip(8)
	fmt.Fprint(clip, "abcde")
	if clip.String() != "abcde" {
		t.Errorf("got %q", clip)
	}
	fmt.Fprint(clip, "fghijkl")
	if clip.String() != "abcd\n[4 bytes left out]\nijkl" {
		t.Errorf("got %q", clip)
	}
}
