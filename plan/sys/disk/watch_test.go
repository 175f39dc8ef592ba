package disk

import (
	"context"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// await reads the file at each signal, as a receiver does, until it holds want.
func await(t *testing.T, changes <-chan struct{}, path, want string) {
	t.Helper()
	for timeout := time.After(30 * time.Second); ; {
		select {
		case <-changes:
			if data, _ := os.ReadFile(path); string(data) == want {
				return
			}
		case <-timeout:
			t.Fatalf("never told of %q", want)
		}
	}
}

func TestWatchFollowsEveryKindOfSave(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	f := At(t.TempDir()).Sub("own")
	path := f.Path("plan.md")
	must(t, f.Write("other", nil))
	ctx, stop := context.WithCancel(t.Context())
	watcher := Watch(ctx, path)
	for _, step := range []struct {
		content string
		save    func(data []byte) error
	}{
		{"created", func(data []byte) error { return os.WriteFile(path, data, 0o644) }},
		{"renamed over", func(data []byte) error { return f.Write("plan.md", data) }},
		{"in place", func(data []byte) error { return os.WriteFile(path, data, 0o644) }},
		{"", func([]byte) error { return os.RemoveAll(f.Path("")) }},
		{"in a new folder", func(data []byte) error { return f.Write("plan.md", data) }},
	} {
		must(t, step.save([]byte(step.content)))
		await(t, watcher.Changes, path, step.content)
	}
	stop()
	for open := true; open; {
		_, open = <-watcher.Changes
	}
}

func TestPollStandsInForNotifications(t *testing.T) {
	f := At(t.TempDir())
	changes, files := make(chan struct{}, 1), []string{f.Path("plan.md")}
	go (&watch{files: files, changes: changes, seen: stats(files)}).run(t.Context())
	must(t, f.Write("plan.md", []byte("saved")))
	await(t, changes, files[0], "saved")
}
