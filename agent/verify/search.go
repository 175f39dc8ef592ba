package verify

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"ultraplan/plan/code/results"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// Trial is what came of verifying one version of the files.
type Trial struct {
	Tests results.Run
	// Failure is the first command that failed in a new way, or nil.
	Failure *state.Result
}

// Search looks for the test that notices each hunk of a change whose verification has passed.
type Search struct {
	Change
	// Try verifies the finished change with some files otherwise, away from the user's tree. what completes "verifying …".
	Try func(ctx context.Context, what string, files Version) (Trial, error)
	// Found is given all the hunks, at the start and whenever a mark changes. One that is yet to be tried has no status.
	Found func([]state.Hunk)
	// Known means that the verification's runner can be read, and Failing are its tests that fail as they did before.
	Known   bool
	Failing []string
	// Earlier are the marks of an earlier search, and Since is what has changed since that.
	Earlier []state.Hunk
	Since   Change
	// Remade are the ignored folders of dependencies and build output.
	Remade []string
	// Limit bounds the time in which further hunks are begun.
	Limit time.Duration

	hunks     []*hunk
	runs      int
	hasPassed bool            // some run has
	finished  results.Run     // the tests of the finished change, once the hunks have been tried
	passing   map[string]bool // whether each test that it names passed
	unnamed   *state.Result   // a failure without a hunk, of a command whose tests cannot be read
}

// maxDoubtful is how many runs may fail in a row at the start, before the finished change is tried.
const maxDoubtful = 4

// Run gives the proof, with the caveats that other versions of the tests show.
func (s *Search) Run(ctx context.Context) (ended state.ProofEnded, err error) {
	s.hunks = s.Change.hunks()
	s.Found(s.marks())
	oldTests, edited := s.oldTests()
	if len(s.hunks)+len(edited) == 0 {
		return state.ProofEnded{Proof: s.proof()}, nil
	}
	failure, err := s.tryHunks(ctx)
	if err != nil {
		return ended, err
	}
	if failure != nil {
		reason := "the finished change does not pass apart from your tree"
		if s.hasPassed {
			reason = "the verification is flaky, or trips over what it leaves behind, since the finished change failed after other versions passed"
		}
		reason += fmt.Sprintf(": %s %s", quoted(failure.Command), failure.Ending())
		return state.ProofEnded{Proof: state.ChangeProof{Status: state.NotRun, Reason: reason, Failure: failure}}, nil
	}
	failing, rewritten, err := s.oldTestsFail(ctx, oldTests, edited)
	s.settle(rewritten)
	if err := cmp.Or(err, s.checkBuilt(ctx)); err != nil {
		return ended, err
	}
	lost, err := s.lostTests(ctx)
	return state.ProofEnded{Proof: s.proof(), Caveats: slices.Concat(lost, failing)}, err
}

// tryHunks marks the hunks, and gives the failure of the finished change if it has one.
// That runs last, so that whatever has spoilt the place for the trials fails it too.
func (s *Search) tryHunks(ctx context.Context) (*state.Result, error) {
	start, due := time.Now(), s.due()
	for i, h := range due {
		if !s.hasPassed && s.runs >= maxDoubtful && len(due)-i >= maxDoubtful {
			if failure, err := s.tryFinished(ctx); failure != nil || err != nil {
				return failure, err
			}
		}
		if time.Since(start) >= s.Limit {
			s.set(h, state.Undecided, "", state.NotReached)
		} else if err := s.judge(ctx, h); err != nil {
			return nil, err
		}
	}
	if err := s.failAgain(ctx); err != nil {
		return nil, err
	}
	return s.tryFinished(ctx)
}

func (s *Search) tryFinished(ctx context.Context) (*state.Result, error) {
	trial, err := s.try(ctx, "the finished change", nil)
	s.finished, s.passing = trial.Tests, map[string]bool{}
	for _, test := range trial.Tests.Tests {
		s.passing[test.ID] = test.Outcome == results.Passed
	}
	return trial.Failure, err
}

func (s *Search) marks() []state.Hunk {
	marks := make([]state.Hunk, len(s.hunks))
	for i, h := range s.hunks {
		marks[i] = h.mark
	}
	return marks
}

func (s *Search) set(h *hunk, status state.HunkStatus, test, reason string) {
	h.mark.Status, h.mark.Test, h.mark.Reason = status, test, reason
	s.Found(s.marks())
}

