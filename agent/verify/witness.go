package verify

import (
	"context"
	"maps"
	"path"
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

// hear tries other texts for some files, and gives the witnesses. Each is saved in its file's own encoding and
// line endings, or a test might fail over those.
func (s *Search) hear(ctx context.Context, what string, texts Version) ([]string, *state.Result, error) {
	files := maps.Clone(texts)
	for name, content := range texts {
		saved := s.After(name)
		if saved == nil {
			saved = s.Before(name)
		}
		if file, err := text.Decode(saved); err == nil && content != nil {
			files[name] = file.Apply(text.Edit{End: len(file.Text), New: string(content)})
		}
	}
	trial, err := s.try(ctx, what, files)
	return s.witnesses(trial, files), trial.Failure, err
}

// witnesses are the tests that failed an assertion of their own in a trial, and did not in the verification.
func (s *Search) witnesses(trial Trial, files Version) (ids []string) {
	for _, test := range trial.Tests.Tests {
		if !test.Fails() || slices.Contains(s.Failing, test.Name()) {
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
	name := s.fromRoot(test.File)
	content, tried := files[name]
	if !tried {
		content = s.After(name)
	}
	in := readSource(name, content, s.isTest(name))
	if test.Line < 1 || test.Line > len(in.lines) { // it is in a library, or the runner does not say
		return !strings.HasSuffix(test.File, ".rs")
	}
	at := in.lines[test.Line-1]
	return at.inTest && (in.lang != &rust || rustAssertion().MatchString(at.text))
}

// fromRoot finds a file that a runner names from its own folder, which is taken to hold a changed file.
func (c Change) fromRoot(file string) string {
	for _, f := range c.Files {
		for dir := path.Dir(f.Path); dir != "." && c.After(file) == nil; dir = path.Dir(dir) {
			if name := path.Join(dir, file); c.After(name) != nil {
				return name
			}
		}
	}
	return file
}

// likeliest is the witness whose name shares most words with the hunk.
func (h *hunk) likeliest(witnesses []string) string {
	own := bag{}
	own.addWords(h.added())
	shared := func(id string) (letters int) {
		for word := range own {
			if strings.Contains(strings.ToLower(id), strings.ToLower(word)) {
				letters += len(word)
			}
		}
		return letters
	}
	return slices.MaxFunc(witnesses, func(a, b string) int { return shared(a) - shared(b) })
}

// failAgain keeps those witnesses that fail a second time. One run with all their hunks undone serves for most.
func (s *Search) failAgain(ctx context.Context) error {
	pending := slices.DeleteFunc(slices.Clone(s.hunks), func(h *hunk) bool { return h.tried == nil })
	if len(pending) == 0 {
		return nil
	}
	files, among := together(pending)
	again, _, err := s.hear(ctx, "that the same tests fail again", files)
	if err != nil {
		return err
	}
	for _, h := range pending {
		twice := common(h.witnesses, again)
		if len(pending) > 1 && (!among[h] || len(twice) == 0) {
			alone, _, err := s.hear(ctx, "that "+h.mark.Test+" fails again", h.tried)
			if err != nil {
				return err
			}
			twice = common(h.witnesses, alone)
		}
		h.witnesses = twice
	}
	return nil
}

func common(some, others []string) []string {
	return slices.DeleteFunc(slices.Clone(some), func(id string) bool { return !slices.Contains(others, id) })
}

// settle leaves a hunk noticed only by a witness that passes on the finished change, and is not among the rewritten.
func (s *Search) settle(rewritten []string) {
	isSilent := func(id string) bool {
		passed, named := s.passing[id]
		return !passed && (named || s.finished.NamesAll())
	}
	for _, h := range s.hunks {
		sound := slices.DeleteFunc(h.witnesses, func(id string) bool { return isSilent(id) || slices.Contains(rewritten, id) })
		switch {
		case h.mark.Status != state.Noticed:
		case len(sound) > 0:
			s.set(h, state.Noticed, h.likeliest(sound), "an assertion fails "+h.how)
		case slices.Contains(rewritten, h.mark.Test):
			s.set(h, state.Undecided, "", "only "+h.mark.Test+" fails for it, whose expected values were rewritten")
		case isSilent(h.mark.Test):
			s.set(h, state.Undecided, "", h.mark.Test+" failed, but does not pass on the finished change either")
		case h.tried != nil:
			s.set(h, state.Undecided, "", h.mark.Test+" failed "+h.how+", but is flaky")
		}
	}
}

// together joins the versions of those hunks whose lines do not overlap. Of several with one witness, it takes the first.
func together(hunks []*hunk) (files Version, among map[*hunk]bool) {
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
