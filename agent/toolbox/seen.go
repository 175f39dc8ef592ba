package toolbox

import (
	"crypto/sha256"
	"path/filepath"
	"sync"
)

// seenFiles knows each file as the model last saw it, so that a whole new text does not wipe
// what was saved since. It is safe for concurrent use.
type seenFiles struct{ sums sync.Map }

// sumOf gives a file's real path and the hash of its bytes. found is false if it cannot be read.
func sumOf(path string) (resolved string, sum [sha256.Size]byte, found bool) {
	resolved, errLink := filepath.EvalSymlinks(path)
	data, errLoad := load(path)
	return resolved, sha256.Sum256(data), errLink == nil && errLoad == nil
}

func (s *seenFiles) note(path string) {
	if resolved, sum, found := sumOf(path); found {
		s.sums.Store(resolved, sum)
	}
}

// changed reports whether a file that the model has seen is otherwise now.
func (s *seenFiles) changed(path string) bool {
	resolved, sum, found := sumOf(path)
	seen, known := s.sums.Load(resolved)
	return found && known && seen != sum
}