// due takes over the earlier marks that still hold, and gives the other hunks with the likeliest gaps first.
func (s *Search) due() (due []*hunk) {
	testsGrew, testsShrank := false, false
	for _, e := range s.Since.edits() {
		for _, h := range e.hunks {
			testsGrew = testsGrew || len(testLines(e.is, h.New)) > 0
			testsShrank = testsShrank || len(testLines(e.was, h.Old)) > 0
		}
	}
	settled := len(s.Since.Caveats()) == 0 && !testsShrank
	for _, h := range s.hunks {
		at := slices.IndexFunc(s.Earlier, func(m state.Hunk) bool { return m.Key == h.mark.Key && m.Tried() })
		if at >= 0 && settled && (s.Earlier[at].Status == state.Noticed || (s.Known && !testsGrew)) {
			s.set(h, s.Earlier[at].Status, s.Earlier[at].Test, s.Earlier[at].Reason)
		} else {
			due = append(due, h)
		}
	}
	slices.SortStableFunc(due, func(a, b *hunk) int { return cmp.Compare(a.mentioned, b.mentioned) })
	return due
}

func (s *Search) judge(ctx context.Context, h *hunk) error {
	if len(h.in.tampering(h.New)) > 0 {
		s.set(h, state.Undecided, "", "it replaces a part of what runs the tests")
		return nil
	}
	place, why := h.mark.Place(), "other code needs it, and spoiling it decided nothing"
	if !h.needed || !s.Known {
		const how = "without it"
		failure, err := s.observe(ctx, h, "without "+place, how, h.takenBack())
		if err != nil || h.mark.Status != "" {
			return err
		}
		why = "without it the verification fails, but no assertion does"
		if !s.Known {
			s.unnamed = failure
			s.set(h, state.Undecided, "", quoted(failure.Command)+" fails without it, but names no test")
			return nil
		}
	}
	for _, spoil := range h.spoils() {
		_, err := s.observe(ctx, h, place+" spoilt", "with "+spoil.what, Version{h.mark.Path: []byte(spoil.content)})
		if err != nil || h.mark.Status == state.Noticed {
			return err
		}
	}
	if h.mark.Status == "" {
		s.set(h, state.Undecided, "", why)
	}
	return nil
}

// observe tries a version of a hunk, and marks that at once if a test fails an assertion, or nothing fails.
func (s *Search) observe(ctx context.Context, h *hunk, what, how string, files Version) (*state.Result, error) {
	witnesses, failure, err := s.hear(ctx, what, files)
	switch {
	case len(witnesses) > 0:
		h.tried, h.witnesses, h.how = files, witnesses, how
		s.set(h, state.Noticed, h.likeliest(witnesses), state.Unconfirmed)
	case err == nil && failure == nil && h.mark.Status == "":
		s.set(h, state.Unnoticed, "", "the verification passes "+how)
	}
	return failure, err
}

func (s *Search) try(ctx context.Context, what string, files Version) (Trial, error) {
	trial, err := s.Try(ctx, what, files)
	s.runs++
	s.hasPassed = s.hasPassed || trial.Failure == nil
	return trial, err
}

var buildOutput = text.NewPattern(`(?:^|/)(?:dist|build|lib|out)/?$`)

// checkBuilt keeps hunks from being called unnoticed where the tests run a build that no command makes again.
func (s *Search) checkBuilt(ctx context.Context) error {
	at := slices.IndexFunc(s.Remade, buildOutput().MatchString)
	if at < 0 || len(s.hunks) == 0 || slices.ContainsFunc(s.hunks, func(h *hunk) bool { return h.mark.Status != state.Unnoticed }) {
		return nil
	}
	wrecked := Version{}
	for _, h := range s.hunks {
		wrecked[h.mark.Path] = []byte(")(\n")
	}
	trial, err := s.try(ctx, "whether the changed files are read at all", wrecked)
	if err != nil || trial.Failure != nil {
		return err
	}
	return fmt.Errorf("the verification never reads the changed files; if the tests use %s/, put the command that builds it before them", path.Clean(s.Remade[at]))
}

func (s *Search) proof() state.ChangeProof {
	p := state.ChangeProof{Status: state.Unproved, Evidence: s.marks()}
	tally := state.TallyOf(p.Evidence)
	untried := slices.ContainsFunc(p.Evidence, func(h state.Hunk) bool { return !h.Tried() })
	p.Reason = tally.String()
	switch {
	case len(s.hunks) == 0:
		p.Reason, p.Expected = "there is no hunk to try, as tests, documents, comments, imports and the set-up are left out", len(s.Caveats()) == 0
	case s.unnamed != nil:
		p.Status, p.Failure = state.Partly, s.unnamed
		p.Reason = quoted(s.unnamed.Command) + " fails without the change, but its results name no test, so a broken build would look the same"
	case tally.Noticed > 0 && untried:
		p.Status, p.Reason = state.Partly, p.Reason+"; the time ran out before the rest"
	case tally.Noticed > 0 && tally.Unnoticed > 0:
		p.Status = state.Partly
	case tally.Noticed > 0:
		p.Status = state.Proved
	}
	return p
}
