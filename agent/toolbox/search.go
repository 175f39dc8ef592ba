package toolbox

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"ultraplan/plan/sys/repo"
)

const (
	maxMatches   = 200
	maxMatchLine = 300
	maxContext   = 20
	// grepBatch is how many files each processor searches before the results are looked at.
	grepBatch = 64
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
				for _, file := range files {
					if b.searchable(file) && !yield(b.show(file)) {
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
	IgnoreCase bool   `json:"ignore_case,omitempty" jsonschema:"ignore case"`
	Context    int    `json:"context,omitempty" jsonschema:"how many lines to show before and after each match"`
	OutputMode string `json:"output_mode,omitempty" jsonschema:"content (the default) gives path:line:text; files_with_matches gives paths"`
}

func (b *Box) grepTool() Tool {
	return newTool(b, "Grep", "Search the contents of files. Files that git ignores are left out.", b.grep)
}

func (b *Box) grep(ctx context.Context, start string, arguments grepArguments) (string, error) {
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
	named := !isFolder(start) // then this very file has been judged
	search := func(file string) []string {
		content, err := loadText(file)
		switch {
		case err != nil || !expression.MatchString(content) || !named && !b.searchable(file):
			return nil
		case arguments.OutputMode == "files_with_matches":
			return []string{b.show(file)}
		}
		return matchingLines(b.show(file), content, expression, min(max(arguments.Context, 0), maxContext))
	}
	return listing(searchAll(ctx, files, search)), ctx.Err()
}

// searchAll searches files side by side, and yields the results in the files' order.
func searchAll(ctx context.Context, files []string, search func(file string) []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		workers := runtime.GOMAXPROCS(0)
		for batch := range slices.Chunk(files, grepBatch*workers) {
			found := make([][]string, len(batch))
			var searching sync.WaitGroup
			for first := range workers {
				searching.Go(func() {
					for i := first; i < len(batch) && ctx.Err() == nil; i += workers {
						found[i] = search(batch[i])
					}
				})
			}
			searching.Wait()
			for _, line := range slices.Concat(found...) {
				if !yield(line) {
					return
				}
			}
		}
	}
}

// matchingLines spells a match as name:line:text, and a line around it as name-line-text.
func matchingLines(name, content string, expression *regexp.Regexp, around int) (found []string) {
	lines := strings.Split(strings.TrimSuffix(content, "\n"), "\n")
	next := 0 // the first line that is not shown yet
	for i, line := range lines {
		if len(found) > maxMatches {
			break
		}
		if !expression.MatchString(line) {
			continue
		}
		for next = max(next, i-around); next <= min(i+around, len(lines)-1); next++ {
			format := "%s-%d-%s"
			if expression.MatchString(lines[next]) {
				format = "%s:%d:%s"
			}
			found = append(found, fmt.Sprintf(format, name, next+1, shorten(lines[next], maxMatchLine)))
		}
	}
	return found
}

// files are start itself, or those under it that git lists, as far as they match a
// pattern. They are absolute, and not all of them are searchable.
func (b *Box) files(ctx context.Context, start, pattern string) (files []string, err error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%q is not a valid glob; close its brackets and braces", pattern)
	}
	dir, err := b.Admit(ctx, start)
	if err != nil {
		return nil, err
	}
	var names []string
	if isFolder(dir) {
		names, err = listFiles(ctx, dir)
	} else {
		dir, names = filepath.Dir(dir), []string{filepath.Base(dir)}
	}
	for _, name := range names {
		if doublestar.MatchUnvalidated(pattern, name) {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files, err
}

func listFiles(ctx context.Context, dir string) ([]string, error) {
	r, err := repo.At(dir)
	if err != nil {
		return nil, err
	}
	return r.Files(ctx)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func listing(lines iter.Seq[string]) string {
	var out strings.Builder
	count := 0
	for line := range lines {
		count++
		if count > maxMatches || out.Len() > maxOutput {
			return out.String() + "[there are more; narrow the search]"
		}
		out.WriteString(line + "\n")
	}
	return cmp.Or(out.String(), "Nothing matches.")
}
