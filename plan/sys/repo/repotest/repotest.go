// Package repotest makes repositories for tests and benchmarks. Each is in a
// temporary folder of the test, whose path is returned with symlinks resolved.
package repotest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Files maps paths, with slashes, to contents.
type Files = map[string]string

// Folder makes a folder of files, without git.
func Folder(t testing.TB, files Files) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	Write(t, dir, files)
	return dir
}

// New makes a repository on the branch main, with the files in its one commit.
// With no files it has no commit.
func New(t testing.TB, files Files) string {
	t.Helper()
	dir := Folder(t, files)
	Git(t, dir, "init", "--quiet", "--template=", "--initial-branch=main")
	if len(files) > 0 {
		Commit(t, dir, "Start the project")
	}
	return dir
}

// Write adds or replaces files. One that starts with "#!" is executable.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(dir, filepath.FromSlash(name)), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), mode))
	}
}

// Commit commits everything, and returns the commit's id.
func Commit(t testing.TB, dir, subject string) string {
	t.Helper()
	Git(t, dir, "add", "--all")
	Git(t, dir, "commit", "--quiet", "--allow-empty", "--message", subject)
	return Git(t, dir, "rev-parse", "HEAD")
}

// Git runs plain git, apart from the user's settings, and returns its trimmed output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	out, err := Command(dir, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// Command is the command that Git runs, for a caller who expects it to fail or times it.
func Command(dir string, args ...string) *exec.Cmd {
	settings := []string{
		"-c", "user.name=Test", "-c", "user.email=test@example.com",
		"-c", "protocol.file.allow=always", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
	}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	return cmd
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
