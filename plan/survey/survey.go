// Package survey finds the files that a task is likely to change, with no model,
// and writes an outline of a plan from them.
//
// It works in two passes. The first counts the task's words in every file and
// ranks by BM25, by path, by kind of file and by the subjects of earlier commits.
// The second takes only the best files
// apart, and ranks them again by the definitions in which the words come together.
package survey

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/repo"
)

const (
	maxHits      = 10
	shortlist    = 40
	maxRead      = 1 << 20 // of a longer file, only the start counts
	progressStep = 1000
)

// Result is what a survey found.
type Result struct {
	// Files are at most ten, best first.
	Files []Hit `json:"files,omitempty"`
	// Total counts the files that were searched.
	Total       int    `json:"total"`
	TestCommand string `json:"test_command,omitempty"`
}

// Hit is a file that matches the task.
type Hit struct {
	Path string `json:"path"`
	// Line is where Symbol is defined, or with no Symbol the line that matches best.
	Line int `json:"line"`
	// Symbol is the definition that matches best.
	Symbol string `json:"symbol,omitempty"`
	// MatchLine is the line that matches best, at or near Symbol.
	MatchLine int `json:"match_line,omitempty"`
	// Words are those of the task that stand in that place or in the path, rarest first.
	Words []string `json:"words,omitempty"`
	// Tests are the test files that belong to it.
	Tests []string `json:"tests,omitempty"`
}

// Run ranks the repository's files for a task. Progress, if not nil, is told how
// many files have been read; its calls never overlap, and the last has done == total.
func Run(ctx context.Context, r *repo.Repo, task string, progress func(done, total int)) (Result, error) {
	paths, err := r.Files(ctx)
	if err != nil {
		return Result{}, err
	}
	paths = slices.DeleteFunc(paths, newExclusions(r).skip)
	q := newQuery(task)
	q.home = r.Project().Package(r.Here)
	history := make(chan map[string]*past, 1)
	go func() { history <- q.readHistory(ctx, r) }()
	files := make([]file, len(paths))
	report := reporter(len(paths), progress)
	err = r.Scan(ctx, paths, maxRead, func(i int, data []byte) {
		files[i] = q.measure(paths[i], data)
		report()
	})
	pasts := <-history
	if err != nil {
		return Result{}, err
	}
	files = slices.DeleteFunc(files, func(f file) bool { return f.length == 0 })
	for i := range files {
		files[i].past = pasts[files[i].path]
	}
	result := Result{Total: len(files), TestCommand: r.Project().TestCommand(q.home)}
	best, err := q.refine(ctx, r, q.rank(files))
	if err != nil {
		return Result{}, err
	}
	tests := testsAmong(files)
	for _, c := range best[:min(len(best), maxHits)] {
		if c.kind != code.Test {
			c.hit.Tests = tests.of(c.path)
		}
		result.Files = append(result.Files, c.hit)
	}
	return result, nil
}

// candidate is a file on the shortlist.
type candidate struct {
	*file
	score float64
	hit   Hit
}

func bestFirst(a, b candidate) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.path, b.path))
}

// reporter returns the function to call after each file.
func reporter(total int, progress func(done, total int)) func() {
	if progress == nil {
		return func() {}
	}
	progress(0, total)
	var read atomic.Int64
	var turn sync.Mutex
	told := 0
	return func() {
		if done := int(read.Add(1)); done%progressStep == 0 || done == total {
			turn.Lock()
			defer turn.Unlock()
			if done > told {
				told = done
				progress(done, total)
			}
		}
	}
}

// Coverage tells for each text how much of a task's wording it holds, from 0 to 1.
// Words match as they do in a survey, and one that few of the texts have counts more.
func Coverage(task string, texts []string) []float64 {
	q := newQuery(task)
	shares := make([]float64, len(texts))
	if len(q.terms) == 0 {
		return shares
	}
	sets := make([]termSet, len(texts))
	for i, text := range texts {
		sets[i] = q.termsIn(text)
	}
	q.learnRarity(sets)
	for i, set := range sets {
		shares[i] = q.worth(set) / q.worth(^termSet(0))
	}
	return shares
}
