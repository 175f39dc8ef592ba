package verify

import (
	"context"
	"slices"
	"strings"

	"ultraplan/plan/code/results"
	"ultraplan/plan/diff"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file decides which failed tests may testify for a hunk, and confirms them against flakes.

var (
	// missingName matches an error that a test may wrap in a failed assertion.
	missingName = text.NewPattern(`ReferenceError|is not (?:defined|a function|a constructor)|Cannot find (?:module|package)|does not provide an export|` +
		`NameError|UnboundLocalError|ImportError|ModuleNotFoundError|(?:module|class|type object) '[^']+' has no attribute`)
	rustAssertion = text.NewPattern(`assert\w*!|panic!|unwrap_err|expect_err`)
)

// witnesses are the tests that pass on the finished change, and failed an assertion of their own in a trial.
func (s *Search) witnesses(trial Trial, files Version) (ids []string) {
	for _, test := range trial.Tests.Tests {
		if !test.Fails() || !s.passed(test.ID) {
			continue
		}
		if missingName().MatchString(test.Message) {
			return nil
		}
		if test.Outcome == results.Failed && !test.Group && s.raisedInTest(test, files) {
			ids = append(ids, test.ID)
		}
	}
	return ids
}

// raisedInTest tells a test's assertion from one in the code, which would fail a test that has none.
func (s *Search) raisedInTest(test results.Test, files Version) bool {
	content, tried := files[test.File]
	if !tried {
		content = s.After(test.File)
	}
	in := readSource(test.File, content, s.isTest(test.File))
	if test.Line < 1 || test.Line > len(in.lines) { // it is in a library, or the runner does not say
		return !strings.HasSuffix(test.File, ".rs")
	}
	at := in.lines[test.Line-1]
	return at.inTest && (in.lang != &rust || rustAssertion().MatchString(at.text))
}

// likeliest is the witness whose name shares most words with the hunk.
func (h *hunk) likeliest(witnesses []string) string {
	shared := func(id string) (count int) {
		for _, l := range h.added() {
			for _, word := range words().FindAllString(strings.ToLower(l.code()), -1) {
				count += min(strings.Count(strings.ToLower(id), word), 1) * len(word)
			}
		}
		return count
	}
	return slices.MaxFunc(witnesses, func(a, b string) int { return shared(a) - shared(b) })
}

// confirm keeps a mark only if its witness has failed twice with the hunk undone, and passed twice otherwise.
// One run with all those hunks undone is the second failure of most.
func (s *Search) confirm(ctx context.Context) error {
	pending := slices.DeleteFunc(slices.Clone(s.hunks), func(h *hunk) bool { return h.tried == nil })
	if len(pending) == 0 {
		return nil
	}
	together, among := s.together(pending)
	trial, err := s.Try(ctx, "that the same tests fail again", together)
	if err != nil {
		return err
	}
	again, flaky := s.witnesses(trial, together), map[*hunk]bool{}
	for _, h := range pending {
		if among[h] && slices.Contains(again, h.mark.Test) {
			continue
		}
		if len(pending) > 1 {
			if trial, err = s.try(ctx, "that "+h.mark.Test+" fails again", h.tried); err != nil {
				return err
			}
		}
		twice := slices.DeleteFunc(s.witnesses(trial, h.tried), func(id string) bool { return !slices.Contains(h.witnesses, id) })
		flaky[h] = len(twice) == 0
		if !flaky[h] {
			h.mark.Test = h.likeliest(twice)
		}
	}
	var final Trial
	if slices.ContainsFunc(pending, func(h *hunk) bool { return s.passes[h.mark.Test] < 2 }) {
		if final, err = s.try(ctx, "the finished change again", nil); err != nil {
			return err
		}
	}
	for _, h := range pending {
		if flaky[h] || (final.Failure != nil && s.passes[h.mark.Test] < 2) {
			s.set(h, state.Undecided, "", h.mark.Test+" failed "+h.how+", but is flaky")
		} else {
			s.set(h, state.Noticed, h.mark.Test, "an assertion fails "+h.how)
		}
	}
	return nil
}

// together joins the versions of those hunks whose lines do not overlap. Of several with one witness, it takes the first.
func (s *Search) together(hunks []*hunk) (files Version, among map[*hunk]bool) {
	files, among = Version{}, map[*hunk]bool{}
	testifies := map[string]bool{}
	for _, h := range hunks {
		content, other := h.tried[h.mark.Path], files[h.mark.Path]
		merged, clean := diff.Merge(h.in.is.text, string(other), string(content))
		switch {
		case testifies[h.mark.Test]:
		case other == nil:
			files[h.mark.Path] = content
		case clean:
			files[h.mark.Path] = []byte(merged)
		default:
			continue
		}
		among[h], testifies[h.mark.Test] = true, true
	}
	return files, among
}
