package survey

import (
	"cmp"
	"context"
	"math"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/repo"
)

// The weights of the ranking. A term's worth is counted once for a first mention,
// and these many times more for each further sign.
const (
	saturation   = 1.6 // BM25's k1
	lengthEffect = 0.6 // BM25's b
	inHistory    = 0.5
	inFileName   = 1.5
	inFolderName = 0.6
	inSymbol     = 0.8
	inSection    = 0.3
	inOneLine    = 0.5
	// elsewhere is the share that a file outside the user's package keeps.
	elsewhere = 0.4
	// whenNamed is the share that a file gains if the task names it with its folder, and namedBare how much of that without.
	whenNamed, namedBare = 0.4, 0.6
)

// file is what the first pass keeps of a file.
type file struct {
	path             string
	kind             code.Kind
	length           int      // in words; 0 for a file that is left out
	counts           []uint16 // by term; nil if none occurs
	inName, inFolder termSet
	past             *past
	naming           float64
}

func (q *query) measure(name string, data []byte) file {
	dir, base := path.Split(name)
	f := file{path: name, kind: code.KindOf(name), inName: q.termsIn(base), inFolder: q.termsIn(dir), naming: q.naming(name)}
	f.length = search(q, written(data), func(term int) {
		if f.counts == nil {
			f.counts = make([]uint16, len(q.terms))
		}
		f.counts[term] = min(f.counts[term], math.MaxUint16-1) + 1
	})
	return f
}

// terms are those in the file's content or path.
func (f *file) terms() termSet {
	set := f.inName | f.inFolder
	for term, count := range f.counts {
		if count > 0 {
			set |= 1 << term
		}
	}
	return set
}

// learnRarity takes the terms that each document holds.
func (q *query) learnRarity(documents []termSet) {
	for term := range q.terms {
		holders := 0.0
		for _, set := range documents {
			if set.has(term) {
				holders++
			}
		}
		q.terms[term].rarity = math.Log(1 + (float64(len(documents))-holders+0.5)/(holders+0.5))
	}
}

// rank gives the shortlist.
func (q *query) rank(files []file) []candidate {
	sets, words := make([]termSet, len(files)), 0
	for i := range files {
		sets[i] = files[i].terms()
		words += files[i].length
	}
	q.learnRarity(sets)
	var best []candidate
	for i := range files {
		c := candidate{file: &files[i], score: q.score(&files[i], float64(words)/float64(len(files)))}
		outranked := len(best) == shortlist && bestFirst(c, best[shortlist-1]) > 0
		if c.score == 0 || outranked || !citable(c.path) {
			continue
		}
		at, _ := slices.BinarySearchFunc(best, c, bestFirst)
		best = slices.Insert(best, at, c)
		best = best[:min(len(best), shortlist)]
	}
	return best
}

func (q *query) score(f *file, meanLength float64) float64 {
	score := inFileName*q.worth(f.inName) + inFolderName*q.worth(f.inFolder&^f.inName)
	damping := saturation * (1 - lengthEffect + lengthEffect*float64(f.length)/meanLength)
	for term, count := range f.counts {
		n := float64(count)
		score += q.worth(1<<term) * n * (saturation + 1) / (n + damping)
	}
	return (score + inHistory*f.past.worth(q)) * q.standing(f)
}

// standing is the factor for all that is known of a file apart from the task's words.
func (q *query) standing(f *file) float64 {
	return q.share(f.kind) * q.nearness(f.path) * (1 + whenNamed*f.naming)
}

// nearness puts the files of the user's own package before those of its siblings.
func (q *query) nearness(file string) float64 {
	if q.home == "" || strings.HasPrefix(file, q.home+"/") {
		return 1
	}
	return elsewhere
}

func (q *query) share(k code.Kind) float64 {
	if q.wanted[k] {
		return 0.9
	}
	return share[k]
}

// refine reads the shortlist again, to find the best place in each file.
func (q *query) refine(ctx context.Context, r *repo.Repo, best []candidate) ([]candidate, error) {
	paths := make([]string, len(best))
	for i, c := range best {
		paths[i] = c.path
	}
	err := r.Scan(ctx, paths, maxRead, func(i int, data []byte) {
		c := &best[i]
		var score float64
		c.hit, score = q.locate(c.file, string(written(data)))
		c.score += score * q.standing(c.file)
	})
	slices.SortFunc(best, bestFirst)
	return best, err
}

// words spells a set of terms as the task does, the most telling first.
func (q *query) words(set termSet) []string {
	var terms []int
	for term := range q.terms {
		if set.has(term) {
			terms = append(terms, term)
		}
	}
	slices.SortStableFunc(terms, func(a, b int) int { return cmp.Compare(q.worth(1<<b), q.worth(1<<a)) })
	var words []string
	for i, term := range terms {
		t := q.terms[term]
		partOfOne := slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, t.word) })
		if i == 0 || (!t.vague && !partOfOne) {
			words = append(words, t.word)
		}
	}
	return words
}

// share is the part of its score that a file keeps, unless the task asks for its
// kind. Prose repeats a task's words more than the code that has to change does.
var share = [...]float64{code.Program: 1, code.Test: 0.55, code.Document: 0.55, code.Settings: 0.55, code.Example: 0.55, code.Changelog: 0.3}

// kindWords are the words by which a task asks for a kind of file.
var kindWords = map[string]code.Kind{
	"test": code.Test, "tests": code.Test, "spec": code.Test, "flaky": code.Test, "coverage": code.Test, "benchmark": code.Test,
	"doc": code.Document, "docs": code.Document, "document": code.Document, "documentation": code.Document, "readme": code.Document, "manual": code.Document,
	"ci": code.Settings, "workflow": code.Settings, "dependency": code.Settings, "dependencies": code.Settings, "bump": code.Settings,
	"docker": code.Settings, "dockerfile": code.Settings, "makefile": code.Settings, "yaml": code.Settings, "translation": code.Settings,
	"example": code.Example, "examples": code.Example, "changelog": code.Changelog,
}

const (
	// recentCommits is how far back the history is read.
	recentCommits = 2000
	// widestCommit is the most files of a commit whose subject still says something of each.
	widestCommit = 12
)

// past counts, by term, the subjects of the commits that touched a file.
type past [maxTerms]uint16

// readHistory gives the past of each file that has one. A folder without a history has none.
func (q *query) readHistory(ctx context.Context, r *repo.Repo) map[string]*past {
	touches, _ := r.History().Touches(ctx, recentCommits)
	pasts := map[string]*past{}
	for _, touch := range touches {
		if len(touch.Files) > widestCommit {
			continue
		}
		terms := q.termsIn(touch.Subject)
		for _, file := range touch.Files {
			if pasts[file] == nil {
				pasts[file] = &past{}
			}
			for term := range q.terms {
				if terms.has(term) {
					pasts[file][term]++
				}
			}
		}
	}
	return pasts
}

// worth is BM25 over the subjects of the commits that touched a file. p may be nil.
func (p *past) worth(q *query) (sum float64) {
	if p == nil {
		return 0
	}
	for term := range q.terms {
		n := float64(p[term])
		sum += q.worth(1<<term) * n * (saturation + 1) / (n + saturation)
	}
	return sum
}
