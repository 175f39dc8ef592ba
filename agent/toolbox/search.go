package toolbox

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"ultraplan/agent"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

const (
	// A search with more lines of results than narrowSearch shows the first widePage of them.
	narrowSearch, widePage = 100, 40
	// grepBatch is how many files each processor searches before the results are looked at.
	grepBatch = 64

	leftOut = "Files that git ignores, links, and secret or denied files are left out."
	noMatch = "Nothing matches. " + leftOut
)

type globArguments struct {
	Pattern string `json:"pattern" jsonschema:"such as src/**/*.go, where * stays within a folder; with no slash it matches at any depth"`
	Path    string `json:"path,omitempty" jsonschema:"the folder to start from; by default the repository's root"`
	page
}

func (b *Box) globTool() Tool {
	return newTool(b, "Glob", "List the files whose paths match a pattern. "+leftOut,
		func(ctx context.Context, call agent.Call, arguments globArguments) (string, error) {
			_, pattern := doublestar.SplitPattern(anyDepth(arguments.Pattern))
			if !doublestar.ValidatePattern(pattern) {
				return "", badGlob(arguments.Pattern)
			}
			dir, names, err := b.files(ctx, call.Path)
			if err != nil {
				return "", err
			}
			return arguments.list(searchAll(ctx, names, func(name string) []string {
				if file := filepath.Join(dir, name); globFits(pattern, name) && b.searchable(file) {
					return []string{b.show(file)}
				}
				return nil
			})), ctx.Err()
		})
}

// anyDepth has a glob with no slash match in every folder.
func anyDepth(glob string) string {
	if strings.Contains(glob, "/") {
		return glob
	}
	return "**/" + glob
}

// globFits also takes brackets as part of a name, as in app/[id]/page.tsx.
func globFits(glob, name string) bool {
	return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(strings.ReplaceAll(glob, "[", `\[`), name)
}

func badGlob(glob string) error {
	return fmt.Errorf("%q is not a valid glob; close its brackets and braces", glob)
}

// searchAll searches files side by side, and yields the results of each in the files' order.
func searchAll(ctx context.Context, files []string, search func(file string) []string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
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
			for _, lines := range found {
				if !yield(lines) {
					return
				}
			}
		}
	}
}

// files are start itself, or those under it that git lists, by their names from a resolved
// folder. Not all of them are searchable.
func (b *Box) files(ctx context.Context, start string) (dir string, names []string, err error) {
	dir, err = b.Admit(ctx, start)
	if err != nil {
		return "", nil, err
	}
	if !disk.IsFolder(dir) {
		return filepath.Dir(dir), []string{filepath.Base(dir)}, nil
	}
	names, err = listFiles(ctx, dir)
	return dir, names, err
}

func listFiles(ctx context.Context, dir string) ([]string, error) {
	r, err := repo.At(dir)
	if err != nil {
		return nil, err
	}
	return r.Files(ctx)
}

// page is the part of a search's results that is asked for.
type page struct {
	HeadLimit int `json:"head_limit,omitempty" jsonschema:"how many lines of results to show; 40 of a wide search by default"`
	Offset    int `json:"offset,omitempty" jsonschema:"how many lines of results to skip"`
}

// list gives the page of each file's lines of results, and says how many follow it.
func (p page) list(results iter.Seq[[]string]) string {
	var lines []string
	var ends []int // how many lines there are up to the end of each file
	count, size, skipped := 0, 0, max(p.Offset, 0)
	for found := range results {
		for _, line := range found {
			count++
			if count > skipped && size <= maxOutput {
				lines = append(lines, line+"\n")
				size += len(line)
			}
		}
		if len(found) > 0 {
			ends = append(ends, count)
		}
	}
	switch {
	case count == 0:
		return noMatch
	case count <= skipped:
		return fmt.Sprintf("[the results end at offset %d]", count)
	case p.HeadLimit > 0:
		lines = lines[:min(len(lines), p.HeadLimit)]
	case count-skipped > narrowSearch:
		lines = lines[:min(len(lines), widePage)]
	}
	if next := skipped + len(lines); next < count {
		listed, _ := slices.BinarySearch(ends, next+1)
		lines = append(lines, fmt.Sprintf("[%s in %s left out; narrow the search, or go on with offset %d]",
			text.Count(count-next, "more result"), text.Count(len(ends)-listed, "file"), next))
	}
	return strings.Join(lines, "")
}
