package checkpoint

import (
	"time"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// keptFor is how long a store is kept after its last checkpoint.
const keptFor = 90 * 24 * time.Hour

// Shelf is the folder of all the user's stores. It lies in their own state folder,
// where neither git clean nor a clone reaches it.
func Shelf(userState disk.Folder) disk.Folder { return userState.Sub("checkpoints") }

// StoreName names the store for work that begins in a tree at some time. The work of
// one month shares a store, so that only the first of it reads every file.
func StoreName(root string, at time.Time) string {
	return text.Hash(root)[:16] + at.UTC().Format("-2006-01")
}

// Prune deletes the stores to which nothing has been added for 90 days, but for one.
func Prune(shelf disk.Folder, inUse string, now time.Time) {
	stores, _ := shelf.List() // what cannot be pruned now will be later
	for _, store := range stores {
		if info, err := store.Info(); err == nil && store.Name() != inUse && now.Sub(info.ModTime()) > keptFor {
			_ = shelf.Remove(store.Name())
		}
	}
}
