package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ultraplan/agent/conversation"
	"ultraplan/agent/verify"
	"ultraplan/plan/code/results"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/checkpoint"
	"ultraplan/plan/work"
)

// searchLimit bounds the time in which a search begins further hunks. Its first runs are given coldBuild more than the others.
const searchLimit, coldBuild = 15 * time.Minute, 5 * time.Minute

// hunkSearch gives a verify.Search the tree of one verification, and a place to run in.
type hunkSearch struct {
	*prover
	of *state.Verification

	changes work.Changes
	patches map[int]map[string]string // by step and path, once they are needed
	place   *scratchTree              // nil until a run needs it
	bound   time.Duration             // on each command of another version, which may hang; 0 until tests have run, and builds are warm
	laid    []string                  // the paths that any run has had otherwise
}

func (h *hunkSearch) run(ctx context.Context, earlier state.Judged) (ended state.ProofEnded, err error) {
	w := h.work()
	h.patches = map[int]map[string]string{}
	now, err := w.Look(ctx)
	if err != nil {
		return ended, err
	}
	tree, err := h.checkpoints.At(ctx, h.of.Tree, now)
	if err != nil {
		return ended, err
	}
	if h.changes, err = w.Differ().ChangesIn(ctx, tree, work.Scope{}); err != nil {
		return ended, err
	}
	if len(h.changes.Files) == 0 {
		return ended, errors.New("no step changed a file, so it is not known what to take back")
	}
	for _, f := range h.changes.Files {
		h.laid = append(h.laid, f.Paths()...)
	}
	search := verify.Search{Try: h.try, Limit: min(searchLimit, cmp.Or(h.job.Timeout, searchLimit))}
	search.Remade = tree.Remade()
	search.Known = slices.ContainsFunc(h.of.Results, func(r state.Result) bool { return r.Tests != nil || r.Uncounted })
	search.Failing = h.of.Failures()
	if search.Change, err = proofChange(ctx, w, h.changes); err != nil {
		return ended, err
	}
	if since, err := h.since(ctx, earlier.Tree); err == nil && earlier.Sandboxed == h.of.Sandboxed { // or else all hunks are judged anew
		search.Earlier, search.Since = earlier.Hunks, since
	}
	search.Found = func(hunks []state.Hunk) { h.show(h.described(ctx, hunks)) }
	ended, err = search.Run(ctx)
	if h.place != nil {
		h.place.close()
	}
	ended.Proof.Evidence = h.described(ctx, ended.Proof.Evidence)
	return ended, err
}

func (h *hunkSearch) described(ctx context.Context, hunks []state.Hunk) []state.Hunk {
	for i, hunk := range hunks {
		hunks[i].Step, hunks[i].Content = h.stepOf(ctx, hunk), h.changes.To.Get(hunk.Path).ID.String()
	}
	return hunks
}

func (h *hunkSearch) show(hunks []state.Hunk) {
	h.status.change(func(m *moment) {
		m.judged = state.Judged{Tree: h.of.Tree, Sandboxed: h.of.Sandboxed, Hunks: hunks}
		if slices.ContainsFunc(hunks, state.Hunk.Tried) {
			h.partial = m.judged
		}
	})
}

// since is what has changed from the tree of an earlier search.
func (h *hunkSearch) since(ctx context.Context, earlier checkpoint.Checkpoint) (verify.Change, error) {
	from, err := h.checkpoints.At(ctx, earlier, h.changes.To)
	if err != nil || earlier.IsZero() {
		return verify.Change{}, err
	}
	paths, err := h.work().Basis().Differing(ctx, from, h.changes.To)
	c := verify.Change{Before: readerOf(ctx, h.checkpoints, from), After: readerOf(ctx, h.checkpoints, h.changes.To), Commands: h.plan.commands}
	for _, name := range paths {
		c.Files = append(c.Files, verify.File{OldPath: name, Path: name, Old: c.Before(name), New: c.After(name)})
	}
	return c, err
}

