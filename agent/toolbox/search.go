package toolbox

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxMatches   = 200
	maxMatchLine = 300
)

type globArguments struct {
	Pattern string `json:"pattern" jsonschema:"such as src/**/*.go; * stays within a folder and ** does not"`
	Path    string `json:"path,omitempty" jsonschema:"the folder to start from; by default the repository's root"`
}

func (b *Box) globTool() Tool {
	return newTool(b, "Glob", "List the files whose paths match a pattern. Files that git ignores are left out.",
		func(ctx context.Context, start string, arguments globArguments) (string, error) {
			_, pattern := doublestar.SplitPattern(arguments.Pattern)
			files, err := b.files(ctx, start, pattern)
			if err != nil {
				return "", err
			}
			return listing(func(yield func(string) bool) {
				for file := range files {
					if !b.denied(file) && !yield(b.show(file)) {
						return
					}
				}
			}), ctx.Err()
		})
}

type grepArguments struct {
	Pattern    string `json:"pattern" jsonschema:"a regular expression in RE2 syntax, matched against each line"`
	Path       string `json:"path,omitempty" jsonschema:"the file or folder to search; by default the repository's root"`
	Glob       string `json:"glob,omitempty" jsonschema:"search only the files that match, such as *.{ts,tsx} or src/**"`
	IgnoreCase bool   `json:"-i,omitempty" jsonschema:"ignore case"`
	OutputMode string `json:"output_mode,omitempty" jsonschema:"content (the default) gives path:line:text; files_with_matches gives paths"`
}

func (b *Box) grepTool() Tool {
	return newTool(b, "Grep", "Search the contents of files. Files that git ignores are left out.",
		func(ctx context.Context, start string, arguments grepArguments) (string, error) {
			flags := "(?m)"
			if arguments.IgnoreCase {
				flags = "(?mi)"
			}
			expression, err := regexp.Compile(flags + arguments.Pattern)
			if err != nil {
				return "", fmt.Errorf("%w; correct the pattern", err)
			}
			pattern := cmp.Or(arguments.Glob, "*")
			if !strings.Contains(pattern, "/") {
				pattern = "**/" + pattern
			}
			files, err := b.files(ctx, start, pattern)
			if err != nil {
				return "", err
			}
			hidden := b.withheld
			if info, err := os.Stat(start); err == nil && !info.IsDir() {
				hidden = b.denied // the judge has seen this very file
			}
			return listing(b.matches(files, hidden, expression, arguments.OutputMode == "files_with_matches")), ctx.Err()
		})
}

func (b *Box) matches(files iter.Seq[string], hidden func(string) bool, expression *regexp.Regexp, namesOnly bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for file := range files {
			text, err := loadText(file)
			text = strings.ReplaceAll(text, "\r\n", "\n")
			if err != nil || !expression.MatchString(text) || hidden(file) {
				continue
			}
			if namesOnly {
				if !yield(b.show(file)) {
					return
				}
				continue
			}
			for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
				if expression.MatchString(line) && !yield(fmt.Sprintf("%s:%d:%s", b.show(file), i+1, shorten(line, maxMatchLine))) {
					return
				}
			}
		}
	}
}

// files are those at or under start that match a pattern, less the secret ones.
func (b *Box) files(ctx context.Context, start, pattern string) (iter.Seq[string], error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%q is not a valid glob; close its brackets and braces", pattern)
	}
	resolved, err := b.admit(start)
	if err != nil {
		return nil, err
	}
	return func(yield func(string) bool) {
		for file := range walk(ctx, resolved, b.roots) {
			relative, _ := filepath.Rel(resolved, file)
			if relative == "." {
				relative = path.Base(file)
			}
			if doublestar.MatchUnvalidated(pattern, filepath.ToSlash(relative)) && !b.secret(file) && !yield(file) {
				return
			}
		}
	}, nil
}

func listing(lines iter.Seq[string]) string {
	var out strings.Builder
	count := 0
	for line := range lines {
		if count++; count > maxMatches || out.Len() > maxOutput {
			return out.String() + "[there are more; narrow the search]"
		}
		out.WriteString(line + "\n")
	}
	return cmp.Or(out.String(), "Nothing matches.")
}
