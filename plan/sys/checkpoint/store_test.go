package checkpoint

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func sampleStore(t *testing.T) (*Store, string) {
	t.Helper()
	in, err := repo.At(repotest.Sample(t))
	if err != nil {
		t.Fatal(err)
	}
	return Open(in, disk.At(t.TempDir()).Sub("store")), in.Root
}

func mustLook(t *testing.T, s *Store) Tree {
	t.Helper()
	now, err := s.Look(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return now
}

func TestAGlanceSeesANewFolderBesideItsFiles(t *testing.T) {
	s, root := sampleStore(t)
	mustLook(t, s)
	repotest.Write(t, root, repotest.Files{"notes/of/today.txt": "mine\n"})
	now, err := s.Glance(t.Context(), []string{"elsewhere/edited.go"})
	if err != nil || !now.Get("notes/of/today.txt").HasContent() {
		t.Errorf("the new folder is missing: %v", err)
	}
}

func TestAWatchedStoreSeesWhatAnUnwatchedOneDoes(t *testing.T) {
	watched, root := sampleStore(t)
	watched.Watch()
	defer watched.Close()
	plain := Open(watched.repo, disk.At(t.TempDir()).Sub("store"))
	random := rand.New(rand.NewPCG(1, 2))
	somewhere := func() string {
		dir := root
		for range 1 + random.IntN(3) {
			dir = filepath.Join(dir, fmt.Sprint("d", random.IntN(2)))
		}
		return dir
	}
	// Many of these fail for want of their file, which is as good as any other history.
	acts := []func(file string){
		func(file string) {
			_ = os.MkdirAll(filepath.Dir(file), 0o755)
			_ = os.WriteFile(file, fmt.Append(nil, random.Int()), 0o644)
		},
		func(file string) { _ = os.WriteFile(file, fmt.Append(nil, random.Int()), 0o644) },
		func(file string) { _ = os.Chmod(file, 0o755) },
		func(file string) { _ = os.Remove(file) },
		func(file string) { _ = os.Rename(file, filepath.Join(somewhere(), "file")) },
		func(file string) { _ = os.Rename(filepath.Dir(file), somewhere()) },
		func(string) { _ = os.RemoveAll(somewhere()) },
		func(string) {
			one, other, aside := filepath.Join(root, "d0"), filepath.Join(root, "d1"), filepath.Join(root, "aside")
			_, _, _ = os.Rename(one, aside), os.Rename(other, one), os.Rename(aside, other)
		},
		func(file string) { _, _ = watched.Glance(t.Context(), []string{file[len(root)+1:]}) },
	}
	for round := range 300 {
		for range 3 {
			acts[random.IntN(len(acts)+3)%len(acts)](filepath.Join(somewhere(), "file"))
		}
		if differences := Between(mustLook(t, watched), mustLook(t, plain)); len(differences) > 0 {
			t.Fatalf("round %d: the watched store missed %v", round, differences)
		}
	}
}
