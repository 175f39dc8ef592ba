package survey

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
