package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// firstCommit is the first release.
const firstCommit = "201fb21"

func firstReleasePath() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "ultraplan-test", "release-"+firstCommit, "ultraplan"), err
}

// buildFirstRelease builds it into the user's cache, once, if the history has it.
func buildFirstRelease() error {
	program, err := firstReleasePath()
	if _, missing := os.Stat(program); err != nil || missing == nil {
		return err
	}
	if exec.Command("git", "cat-file", "-e", firstCommit+"^{commit}").Run() != nil {
		return nil
	}
	source, err := os.MkdirTemp("", "ultraplan-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(source)
	const script = `git -C ../../.. archive "$1" | tar -x -C "$2" && go build -C "$2" -buildvcs=false -o "$3.$$" . && mv "$3.$$" "$3"`
	if out, err := exec.Command("sh", "-c", script, "sh", firstCommit, source, program).CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", firstCommit, err, out)
	}
	return nil
}

// firstRelease is the path of that program. A clone without its history has only the folders that it left.
func firstRelease(t *testing.T) string {
	program, err := firstReleasePath()
	must(t, err)
	if _, err := os.Stat(program); err != nil {
		t.Skipf("this clone lacks commit %s", firstCommit)
	}
	return program
}
