package toolbox

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ignoreRule is a line of a .gitignore. They are read here because git would have
// to be run in the repository, and may be absent.
type ignoreRule struct {
	dir, glob            string
	negated, foldersOnly bool
}

// walk yields the regular files at or under start, in order. It follows no symlink,
// and heeds the .gitignore files from the enclosing root down.
func walk(ctx context.Context, start string, roots []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if info, err := os.Stat(start); err == nil && info.Mode().IsRegular() {
			yield(start)
			return
		}
		var above []ignoreRule
		if i := slices.IndexFunc(roots, func(root string) bool { return within(root, start) }); i >= 0 {
			for dir := start; dir != roots[i]; {
				dir = filepath.Dir(dir)
				above = append(readIgnores(dir), above...)
			}
		}
		descend(ctx, start, above, yield)
	}
}

func descend(ctx context.Context, dir string, rules []ignoreRule, yield func(string) bool) bool {
	entries, _ := os.ReadDir(dir) // an unreadable folder holds nothing to find
	rules = slices.Concat(rules, readIgnores(dir))
	for _, entry := range entries {
		path, more := filepath.Join(dir, entry.Name()), ctx.Err() == nil
		switch {
		case !more || entry.Name() == ".git" || ignored(rules, path, entry.IsDir()):
		case entry.IsDir():
			more = descend(ctx, path, rules, yield)
		case entry.Type().IsRegular():
			more = yield(path)
		}
		if !more {
			return false
		}
	}
	return true
}

var literalBraces = strings.NewReplacer("{", `\{`, "}", `\}`)

func readIgnores(dir string) (rules []ignoreRule) {
	text, _ := loadText(filepath.Join(dir, ".gitignore"))
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \r\n"); line == "" || line[0] == '#' {
			continue
		}
		rule := ignoreRule{dir: dir}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.foldersOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if strings.HasSuffix(line, "/**") {
			line += "/*" // in git it means the folder's content, and not the folder
		}
		rule.glob = literalBraces.Replace(strings.TrimPrefix(line, "/"))
		rules = append(rules, rule)
	}
	return rules
}

// ignored applies the last rule that matches.
func ignored(rules []ignoreRule, path string, folder bool) bool {
	for _, rule := range slices.Backward(rules) {
		relative := strings.TrimPrefix(filepath.ToSlash(path[len(rule.dir):]), "/")
		if matched, _ := doublestar.Match(rule.glob, relative); matched && (folder || !rule.foldersOnly) {
			return !rule.negated
		}
	}
	return false
}
