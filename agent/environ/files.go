package environ

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"ultraplan/plan/sys/secret"
)

// partsDepth is how far down a project's parts lie, as in apps/web.
const partsDepth = 2

// InFiles gives what the secret files of a project and its parts hold, as variables.
func InFiles(dir string) Env { return Assigned(dir, secretFiles(dir, ".", partsDepth)) }

func secretFiles(root, dir string, depth int) (files []string) {
	listed := list(filepath.Join(root, dir))
	for _, name := range listed.secretFiles {
		files = append(files, filepath.Join(dir, name))
	}
	if depth == 0 {
		return files
	}
	for _, name := range listed.folders {
		files = append(files, secretFiles(root, filepath.Join(dir, name), depth-1)...)
	}
	return files
}

// listing is the names of interest in a folder, as long as that has the same time.
type listing struct {
	modified             time.Time
	secretFiles, folders []string
}

// listings has one for each folder that has been read, since every agent and every front needs a mask.
var listings sync.Map

// list gives nothing for a folder that cannot be read, and that no command can read either.
func list(dir string) listing {
	info, err := os.Stat(dir)
	if err != nil {
		return listing{}
	}
	if known, _ := listings.Load(dir); known != nil && known.(listing).modified.Equal(info.ModTime()) {
		return known.(listing)
	}
	opened, err := os.Open(dir)
	if err != nil {
		return listing{}
	}
	defer opened.Close()
	listed := listing{modified: info.ModTime()}
	// Within moments of a change, the folder's time may fail to show the next.
	settled := time.Since(listed.modified) > 2*time.Second
	entries, _ := opened.ReadDir(-1)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir() && name != "node_modules" && name != ".git":
			listed.folders = append(listed.folders, name)
		case secret.IsFile(name):
			listed.secretFiles = append(listed.secretFiles, name)
		}
	}
	if settled {
		listings.Store(dir, listed)
	}
	return listed
}
