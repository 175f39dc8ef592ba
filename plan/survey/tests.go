package survey

import (
	"path"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/code"
)

// testIndex lists test files under the name, in lower case, and language of what they test.
type testIndex map[string][]string

func testsAmong(files []file) testIndex {
	index := testIndex{}
	for _, f := range files {
		if f.kind == code.Test && namesItsSubject(f.path) {
			subject := strings.ToLower(code.SubjectOf(nameOf(f.path))) + plan.Language(f.path)
			index[subject] = append(index[subject], f.path)
		}
	}
	return index
}

// of finds a file's tests: those beside it, or else those in a folder of tests
// that have most folders in common with it.
func (index testIndex) of(file string) []string {
	var best []string
	most := 0
	for _, candidate := range index[strings.ToLower(nameOf(file))+plan.Language(file)] {
		switch near := nearness(file, candidate); {
		case near > most:
			best, most = []string{candidate}, near
		case near == most && near > 0:
			best = append(best, candidate)
		}
	}
	return best[:min(len(best), 2)]
}

// nearness is 0 for a test that stands beside other code, since it belongs to that.
func nearness(file, testFile string) int {
	if path.Dir(file) == path.Dir(testFile) {
		return 1000
	}
	own := strings.Split(path.Dir(file), "/")
	apart := false
	shared := 0
	for folder := range strings.SplitSeq(path.Dir(testFile), "/") {
		switch {
		case code.HoldsTests(strings.ToLower(folder)):
			apart = true
		case slices.Contains(own, folder):
			shared += 2
		default:
			shared--
		}
	}
	if !apart {
		return 0
	}
	return max(1, 100+shared)
}

// nameOf is a file's base name without its extension.
func nameOf(file string) string {
	return strings.TrimSuffix(path.Base(file), path.Ext(file))
}

// namesItsSubject tells a test from the support code around it. In JavaScript and
// Rust, a test in a folder of tests may go by the bare name of what it tests.
func namesItsSubject(file string) bool {
	name, language := nameOf(file), plan.Language(file)
	if code.SubjectOf(name) != name {
		return code.IsCodeExtension(language)
	}
	return (language == ".js" || language == ".rs") && !slices.Contains([]string{"index", "mod", "util", "utils"}, name)
}
