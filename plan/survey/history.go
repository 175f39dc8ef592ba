package survey

import (
	"context"

	"ultraplan/plan/sys/repo"
)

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
