package disk

import (
	"os"

	"github.com/gofrs/flock"
)

// Locked reports whether a living process has a file locked for itself alone. It makes no
// file and follows no link, and callers that ask at once do not see each other.
func (f Folder) Locked(name string) bool {
	if info, err := os.Lstat(f.Path(name)); err != nil || !info.Mode().IsRegular() {
		return false
	}
	lock := flock.New(f.Path(name), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
