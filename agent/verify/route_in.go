package verify

import (
	"path/filepath"
	"slices"

	"ultraplan/plan/sys/text"
)

// Route is what some commands go through in the scripts and targets of a project.
type Route struct {
	Calls []string // each with its arguments
	Texts []string // of the commands, and of each script, target and variable
}

// RouteIn follows commands through the files of a folder as they are now.
func RouteIn(dir string, commands ...string) Route {
	read := func(name string) []byte {
		file, err := text.ReadFile(filepath.Join(dir, name), 1<<20)
		if err != nil {
			return nil
		}
		return []byte(file.Text)
	}
	followed := Change{Commands: commands}.route(read)
	r := Route{Calls: followed.calls, Texts: slices.Clone(commands)}
	for _, part := range followed.parts {
		r.Texts = append(r.Texts, part.text)
	}
	return r
}
