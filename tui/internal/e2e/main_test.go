// Package e2e tests the built binary: its commands through the scripts in
// testdata/script, and its screens in a pseudo-terminal.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"ultraplan/agent/agenttest"
)

// binaryVariable hands the built program to a rerun of this test binary.
const binaryVariable = "E2E_BINARY"

// binary is the absolute path of the program under test.
var binary = os.Getenv(binaryVariable)

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("-short leaves out the tests of the built program")
		return
	}
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// buildAndRun builds the program once, while modules can still be downloaded.
func buildAndRun(m *testing.M) (int, error) {
	if binary == "" {
		dir, err := os.MkdirTemp("", "ultraplan-e2e-")
		if err != nil {
			return 0, err
		}
		defer os.RemoveAll(dir)
		binary = filepath.Join(dir, "ultraplan")
		for program, source := range map[string]string{binary: "ultraplan", leanBinary(): "./testdata/lean"} {
			if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", program, source).CombinedOutput(); err != nil {
				return 0, fmt.Errorf("build %s: %w\n%s", source, err, out)
			}
		}
		for _, commit := range releases {
			if err := buildRelease(commit); err != nil {
				return 0, err
			}
		}
		if err := os.Setenv(binaryVariable, binary); err != nil {
			return 0, err
		}
	}
	return agenttest.Main(m), nil
}
