package attach

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"ultraplan/plan/code"
	"ultraplan/plan/survey"
	"ultraplan/plan/sys/text"
)

const (
	// maxIndexedFile and maxIndexed bound the source that is read for its symbols.
	maxIndexedFile = 512 << 10
	maxIndexed     = 128 << 20
)

// Choice is something that a mention can be completed to.
type Choice struct {
	Path   string // a folder's ends in a slash
	Symbol string
}

// String is the choice as a mention has it, after the @.
func (c Choice) String() string {
	if c.Symbol != "" {
		return c.Path + "#" + c.Symbol
	}
	return c.Path
}

// IsFolder reports whether the choice has more inside it.
func (c Choice) IsFolder() bool { return strings.HasSuffix(c.Path, "/") }

// Index is a repository's files, folders and symbols at one moment. It is never changed. The zero value is empty.
type Index struct {
	entries []entry
}

type entry struct {
	Choice
	path, name string // in lower case; the name is the symbol, or else the path's last part
}

// Files lists the repository's files and folders. It is slow work.
func (s Source) Files(ctx context.Context) (Index, error) {
	files, err := s.Repo.Files(ctx)
	var index Index
	seen := map[string]bool{".": true}
	add := func(name string) {
		folded := strings.ToLower(name)
		index.entries = append(index.entries, entry{Choice: Choice{Path: name}, path: folded, name: path.Base(folded)})
	}
	for _, file := range files {
		if strings.ContainsAny(file, "\"\n\t") || strings.ContainsFunc(file, text.Hidden) {
			continue // a field could not hold its name
		}
		if s.private(filepath.Join(s.Repo.Root, file)) {
			continue
		}
		add(file)
		for dir := path.Dir(file); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			add(dir + "/")
		}
	}
	return index, err
}

// WithSymbols adds to an index of files what they define. It is slower work.
func (s Source) WithSymbols(ctx context.Context, index Index) (Index, error) {
	var files []entry
	var paths []string
	for _, e := range index.entries {
		if !e.IsFolder() && survey.IsCode(e.Path) {
			files, paths = append(files, e), append(paths, e.Path)
		}
	}
	names := make([][]string, len(files))
	var read atomic.Int64
	err := s.Repo.Scan(ctx, paths, maxIndexedFile, func(i int, data []byte) {
		if read.Add(int64(len(data))) > maxIndexed {
			return
		}
		source, _ := text.Readable(data)
		names[i] = slices.Compact(slices.Sorted(slices.Values(code.Names(source))))
	})
	index.entries = slices.Clip(index.entries)
	for i, file := range files {
		for _, name := range names[i] {
			file.Symbol, file.name = name, strings.ToLower(name)
			index.entries = append(index.entries, file)
		}
	}
	return index, err
}

// Complete gives at most count choices for what was typed after an @, the best first.
// A path from the top, from home or from above is completed from its folder.
func (s Source) Complete(index Index, typed string, count int) []Choice {
	if text.HasAnyPrefix(typed, "/", "~/", "../") {
		return s.completeOutside(typed, count)
	}
	type scored struct {
		Choice
		score int
	}
	var best []scored
	q := newQuery(typed)
	for i := range index.entries {
		e := &index.entries[i]
		score, fits := q.score(e)
		outranked := len(best) == count && score >= best[count-1].score
		if !fits || outranked {
			continue
		}
		at, _ := slices.BinarySearchFunc(best, score+1, func(other scored, score int) int { return other.score - score })
		best = slices.Insert(best, at, scored{e.Choice, score})
		best = best[:min(len(best), count)]
	}
	choices := make([]Choice, len(best))
	for i, each := range best {
		choices[i] = each.Choice
	}
	return choices
}

// query is typed text in lower case. After a # it asks for a symbol, in the files that fit what precedes it.
type query struct {
	words, file string
	symbolsOnly bool
}

func newQuery(typed string) query {
	typed = strings.TrimPrefix(strings.ToLower(typed), "./")
	if file, symbol, hasSymbol := strings.Cut(typed, "#"); hasSymbol {
		return query{words: symbol, file: file, symbolsOnly: true}
	}
	return query{words: typed}
}

// score is lower for a better fit: first by how the words fit, and then by length.
func (q query) score(e *entry) (score int, fits bool) {
	const tier = 1 << 16
	isSymbol := e.Symbol != ""
	if q.symbolsOnly && (!isSymbol || !strings.Contains(e.path, q.file)) {
		return 0, false
	}
	score = len(e.path)
	if isSymbol {
		score += tier/2 + 16*len(e.name)
	}
	switch {
	case !isSymbol && q.words == "":
		return score + strings.Count(strings.TrimSuffix(e.path, "/"), "/")*tier/64, true
	case e.name == q.words, !isSymbol && e.path == q.words:
		return score, true
	case strings.HasPrefix(e.name, q.words), !isSymbol && strings.HasPrefix(e.path, q.words):
		return score + tier, true
	case strings.Contains(e.name, q.words):
		return score + 2*tier, true
	case isSymbol:
		return 0, false
	case strings.Contains(e.path, q.words):
		return score + 3*tier, true
	}
	return score + 4*tier, inOrder(e.path, q.words)
}

// inOrder reports whether all the bytes of part stand in whole, in that order.
func inOrder(whole, part string) bool {
	for i := range len(part) {
		at := strings.IndexByte(whole, part[i])
		if at < 0 {
			return false
		}
		whole = whole[at+1:]
	}
	return true
}

func (s Source) completeOutside(typed string, count int) (choices []Choice) {
	dir, start := path.Split(typed)
	_, resolved, info, err := s.locate(dir)
	if err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := os.ReadDir(resolved) // a folder that cannot be listed offers nothing
	for _, each := range entries {
		name := each.Name()
		hidden := strings.HasPrefix(name, ".") && !strings.HasPrefix(start, ".")
		if hidden || len(choices) == count || !strings.HasPrefix(strings.ToLower(name), strings.ToLower(start)) {
			continue
		}
		if info, err := os.Stat(filepath.Join(resolved, name)); err == nil && info.IsDir() {
			name += "/"
		}
		choices = append(choices, Choice{Path: dir + name})
	}
	return choices
}
