// Package sandboxtest holds a small project in each of four languages.
package sandboxtest

import (
	_ "embed" // for the projects
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed projects.txtar
var projects []byte

// Project gives the files of "go", "node", "python" or "rust", by their paths. Its
// script .install installs its one dependency without a network.
func Project(language string) map[string]string {
	files := map[string]string{}
	for _, file := range txtar.Parse(projects).Files {
		if name, ok := strings.CutPrefix(file.Name, language+"/"); ok {
			files[name] = string(file.Data)
		}
	}
	return files
}
