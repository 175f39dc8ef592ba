package toolbox

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"ultraplan/agent"
	"ultraplan/plan/sys/repo"
)

const (
	maxMatches = 200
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
			return arguments.list(func(yield func(string) bool) {
				for _, name := range names {
					file := filepath.Join(dir, name)
					if globFits(pattern, name) && b.searchable(file) && !yield(b.show(file)) {
						return
					}
				}
			}), ctx.Err()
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

// files are start itself, or those under it that git lists, by their names from a resolved
// folder. Not all of them are searchable.
func (b *Box) files(ctx context.Context, start string) (dir string, names []string, err error) {
	dir, err = b.Admit(ctx, start)
	if err != nil {
		return "", nil, err
	}
	if !isFolder(dir) {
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

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// page is the part of a search's results that is asked for.
type page struct {
	HeadLimit int `json:"head_limit,omitempty" jsonschema:"how many lines of results to show; 200 by default"`
	Offset    int `json:"offset,omitempty" jsonschema:"how many lines of results to skip"`
}

func (p page) list(lines iter.Seq[string]) string {
	var out strings.Builder
	count := 0
	for line := range lines {
		if count-p.Offset >= cmp.Or(max(p.HeadLimit, 0), maxMatches) || out.Len() > maxOutput {
			return out.String() + fmt.Sprintf("[there are more; narrow the search, or go on with offset %d]", count)
		}
		count++
		if count > p.Offset {
			out.WriteString(line + "\n")
		}
	}
	if count == 0 {
		return noMatch
	}
	return cmp.Or(out.String(), fmt.Sprintf("[the results end at offset %d]", count))
}
