package survey

import (
	"path"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

// pathInText matches a path, a file's name or a module's dotted name.
var pathInText = text.NewPattern(`[\w-]+(?:[/\\.][\w-]+)+`)

// maxNamed bounds the paths that are taken from a task.
const maxNamed = 200

// namedPaths gives what a task may mean as files, as query.named has them.
func namedPaths(task string) (named []string) {
	for _, word := range pathInText().FindAllString(task, maxNamed) {
		word = strings.ReplaceAll(word, `\`, "/")
		if extension := path.Ext(word); code.IsCodeExtension(extension) || code.IsProseExtension(extension) || strings.Contains(word, "/") {
			named = append(named, "/"+strings.TrimSuffix(word, extension))
			continue
		}
		// A dotted name may go on past its module, to a class and a method.
		for module := "/" + strings.ReplaceAll(word, ".", "/"); strings.Count(module, "/") > 1; module = path.Dir(module) {
			named = append(named, module)
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}

// naming is 1 for a file that the task names with a folder, less for one that it names bare, and otherwise 0.
func (q *query) naming(file string) (share float64) {
	if len(q.named) == 0 {
		return 0
	}
	own := "/" + strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), "/__init__")
	base, folder := path.Base(own), path.Base(path.Dir(own))
	for _, named := range q.named {
		switch dir, name := path.Split(named); {
		case name != base:
		case dir == "/":
			share = max(share, namedBare)
		case folder == "/" || path.Base(dir) == folder:
			return 1
		}
	}
	return share
}
