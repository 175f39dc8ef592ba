package disk

import "path/filepath"

// Within reports whether path is dir or lies under it, and gives it from dir, with
// slashes; dir itself is ".". It compares names, and follows no link.
func Within(dir, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(dir, path)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}
