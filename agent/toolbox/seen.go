package toolbox

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"sync"
)

// Seen knows each file as the model last saw it, so that a whole new text does not wipe
// what the model knows nothing of. It is safe for concurrent use.
type Seen struct{ sums sync.Map }

// sumOf gives a file's real path and the hash of its bytes. found is false if it is empty or cannot be read.
func sumOf(path string) (resolved string, sum [sha256.Size]byte, found bool) {
	resolved, errLink := filepath.EvalSymlinks(path)
	data, errLoad := load(path)
	return resolved, sha256.Sum256(data), errLink == nil && errLoad == nil && len(data) > 0
}

// Note records that the model knows a file as it is now.
func (s *Seen) Note(path string) {
	if resolved, sum, found := sumOf(path); found {
		s.sums.Store(resolved, sum)
	}
}

// CheckRead refuses a file that holds something, and that the model has never seen.
func (s *Seen) CheckRead(path string) error {
	resolved, _, found := sumOf(path)
	if _, known := s.sums.Load(resolved); found && !known {
		return fmt.Errorf("%s: it exists, and you have not read it; read it first, and keep what it should still hold", path)
	}
	return nil
}

// checkCurrent refuses a file that holds anything other than what the model last saw.
func (s *Seen) checkCurrent(path string) error {
	resolved, sum, found := sumOf(path)
	if seen, known := s.sums.Load(resolved); found && known && seen != sum {
		return fmt.Errorf("%s: it has changed since you read it; read it again, and keep those changes", path)
	}
	return s.CheckRead(path)
}
