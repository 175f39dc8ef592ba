package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Home is the folder, in the working directory, that holds a bundle for each task.
const Home = "ultra-plan"

// Reserve makes a new folder in parent, named after the task. If that name is
// taken it counts on from -2, so an earlier bundle is never overwritten.
func Reserve(parent disk.Folder, task string) (name string, err error) {
	err = parent.Do(true, func(root *os.Root) error {
		name = text.Slug(task)
		for n := 2; ; n++ {
			if err := root.Mkdir(name, 0o755); !errors.Is(err, fs.ErrExist) {
				return disk.Explain(parent.Path(name), err)
			}
			name = fmt.Sprintf("%s-%d", text.Slug(task), n)
		}
	})
	return name, err
}

// Vacant returns fs.ErrExist if a new bundle in the folder would replace a file.
// The records are the names of the files that an agent will write there.
func Vacant(folder disk.Folder, records ...string) error {
	names := append([]string{File, togglesFile}, records...)
	for _, name := range append(names, slices.Sorted(maps.Keys(Bundle{}.exports()))...) {
		if folder.Exists(name) {
			return fmt.Errorf("%s: %w, and is never overwritten; choose another folder", folder.Path(name), fs.ErrExist)
		}
	}
	return nil
}
