package toolbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/secret"
)

// packageFiles mark the top folder of a package or a checkout.
var packageFiles = []string{"go.mod", "package.json", "Cargo.toml", "pyproject.toml", "pom.xml", ".git"}

// packageShelves are folders each of whose entries is a package.
var packageShelves = []string{"site-packages", "dist-packages", "gems"}

// openOutside asks for the folder around a resolved path that lies outside the roots.
func (b *Box) openOutside(ctx context.Context, path string) error {
	if b.spec.AskFolder == nil {
		return errors.New("it is outside the repository")
	}
	dir := folderAround(path, b.home)
	if dir == "" {
		return errors.New("it is outside the repository, in a folder too wide to open; name a narrower one")
	}
	return b.spec.AskFolder(ctx, dir)
}

// folderAround is the package that holds a path, or else its own folder. It is ""
// where that folder holds the home, or another place for secrets.
func folderAround(path, home string) string {
	if !disk.IsFolder(path) {
		path = filepath.Dir(path)
	}
	if secret.HoldsPlace(home, path) {
		return ""
	}
	for dir := path; dir != filepath.Dir(dir) && !secret.HoldsPlace(home, dir); dir = filepath.Dir(dir) {
		has := func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		}
		if slices.ContainsFunc(packageFiles, has) || slices.Contains(packageShelves, filepath.Base(filepath.Dir(dir))) {
			return dir
		}
	}
	return path
}