// stepOf is the last step that added the hunk's longest line, which is least likely to stand elsewhere too.
func (h *hunkSearch) stepOf(ctx context.Context, hunk state.Hunk) int {
	f := h.changes.Files[slices.IndexFunc(h.changes.Files, func(f work.File) bool { return slices.Contains(f.Paths(), hunk.Path) })]
	last := slices.Max(append([]int{0}, f.Steps...))
	if len(f.Steps) < 2 || hunk.Removes || hunk.EndLine > len(f.After) {
		return last
	}
	longest := slices.MaxFunc(f.After[hunk.Line-1:hunk.EndLine], func(a, b string) int { return len(strings.TrimSpace(a)) - len(strings.TrimSpace(b)) })
	for _, step := range slices.Backward(slices.Sorted(slices.Values(f.Steps))) {
		if h.patches[step] == nil {
			own, _ := h.work().Differ().ChangesIn(ctx, h.changes.To, work.Scope{Step: step}) // without it, the last step stands
			h.patches[step] = map[string]string{}
			for _, changed := range own.Files {
				h.patches[step][changed.Path] = changed.Unified()
			}
		}
		if strings.Contains(h.patches[step][f.Path], "\n+"+longest) {
			return step
		}
	}
	return last
}

func (h *hunkSearch) try(ctx context.Context, what string, files verify.Version) (trial verify.Trial, err error) {
	laid, err := h.lay(ctx, files)
	if err != nil {
		return trial, err
	}
	h.status.change(func(m *moment) { m.proving = what })
	if h.job.Headless {
		h.log.Add(conversation.Called, fmt.Sprintf("Verifying %s, %s", what, h.place))
	}
	// A linter may refuse a spoilt file, and the tests are still to be heard.
	how := checking{before: h.execution().Before, goesOn: func(failed state.Result) bool { return !namesTests(failed) }}
	how.read = func(tests results.Run) { trial.Tests = trial.Tests.With(tests) }
	limit := h.job.Timeout
	if files != nil {
		bound := cmp.Or(h.bound, coldBuild+boundAfter(h.of))
		limit = min(bound, cmp.Or(limit, bound))
	}
	v, err := h.place.run(ctx, laid, limit, how)
	if err != nil {
		return trial, err
	}
	if at := slices.IndexFunc(v.Results, state.Result.Fails); at >= 0 {
		trial.Failure = &v.Results[at]
	}
	if trial.Failure == nil || (namesTests(*trial.Failure) && !trial.Failure.TimedOut) {
		h.bound = max(h.bound, boundAfter(h.of), boundAfter(v))
	}
	return trial, nil
}

func boundAfter(v *state.Verification) time.Duration {
	slowest := slices.MaxFunc(v.Results, func(a, b state.Result) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return time.Duration(30+4*slowest.Seconds) * time.Second
}

// lay gives the changes that make the verified tree with some files otherwise, whatever the user has edited since.
func (h *hunkSearch) lay(ctx context.Context, files verify.Version) (laid []checkpoint.Change, err error) {
	tree := h.changes.To
	if h.place == nil || h.place.copy == nil {
		now, err := h.work().Look(ctx)
		if err != nil {
			return nil, err
		}
		edited, err := h.work().Basis().Differing(ctx, tree, now)
		if err == nil && h.place == nil {
			h.place, err = h.scratch.open(ctx, now, h.of.Sandboxed)
		}
		if err != nil {
			return nil, err
		}
		h.laid = slices.Compact(slices.Sorted(slices.Values(append(h.laid, edited...))))
	}
	var contents [][]byte
	for _, name := range h.laid {
		version := tree.Get(name)
		switch content, differs := files[name]; {
		case differs && content == nil:
			version = checkpoint.Version{}
		case differs:
			version = checkpoint.Version{ID: checkpoint.Identify(content), Mode: cmp.Or(version.Mode, h.changes.From.Get(name).Mode)}
			contents = append(contents, content)
		}
		laid = append(laid, checkpoint.Change{Path: name, New: version})
	}
	return laid, h.checkpoints.Put(ctx, contents...)
}
