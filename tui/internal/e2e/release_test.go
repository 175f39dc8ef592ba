package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"ultraplan/agent/agenttest"
)

// releases are the commits of the earlier releases, by the formats that they stored.
var releases = []string{"201fb21", "aa96618"}

func releasePath(commit string) (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "ultraplan-test", "release-"+commit, "ultraplan"), err
}

// buildRelease builds one into the user's cache, once, if the history has it.
func buildRelease(commit string) error {
	program, err := releasePath(commit)
	if _, missing := os.Stat(program); err != nil || missing == nil {
		return err
	}
	if exec.Command("git", "cat-file", "-e", commit+"^{commit}").Run() != nil {
		return nil
	}
	source, err := os.MkdirTemp("", "ultraplan-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(source)
	const script = `git -C ../../.. archive "$1" | tar -x -C "$2" && go build -C "$2" -buildvcs=false -o "$3.$$" . && mv "$3.$$" "$3"`
	if out, err := exec.Command("sh", "-c", script, "sh", commit, source, program).CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", commit, err, out)
	}
	return nil
}

// builtRelease is the path of that program. A clone without its history has only the folders that the first left.
func builtRelease(t testing.TB, commit string) string {
	program, err := releasePath(commit)
	must(t, err)
	if _, err := os.Stat(program); err != nil {
		agenttest.Lacks(t, fmt.Errorf("this clone lacks commit %s", commit))
	}
	return program
}
