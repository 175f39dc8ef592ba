package repo

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ultraplan/plan/sys/disk"
)

// neverWalked are folders that nobody means by "the project's files".
var neverWalked = []string{".git", ".hg", ".svn", ".jj", OwnFolder, "node_modules", "__pycache__", ".venv"}

// walk lists the files below root without git, heeding .gitignore files.
func walk(ctx context.Context, root string) (files []string, err error) {
	var visit func(dir string, rules []ignoreRule) error
	visit = func(dir string, rules []ignoreRule) error {
		entries, err := os.ReadDir(filepath.Join(root, dir))
		if err != nil && dir == "" {
			return disk.Explain(root, err)
		}
		if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == ".gitignore" }) {
			file, _ := disk.At(filepath.Join(root, dir)).ReadText(".gitignore", 1<<20) // unreadable, it ignores nothing
			rules = slices.Concat(rules, parseIgnore(dir, file.Text))
		}
		for _, entry := range entries {
			name := dir + entry.Name()
			switch {
			case slices.Contains(neverWalked, entry.Name()), ignored(rules, name, entry.IsDir()):
			case entry.IsDir():
				if err := visit(name+"/", rules); err != nil {
					return err
				}
			case entry.Type().IsRegular(), entry.Type() == os.ModeSymlink:
				files = append(files, name)
			}
		}
		return ctx.Err()
	}
	err = visit("", nil)
	return files, err
}

// ignoreRule is one line of the .gitignore in dir.
type ignoreRule struct {
	dir, glob                      string
	anchored, negated, foldersOnly bool
}

// Braces are plain characters to git.
var literalBraces = strings.NewReplacer("{", `\{`, "}", `\}`)

func parseIgnore(dir, content string) []ignoreRule {
	var rules []ignoreRule
	for line := range strings.Lines(content) {
		line = strings.TrimRight(line, " \n")
		if line == "" || line[0] == '#' {
			continue
		}
		rule := ignoreRule{dir: dir}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.foldersOnly = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		rule.glob = literalBraces.Replace(strings.TrimPrefix(line, "/"))
		if strings.HasSuffix(rule.glob, "/**") {
			rule.glob += "/*" // what is in the folder, and not the folder
		}
		rules = append(rules, rule)
	}
	return rules
}

// ignored follows the last rule that matches.
func ignored(rules []ignoreRule, name string, isDir bool) bool {
	for _, rule := range slices.Backward(rules) {
		subject := path.Base(name)
		if rule.anchored {
			subject = strings.TrimPrefix(name, rule.dir)
		}
		if matched, _ := doublestar.Match(rule.glob, subject); matched && (isDir || !rule.foldersOnly) {
			return !rule.negated
		}
	}
	return false
}
